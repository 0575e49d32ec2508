// The exponentials, and what is built on them. Each splits its argument into an integer n and a
// small rest r, takes a polynomial of r, and scales that by 2^n.
#include "backend/host/math/coefficients.h"
#include "backend/host/math/expansions.h"

#include <math.h>

// Past this power of two, every result has overflowed or is zero.
static double last_power(const Value *x) { return is_f32(x) ? 190 : 1200; }

static Value *within(Builder *b, Value *x, double bound) {
  return at_most(b, at_least(b, x, -bound), bound);
}

// The float whose exponent field is the low bits of `bits`.
static Value *power_of_two(Builder *b, Value *bits, const Value *like) {
  return from_bits(b, m_with_int(b, OP_SHL, bits, fraction_bits(like)), like);
}

// x * 2^n, where the bits of n hold twice the exponent's bias. It takes two factors, since 2^n
// itself may be out of range.
static Value *scale(const Math *m, Value *x, Rounded n) {
  Builder *b = m->b;
  if (has_exponent_ops(m, x)) return by_registers(m, OP_SCALE, x, n.value);
  Value *half = m_with_int(b, OP_SHR, n.bits, 1);
  return m_mul(b, m_mul(b, x, power_of_two(b, half, x)),
               power_of_two(b, m_sub(b, n.bits, half), x));
}

// x = n * log(2) + r.
static Value *reduce(Builder *b, Value *x, int bias, Rounded *n) {
  *n = round_product(b, x, M_LOG2E, bias);
  return subtract_multiple(b, x, n->value, POLYNOMIAL_FOR(x, LN2_PARTS));
}

static Value *expm1_near_zero(Builder *b, Value *r) {
  return m_fma(b, evaluate_polynomial(b, POLYNOMIAL_FOR(r, EXPM1), r), m_mul(b, r, r), r);
}

Value *expand_exp(const Math *m, Value *x) {
  Builder *b = m->b;
  Rounded n;
  Value *r = reduce(b, within(b, x, last_power(x) * M_LN2), 2 * exponent_bias(x), &n);
  return scale(m, evaluate_polynomial(b, POLYNOMIAL_FOR(x, EXP), r), n);
}

// Two operations dearer than expand_exp, for results that pass through further roundings.
Value *exp_of_sum(const Math *m, Value *x, Value *tail) {
  Builder *b = m->b;
  Rounded n;
  Value *r = reduce(b, within(b, x, last_power(x) * M_LN2), 2 * exponent_bias(x), &n);
  if (tail) r = m_add(b, r, tail);
  return scale(m, with_float(b, OP_ADD, expm1_near_zero(b, r), 1), n);
}

Value *exp2_as(const Math *m, Value *x, Elem elem) {
  Builder *b = m->b;
  Value *like = m_zero(b, elem, 1);
  x = within(b, x, last_power(like));
  Rounded n = round_product(b, build_convert(b, x, elem), 1, 2 * exponent_bias(like));
  Value *r = build_convert(b, m_sub(b, x, build_convert(b, n.value, elem_of(x))), elem);
  return scale(m, evaluate_polynomial(b, POLYNOMIAL_FOR(r, EXP2), r), n);
}

Value *expand_exp2(const Math *m, Value *x) { return exp2_as(m, x, elem_of(x)); }

// 2^-down * (e^x - 1), where 2^(n - down) is a normal number.
static Value *scaled_expm1(Builder *b, Value *x, int down) {
  Rounded n;
  Value *r = reduce(b, x, exponent_bias(x) - down, &n);
  Value *power = power_of_two(b, n.bits, x);
  return m_fma(b, power, expm1_near_zero(b, r), with_float(b, OP_SUB, power, 1.0 / (1 << down)));
}

Value *expand_expm1(const Math *m, Value *x) {
  Builder *b = m->b;
  Value *half = scaled_expm1(b, at_most(b, at_least(b, x, -40), is_f32(x) ? 89 : 710), 1);
  Value *is_tiny = with_float(b, OP_LT, build_unary(b, OP_ABS, x), 0x1p-60);
  return m_select(b, is_tiny, x, m_add(b, half, half));
}

Value *expand_tanh(const Math *m, Value *x) {
  Builder *b = m->b;
  Value *size = at_most(b, build_unary(b, OP_ABS, x), 20);
  Value *t = scaled_expm1(b, m_add(b, size, size), 0);
  return flip_sign(b, m_binary(b, OP_DIV, t, with_float(b, OP_ADD, t, 2)), sign_bit(b, x));
}

// From e^-|x|, which cannot overflow, so that subnormal results come out too.
Value *expand_sigmoid(const Math *m, Value *x) {
  Builder *b = m->b;
  Value *e = exp_of_sum(m, build_unary(b, OP_NEG, build_unary(b, OP_ABS, x)), NULL);
  Value *above = m_select(b, with_float(b, OP_LT, x, 0), e, m_float_like(b, x, 1));
  return m_binary(b, OP_DIV, above, with_float(b, OP_ADD, e, 1));
}

// Below 1 a polynomial, and from there on 1 - 2^(another).
static Value *erf_in_two_parts(Builder *b, Value *x) {
  Value *low = m_fma(b, evaluate_polynomial(b, POLYNOMIAL_FOR(x, ERF), m_mul(b, x, x)), x, x);
  Value *power = evaluate_polynomial(b, POLYNOMIAL_FOR(x, LOG2_ERFC), with_float(b, OP_SUB, x, 1));
  Rounded n = round_product(b, power, 1, exponent_bias(x));
  Value *fraction = evaluate_polynomial(b, POLYNOMIAL_FOR(x, EXP2), m_sub(b, power, n.value));
  Value *high =
      m_fma(b, build_unary(b, OP_NEG, fraction), power_of_two(b, n.bits, x), m_float_like(b, x, 1));
  return m_select(b, with_float(b, OP_GE, x, 1), high, low);
}

static Value *erf_coefficient(const Math *m, int power, Value *piece) {
  int64_t bits[ERF_PIECES];
  for (int i = 0; i < ERF_PIECES; i++)
    bits[i] = (int64_t)float_scalar(ELEM_F32, ERF_TABLE[i][power]).bits;
  return by_registers(m, OP_PERMUTE, m_lanes(m->b, ELEM_F32, ERF_PIECES, bits), piece);
}

// Half the work, where one instruction looks up a coefficient in a register of 16.
static Value *erf_by_table(const Math *m, Value *x) {
  Builder *b = m->b;
  Rounded piece = round_product(b, x, 1 / ERF_PIECE_WIDTH, 0);
  Value *r = fma_by(b, piece.value, -ERF_PIECE_WIDTH, x);
  int power = COUNT_OF(ERF_TABLE[0]) - 1;
  Value *sum = erf_coefficient(m, power, piece.bits);
  while (power--) sum = m_fma(b, sum, r, erf_coefficient(m, power, piece.bits));
  return sum;
}

Value *expand_erf(const Math *m, Value *x) {
  Builder *b = m->b;
  Value *size = at_most(b, build_unary(b, OP_ABS, x), is_f32(x) ? 4 : 6);
  bool has_table =
      m->cpu->has_masks && is_f32(x) && lanes_of(x) >= ERF_PIECES && has_exponent_ops(m, x);
  return flip_sign(b, has_table ? erf_by_table(m, size) : erf_in_two_parts(b, size),
                   sign_bit(b, x));
}
