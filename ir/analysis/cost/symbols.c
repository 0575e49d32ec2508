// Scalar operations on symbols. Affine ones keep their forms, others need plain numbers, and those
// on data keep what bounds they can.
#include "ir/analysis/cost/symbols.h"

#include "ir/eval/elementwise.h"

Symbol bounded_symbol(Doubt doubt, Form low, Form high) {
  return (Symbol){.doubt = doubt, .has_low = true, .has_high = true, .low = low, .high = high};
}

Symbol known_symbol(Form form) { return bounded_symbol(DOUBT_NONE, form, form); }
Symbol unknown_symbol(Doubt doubt) { return (Symbol){.doubt = doubt}; }

Symbol scalar_symbol(Scalar scalar) {
  bool is_signed = elem_is_integer(scalar.elem) && elem_is_signed(scalar.elem);
  return known_symbol(constant_form(is_signed ? (Wide)scalar_int(scalar) : (Wide)scalar.bits));
}

static Symbol truth(bool value) { return known_symbol(constant_form(value)); }

bool pin_symbol(Domain *d, const Symbol *symbol, int64_t *value) {
  if (symbol->doubt || !pin_form(d, symbol->low)) return false;
  *value = (int64_t)symbol->low.constant;
  return true;
}

static bool is_number(const Domain *d, const Symbol *symbol) {
  return !symbol->doubt &&
         (symbol->low.term_count == 0 || simplified(d, symbol->low).term_count == 0);
}

// A number that can be a coefficient.
static bool as_factor(const Domain *d, const Symbol *symbol, int64_t *factor) {
  Wide value = symbol->low.constant;
  *factor = (int64_t)value;
  return is_number(d, symbol) && value <= INT64_MAX && value >= -INT64_MAX;
}

// a + scale * b
static Symbol combine(Domain *d, const Symbol *a, int64_t scale, const Symbol *b) {
  Symbol sum = unknown_symbol(worse_doubt(a->doubt, b->doubt));
  if (!sum.doubt) return known_symbol(form_sum(d, a->low, scale, b->low));
  sum.has_low = a->has_low && (scale < 0 ? b->has_high : b->has_low);
  sum.has_high = a->has_high && (scale < 0 ? b->has_low : b->has_high);
  if (sum.has_low) sum.low = form_sum(d, a->low, scale, scale < 0 ? b->high : b->low);
  if (sum.has_high) sum.high = form_sum(d, a->high, scale, scale < 0 ? b->low : b->high);
  return sum;
}

Symbol symbol_difference(Domain *d, const Symbol *a, const Symbol *b) {
  return combine(d, a, -1, b);
}

static Symbol scaled(Domain *d, const Symbol *x, int64_t scale) {
  Symbol zero = truth(false);
  return scale == 0 ? zero : combine(d, &zero, scale, x);
}

static Symbol smaller(Domain *d, const Symbol *a, const Symbol *b) {
  Symbol result = unknown_symbol(worse_doubt(a->doubt, b->doubt));
  if (!result.doubt) return known_symbol(form_min(d, a->low, b->low));
  result.has_low = a->has_low && b->has_low;
  if (result.has_low) result.low = form_min(d, a->low, b->low);
  result.has_high = a->has_high || b->has_high;
  result.high = a->has_high ? a->high : b->high;
  if (a->has_high && b->has_high) result.high = form_min(d, a->high, b->high);
  return result;
}

static Symbol larger(Domain *d, const Symbol *a, const Symbol *b) {
  Symbol minus_a = scaled(d, a, -1), minus_b = scaled(d, b, -1);
  Symbol least = smaller(d, &minus_a, &minus_b);
  return scaled(d, &least, -1);
}

Symbol either_symbol(Domain *d, Elem elem, const Symbol *a, const Symbol *b, Doubt doubt) {
  if (!a->doubt && !b->doubt && forms_equal(d, a->low, b->low)) return *a;
  Symbol result = unknown_symbol(worse_doubt(doubt, worse_doubt(a->doubt, b->doubt)));
  if (!elem_is_integer(elem)) return result;
  result.has_low = a->has_low && b->has_low;
  result.has_high = a->has_high && b->has_high;
  if (result.has_low) result.low = form_min(d, a->low, b->low);
  if (result.has_high) result.high = form_max(d, a->high, b->high);
  return result;
}

// (x + bias) / divisor, rounded down, for a positive divisor.
static Symbol quotient(Domain *d, const Symbol *x, int64_t bias, int64_t divisor) {
  Symbol result = *x;
  if (x->has_low) result.low = form_quotient(d, form_plus(x->low, bias), divisor);
  if (!x->doubt) return known_symbol(result.low);
  if (x->has_high) result.high = form_quotient(d, form_plus(x->high, bias), divisor);
  return result;
}

static Symbol remainder_of(Domain *d, const Symbol *x, int64_t divisor) {
  if (x->doubt) return bounded_symbol(x->doubt, constant_form(0), constant_form(divisor - 1));
  return known_symbol(form_sum(d, x->low, -divisor, form_quotient(d, x->low, divisor)));
}

// The operations that are affine when their right side is the number `k`.
static bool apply_with_number(Domain *d, OpCode code, const Symbol *x, int64_t k, Symbol *result) {
  bool shifts = k >= 0 && k < 63;
  if (code == OP_MUL || (code == OP_SHL && shifts))
    *result = scaled(d, x, code == OP_MUL ? k : (int64_t)1 << k);
  else if (code == OP_SHR && shifts)
    *result = quotient(d, x, 0, (int64_t)1 << k);
  else if (code == OP_AND && k >= 0 && k < INT64_MAX && (k & (k + 1)) == 0)
    *result = remainder_of(d, x, k + 1);
  else if ((code == OP_DIV || code == OP_CDIV || code == OP_MOD) && k != 0) {
    int64_t sign = k < 0 ? -1 : 1, divisor = sign * k;
    Symbol flipped = scaled(d, x, sign);
    if (code == OP_MOD) {
      Symbol rest = remainder_of(d, &flipped, divisor);
      *result = scaled(d, &rest, sign);
    } else {
      *result = quotient(d, &flipped, code == OP_CDIV ? divisor - 1 : 0, divisor);
    }
  } else {
    return false;
  }
  return true;
}

static bool apply_binary(Domain *d, OpCode code, const Symbol *a, const Symbol *b, Symbol *result) {
  int64_t k;
  if (as_factor(d, b, &k)) return apply_with_number(d, code, a, k, result);
  if (code != OP_MUL && code != OP_AND) return false;
  // A product of two indices is affine in the inner one once the outer one is pinned.
  if (code == OP_MUL && !a->doubt && !b->doubt && !is_number(d, a) && !is_number(d, b)) {
    Form left = simplified(d, a->low), right = simplified(d, b->low);
    bool left_is_outer = left.levels[left.term_count - 1] < right.levels[right.term_count - 1];
    if (pin_form(d, left_is_outer ? left : right) && as_factor(d, b, &k))
      return apply_with_number(d, code, a, k, result);
  }
  return as_factor(d, a, &k) && apply_with_number(d, code, b, k, result);
}

static bool apply_comparison(Domain *d, OpCode code, const Symbol *args, Symbol *result) {
  if (args[0].doubt || args[1].doubt) return false;
  Form a = args[0].low, b = args[1].low;
  switch (code) {
  case OP_EQ: *result = truth(forms_equal(d, a, b)); break;
  case OP_NE: *result = truth(!forms_equal(d, a, b)); break;
  case OP_LT: *result = truth(!is_at_least(d, a, b)); break;
  case OP_GE: *result = truth(is_at_least(d, a, b)); break;
  case OP_GT: *result = truth(!is_at_least(d, b, a)); break;
  default: *result = truth(is_at_least(d, b, a)); break;
  }
  return true;
}

// On unbounded integers. False when the operation is not affine.
static bool apply_affine(Domain *d, const Op *op, const Symbol *args, Symbol *result) {
  if (op_info(op->code)->rule == RULE_COMPARE) return apply_comparison(d, op->code, args, result);
  switch (op->code) {
  case OP_ADD: *result = combine(d, &args[0], 1, &args[1]); return true;
  case OP_SUB: *result = combine(d, &args[0], -1, &args[1]); return true;
  case OP_NEG: *result = scaled(d, &args[0], -1); return true;
  case OP_MIN: *result = smaller(d, &args[0], &args[1]); return true;
  case OP_MAX: *result = larger(d, &args[0], &args[1]); return true;
  case OP_ABS:
    *result = scaled(d, &args[0], -1);
    *result = larger(d, &args[0], result);
    return true;
  case OP_CONVERT:
    if (op_result(op)->type->elem == ELEM_BOOL)
      return apply_comparison(d, OP_NE, (Symbol[]){args[0], truth(false)}, result);
    *result = args[0];
    return elem_is_integer(op_result(op)->type->elem);
  default: return op->args.count == 2 && apply_binary(d, op->code, &args[0], &args[1], result);
  }
}

// Brings an integer into the range of its type, as the machine does.
static Symbol wrapped(Domain *d, Symbol x, Elem elem) {
  Form lowest = scalar_symbol(lowest_scalar(elem)).low;
  Form highest = scalar_symbol(highest_scalar(elem)).low;
  if (x.doubt) {
    // Index arithmetic on data is taken not to wrap; narrower types may.
    bool fits =
        x.has_low && x.has_high && is_at_least(d, x.low, lowest) && is_at_least(d, highest, x.high);
    return elem == ELEM_I64 || fits ? x : unknown_symbol(x.doubt);
  }
  Wide span = highest.constant - lowest.constant + 1;
  Form form = form_plus(x.low, -span * floor_divide(x.low.constant - lowest.constant, span));
  is_at_least(d, form, lowest);
  is_at_least(d, highest, form);
  return known_symbol(form);
}

static Symbol apply_to_numbers(Domain *d, const Op *op, const Symbol *args) {
  Scalar scalars[3];
  for (int i = 0; i < op->args.count; i++) {
    if (!pin_form(d, args[i].low)) return unknown_symbol(DOUBT_DATA);
    scalars[i] = (Scalar){op_arg(op, i)->type->elem, (uint64_t)args[i].low.constant};
  }
  Symbol result = scalar_symbol(eval_elementwise(op->code, op_result(op)->type->elem, scalars));
  OpCode code = op->code;
  if (code == OP_ADD || code == OP_SUB || code == OP_MUL || code == OP_DIV || code == OP_CDIV ||
      code == OP_MAX)
    result.overflowed = args[0].overflowed || args[1].overflowed || eval_overflows(code, scalars);
  return result;
}

// `false && x` and `true || x` need no `x`.
static bool decides_alone(OpCode code, const Symbol *side) {
  return !side->doubt && (code == OP_AND || code == OP_OR) && side->low.constant == (code == OP_OR);
}

Symbol apply_op(Domain *d, const Op *op, const Symbol *args) {
  Elem from = op_arg(op, 0)->type->elem, to = op_result(op)->type->elem;
  if (op->code == OP_SELECT)
    return args[0].doubt ? either_symbol(d, to, &args[1], &args[2], args[0].doubt)
                         : args[args[0].low.constant ? 1 : 2];
  Doubt doubt = DOUBT_NONE;
  bool all_numbers = true;
  for (int i = 0; i < op->args.count; i++) {
    if (from == ELEM_BOOL && decides_alone(op->code, &args[i])) return args[i];
    doubt = worse_doubt(doubt, args[i].doubt);
    all_numbers &= is_number(d, &args[i]);
  }
  Symbol result;
  if (!all_numbers && elem_is_integer(from) && apply_affine(d, op, args, &result)) {
    bool may_wrap = to != ELEM_BOOL && op->code != OP_MIN && op->code != OP_MAX;
    return may_wrap ? wrapped(d, result, to) : result;
  }
  if (doubt && from == ELEM_BOOL && elem_is_integer(to))
    return bounded_symbol(doubt, constant_form(0), constant_form(1));
  return doubt ? unknown_symbol(doubt) : apply_to_numbers(d, op, args);
}
