// Interval arithmetic on integers. isl's numbers are exact and the language's wrap, so this decides
// where the two agree. It also answers most questions of bounds before isl is asked.
#include "ir/analysis/affine/terms.h"

#include <math.h>

// What a size, a param or data is guessed to stay under.
static const double MODEST = 0x1p20;

Interval type_bounds(Elem elem) {
  if (elem == ELEM_BOOL) return (Interval){0, 1, true};
  return (Interval){scalar_float(lowest_scalar(elem)), scalar_float(highest_scalar(elem)), true};
}

static Interval guess(Elem elem) {
  if (elem_is_float(elem)) return (Interval){-MODEST, MODEST, false};
  if (elem_bytes(elem) < 4) return type_bounds(elem);
  return (Interval){elem_is_signed(elem) ? -MODEST : 0, MODEST, false};
}

static Interval hull(Interval x, Interval y) {
  return (Interval){fmin(x.low, y.low), fmax(x.high, y.high), x.sure && y.sure};
}

static Interval scaled(Interval x, double factor) {
  double one = x.low * factor, other = x.high * factor;
  return (Interval){fmin(one, other), fmax(one, other), x.sure};
}

static Interval quotient(Interval x, double divisor, double (*rounded)(double)) {
  if (divisor == 0) return (Interval){0, 0, true};
  double one = rounded(x.low / divisor), other = rounded(x.high / divisor);
  return (Interval){fmin(one, other), fmax(one, other), x.sure};
}

// Of an operation whose right side is the constant `y`.
static Interval with_constant(OpCode code, Elem elem, Interval x, double y) {
  bool shifts = y >= 0 && y < 63;
  switch (code) {
  case OP_DIV: return quotient(x, y, floor);
  case OP_CDIV: return quotient(x, y, ceil);
  case OP_MOD: return (Interval){fmin(0, y + 1), fmax(0, y - 1), true};
  case OP_SHL: return shifts ? scaled(x, exp2(y)) : guess(elem);
  case OP_SHR: return shifts ? quotient(x, exp2(y), floor) : guess(elem);
  case OP_AND:
    if (y >= 0) return (Interval){0, y, true};
    return (Interval){x.low + y + 1, x.high, x.sure};
  case OP_OR:
  case OP_XOR:
    if (y < 0 || x.low < 0) return guess(elem);
    return (Interval){0, fmin(x.high + y, type_bounds(elem).high), x.sure};
  default: return guess(elem);
  }
}

static Interval of_binary(OpCode code, Elem elem, Interval x, Interval y) {
  bool sure = x.sure && y.sure;
  switch (code) {
  case OP_ADD: return (Interval){x.low + y.low, x.high + y.high, sure};
  case OP_SUB: return (Interval){x.low - y.high, x.high - y.low, sure};
  case OP_MIN: return (Interval){fmin(x.low, y.low), fmin(x.high, y.high), sure};
  case OP_MAX: return (Interval){fmax(x.low, y.low), fmax(x.high, y.high), sure};
  case OP_MUL: x.sure = sure; return hull(scaled(x, y.low), scaled(x, y.high));
  default: return y.sure && y.low == y.high ? with_constant(code, elem, x, y.low) : guess(elem);
  }
}

// Before any wrapping.
static Interval exact_bounds(Affine *a, const Value *value) {
  const Op *op = value->op;
  Elem elem = value->type->elem;
  if (op->code == OP_IOTA) return (Interval){0, (double)value->type->dims[op_int(op, 0)] - 1, true};
  if (op->code == OP_IF)
    return hull(affine_bounds(a, branch_result(value, 0)),
                affine_bounds(a, branch_result(value, 1)));
  if (!op->args.count || elem_is_float(op_arg(op, 0)->type->elem)) return guess(elem);
  if (op->code == OP_BROADCAST || op->code == OP_TRANSPOSE || op->code == OP_RESHAPE)
    return affine_bounds(a, op_arg(op, 0));
  if (!is_elementwise(op->code)) return guess(elem);

  Interval x = affine_bounds(a, op_arg(op, 0));
  switch (op->code) {
  case OP_CONVERT:
  case OP_BITCAST: return x;
  case OP_NEG: return scaled(x, -1);
  case OP_NOT: return (Interval){-x.high - 1, -x.low - 1, x.sure};
  case OP_ABS: return (Interval){0, fmax(-x.low, x.high), x.sure};
  case OP_SELECT: return hull(affine_bounds(a, op_arg(op, 1)), affine_bounds(a, op_arg(op, 2)));
  default: return of_binary(op->code, elem, x, affine_bounds(a, op_arg(op, 1)));
  }
}

static bool fits(Interval x, Elem elem) {
  Interval all = type_bounds(elem);
  return x.low >= all.low && x.high < all.high + 1;
}

Wrapping wrapping_of(Affine *a, const Value *result) {
  Interval exact = exact_bounds(a, result);
  Elem elem = result->type->elem;
  if (fits(exact, elem) && (exact.sure || elem_bytes(elem) >= 4)) return WRAPS_NEVER;
  return exact.sure && elem_bytes(elem) < 8 ? WRAPS_MAYBE : WRAPS_UNKNOWN;
}

static Interval variable_bounds(Affine *a, const Value *variable, const Term *term) {
  if (!term->from) return guess(variable->type->elem);
  if (!term->to) return (Interval){0, MODEST, false};
  Interval from = affine_bounds(a, term->from), to = affine_bounds(a, term->to);
  return (Interval){from.low, fmax(from.low, to.high - 1), from.sure && to.sure};
}

static Interval find_bounds(Affine *a, const Value *value) {
  Elem elem = value->type->elem;
  int64_t known;
  if (known_int(value, &known)) return (Interval){(double)known, (double)known, true};
  if (is_constant(value) || !elem_is_integer(elem)) return guess(elem);
  const Term *term = &a->terms[value->id];
  if (term->product) return (Interval){0, MODEST, false};
  if (term->is_variable) return variable_bounds(a, value, term);
  if (!value->op) return guess(elem);
  Interval exact = exact_bounds(a, value);
  return fits(exact, elem) ? exact : type_bounds(elem);
}

Interval affine_bounds(Affine *a, const Value *value) {
  if (is_constant(value)) return find_bounds(a, value);
  Term *term = &a->terms[value->id];
  if (!term->bounded) term->bounds = find_bounds(a, value);
  term->bounded = true;
  return term->bounds;
}
