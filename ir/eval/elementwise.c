// Computes one element. Floats are computed in double and then rounded: for f32 arithmetic that
// equals rounding once, and it makes the transcendentals a reference for host code.
#include "ir/eval/elementwise.h"

#include <math.h>

static double float_mod(double x, double y) {
  double remainder = fmod(x, y);
  if (remainder == 0) return copysign(0, y);
  return (remainder < 0) != (y < 0) ? remainder + y : remainder;
}

static double sigmoid(double x) { return x < 0 ? exp(x) / (1 + exp(x)) : 1 / (1 + exp(-x)); }

static double compute_float(OpCode code, double x, double y) {
  switch (code) {
  case OP_ADD: return x + y;
  case OP_SUB: return x - y;
  case OP_MUL: return x * y;
  case OP_DIV: return x / y;
  case OP_MOD: return float_mod(x, y);
  case OP_MIN: return isnan(x) || x < y ? x : y;
  case OP_MAX: return isnan(x) || x > y ? x : y;
  case OP_NEG: return -x;
  case OP_ABS: return fabs(x);
  case OP_FLOOR: return floor(x);
  case OP_CEIL: return ceil(x);
  case OP_ROUND: return nearbyint(x);
  case OP_SQRT: return sqrt(x);
  case OP_RSQRT: return 1 / sqrt(x);
  case OP_EXP: return exp(x);
  case OP_EXP2: return exp2(x);
  case OP_EXPM1: return expm1(x);
  case OP_LOG: return log(x);
  case OP_LOG2: return log2(x);
  case OP_LOG1P: return log1p(x);
  case OP_TANH: return tanh(x);
  case OP_SIGMOID: return sigmoid(x);
  case OP_ERF: return erf(x);
  case OP_SIN: return sin(x);
  case OP_COS: return cos(x);
  default: return pow(x, y);
  }
}

static bool less(Scalar x, Scalar y) {
  if (elem_is_float(x.elem)) return scalar_float(x) < scalar_float(y);
  return elem_is_signed(x.elem) ? scalar_int(x) < scalar_int(y) : x.bits < y.bits;
}

static bool equal(Scalar x, Scalar y) {
  return elem_is_float(x.elem) ? scalar_float(x) == scalar_float(y) : x.bits == y.bits;
}

static bool compare(OpCode code, Scalar x, Scalar y) {
  switch (code) {
  case OP_EQ: return equal(x, y);
  case OP_NE: return !equal(x, y);
  case OP_LT: return less(x, y);
  case OP_LE: return less(x, y) || equal(x, y);
  case OP_GT: return less(y, x);
  default: return less(y, x) || equal(x, y);
  }
}

static bool is_negative(Scalar x) { return elem_is_signed(x.elem) && scalar_int(x) < 0; }

static uint64_t divide(OpCode code, Scalar x, Scalar y) {
  if (y.bits == 0) return 0;
  uint64_t quotient = x.bits / y.bits;
  if (elem_is_signed(x.elem))
    quotient = scalar_int(y) == -1 ? -x.bits : (uint64_t)(scalar_int(x) / scalar_int(y));
  bool inexact = quotient * y.bits != x.bits;
  if (inexact && is_negative(x) != is_negative(y)) quotient--;
  if (code == OP_MOD) return x.bits - quotient * y.bits;
  return code == OP_CDIV ? quotient + inexact : quotient;
}

static uint64_t shift(OpCode code, Scalar x, Scalar count) {
  uint64_t fill = code == OP_SHR && is_negative(x) ? UINT64_MAX : 0;
  if (count.bits >= 8 * (uint64_t)elem_bytes(x.elem)) return fill;
  return code == OP_SHL ? x.bits << count.bits : ((x.bits ^ fill) >> count.bits) ^ fill;
}

static uint64_t compute_integer(OpCode code, Scalar x, Scalar y) {
  switch (code) {
  case OP_ADD: return x.bits + y.bits;
  case OP_SUB: return x.bits - y.bits;
  case OP_MUL: return x.bits * y.bits;
  case OP_MIN: return less(x, y) ? x.bits : y.bits;
  case OP_MAX: return less(x, y) ? y.bits : x.bits;
  case OP_NEG: return -x.bits;
  case OP_ABS: return is_negative(x) ? -x.bits : x.bits;
  case OP_AND: return x.bits & y.bits;
  case OP_OR: return x.bits | y.bits;
  case OP_XOR: return x.bits ^ y.bits;
  case OP_NOT: return x.elem == ELEM_BOOL ? !x.bits : ~x.bits;
  case OP_SHL:
  case OP_SHR: return shift(code, x, y);
  default: return divide(code, x, y);
  }
}

Scalar eval_elementwise(OpCode code, Elem elem, const Scalar *args) {
  TypeRule rule = op_info(code)->rule;
  Scalar x = args[0];
  switch (rule) {
  case RULE_COMPARE: return bool_scalar(compare(code, x, args[1]));
  case RULE_TEST_FLOAT: return bool_scalar(isnan(scalar_float(x)));
  case RULE_SELECT: return x.bits ? args[1] : args[2];
  case RULE_CONVERT: return convert_scalar(x, elem);
  case RULE_BITCAST: return load_scalar(elem, &x.bits, 0);
  default: break;
  }
  Scalar y = rule <= RULE_UNARY_BITS ? x : args[1];
  if (!elem_is_float(x.elem)) return int_scalar(x.elem, (int64_t)compute_integer(code, x, y));
  double result = compute_float(code, scalar_float(x), scalar_float(y));
  return float_scalar(x.elem, x.elem == ELEM_F64 ? result : (float)result);
}

bool eval_overflows(OpCode code, const Scalar *args) {
  if (args[0].elem != ELEM_I64) return false;
  int64_t x = scalar_int(args[0]), result = 0;
  switch (code) {
  case OP_ADD: return __builtin_add_overflow(x, scalar_int(args[1]), &result);
  case OP_SUB: return __builtin_sub_overflow(x, scalar_int(args[1]), &result);
  case OP_MUL: return __builtin_mul_overflow(x, scalar_int(args[1]), &result);
  case OP_NEG:
  case OP_ABS: return x == INT64_MIN;
  case OP_DIV:
  case OP_CDIV: return x == INT64_MIN && scalar_int(args[1]) == -1;
  case OP_SHL: {
    if (scalar_int(args[1]) < 0) return false;
    Scalar shifted = {ELEM_I64, shift(OP_SHL, args[0], args[1])};
    return shift(OP_SHR, shifted, args[1]) != args[0].bits;
  }
  default: return false;
  }
}
