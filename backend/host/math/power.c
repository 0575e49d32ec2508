// pow(x, y) as e^(y * log|x|). The product may be in the hundreds, and its error becomes the
// result's, so it needs some ten bits more than the type has: f64 for f32, and pairs of f64 for
// f64.
#include "backend/host/math/coefficients.h"
#include "backend/host/math/expansions.h"

#include <math.h>

static Value *power_f32(const Math *m, Value *x, Value *y) {
  Builder *b = m->b;
  Decomposed parts = decompose(m, x);
  Value *mantissa = build_convert(b, parts.mantissa, ELEM_F64);
  Value *s =
      m_binary(b, OP_DIV, with_float(b, OP_SUB, mantissa, 1), with_float(b, OP_ADD, mantissa, 1));
  Value *series = evaluate_polynomial(b, POLYNOMIAL(POW_LOG2_F32), m_mul(b, s, s));
  Value *log2 = m_fma(b, s, series, build_convert(b, parts.exponent, ELEM_F64));
  return exp2_as(m, m_mul(b, log2, build_convert(b, y, ELEM_F64)), ELEM_F32);
}

// A number as the sum of two f64, the second far smaller.
typedef struct Pair {
  Value *high, *low;
} Pair;

// `large` is 0, or has the greater exponent.
static Pair exact_sum(Builder *b, Value *large, Value *small) {
  Value *sum = m_add(b, large, small);
  return (Pair){sum, m_add(b, m_sub(b, large, sum), small)};
}

// Into halves whose products with each other lose next to nothing.
static Pair halves(Builder *b, Value *x) {
  Value *high = from_bits(b, m_with_int(b, OP_AND, bits_of(b, x), -(INT64_C(1) << 27)), x);
  return (Pair){high, m_sub(b, x, high)};
}

static Pair exact_product(const Math *m, Value *x, Value *y) {
  Builder *b = m->b;
  Value *product = m_mul(b, x, y), *lost = build_unary(b, OP_NEG, product);
  if (m->cpu->has_fma) return (Pair){product, m_fma(b, x, y, lost)};
  Pair p = halves(b, x), q = halves(b, y);
  lost = m_fma(b, p.high, q.low, m_fma(b, p.high, q.high, lost));
  return (Pair){product, m_fma(b, p.low, q.low, m_fma(b, p.low, q.high, lost))};
}

static Pair pair_product(const Math *m, Pair x, Pair y) {
  Pair product = exact_product(m, x.high, y.high);
  product.low = m_fma(m->b, x.low, y.high, m_fma(m->b, x.high, y.low, product.low));
  return product;
}

static Pair pair_sum(Builder *b, Pair large, Pair small) {
  Pair sum = exact_sum(b, large.high, small.high);
  sum.low = m_add(b, sum.low, m_add(b, large.low, small.low));
  return sum;
}

static Pair constant_pair(Builder *b, const Value *like, const double *parts) {
  return (Pair){m_float_like(b, like, parts[0]), m_float_like(b, like, parts[1])};
}

// (mantissa - 1) / (mantissa + 1)
static Pair series_variable(const Math *m, Value *mantissa) {
  Builder *b = m->b;
  Value *f = with_float(b, OP_SUB, mantissa, 1);
  Pair below = exact_sum(b, m_float_like(b, f, 2), f);
  Value *s = m_binary(b, OP_DIV, f, below.high);
  Pair back = exact_product(m, s, below.high);
  Value *missing = m_sub(b, m_sub(b, f, back.high), m_fma(b, s, below.low, back.low));
  return (Pair){s, m_binary(b, OP_DIV, missing, below.high)};
}

// exponent * log(2) + s * (2 + z * (2/3 + z * P(z))), with z = s * s.
static Pair precise_log(const Math *m, Decomposed parts) {
  Builder *b = m->b;
  Pair s = series_variable(m, parts.mantissa), z = pair_product(m, s, s);
  Value *zero = m_float_like(b, s.high, 0);
  Value *tail = m_mul(b, z.high, evaluate_polynomial(b, POLYNOMIAL(POW_LOG_F64), z.high));
  Pair inner = pair_sum(b, constant_pair(b, zero, TWO_THIRDS_PARTS), (Pair){tail, zero});
  Pair outer = pair_sum(b, (Pair){m_float_like(b, zero, 2), zero}, pair_product(m, z, inner));
  Pair whole = {with_float(b, OP_MUL, parts.exponent, LN2_PARTS_F64[0]),
                with_float(b, OP_MUL, parts.exponent, LN2_PARTS_F64[1])};
  Pair sum = pair_sum(b, whole, pair_product(m, s, outer));
  return exact_sum(b, sum.high, sum.low);
}

static Value *power_f64(const Math *m, Value *x, Value *y) {
  Builder *b = m->b;
  Decomposed parts = decompose(m, x);
  Value *zero = m_float_like(b, x, 0);
  Pair product = pair_product(m, (Pair){y, zero}, precise_log(m, parts));
  // Pairs make NaN of infinities. Within a quarter is close enough to tell an overflow.
  Value *rough =
      m_mul(b, y, fma_by(b, parts.exponent, M_LN2, with_float(b, OP_SUB, parts.mantissa, 1)));
  Value *is_moderate = with_float(b, OP_LT, build_unary(b, OP_ABS, rough), 0x1p20);
  return exp_of_sum(m, m_select(b, is_moderate, product.high, rough),
                    m_select(b, is_moderate, product.low, zero));
}

static Value *is_whole(Builder *b, Value *x) {
  return m_binary(b, OP_EQ, build_unary(b, OP_FLOOR, x), x);
}

// The sign of an odd power, NaN for the root of a negative number, and C's two cases that give 1.
static Value *with_special_cases(Builder *b, Value *power, Value *x, Value *y) {
  Value *whole = is_whole(b, y), *one = m_float_like(b, x, 1);
  Value *odd = m_binary(b, OP_AND, whole,
                        build_unary(b, OP_NOT, is_whole(b, with_float(b, OP_MUL, y, 0.5))));
  power = m_select(b, odd, flip_sign(b, power, sign_bit(b, x)), power);
  Value *negative =
      m_binary(b, OP_AND, with_float(b, OP_LT, x, 0), with_float(b, OP_GT, x, -INFINITY));
  Value *no_root = m_binary(b, OP_AND, negative, build_unary(b, OP_NOT, whole));
  power = m_select(b, no_root, m_float_like(b, x, NAN), power);
  Value *trivial = m_binary(b, OP_OR, m_binary(b, OP_EQ, x, one), with_float(b, OP_EQ, y, 0));
  return m_select(b, trivial, one, power);
}

Value *expand_pow(const Math *m, Value *x, Value *y) {
  Builder *b = m->b;
  Scalar known;
  if (is_uniform_constant(y, &known)) {
    if (scalar_float(known) == 1) return x;
    if (scalar_float(known) == 2) return m_mul(b, x, x);
    if (scalar_float(known) == 3) return m_mul(b, m_mul(b, x, x), x);
  }
  // Any larger power gives the same, and a finite one makes pow(-1, inf) come out as 1.
  Value *finite = at_most(b, at_least(b, y, -0x1p70), 0x1p70), *size = build_unary(b, OP_ABS, x);
  return with_special_cases(b, is_f32(x) ? power_f32(m, size, finite) : power_f64(m, size, finite),
                            x, y);
}
