// Turns a tile and the deferred operations behind it into one formula. Operations that only move
// elements become a mapping, which is handed down to the leaves.
#include "backend/host/tiles/loops/tile.h"

#include "backend/host/tiles/loops/write.h"
#include "backend/host/tiles/memory.h"

enum { MIN_DIVISOR_USES = 32 };

typedef struct Expansion {
  Lowering *l;
  Formula f;
  const Mapping *identity; // where a dot may stay a term; NULL once one has
  Map terms;               // by tile and mapping
} Expansion;

static int expand(Expansion *e, const Value *value, const Mapping *mapping);

bool is_term(const Op *op) {
  switch (op->code) {
  case OP_LOAD:
  case OP_IOTA:
  case OP_PRNG_BITS:
  case OP_GATHER:
  case OP_DOT: return true;
  case OP_ROLL: return op_int(op, 1) >= 0 || !is_constant(op_arg(op, 1));
  default: return is_elementwise(op->code) || moves_elements(op);
  }
}

// Adds `times` the position along the result's axis to that along the argument's.
static void follow(Builder *b, Mapping *argument, int axis, const Mapping *result, int result_axis,
                   int64_t times) {
  for (int i = 0; i < MAX_RANK; i++)
    argument->steps[axis][i] += times * result->steps[result_axis][i];
  if (!result->start[result_axis]) return;
  Value *start = m_with_int(b, OP_MUL, result->start[result_axis], times);
  argument->start[axis] = argument->start[axis] ? m_add(b, argument->start[axis], start) : start;
}

static void follow_split(Builder *b, Mapping *argument, const Type *from, const Mapping *result,
                         const Type *to) {
  for (int axis = 0, next = 0; axis < from->rank; axis++) {
    for (int64_t rest = from->dims[axis]; rest > 1; next++) {
      rest /= to->dims[next];
      follow(b, argument, axis, result, next, rest);
    }
  }
}

static const Mapping *argument_mapping(Lowering *l, const Op *op, const Mapping *result) {
  Builder *b = l->b;
  Mapping *argument = NEW(l->arena, Mapping);
  const Type *from = op_arg(op, 0)->type, *to = op_result(op)->type;
  if (op->code == OP_RESHAPE) follow_split(b, argument, from, result, to);
  for (int axis = 0, kept = 0; axis < from->rank; axis++) {
    if (op->code == OP_TRANSPOSE) follow(b, argument, (int)op_int(op, axis), result, axis, 1);
    if (op->code == OP_BROADCAST && from->dims[axis] > 1)
      follow(b, argument, axis, result, axis + to->rank - from->rank, 1);
    if (op->code == OP_FLIP) {
      bool flipped = axis == op_int(op, 0);
      if (flipped) argument->start[axis] = m_index(b, from->dims[axis] - 1);
      follow(b, argument, axis, result, axis, flipped ? -1 : 1);
    }
    if (op->code == OP_SLICE) {
      argument->start[axis] = lowered_scalar(l, slice_start(op, axis));
      if (op_int(op, axis)) follow(b, argument, axis, result, kept++, op_int(op, axis));
    }
  }
  return argument;
}

static int add_float(Formula *f, Elem elem, double value) {
  return add_scalar(f, constant(f->l->b->c, float_scalar(elem, value)));
}

// x / y as (x * s) * (1 / (y * s)). The power of two `s` is 1 unless the reciprocal of `y` would
// overflow or be subnormal.
static int multiply_by_reciprocal(Formula *f, int x, int y) {
  Elem elem = term_at(f, y)->elem;
  double far = elem == ELEM_F32 ? 0x1p100 : 0x1p900, scale = elem == ELEM_F32 ? 0x1p24 : 0x1p53;
  int size = add_op(f, OP_ABS, y, NO_TERM), one = add_float(f, elem, 1);
  int is_tiny = add_op(f, OP_LT, size, add_float(f, elem, 1 / far));
  int is_huge = add_op(f, OP_GT, size, add_float(f, elem, far));
  int s = add_select(f, is_huge, add_float(f, elem, 1 / scale), one);
  s = add_select(f, is_tiny, add_float(f, elem, scale), s);
  int reciprocal = add_op(f, OP_DIV, one, add_op(f, OP_MUL, y, s));
  return add_op(f, OP_MUL, add_op(f, OP_MUL, x, s), reciprocal);
}

// Whether the term is the same for many elements in a row.
static bool is_divisor_of_rows(const Formula *f, const Term *term) {
  int64_t uses = 1;
  for (int axis = f->rank - 1; axis >= 0 && !(term->axes >> axis & 1); axis--)
    uses *= f->dims[axis];
  return uses >= MIN_DIVISOR_USES && (term->elem == ELEM_F32 || term->elem == ELEM_F64);
}

static int expand_elementwise(Expansion *e, const Op *op, const Mapping *mapping) {
  Term term = {TERM_OP, op_result(op)->type->elem, op->code, .arg_count = op->args.count};
  for (int i = 0; i < term.arg_count; i++) term.args[i] = expand(e, op_arg(op, i), mapping);
  if (op->code == OP_DIV && is_divisor_of_rows(&e->f, term_at(&e->f, term.args[1])))
    return multiply_by_reciprocal(&e->f, term.args[0], term.args[1]);
  return add_term(&e->f, term);
}

static int add_iota(Formula *f, const Type *type, Elem elem, int axis, const Mapping *mapping) {
  int64_t weights[MAX_RANK] = {0};
  weights[axis] = 1;
  return add_position(f, elem, type->rank, weights, mapping);
}

static int expand_draw(Expansion *e, const Op *op, const Mapping *mapping) {
  const Type *type = op_result(op)->type;
  int64_t weights[MAX_RANK], weight = 1;
  for (int axis = type->rank - 1; axis >= 0; weight *= type->dims[axis--]) weights[axis] = weight;
  int number = add_position(&e->f, ELEM_U32, type->rank, weights, mapping);
  return add_term(&e->f, (Term){TERM_RANDOM, ELEM_U32, .args = {number}, .arg_count = 1, .op = op});
}

static int add_jump(Formula *f, const Region *source, const Mapping *mapping, Value *stride,
                    int positions) {
  Term term = memory_term(f, source, mapping);
  term.jump = m_with_int(f->l->b, OP_MUL, stride, elem_bytes(source->elem));
  term.args[term.arg_count++] = positions;
  return add_term(f, term);
}

static int expand_gather(Expansion *e, const Op *op, const Mapping *mapping) {
  Formula *f = &e->f;
  int axis = (int)op_int(op, 0);
  Region source = tile_in_memory(e->l, op_arg(op, 0));
  // Nothing uses this term, but the loops prefetch the next block along it.
  if (source.storage && source.storage->ahead && is_int(source.strides[source.rank - 1], 1) &&
      op_arg(op, 0)->type == op_result(op)->type)
    add_memory(f, &source, mapping);
  Value *stride = source.strides[axis];
  source.strides[axis] = m_index(e->l->b, 0);
  int positions = expand(e, op_arg(op, 1), mapping);
  Term check = {
      TERM_CHECK, ELEM_I32, .args = {positions}, .arg_count = 1, .base = source.dims[axis],
      .op = op};
  return add_jump(f, &source, mapping, stride, add_term(f, check));
}

// The tile twice over along the axis, so that every rotation of it is a slice.
static Region lay_twice(Lowering *l, const Value *tile, int axis) {
  Type type = *tile->type;
  Value *length = m_index(l->b, type.dims[axis]);
  type.dims[axis] *= 2;
  Region both = new_buffer(l, &type, l->now), first = both, second = both;
  first.dims[axis] = length;
  narrow_region(l, &second, axis, length, length, 1);
  store_tile(l, tile, &first);
  second.storage = NULL;
  write_formula(formula_of_region(l, &first), &second);
  return both;
}

static int expand_roll(Expansion *e, const Op *op, const Mapping *mapping) {
  Lowering *l = e->l;
  Formula *f = &e->f;
  const Type *type = op_result(op)->type;
  int axis = (int)op_int(op, 0), stride_axis = (int)op_int(op, 1);
  int64_t length = type->dims[axis];
  Region both = lay_twice(l, op_arg(op, 0), axis);
  Value *shift = m_with_int(l->b, OP_MOD, lowered_scalar(l, op_arg(op, 1)), length);
  if (stride_axis < 0) {
    narrow_region(l, &both, axis, m_sub(l->b, m_index(l->b, length), shift), both.dims[axis], 1);
    return add_memory(f, &both, mapping);
  }
  Value *stride = m_with_int(l->b, OP_MOD, lowered_scalar(l, op_arg(op, 2)), length);
  int along = add_iota(f, type, ELEM_I64, stride_axis, mapping);
  int extra = add_op(f, OP_MUL, along, add_scalar(f, stride));
  int total = add_with_int(f, OP_MOD, add_op(f, OP_ADD, extra, add_scalar(f, shift)), length);
  int start = add_op(f, OP_SUB, add_scalar(f, m_index(l->b, length)), total);
  return add_jump(f, &both, mapping, both.strides[axis], add_convert(f, start, ELEM_I32));
}

static int expand_op(Expansion *e, const Op *op, const Mapping *mapping) {
  Lowering *l = e->l;
  const Type *type = op_result(op)->type;
  if (is_elementwise(op->code)) return expand_elementwise(e, op, mapping);
  if (moves_elements(op)) return expand(e, op_arg(op, 0), argument_mapping(l, op, mapping));
  if (op->code == OP_LOAD) return add_memory(&e->f, l->values[op_arg(op, 0)->id].region, mapping);
  if (op->code == OP_IOTA) return add_iota(&e->f, type, type->elem, (int)op_int(op, 0), mapping);
  if (op->code == OP_PRNG_BITS) return expand_draw(e, op, mapping);
  if (op->code == OP_GATHER) return expand_gather(e, op, mapping);
  if (op->code == OP_ROLL && is_term(op)) return expand_roll(e, op, mapping);
  if (op->code == OP_DOT && mapping == e->identity) {
    e->identity = NULL;
    return e->f.dot = add_term(&e->f, (Term){TERM_DOT, type->elem, .op = op});
  }
  Region buffer = new_buffer(l, type, l->now);
  compute_op(l, op, &buffer);
  return add_memory(&e->f, &buffer, mapping);
}

static int expand(Expansion *e, const Value *value, const Mapping *mapping) {
  Lowering *l = e->l;
  if (!is_tile(value)) return add_scalar(&e->f, lowered_scalar(l, value));
  const void *key[] = {value, mapping};
  int *term = map_get(&e->terms, key, sizeof key);
  if (term) return *term;
  term = NEW(l->arena, int);
  *term = usage_of(l, value)->deferred ? expand_op(e, value->op, mapping)
                                       : add_memory(&e->f, l->values[value->id].region, mapping);
  map_put(&e->terms, key, sizeof key, term);
  return *term;
}

static Formula expand_whole(Lowering *l, const Value *value, const Op *op, bool for_writing) {
  const Type *type = value->type;
  Mapping identity = identity_mapping(type->rank);
  Expansion e = {l, new_formula(l, type->rank, type->dims), for_writing ? &identity : NULL,
                 .terms = {.arena = l->arena}};
  for (int axis = 0; axis < type->rank; axis++) e.f.needed[axis] = needed_length(l, value, axis);
  if (l->strip.start) {
    identity.start[0] = l->strip.start;
    e.f.dims[0] = l->strip.rows;
    e.f.needed[0] = NULL;
  }
  e.f.root = op ? expand_op(&e, op, &identity) : expand(&e, value, &identity);
  return e.f;
}

Formula formula_of(Lowering *l, const Value *tile, bool for_writing) {
  return expand_whole(l, tile, NULL, for_writing);
}

Formula formula_of_op(Lowering *l, const Op *op) {
  return expand_whole(l, op_result(op), op, true);
}
