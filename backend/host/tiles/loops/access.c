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
  int64_t on[MAX_LANES];
  for (int lane = 0; lane < lanes; lane++) on[lane] = lane < active;
  return m_lanes(b, ELEM_BOOL, lanes, on);
}

// The stride in elements if it is small and known, else 0.
static int small_step(const Value *stride, Elem elem) {
  if (!is_constant(stride) || constant_int(stride) % elem_bytes(elem)) return 0;
  int64_t step = constant_int(stride) / elem_bytes(elem);
  return step >= -MAX_SHUFFLED_STEP && step <= MAX_SHUFFLED_STEP ? (int)step : 0;
}

int access_cost(const Value *stride, Elem elem, int active) {
  int step = small_step(stride, elem);
  if (step == 1 || is_int(stride, 0)) return 1;
  return step ? 1 + (step < 0 ? -step : step) : 2 * active;
}

// The wider vector of neighbours that holds a strided one, whose lane i is at `origin + i * step`.
typedef struct Spread {
  Value *pointer;
  int lanes, origin;
} Spread;

static Spread spread_of(Builder *b, Access access, int step) {
  int lanes = access.lanes * lanes_for(step < 0 ? -step : step), origin = step < 0 ? lanes - 1 : 0;
  return (Spread){m_offset_by(b, access.pointer, (int64_t)-origin * elem_bytes(access.elem)), lanes,
                  origin};
}

static Value *lane_pointer(Builder *b, Access access, int lane) {
  return m_offset(b, access.pointer, m_with_int(b, OP_MUL, access.stride, lane));
}

static Value *read_spread(Builder *b, Access access, int step) {
  Spread spread = spread_of(b, access, step);
  int64_t on[MAX_SPAN], picks[MAX_LANES];
  int last = spread.origin + (access.active - 1) * step;
  for (int i = 0; i < spread.lanes; i++) on[i] = step < 0 ? i >= last : i <= last;
  for (int lane = 0; lane < access.lanes; lane++) picks[lane] = spread.origin + lane * step;
  Value *mask = on[0] && on[spread.lanes - 1] ? NULL : m_lanes(b, ELEM_BOOL, spread.lanes, on);
  Value *wide = m_read(b, spread.pointer, access.elem, spread.lanes, mask);
  return m_shuffle(b, wide, wide, access.lanes, picks);
}

Value *read_vector(Lowering *l, Access access) {
  Builder *b = l->b;
  int step = small_step(access.stride, access.elem);
  if (step == 1 || access.lanes == 1)
    return m_read(b, access.pointer, access.elem, access.lanes,
                  active_mask(b, access.lanes, access.active));
  if (step) return read_spread(b, access, step);
  Value *vector = m_zero(b, access.elem, access.lanes);
  for (int lane = 0; lane < access.active; lane++) {
    Value *element = m_read(b, lane_pointer(b, access, lane), access.elem, 1, NULL);
    vector = m_set_lane(b, vector, m_index(b, lane), element);
  }
  return vector;
}

static void write_spread(Builder *b, Access access, int step, Value *vector) {
  Spread spread = spread_of(b, access, step);
  int64_t on[MAX_SPAN] = {0}, picks[MAX_SPAN] = {0};
  for (int lane = 0; lane < access.active; lane++) {
    on[spread.origin + lane * step] = true;
    picks[spread.origin + lane * step] = lane;
  }
  Value *mask = access.active == spread.lanes ? NULL : m_lanes(b, ELEM_BOOL, spread.lanes, on);
  m_write(b, spread.pointer, m_shuffle(b, vector, vector, spread.lanes, picks), mask);
}

void write_vector(Lowering *l, Access access, Value *vector) {
  Builder *b = l->b;
  int step = small_step(access.stride, access.elem);
  vector = m_splat(b, vector, access.lanes);
  if (step == 1 || access.lanes == 1) {
    m_write(b, access.pointer, vector, active_mask(b, access.lanes, access.active));
  } else if (step == -1 || (step && l->cpu->has_masks)) {
    write_spread(b, access, step, vector);
  } else {
    for (int lane = 0; lane < access.active; lane++)
      m_write(b, lane_pointer(b, access, lane), m_get_lane(b, vector, m_index(b, lane)), NULL);
  }
}
