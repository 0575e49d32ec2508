// Interval arithmetic whose ends are expressions of the sizes. It bounds arrays whose lengths come
// from params or loop counters. A call checks each real length against its bound, so a bound that
// is missing, or too low, costs an allocation and no more.
#include "backend/host/place/ranges.h"

static bool is_exact(Bounds bounds) { return bounds.low && bounds.low == bounds.high; }

Bounds bounds_of(const Ranges *ranges, Value *value) {
  return is_constant(value) ? (Bounds){value, value} : ranges->by_id[value->id];
}

Value *exact_value(const Ranges *ranges, Value *value) {
  Bounds bounds = bounds_of(ranges, value);
  return is_exact(bounds) ? bounds.low : NULL;
}

static Value *both(Ranges *ranges, OpCode code, Value *x, Value *y) {
  return x && y ? build_binary(ranges->b, code, x, y) : NULL;
}

static Value *either(Ranges *ranges, OpCode code, Value *x, Value *y) {
  return x && y ? build_binary(ranges->b, code, x, y) : x ? x : y;
}

static bool is_positive_constant(Bounds bounds) {
  return is_exact(bounds) && is_constant(bounds.low) && constant_int(bounds.low) > 0;
}

// For an operation that moves one way with each argument.
static Bounds at_corners(Ranges *ranges, OpCode code, Bounds x, Bounds y) {
  if (is_positive_constant(y))
    return (Bounds){both(ranges, code, x.low, y.low), both(ranges, code, x.high, y.low)};
  Value *corners[] = {both(ranges, code, x.low, y.low), both(ranges, code, x.low, y.high),
                      both(ranges, code, x.high, y.low), both(ranges, code, x.high, y.high)};
  Bounds bounds = {corners[0], corners[0]};
  for (int i = 1; i < COUNT_OF(corners); i++)
    bounds = (Bounds){both(ranges, OP_MIN, bounds.low, corners[i]),
                      both(ranges, OP_MAX, bounds.high, corners[i])};
  return bounds;
}

static Bounds bound_binary(Ranges *r, OpCode code, Bounds x, Bounds y) {
  switch (code) {
  case OP_ADD: return (Bounds){both(r, code, x.low, y.low), both(r, code, x.high, y.high)};
  case OP_SUB: return (Bounds){both(r, code, x.low, y.high), both(r, code, x.high, y.low)};
  case OP_MIN: return (Bounds){both(r, code, x.low, y.low), either(r, code, x.high, y.high)};
  case OP_MAX: return (Bounds){either(r, code, x.low, y.low), both(r, code, x.high, y.high)};
  case OP_MUL:
    return is_positive_constant(x) ? at_corners(r, code, y, x) : at_corners(r, code, x, y);
  case OP_DIV:
  case OP_CDIV:
  case OP_SHL:
  case OP_SHR: return at_corners(r, code, x, y);
  case OP_MOD:
    return (Bounds){index_constant(r->b->c, 0),
                    both(r, OP_SUB, y.high, index_constant(r->b->c, 1))};
  default: return (Bounds){0};
  }
}

static bool is_index_or_missing(const Value *value) {
  return !value || value->type->elem == ELEM_I64;
}

Bounds bound_either(Ranges *ranges, Value *condition, Bounds a, Bounds b) {
  if (condition && is_exact(a) && is_exact(b)) {
    Value *value = build_select(ranges->b, condition, a.low, b.low);
    return (Bounds){value, value};
  }
  if (!is_index_or_missing(a.low) || !is_index_or_missing(b.low)) return (Bounds){0};
  return (Bounds){both(ranges, OP_MIN, a.low, b.low), both(ranges, OP_MAX, a.high, b.high)};
}

void bound_result(Ranges *ranges, const Op *op) {
  Bounds args[3] = {0}, *result = &ranges->by_id[op_result(op)->id];
  Value *exact[3] = {0};
  bool all_exact = true;
  for (int i = 0; i < op->args.count; i++) {
    args[i] = bounds_of(ranges, op_arg(op, i));
    exact[i] = exact_value(ranges, op_arg(op, i));
    all_exact &= exact[i] != NULL;
  }
  Elem elem = op_result(op)->type->elem;
  if (all_exact)
    result->low = result->high =
        build_elementwise(ranges->b, op->code, elem, op->args.count, exact);
  else if (op->code == OP_SELECT)
    *result = bound_either(ranges, exact[0], args[1], args[2]);
  else if (elem == ELEM_I64 && op->args.count == 2)
    *result = bound_binary(ranges, op->code, args[0], args[1]);
}

static bool can_narrow(const Ranges *ranges, Value *value) {
  return value->type->elem == ELEM_I64 && !exact_value(ranges, value);
}

void assume_ordered(Ranges *ranges, Value *smaller, Value *larger) {
  Value *low = bounds_of(ranges, smaller).low, *high = bounds_of(ranges, larger).high;
  if (can_narrow(ranges, smaller))
    ranges->by_id[smaller->id].high = either(ranges, OP_MIN, ranges->by_id[smaller->id].high, high);
  if (can_narrow(ranges, larger))
    ranges->by_id[larger->id].low = either(ranges, OP_MAX, ranges->by_id[larger->id].low, low);
}

void assume_true(Ranges *ranges, const Value *condition) {
  const Op *op = condition->op;
  if (!op) return;
  if (op->code == OP_AND) {
    assume_true(ranges, op_arg(op, 0));
    assume_true(ranges, op_arg(op, 1));
  }
  // How `&&` comes out of folding.
  if (op->code == OP_SELECT && is_constant(op_arg(op, 2)) && !constant_int(op_arg(op, 2))) {
    assume_true(ranges, op_arg(op, 0));
    assume_true(ranges, op_arg(op, 1));
  }
  if (op->code == OP_LT || op->code == OP_LE || op->code == OP_EQ)
    assume_ordered(ranges, op_arg(op, 0), op_arg(op, 1));
  if (op->code == OP_GT || op->code == OP_GE || op->code == OP_EQ)
    assume_ordered(ranges, op_arg(op, 1), op_arg(op, 0));
}
