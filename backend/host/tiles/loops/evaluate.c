// The value of each kind of term at one point.
#include "backend/host/tiles/loops/sweep.h"

#include "backend/host/tiles/loops/access.h"
#include "backend/host/tiles/random.h"

static bool has_lanes(const Pass *pass, const Term *term) {
  return pass->lanes > 1 && term->axes >> pass->lane_axis & 1;
}

static Value *lane_stride(const Pass *pass, const Term *term) {
  return pass->lanes > 1 ? term->strides[pass->lane_axis] : m_index(pass->l->b, 0);
}

static Access access_at(const Pass *pass, Point point, int index) {
  const Term *term = term_at(pass->f, index);
  Access access = {point.at[index], lane_stride(pass, term), term->elem, 1, 1};
  if (!is_int(access.stride, 0)) {
    access.lanes = pass->lanes;
    access.active = point.active;
  }
  return access;
}

// A buffer's offsets fit in 32 bits; those of the caller's arrays may not.
static Value *gather(Pass *pass, Point point, int index, Value *positions) {
  Builder *b = pass->l->b;
  const Term *term = term_at(pass->f, index);
  int bytes = elem_bytes(term->elem);
  Value *jump = m_with_int(b, OP_DIV, term->jump, bytes);
  Value *step = m_with_int(b, OP_DIV, lane_stride(pass, term), bytes);
  bool is_near = (term->storage && term->storage->bytes) || (is_int(jump, 1) && is_int(step, 0));
  Elem wide = is_near ? ELEM_I32 : ELEM_I64;
  Value *offsets = m_mul(b, build_convert(b, positions, wide), build_convert(b, jump, wide));
  offsets = m_add(b, offsets, m_mul(b, m_iota(b, wide, pass->lanes), build_convert(b, step, wide)));
  return m_read_lanes(b, point.at[index], term->elem, offsets,
                      active_mask(b, pass->lanes, point.active));
}

// The length of the table that the term gathers from, if it fits in a few registers; else 0.
static int short_table_length(const Pass *pass, const Term *term) {
  enum { MAX_TABLE_VECTORS = 4 };
  const Cpu *cpu = pass->l->cpu;
  const Term *check = term_at(pass->f, term->args[0]);
  int bytes = elem_bytes(term->elem);
  bool permutes = cpu->has_permute && bytes == 4 && bytes * pass->lanes >= cpu->vector_bytes;
  if (!permutes || check->kind != TERM_CHECK || !is_int(term->jump, bytes) ||
      !is_int(lane_stride(pass, term), 0))
    return 0;
  int64_t length = constant_int(check->base);
  return length * bytes <= (int64_t)MAX_TABLE_VECTORS * cpu->vector_bytes ? (int)length : 0;
}

static Value *look_up(Pass *pass, Value *table, Elem elem, int length, Value *positions) {
  Builder *b = pass->l->b;
  int lanes = pass->l->cpu->vector_bytes / elem_bytes(elem);
  Value *found = NULL;
  for (int first = 0; first < length; first += lanes) {
    Value *mask = active_mask(b, lanes, (int)smaller(lanes, length - first));
    Value *part = m_read(b, m_element(b, table, elem, m_index(b, first)), elem, lanes, mask);
    Value *picked = m_permute(b, part, positions);
    found = found ? m_select(b, m_with_int(b, OP_GE, positions, first), picked, found) : picked;
  }
  return found;
}

static Value *evaluate_memory(Pass *pass, Point point, int index, Value *positions) {
  Builder *b = pass->l->b;
  const Term *term = term_at(pass->f, index);
  if (positions && lanes_of(positions) > 1) {
    int length = short_table_length(pass, term);
    return length ? look_up(pass, point.at[index], term->elem, length, positions)
                  : gather(pass, point, index, positions);
  }
  Access access = access_at(pass, point, index);
  if (positions) {
    Value *jump = m_mul(b, build_convert(b, positions, ELEM_I64), term->jump);
    access.pointer = m_offset(b, access.pointer, jump);
  }
  return read_vector(pass->l, access);
}

static Value *evaluate_position(Pass *pass, Point point, int index) {
  Builder *b = pass->l->b;
  const Term *term = term_at(pass->f, index);
  Elem counted = elem_is_integer(term->elem) ? term->elem : ELEM_I32;
  Value *position = build_convert(b, point.at[index], counted);
  if (has_lanes(pass, term)) {
    Value *step = build_convert(b, lane_stride(pass, term), counted);
    position = m_add(b, position, m_mul(b, m_iota(b, counted, pass->lanes), step));
  }
  return build_convert(b, position, term->elem);
}

static Value *check_positions(Pass *pass, Point point, const Term *term, Value *positions) {
  Builder *b = pass->l->b;
  int lanes = lanes_of(positions);
  Elem wide = elem_bytes(elem_of(positions)) == 8 ? ELEM_U64 : ELEM_U32;
  Value *mask = lanes > 1 ? active_mask(b, lanes, point.active) : NULL;
  if (mask) positions = m_select(b, mask, positions, m_int_like(b, positions, 0));
  Value *outside =
      m_with_int(b, OP_GE, build_convert(b, positions, wide), constant_int(term->base));
  outside = m_reduce(b, OP_OR, outside);

  Loc here = b->loc;
  b->loc = term->op->loc;
  Nest failed = open_if(b, m_rarely(b, outside));
  Value *least = m_reduce(b, OP_MIN, positions), *most = m_reduce(b, OP_MAX, positions);
  Value *culprit = m_select(b, m_with_int(b, OP_LT, least, 0), least, most);
  fail_bounds(pass->l, outside, "`gather` reads position {} of an axis of length {}",
              VALUES(culprit, term->base));
  close_loop(b, &failed);
  b->loc = here;
  return build_convert(b, positions, term->elem);
}

static Value *evaluate_op(Pass *pass, const Term *term, Value **args) {
  Builder *b = pass->l->b;
  int lanes = 1;
  for (int i = 0; i < term->arg_count; i++) lanes = (int)larger(lanes, lanes_of(args[i]));
  for (int i = 0; i < term->arg_count; i++) args[i] = m_splat(b, args[i], lanes);
  return build_elementwise(b, term->code, term->elem, term->arg_count, args);
}

Value *evaluate_term(Pass *pass, Point point, int index) {
  Value **value = &point.values[index];
  if (*value) return *value;
  const Term *term = term_at(pass->f, index);
  Value *args[MAX_TERM_ARGS] = {0};
  for (int i = 0; i < term->arg_count; i++) args[i] = evaluate_term(pass, point, term->args[i]);
  switch (term->kind) {
  case TERM_MEMORY: return *value = evaluate_memory(pass, point, index, args[0]);
  case TERM_POSITION: return *value = evaluate_position(pass, point, index);
  case TERM_OP: return *value = evaluate_op(pass, term, args);
  case TERM_CHECK: return *value = check_positions(pass, point, term, args[0]);
  case TERM_RANDOM: return *value = random_bits(pass->l, term->op, args[0]);
  default: return *value = term->base;
  }
}

void write_target(Pass *pass, Point point, Value *value) {
  write_vector(pass->l, access_at(pass, point, pass->target), value);
}
