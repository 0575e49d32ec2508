// Copies between an array and the buffer of a block that hangs over its edge. Rows go a vector at a
// time, and only a vector that straddles the edge is masked.
#include "backend/host/tiles/window.h"

#include "backend/host/tiles/loops/access.h"
#include "backend/host/tiles/loops/formula.h"
#include "backend/host/tiles/memory.h"

typedef struct Copy {
  Lowering *l;
  const OpenWindow *open;
  bool is_fetch;
  Elem elem;
  int last_axis, lanes;
} Copy;

// A row of the block. Its positions `low..high` are inside the array.
typedef struct Row {
  Value *in_array, *in_buffer;
  Value *low, *high;
} Row;

static Value *pad_of(const Copy *copy) {
  return m_int(copy->l->b, copy->elem, (int64_t)copy->open->window->pad.bits);
}

static void copy_vector(const Copy *copy, Row row, Value *position, Value *mask, Value *in_block) {
  Builder *b = copy->l->b;
  Value *stride = copy->open->source.strides[copy->last_axis];
  Value *in_array = m_element(b, row.in_array, copy->elem, m_mul(b, position, stride));
  Value *in_buffer = m_element(b, row.in_buffer, copy->elem, position);
  if (!copy->is_fetch) {
    m_write(b, in_array, m_read(b, in_buffer, copy->elem, copy->lanes, mask), mask);
    return;
  }
  Value *vector = m_read(b, in_array, copy->elem, copy->lanes, mask);
  m_write(b, in_buffer, mask ? m_select(b, mask, vector, pad_of(copy)) : vector, in_block);
}

static void pad_vector(const Copy *copy, Row row, Value *position, Value *in_block) {
  Builder *b = copy->l->b;
  if (!copy->is_fetch) return;
  m_write(b, m_element(b, row.in_buffer, copy->elem, position),
          m_splat(b, pad_of(copy), copy->lanes), in_block);
}

static void copy_at(const Copy *copy, Row row, Value *position, int active) {
  Builder *b = copy->l->b;
  Value *in_block = active_mask(b, copy->lanes, active);
  Value *before = m_sub(b, row.low, position), *upto = m_sub(b, row.high, position);
  Value *is_whole =
      m_binary(b, OP_AND, m_with_int(b, OP_LE, before, 0), m_with_int(b, OP_GE, upto, active));
  Nest whole = open_if(b, is_whole);
  copy_vector(copy, row, position, in_block, in_block);
  open_else(b, &whole, 0, NULL);
  Nest some = open_if(
      b, m_binary(b, OP_AND, m_with_int(b, OP_GT, upto, 0), m_with_int(b, OP_LT, before, active)));
  if (copy->lanes > 1) {
    Value *skipped = m_first_lanes(b, before, copy->lanes);
    Value *mask =
        m_binary(b, OP_AND, m_first_lanes(b, upto, copy->lanes), build_unary(b, OP_NOT, skipped));
    copy_vector(copy, row, position, mask, in_block);
  }
  open_else(b, &some, 0, NULL);
  pad_vector(copy, row, position, in_block);
  close_loop(b, &some);
  close_loop(b, &whole);
}

static void copy_row(const Copy *copy, Row row) {
  Builder *b = copy->l->b;
  int64_t length = copy->open->window->block[copy->last_axis];
  int64_t whole = length / copy->lanes * copy->lanes;
  if (whole) {
    // Most rows are a run of whole vectors and then padding, neither of which needs tests.
    Value *inside = clamp_index(b, row.high, m_index(b, 0), m_index(b, whole));
    Value *run = m_select(b, m_with_int(b, OP_LE, row.low, 0),
                          m_with_int(b, OP_AND, inside, -copy->lanes), m_index(b, 0));
    Value *padding =
        m_with_int(b, OP_AND, m_with_int(b, OP_ADD, inside, copy->lanes - 1), -copy->lanes);
    Nest loop = open_loop(b, run, copy->lanes);
    copy_vector(copy, row, loop.counter, NULL, NULL);
    close_loop(b, &loop);
    loop = open_for(b, run, padding, copy->lanes, 0, NULL);
    copy_at(copy, row, loop.counter, copy->lanes);
    close_loop(b, &loop);
    loop = open_for(b, padding, m_index(b, whole), copy->lanes, 0, NULL);
    pad_vector(copy, row, loop.counter, NULL);
    close_loop(b, &loop);
  }
  if (whole < length) copy_at(copy, row, m_index(b, whole), (int)(length - whole));
}

static Value *inside_from(const Copy *copy, int axis) {
  Builder *b = copy->l->b;
  return copy->open->window->by_offset ? build_unary(b, OP_NEG, copy->open->starts[axis])
                                       : m_index(b, 0);
}

// Padding that nothing needs is not written.
static Value *rows_to_copy(const Copy *copy, int axis) {
  const Window *window = copy->open->window;
  if (!copy->is_fetch) return length_inside(copy->l, copy->open, axis);
  int kept = 0;
  for (int before = 0; before < axis; before++) kept += !window->dropped[before];
  Value *needed = window->dropped[axis] ? NULL : needed_length(copy->l, window->view, kept);
  Value *all = m_index(copy->l->b, window->block[axis]);
  return needed ? m_binary(copy->l->b, OP_MIN, needed, all) : all;
}

static void copy_from(const Copy *copy, int axis, Row row) {
  Builder *b = copy->l->b;
  const OpenWindow *open = copy->open;
  if (axis == copy->last_axis) {
    copy_row(copy, row);
    return;
  }
  Nest loop = open_loop(b, rows_to_copy(copy, axis), 1);
  Value *at = loop.counter;
  Value *is_inside = m_binary(b, OP_AND, m_binary(b, OP_GE, at, inside_from(copy, axis)),
                              m_binary(b, OP_LT, at, length_inside(copy->l, copy->open, axis)));
  row.high = m_select(b, is_inside, row.high, m_index(b, 0));
  row.in_array = m_element(b, row.in_array, copy->elem, m_mul(b, at, open->source.strides[axis]));
  row.in_buffer = m_element(b, row.in_buffer, copy->elem, m_mul(b, at, open->buffer.strides[axis]));
  copy_from(copy, axis + 1, row);
  close_loop(b, &loop);
}

static void copy_edge(Lowering *l, const OpenWindow *open, bool is_fetch) {
  int bytes = elem_bytes(open->source.elem), last = open->source.rank - 1;
  Copy copy = {l, open, is_fetch, unsigned_elem(bytes), last, 1};
  if (is_int(open->source.strides[last], 1))
    copy.lanes = lanes_for(smaller(l->cpu->vector_bytes / bytes, open->window->block[last]));
  Row row = {open->in_array.pointer, open->buffer.pointer, inside_from(&copy, last),
             length_inside(l, open, last)};
  copy_from(&copy, 0, row);
}

void fetch_edge(Lowering *l, const OpenWindow *open) { copy_edge(l, open, true); }
void write_back_edge(Lowering *l, const OpenWindow *open) { copy_edge(l, open, false); }
