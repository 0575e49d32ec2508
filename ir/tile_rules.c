// The type rules of element-wise, reducing and shaping operations.
#include "ir/type_rules.h"

static bool is_number(Elem elem) { return elem_is_float(elem) || elem_is_integer(elem); }
static bool is_axis(const Op *op, int which, const Type *x) {
  return op_int(op, which) >= 0 && op_int(op, which) < x->rank;
}

static bool accepts(TypeRule rule, Elem elem) {
  switch (rule) {
  case RULE_UNARY_NUMERIC:
  case RULE_BINARY_NUMERIC: return is_number(elem);
  case RULE_UNARY_FLOAT:
  case RULE_BINARY_FLOAT:
  case RULE_TEST_FLOAT: return elem_is_float(elem);
  case RULE_BINARY_INTEGER: return elem_is_integer(elem);
  case RULE_UNARY_BITS:
  case RULE_BINARY_BITS: return elem_is_integer(elem) || elem == ELEM_BOOL;
  default: return true;
  }
}

static bool keeps_elementwise(const Op *op, TypeRule rule) {
  int arity = rule == RULE_SELECT ? 3 : rule >= RULE_BINARY_NUMERIC && rule <= RULE_COMPARE ? 2 : 1;
  if (!has_counts(op, arity, 0, 1)) return false;
  const Type *x = op_arg(op, arity - 1)->type, *result = op_result(op)->type;
  if (x->kind == TYPE_VIEW || x->kind == TYPE_ARRAY || !accepts(rule, x->elem)) return false;
  if (result->kind != x->kind || !same_shape(result, x)) return false;
  if (arity > 1 && op_arg(op, arity - 2)->type != x) return false;
  const Type *first = op_arg(op, 0)->type;
  switch (rule) {
  case RULE_SELECT:
    return result == x && first->elem == ELEM_BOOL && first->kind == x->kind &&
           same_shape(first, x);
  case RULE_COMPARE:
  case RULE_TEST_FLOAT: return result->elem == ELEM_BOOL;
  case RULE_CONVERT: return true;
  case RULE_BITCAST: return elem_bytes(result->elem) == elem_bytes(x->elem);
  default: return result == x;
  }
}

static bool keeps_reduce(const Op *op, const Type *x, const Type *result) {
  bool logical = op->code == OP_ANY || op->code == OP_ALL;
  bool position = op->code == OP_ARGMAX || op->code == OP_ARGMIN;
  if (logical != (x->elem == ELEM_BOOL) || result->elem != (position ? ELEM_I32 : x->elem))
    return false;
  if (has_counts(op, 1, 0, 1)) return result->rank == 0;
  return has_counts(op, 1, 1, 1) && is_axis(op, 0, x) && same_but_along(x, result, op_int(op, 0)) &&
         result->dims[op_int(op, 0)] == 1;
}

static bool keeps_dot(const Op *op, const Type *x, const Type *result) {
  if (!has_counts(op, 2, 0, 1) || x->rank < 2 || x->rank > 3 || !is_number(x->elem)) return false;
  const Type *y = op_arg(op, 1)->type;
  int last = x->rank - 1;
  return y->kind == TYPE_TILE && y->elem == x->elem && result->elem == dot_result_elem(x->elem) &&
         same_but_along(x, result, last) && same_but_along(y, result, last - 1) &&
         x->dims[last] == y->dims[last - 1];
}

static bool keeps_broadcast(const Type *x, const Type *result) {
  for (int axis = 0; axis < x->rank && x->rank <= result->rank; axis++)
    if (x->dims[axis] != 1 && x->dims[axis] != result->dims[axis + result->rank - x->rank])
      return false;
  return x->rank <= result->rank;
}

static bool keeps_transpose(const Op *op, const Type *x, const Type *result) {
  if (!has_counts(op, 1, x->rank, 1) || result->rank != x->rank) return false;
  unsigned seen = 0;
  for (int axis = 0; axis < x->rank; axis++) {
    if (!is_axis(op, axis, x) || result->dims[axis] != x->dims[op_int(op, axis)]) return false;
    seen |= 1U << op_int(op, axis);
  }
  return seen == (1U << x->rank) - 1;
}

static bool keeps_concat(const Op *op, const Type *result) {
  if (op->ints.count != 1 || !is_axis(op, 0, result)) return false;
  int64_t axis = op_int(op, 0), left = result->dims[axis];
  VEC_EACH (part, op->args) {
    const Type *type = (*part)->type;
    if (left < 1 || type->kind != TYPE_TILE || type->elem != result->elem ||
        !same_but_along(type, result, axis))
      return false;
    left -= type->dims[axis];
  }
  return left == 0;
}

static bool keeps_repeat(const Op *op, const Type *x, const Type *result) {
  if (!has_counts(op, 1, 2, 1) || !is_axis(op, 0, x)) return false;
  int64_t axis = op_int(op, 0);
  return same_but_along(x, result, axis) && op_int(op, 1) >= 1 &&
         result->dims[axis] == saturated_product(2, (int64_t[]){x->dims[axis], op_int(op, 1)});
}

static bool keeps_gather(const Op *op, const Type *x, const Type *result) {
  if (!has_counts(op, 2, 1, 1) || !is_axis(op, 0, x)) return false;
  const Type *positions = op_arg(op, 1)->type;
  return positions->kind == TYPE_TILE && elem_is_integer(positions->elem) &&
         same_shape(positions, result) && same_but_along(x, result, op_int(op, 0));
}

static bool keeps_repack(const Op *op, const Type *x, const Type *result) {
  int rows = x->rank - 2;
  return has_counts(op, 1, 0, 1) && rows >= 0 && same_but_along(x, result, rows) &&
         saturated_product(2, (int64_t[]){x->dims[rows], elem_bytes(x->elem)}) ==
             saturated_product(2, (int64_t[]){result->dims[rows], elem_bytes(result->elem)});
}

// The rules under which the result has the element type of the first argument.
static bool keeps_shaping(const Op *op, TypeRule rule, const Type *x, const Type *result) {
  switch (rule) {
  case RULE_ALONG_AXIS: return has_counts(op, 1, 1, 1) && is_axis(op, 0, x) && result == x;
  case RULE_BROADCAST: return has_counts(op, 1, 0, 1) && keeps_broadcast(x, result);
  case RULE_TRANSPOSE: return keeps_transpose(op, x, result);
  case RULE_RESHAPE: return has_counts(op, 1, 0, 1) && element_count(x) == element_count(result);
  case RULE_CONCAT: return keeps_concat(op, result);
  case RULE_REPEAT: return keeps_repeat(op, x, result);
  case RULE_GATHER: return keeps_gather(op, x, result);
  default:
    return has_counts(op, 3, 2, 1) && result == x && is_index(op_arg(op, 1)) &&
           is_index(op_arg(op, 2)) && is_axis(op, 0, x) &&
           (op_int(op, 1) == -1 || is_axis(op, 1, x));
  }
}

bool keeps_tile_rule(const Op *op) {
  TypeRule rule = op_info(op->code)->rule;
  if (is_elementwise(op->code)) return keeps_elementwise(op, rule);
  if (op->results.count != 1) return false;
  const Type *result = op_result(op)->type;
  if (result->kind != TYPE_TILE && (rule != RULE_REDUCE || result->kind != TYPE_SCALAR))
    return false;
  if (rule == RULE_IOTA) return has_counts(op, 0, 1, 1) && is_axis(op, 0, result);
  if (!op->args.count) return false;
  const Type *x = op_arg(op, 0)->type;
  if (x->kind != TYPE_TILE && (rule != RULE_BROADCAST || x->kind != TYPE_SCALAR)) return false;
  if (rule == RULE_REDUCE) return keeps_reduce(op, x, result);
  if (rule == RULE_DOT) return keeps_dot(op, x, result);
  if (rule == RULE_REPACK) return keeps_repack(op, x, result);
  return result->elem == x->elem && keeps_shaping(op, rule, x, result);
}
