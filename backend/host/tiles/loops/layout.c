// Each axis is priced as the lane axis by counting instructions. Transposing goes by square blocks
// in registers, with one round of interleaving shuffles for each bit of the side.
#include "backend/host/tiles/loops/layout.h"

#include "backend/host/tiles/loops/access.h"
#include "backend/host/tiles/loops/prefetch.h"
#include "backend/host/tiles/memory.h"

enum { MAX_SIDE = 16, MIN_SIDE = 4, MAX_INTERLEAVED = 4 };
enum { TRANSPOSED_WRITE_COST = 5, TRANSPOSED_READ_COST = 7 };

int crossing_axis(const Formula *f, const Term *term, int lane_axis) {
  if (lane_axis == NO_AXIS || !is_plain_memory(term) || f->dims[lane_axis] < MIN_SIDE ||
      access_cost(term->strides[lane_axis], term->elem, MAX_SIDE) <= TRANSPOSED_READ_COST)
    return NO_AXIS;
  for (int axis = 0; axis < f->rank; axis++)
    if (f->dims[axis] >= MIN_SIDE && is_int(term->strides[axis], elem_bytes(term->elem)))
      return axis;
  return NO_AXIS;
}

static double price_lanes(Pass *pass, int axis, int tax) {
  const Formula *f = pass->f;
  set_lane_axis(pass, axis);
  int active = (int)smaller(pass->lanes, f->dims[axis]), cost = formula_work(f);
  for (int i = 0; i < f->terms.count; i++) {
    const Term *term = term_at(f, i);
    if (term->kind != TERM_MEMORY) continue;
    if (crossing_axis(f, term, axis) != NO_AXIS)
      cost += i == pass->target ? TRANSPOSED_WRITE_COST : TRANSPOSED_READ_COST;
    else if (term->arg_count && term_at(f, term->args[0])->axes >> axis & 1)
      cost += 2 * active;
    else
      cost += access_cost(term->strides[axis], term->elem, active);
  }
  return (double)(divide_up(f->dims[axis], pass->lanes) * cost + tax) / (double)f->dims[axis];
}

Term buffer_along(const Formula *f, const Term *term, int axis) {
  Builder *b = f->l->b;
  Term buffer = {TERM_MEMORY, .elem = term->elem};
  int64_t bytes = elem_bytes(term->elem) * f->dims[axis];
  for (int other = f->rank - 1; other >= 0; other--) {
    bool varies = other != axis && term->axes >> other & 1;
    buffer.strides[other] = m_index(b, varies ? bytes : other == axis ? elem_bytes(term->elem) : 0);
    if (varies) bytes *= f->dims[other];
  }
  buffer.storage = take_memory(f->l, bytes, f->l->now);
  buffer.base = storage_pointer(f->l, buffer.storage);
  return buffer;
}

static void transpose_term(Formula *f, int index, int lane_axis) {
  Term term = *term_at(f, index), buffer = buffer_along(f, &term, lane_axis);
  Formula copy = formula_like(f);
  for (int axis = 0; axis < f->rank; axis++)
    if (!(term.axes >> axis & 1)) copy.dims[axis] = 1;
  copy.root = add_term(&copy, term);
  Pass pass = new_pass(&copy, buffer);
  set_lane_axis(&pass, crossing_axis(f, &term, lane_axis));
  write_transposed(&pass, lane_axis);
  replace_term(f, index, buffer);
}

void choose_lanes(Pass *pass, Formula *f, const int *lane_tax) {
  int best = NO_AXIS;
  double lowest = 0;
  for (int axis = f->rank - 1; axis >= 0; axis--) {
    if (f->dims[axis] == 1) continue;
    double price = price_lanes(pass, axis, lane_tax ? lane_tax[axis] : 0);
    if (best != NO_AXIS && price >= lowest) continue;
    best = axis;
    lowest = price;
  }
  set_lane_axis(pass, best);
  for (int i = 0; i < f->terms.count; i++)
    if (i != pass->target && crossing_axis(f, term_at(f, i), best) != NO_AXIS)
      transpose_term(f, i, best);
}

// Afterwards the vectors hold, one after another, lane 0 of each, lane 1 of each, and so on.
static void interleave(Builder *b, Value **vectors, int count) {
  int lanes = lanes_of(vectors[0]);
  int64_t low[MAX_SIDE], high[MAX_SIDE];
  for (int lane = 0; lane < lanes; lane++) {
    low[lane] = lane / 2 + lane % 2 * lanes;
    high[lane] = low[lane] + lanes / 2;
  }
  for (int done = 1; done < count; done *= 2) {
    Value *next[MAX_SIDE];
    for (int i = 0; i < count; i++)
      next[i] = m_shuffle(b, vectors[i / 2], vectors[i / 2 + count / 2], lanes, i % 2 ? high : low);
    for (int i = 0; i < count; i++) vectors[i] = next[i];
  }
}

// One transposed block, on its way to memory.
typedef struct Square {
  Value *vectors[MAX_SIDE];
  Access first; // of its rows in the target
  int rows;
} Square;

static void write_square(Pass *pass, const Square *square, bool streams) {
  Builder *b = pass->l->b;
  const Term *target = term_at(pass->f, pass->target);
  Access access = square->first;
  for (int row = 0; row < square->rows; row++) {
    int first = row * access.lanes;
    Value *vector =
        m_lane_range(b, square->vectors[first / pass->lanes], first % pass->lanes, access.lanes);
    if (streams) {
      m_stream(b, access.pointer, vector);
    } else {
      prefetch_place(pass->l, target->storage, access.pointer);
      write_vector(pass->l, access, vector);
    }
    access.pointer = m_offset(b, access.pointer, target->strides[pass->lane_axis]);
  }
}

// Whether to stream the square, whose rows must then be whole cache lines; NULL for never.
static Value *streams_square(Pass *pass, const Square *square) {
  Builder *b = pass->l->b;
  const Term *target = term_at(pass->f, pass->target);
  if (!target->storage || !target->storage->streams ||
      square->first.active * elem_bytes(target->elem) != CACHE_LINE_BYTES)
    return NULL;
  Value *bits = m_binary(b, OP_OR, m_reinterpret(b, square->first.pointer, ELEM_I64),
                         target->strides[pass->lane_axis]);
  Value *is_aligned = m_with_int(b, OP_EQ, m_with_int(b, OP_AND, bits, CACHE_LINE_BYTES - 1), 0);
  return m_binary(b, OP_AND, target->storage->streams, is_aligned);
}

static void write_block(Pass *pass, Points rows, void *context) {
  Builder *b = pass->l->b;
  const Term *target = term_at(pass->f, pass->target);
  int side = lanes_for(rows.count), target_axis = *(const int *)context;
  Square square = {.first = {rows.items[0].at[pass->target], target->strides[target_axis],
                             target->elem, side, rows.count},
                   .rows = rows.items[0].active};
  prefetch_ahead(pass, rows);
  for (int i = 0; i < side; i++)
    square.vectors[i] =
        i < rows.count ? m_splat(b, evaluate_term(pass, rows.items[i], pass->f->root), pass->lanes)
                       : m_zero(b, target->elem, pass->lanes);
  interleave(b, square.vectors, side);
  Value *streams = streams_square(pass, &square);
  Nest choice = {0};
  if (streams) {
    choice = open_if(b, streams);
    write_square(pass, &square, true);
    pass->l->has_streamed = true;
    open_else(b, &choice, 0, NULL);
  }
  write_square(pass, &square, false);
  if (streams) close_loop(b, &choice);
}

static void write_band(Pass *pass, Points rows, void *context) {
  sweep(pass, rows, rows.open, 1, write_block, context);
}

static void write_plane(Pass *pass, Points corner, void *context) {
  sweep(pass, corner, 1U << *(const int *)context, pass->lanes, write_band, context);
}

void write_transposed(Pass *pass, int target_axis) {
  pass->lanes = (int)smaller(pass->lanes, MAX_SIDE);
  unsigned plane = 1U << pass->lane_axis | 1U << target_axis;
  sweep(pass, origin_of(pass), ~plane, 1, write_plane, &target_axis);
}

int interleaved_axis(const Formula *f, const Term *term, int lane_axis) {
  int bytes = elem_bytes(term->elem);
  for (int axis = 0; axis < f->rank && lane_axis != NO_AXIS; axis++)
    if (f->dims[axis] > 1 && f->dims[axis] <= MAX_INTERLEAVED &&
        is_int(term->strides[axis], bytes) &&
        is_int(term->strides[lane_axis], bytes * f->dims[axis]))
      return axis;
  return NO_AXIS;
}

static Value *join_all(Builder *b, Value *const *vectors, int count) {
  if (count == 1) return vectors[0];
  return m_join(b, join_all(b, vectors, count / 2), join_all(b, vectors + count / 2, count / 2));
}

static void write_group(Pass *pass, Points parts, void *context) {
  (void)context;
  Builder *b = pass->l->b;
  Elem elem = term_at(pass->f, pass->target)->elem;
  int lanes = pass->lanes, padded = lanes_for(parts.count);
  prefetch_ahead(pass, parts);
  Value *vectors[MAX_INTERLEAVED];
  for (int i = 0; i < padded; i++)
    vectors[i] = i < parts.count
                     ? m_splat(b, evaluate_term(pass, parts.items[i], pass->f->root), lanes)
                     : vectors[0];
  Value *all = join_all(b, vectors, padded);
  int elements = parts.items[0].active * parts.count;
  for (int first = 0; first < elements; first += lanes) {
    int64_t picks[MAX_LANES];
    for (int lane = 0; lane < lanes; lane++)
      picks[lane] = (first + lane) % parts.count * lanes + (first + lane) / parts.count;
    Access access = {m_element(b, parts.items[0].at[pass->target], elem, m_index(b, first)),
                     m_index(b, elem_bytes(elem)), elem, lanes,
                     (int)smaller(lanes, elements - first)};
    write_vector(pass->l, access, m_shuffle(b, all, all, lanes, picks));
  }
}

static void write_groups(Pass *pass, Points points, void *context) {
  int axis = *(const int *)context;
  sweep(pass, points, 1U << axis, (int)pass->f->dims[axis], write_group, NULL);
}

void write_interleaved(Pass *pass, int axis) {
  sweep(pass, origin_of(pass), ~(1U << axis), 1, write_groups, &axis);
}
