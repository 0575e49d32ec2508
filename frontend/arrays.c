// The arrays of programs. Their dimensions may be run-time values, so two that must agree are
// compared now when that can be done, and else by a check in the code.
#include "frontend/expressions.h"
#include "ir/query.h"

// Takes off the constants that are added to a length, and adds them to `offset`.
static const Value *without_offset(const Value *length, uint64_t *offset) {
  for (const Op *op = length->op; op && (op->code == OP_ADD || op->code == OP_SUB);
       op = length->op) {
    int known = is_constant(op_arg(op, 1));
    if (!known && (op->code == OP_SUB || !is_constant(op_arg(op, 0)))) break;
    uint64_t number = op_arg(op, known)->constant.bits;
    *offset += op->code == OP_ADD ? number : -number;
    length = op_arg(op, !known);
  }
  return length;
}

static bool lengths_differ(const Value *a, const Value *b) {
  if (is_constant(a) && is_constant(b)) return constant_int(a) != constant_int(b);
  uint64_t offset_a = 0, offset_b = 0;
  return same_expression(without_offset(a, &offset_a), without_offset(b, &offset_b)) &&
         offset_a != offset_b;
}

bool shapes_may_agree(const Value *a, const Value *b) {
  for (int axis = 0; axis < a->type->rank && axis < b->type->rank; axis++)
    if (lengths_differ(a->dims[axis], b->dims[axis])) return false;
  return a->type->rank == b->type->rank;
}

// False if the lengths are known to differ; where only a run can tell, it checks them.
static bool lengths_agree(Elaborator *e, Value *a, Value *b, Span span, const char *message) {
  if (lengths_differ(a, b)) return false;
  Builder *at = builder_at(e, span);
  build_require(at, build_binary(at, OP_EQ, a, b), CODE_SHAPE, message);
  return true;
}

bool arrays_agree(Elaborator *e, Term array, Term like, const char *message) {
  bool fits = term_elem(array) == term_elem(like) && term_rank(array) == term_rank(like);
  for (int axis = 0; fits && axis < term_rank(like); axis++)
    fits = lengths_agree(e, array.value->dims[axis], like.value->dims[axis], array.span, message);
  return fits;
}

static bool read_dims(Elaborator *e, int rank, const Term *dims, Span span, Value **lengths) {
  if (rank < 1 || rank > MAX_RANK) {
    refuse(e, CODE_SHAPE, span, "an array has 1 to %d dimensions, but this has %d", MAX_RANK, rank);
    return false;
  }
  Builder *b = builder_at(e, span);
  for (int axis = 0; axis < rank; axis++) {
    Value *length = lengths[axis] = dims[axis].value;
    if (is_constant(length) && constant_int(length) < 0) {
      add_help(refuse(e, CODE_SHAPE, span, "a dimension cannot be %lld",
                      (long long)constant_int(length)),
               "Peak infers no dimension: write it out");
      return false;
    }
    if (!is_bare_size(dims[axis]))
      build_require(b, build_with_int(b, OP_GE, length, 0), CODE_SHAPE,
                    "a dimension of this array is negative");
  }
  return true;
}

Term zeros_array(Elaborator *e, const Shape *shape, Span span) {
  Value *lengths[MAX_RANK];
  if (!read_dims(e, shape->rank, shape->dims, span, lengths)) return POISON;
  return shaped_term(build_new_array(&e->b, OP_ZEROS, shape->elem, shape->rank, lengths),
                     shape->dims, NULL);
}

static Value *product(Builder *b, Elem elem, int count, Value *const *factors) {
  Value *total = build_convert(b, factors[0], elem);
  for (int n = 1; n < count; n++)
    total = build_binary(b, OP_MUL, total, build_convert(b, factors[n], elem));
  return total;
}

Term reshape_array(Elaborator *e, Term array, int rank, const Term *dims, Span span) {
  static const char MESSAGE[] = "this `reshape` changes the number of elements";
  Value *lengths[MAX_RANK];
  if (!read_dims(e, rank, dims, span, lengths)) return POISON;
  Builder *b = builder_at(e, span);
  Value *before = product(b, ELEM_I64, term_rank(array), array.value->dims);
  bool agrees = lengths_agree(e, before, product(b, ELEM_I64, rank, lengths), span, MESSAGE);
  // The product in floats shows when the exact one has wrapped round to the right count.
  if (agrees && rank > 1)
    build_require(b, build_with_int(b, OP_LT, product(b, ELEM_F64, rank, lengths), INT64_MAX),
                  CODE_SHAPE, MESSAGE);
  Term result = shaped_term(build_array_reshape(b, array.value, rank, lengths), dims, NULL);
  if (agrees) return result;
  refuse(e, CODE_SHAPE, span, "cannot reshape `%s` to `%s`: the number of elements differs",
         type_text(e->c, array), type_text(e->c, result));
  return POISON;
}

Term fit_array(Elaborator *e, Term array, Term like, Span target, bool in_rule) {
  if (is_poison(array)) return array;
  if (array.kind != TERM_ARRAY) {
    add_help(refuse(e, in_rule ? CODE_DCE_RULE : CODE_TYPE, array.span,
                    "`%s` is an array, but this is %s", quote(e, target), describe(e->c, array)),
             "assign the result of a call, or `zeros(%s)`", type_text(e->c, like));
    return POISON;
  }
  const char *message =
      arena_printf(e->c->arena, "cannot assign `%s` to `%s`, which is `%s`", type_text(e->c, array),
                   quote(e, target), type_text(e->c, like));
  if (!arrays_agree(e, array, like, message)) {
    Code code = term_elem(array) == term_elem(like) ? CODE_SHAPE : CODE_TYPE;
    add_help(refuse(e, in_rule ? CODE_DCE_RULE : code, array.span, "%s", message),
             "an array is assigned whole: it neither converts nor broadcasts");
    return POISON;
  }
  like.value = build_array_reshape(builder_at(e, array.span), array.value, term_rank(like),
                                   like.value->dims);
  return like;
}
