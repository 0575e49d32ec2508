// Neighbouring elements take one instruction, and those a few apart a wider access and a shuffle.
// The rest go lane by lane, which on most CPUs is no slower than a gather.
#include "backend/host/tiles/loops/access.h"

enum { MAX_SHUFFLED_STEP = 4, MAX_SPAN = MAX_SHUFFLED_STEP * MAX_LANES };

int lanes_for(int64_t count) {
  int lanes = 1;
  while (lanes < count) lanes *= 2;
  return lanes;
}

Value *active_mask(Builder *b, int lanes, int active) {
  if (active == lanes) return NULL;
  int64_t on[MAX_SPAN];
  for (int lane = 0; lane < lanes; lane++) on[lane] = lane < active;
  return m_lanes(b, ELEM_BOOL, lanes, on);
}

bool masks_are_cheap(const Cpu *cpu, Elem elem) {
  return cpu->has_masks || (cpu->has_masked_access && elem_bytes(elem) >= 4);
}

int small_step(const Value *stride, Elem elem) {
  if (!is_constant(stride) || constant_int(stride) % elem_bytes(elem)) return 0;
  int64_t step = constant_int(stride) / elem_bytes(elem);
  return step >= -MAX_SHUFFLED_STEP && step <= MAX_SHUFFLED_STEP ? (int)step : 0;
}

int access_cost(const Value *stride, Elem elem, int active) {
  int step = small_step(stride, elem);
  if (step == 1 || is_int(stride, 0)) return 1;
  return step ? 1 + (step < 0 ? -step : step) : 2 * active;
}

// The neighbouring elements from the lowest of an access to its highest.
typedef struct Extent {
  Value *pointer;
  int count;
  int origin; // lane i is element `origin + i * step`
} Extent;

static Extent extent_of(Builder *b, Access access, int step) {
  int reach = (access.active - 1) * (step < 0 ? -step : step), origin = step < 0 ? reach : 0;
  return (Extent){m_offset_by(b, access.pointer, (int64_t)-origin * elem_bytes(access.elem)),
                  reach + 1, origin};
}

// Where masks are slow, two vectors of this many lanes cover an extent, one from each end.
static int half_cover(Extent extent) { return lanes_for(extent.count + 1) / 2; }

static Value *last_of(Builder *b, Extent extent, Elem elem, int count) {
  return m_element(b, extent.pointer, elem, m_index(b, extent.count - count));
}

static Value *lane_pointer(Builder *b, Access access, int lane) {
  return m_offset(b, access.pointer, m_with_int(b, OP_MUL, access.stride, lane));
}

static Value *read_near(Lowering *l, Access access, int step) {
  Builder *b = l->b;
  Extent extent = extent_of(b, access, step);
  bool is_masked = step == 1 ? masks_are_cheap(l->cpu, access.elem) : l->cpu->has_masks;
  int width = is_masked ? (int)larger(lanes_for(extent.count), access.lanes) : half_cover(extent);
  Value *mask = is_masked ? active_mask(b, width, extent.count) : NULL;
  Value *low = m_read(b, extent.pointer, access.elem, width, mask), *high = low;
  if (step == 1 && width == access.lanes) return low;
  if (width < extent.count)
    high = m_read(b, last_of(b, extent, access.elem, width), access.elem, width, NULL);
  int64_t picks[MAX_LANES];
  for (int lane = 0; lane < access.lanes; lane++) {
    int64_t at = extent.origin + smaller(lane, access.active - 1) * step;
    picks[lane] = at < width ? at : at + 2L * width - extent.count;
  }
  return m_shuffle(b, low, high, access.lanes, picks);
}

Value *read_vector(Lowering *l, Access access) {
  Builder *b = l->b;
  int step = access.lanes == 1 ? 1 : small_step(access.stride, access.elem);
  if (step) return read_near(l, access, step);
  Value *vector = m_zero(b, access.elem, access.lanes);
  for (int lane = 0; lane < access.active; lane++) {
    Value *element = m_read(b, lane_pointer(b, access, lane), access.elem, 1, NULL);
    vector = m_set_lane(b, vector, m_index(b, lane), element);
  }
  return vector;
}

static void write_masked(Builder *b, Access access, int step, Value *vector) {
  Extent extent = extent_of(b, access, step);
  int width = (int)larger(lanes_for(extent.count), access.lanes);
  int64_t on[MAX_SPAN] = {0}, picks[MAX_SPAN] = {0};
  for (int lane = 0; lane < access.active; lane++) {
    on[extent.origin + lane * step] = true;
    picks[extent.origin + lane * step] = lane;
  }
  if (step != 1) vector = m_shuffle(b, vector, vector, width, picks);
  m_write(b, extent.pointer, vector, m_lanes(b, ELEM_BOOL, width, on));
}

// For a step of 1 or -1.
static void write_from_both_ends(Builder *b, Access access, int step, Value *vector) {
  Extent extent = extent_of(b, access, step);
  int width = half_cover(extent);
  if (step < 0) {
    int64_t picks[MAX_LANES];
    for (int lane = 0; lane < access.lanes; lane++) picks[lane] = larger(0, extent.origin - lane);
    vector = m_shuffle(b, vector, vector, access.lanes, picks);
  }
  m_write(b, extent.pointer, m_lane_range(b, vector, 0, width), NULL);
  if (width < extent.count)
    m_write(b, last_of(b, extent, access.elem, width),
            m_lane_range(b, vector, extent.count - width, width), NULL);
}

void write_vector(Lowering *l, Access access, Value *vector) {
  Builder *b = l->b;
  int step = access.lanes == 1 ? 1 : small_step(access.stride, access.elem);
  bool is_dense = step == 1 || step == -1;
  vector = m_splat(b, vector, access.lanes);
  if (is_dense && (!l->cpu->has_masks || lanes_for(access.active) == access.active)) {
    write_from_both_ends(b, access, step, vector);
  } else if (step && l->cpu->has_masks) {
    write_masked(b, access, step, vector);
  } else {
    for (int lane = 0; lane < access.active; lane++)
      m_write(b, lane_pointer(b, access, lane), m_get_lane(b, vector, m_index(b, lane)), NULL);
  }
}
