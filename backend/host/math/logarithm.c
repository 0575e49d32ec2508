// The logarithms: that of the mantissa by a polynomial, plus the exponent.
#include "backend/host/math/coefficients.h"
#include "backend/host/math/expansions.h"

#include <float.h>
#include <math.h>

static Value *is_positive_and_finite(Builder *b, Value *x) {
  return m_binary(b, OP_AND, with_float(b, OP_GT, x, 0), with_float(b, OP_LT, x, INFINITY));
}

static Decomposed decompose_by_instructions(const Math *m, Value *x) {
  Value *mantissa = by_registers(m, OP_MANTISSA, x, NULL);
  Value *exponent = m_sub(m->b, by_registers(m, OP_EXPONENT, x, NULL),
                          by_registers(m, OP_EXPONENT, mantissa, NULL));
  return (Decomposed){mantissa, exponent};
}

static Decomposed decompose_by_bits(Builder *b, Value *x) {
  enum { LIFT = 64 }; // makes every subnormal number normal
  Value *zero = m_float_like(b, x, 0);
  Value *is_subnormal = with_float(b, OP_LT, x, is_f32(x) ? FLT_MIN : DBL_MIN);
  Value *normal = m_select(b, is_subnormal, with_float(b, OP_MUL, x, ldexp(1, LIFT)), x);
  // Adding what lies between 0.75 and 1 carries into the exponent from a mantissa of 1.5 on.
  int64_t half_step = INT64_C(1) << (fraction_bits(x) - 1);
  Value *moved = m_with_int(b, OP_ADD, bits_of(b, normal), half_step);
  Value *fraction = m_with_int(b, OP_AND, moved, 2 * half_step - 1);
  Value *mantissa = from_bits(b, m_add(b, fraction, bits_of(b, m_float_like(b, x, 0.75))), x);

  Value *field = build_convert(b, m_with_int(b, OP_SHR, moved, fraction_bits(x)), ELEM_I32);
  Value *exponent = build_convert(b, m_with_int(b, OP_SUB, field, exponent_bias(x)), elem_of(x));
  exponent = m_sub(b, exponent, m_select(b, is_subnormal, m_float_like(b, x, LIFT), zero));
  Value *special = m_select(b, with_float(b, OP_LT, x, 0), m_float_like(b, x, NAN), x);
  special = m_select(b, with_float(b, OP_EQ, x, 0), m_float_like(b, x, -INFINITY), special);
  return (Decomposed){mantissa, m_select(b, is_positive_and_finite(b, x), exponent, special)};
}

Decomposed decompose(const Math *m, Value *x) {
  return has_exponent_ops(m, x) ? decompose_by_instructions(m, x) : decompose_by_bits(m->b, x);
}

static Value *log_of_mantissa(Builder *b, Value *mantissa) {
  Value *f = with_float(b, OP_SUB, mantissa, 1);
  if (is_f32(f)) return m_fma(b, evaluate_polynomial(b, POLYNOMIAL(LOG_F32), f), m_mul(b, f, f), f);
  // The series in s = f / (2 + f) is far shorter. Its first term is 2s = f - s * f.
  Value *s = m_binary(b, OP_DIV, f, with_float(b, OP_ADD, mantissa, 1)), *z = m_mul(b, s, s);
  Value *rest =
      m_fma(b, evaluate_polynomial(b, POLYNOMIAL(LOG_F64), z), z, build_unary(b, OP_NEG, f));
  return m_fma(b, s, rest, f);
}

Value *expand_log(const Math *m, Value *x) {
  Decomposed parts = decompose(m, x);
  return fma_by(m->b, parts.exponent, M_LN2, log_of_mantissa(m->b, parts.mantissa));
}

Value *expand_log2(const Math *m, Value *x) {
  Decomposed parts = decompose(m, x);
  return fma_by(m->b, log_of_mantissa(m->b, parts.mantissa), M_LOG2E, parts.exponent);
}

// log(1 + x), corrected by the first-order effect of what the addition rounded away.
Value *expand_log1p(const Math *m, Value *x) {
  Builder *b = m->b;
  Value *sum = with_float(b, OP_ADD, x, 1);
  Value *lost = m_binary(b, OP_DIV, m_sub(b, x, with_float(b, OP_SUB, sum, 1)), sum);
  lost = m_select(b, is_positive_and_finite(b, sum), lost, m_float_like(b, x, 0));
  return m_select(b, with_float(b, OP_EQ, x, 0), x, m_add(b, expand_log(m, sum), lost));
}
