// The language's division, remainder, min and max, from those of the machine.
#include "backend/host/math/expansions.h"

#include <math.h>

static Value *as_unsigned(Builder *b, Value *x) {
  return build_bitcast(b, x, elem_of(x) - ELEM_I8 + ELEM_U8);
}

// LLVM turns the division into a multiplication or a shift.
static Value *floor_by_positive_constant(Builder *b, Value *x, Value *y, uint64_t divisor) {
  if ((divisor & (divisor - 1)) == 0) return m_with_int(b, OP_SHR, x, __builtin_ctzll(divisor));
  if (!elem_is_signed(elem_of(x))) return m_binary(b, OP_QUOTIENT, x, y);
  // For a negative x, floor(x / y) is ~(~x / y).
  Value *sign = m_with_int(b, OP_SHR, x, 8 * elem_bytes(elem_of(x)) - 1);
  Value *quotient =
      m_binary(b, OP_QUOTIENT, as_unsigned(b, m_binary(b, OP_XOR, x, sign)), as_unsigned(b, y));
  return m_binary(b, OP_XOR, build_bitcast(b, quotient, elem_of(x)), sign);
}

// No CPU divides vectors of integers, but floats of twice the width do it exactly.
static Value *quotient_toward_zero(Builder *b, Value *x, Value *y) {
  Elem elem = elem_of(x);
  if (lanes_of(x) == 1 || elem_bytes(elem) == 8) return m_binary(b, OP_QUOTIENT, x, y);
  Elem wide = elem_bytes(elem) == 4 ? ELEM_F64 : ELEM_F32;
  Value *ratio = m_binary(b, OP_DIV, build_convert(b, x, wide), build_convert(b, y, wide));
  return build_convert(b, m_truncate(b, ratio, elem == ELEM_U32 ? ELEM_U32 : ELEM_I32), elem);
}

// Where y is 0 this gives x. Dividing by 0 or -1 may trap, so the machine never does.
static Value *floor_by_variable(Builder *b, Value *x, Value *y) {
  Value *one = m_int_like(b, x, 1), *is_zero = m_with_int(b, OP_EQ, y, 0);
  if (!elem_is_signed(elem_of(x))) return quotient_toward_zero(b, x, m_select(b, is_zero, one, y));
  Value *negates = m_with_int(b, OP_EQ, y, -1);
  x = m_select(b, negates, build_unary(b, OP_NEG, x), x);
  y = m_select(b, m_binary(b, OP_OR, is_zero, negates), one, y);
  Value *quotient = quotient_toward_zero(b, x, y);
  Value *is_inexact = m_binary(b, OP_NE, m_mul(b, quotient, y), x);
  Value *is_negative = m_with_int(b, OP_LT, m_binary(b, OP_XOR, x, y), 0);
  return m_sub(b, quotient,
               build_convert(b, m_binary(b, OP_AND, is_inexact, is_negative), elem_of(x)));
}

Value *expand_division(const Math *m, OpCode code, Value *x, Value *y) {
  Builder *b = m->b;
  Scalar known;
  bool is_positive = is_uniform_constant(y, &known) && scalar_int(known) > 0;
  Value *result =
      is_positive ? floor_by_positive_constant(b, x, y, known.bits) : floor_by_variable(b, x, y);
  if (code != OP_DIV) {
    bool is_mask = is_positive && (known.bits & (known.bits - 1)) == 0;
    Value *rest = is_mask ? m_with_int(b, OP_AND, x, scalar_int(known) - 1)
                          : m_sub(b, x, m_mul(b, result, y));
    result = code == OP_MOD
                 ? rest
                 : m_add(b, result, build_convert(b, m_with_int(b, OP_NE, rest, 0), elem_of(x)));
  }
  return is_positive ? result : m_select(b, m_with_int(b, OP_EQ, y, 0), y, result);
}

// fmod(x, y) of two sizes. With FMA it is exact as long as the quotient's integer part is: that can
// only come out one too high. Other cases go to the C library.
static Value *remainder_of_sizes(const Math *m, Value *x, Value *y) {
  Builder *b = m->b;
  if (!m->cpu->has_fma) return m_binary(b, OP_REMAINDER, x, y);
  Value *quotient = build_unary(b, OP_FLOOR, m_binary(b, OP_DIV, x, y));
  Value *rest = m_fma(b, build_unary(b, OP_NEG, quotient), y, x);
  rest = m_select(b, with_float(b, OP_LT, rest, 0), m_add(b, rest, y), rest);
  Value *is_hard = m_binary(b, OP_OR, with_float(b, OP_GE, quotient, ldexp(1, fraction_bits(x))),
                            with_float(b, OP_EQ, y, INFINITY));
  Nest rare = open_if(b, m_rarely(b, m_reduce(b, OP_OR, is_hard)));
  Value *exact = m_binary(b, OP_REMAINDER, x, y);
  open_else(b, &rare, VALUES(exact));
  return close_nest(b, &rare, VALUES(rest))[0];
}

// As numpy.mod: the result has the sign of y.
Value *expand_float_mod(const Math *m, Value *x, Value *y) {
  Builder *b = m->b;
  Value *size = build_unary(b, OP_ABS, y);
  Value *rest = remainder_of_sizes(m, build_unary(b, OP_ABS, x), size);
  Value *signs_differ = m_binary(b, OP_NE, sign_bit(b, x), sign_bit(b, y));
  Value *wraps = m_binary(b, OP_AND, signs_differ, with_float(b, OP_NE, rest, 0));
  return flip_sign(b, m_select(b, wraps, m_sub(b, size, rest), rest), sign_bit(b, y));
}

Value *expand_float_extreme(const Math *m, OpCode code, Value *x, Value *y) {
  Builder *b = m->b;
  if (m->cpu->architecture == ARCHITECTURE_AARCH64) return m_binary(b, code, x, y);
  // x86 gives its second side when either is NaN, so only the first needs a test.
  Scalar known;
  bool swap = is_uniform_constant(y, &known);
  Value *first = swap ? y : x, *second = swap ? x : y;
  Value *picked = code == OP_MIN ? m_quick_min(b, first, second) : m_quick_max(b, first, second);
  // All ones is a NaN. Of two selects on floats, LLVM would make one, with no `min` or `max`.
  Value *bits = bits_of(b, picked);
  return from_bits(b, m_select(b, build_unary(b, OP_ISNAN, first), m_int_like(b, bits, -1), bits),
                   x);
}
