// The language's conversions. Those of f16 and bf16 are done with integers where the CPU lacks
// them, since LLVM would call helpers that not every C compiler's library has.
#include "backend/host/math/expansions.h"

#include <math.h>

static Value *widen_bf16(Builder *b, Value *x) {
  Value *bits = build_convert(b, build_bitcast(b, x, ELEM_U16), ELEM_U32);
  return build_bitcast(b, m_with_int(b, OP_SHL, bits, 16), ELEM_F32);
}

static Value *widen_f16(const Math *m, Value *x) {
  Builder *b = m->b;
  if (m->cpu->has_f16_convert) return build_convert(b, x, ELEM_F32);
  Value *bits = build_convert(b, build_bitcast(b, x, ELEM_U16), ELEM_U32);
  Value *size = m_with_int(b, OP_AND, bits, 0x7fff), *moved = m_with_int(b, OP_SHL, size, 13);
  // Moved into place, only the exponent's bias is wrong, for subnormal numbers too.
  Value *finite = with_float(b, OP_MUL, build_bitcast(b, moved, ELEM_F32), 0x1p112);
  Value *special = build_bitcast(b, m_with_int(b, OP_OR, moved, 0x7f800000), ELEM_F32);
  Value *result = m_select(b, m_with_int(b, OP_GE, size, 0x7c00), special, finite);
  return flip_sign(b, result, m_with_int(b, OP_SHL, m_sub(b, bits, size), 16));
}

// Drops `count` low bits, rounding to nearest even.
static Value *round_off(Builder *b, Value *bits, int count) {
  Value *odd = m_with_int(b, OP_AND, m_with_int(b, OP_SHR, bits, count), 1);
  return m_with_int(b, OP_SHR, m_add(b, m_with_int(b, OP_ADD, bits, (1 << (count - 1)) - 1), odd),
                    count);
}

static Value *from_low_bits(Builder *b, Value *bits, Elem to) {
  return build_bitcast(b, build_convert(b, bits, ELEM_U16), to);
}

static Value *narrow_to_bf16(Builder *b, Value *x) {
  Value *rounded = round_off(b, bits_of(b, x), 16);
  return from_low_bits(
      b, m_select(b, build_unary(b, OP_ISNAN, x), m_int_like(b, rounded, 0x7fc0), rounded),
      ELEM_BF16);
}

static Value *narrow_to_f16(const Math *m, Value *x) {
  Builder *b = m->b;
  if (m->cpu->has_f16_convert) return build_convert(b, x, ELEM_F16);
  Value *size = at_most(b, build_unary(b, OP_ABS, x), 0x1p16);
  Value *normal = round_off(b, m_with_int(b, OP_SUB, bits_of(b, size), 112 << 23), 13);
  // Floats from 0.5 on are as far apart as subnormal f16, so the addition rounds.
  Value *subnormal = m_with_int(b, OP_AND, bits_of(b, with_float(b, OP_ADD, size, 0.5)), 0x7ff);
  Value *bits = m_select(b, with_float(b, OP_LT, size, 0x1p-14), subnormal, normal);
  bits = m_select(b, build_unary(b, OP_ISNAN, x), m_int_like(b, bits, 0x7e00), bits);
  return from_low_bits(b, m_binary(b, OP_OR, bits, m_with_int(b, OP_SHR, sign_bit(b, x), 16)),
                       ELEM_F16);
}

// Rounds to odd: an inexact result has its last bit set, so rounding it further is as good as
// rounding once.
static Value *f64_to_odd_f32(Builder *b, Value *x) {
  Value *nearest = build_convert(b, x, ELEM_F32), *back = build_convert(b, nearest, ELEM_F64);
  Value *grew = m_binary(b, OP_GT, build_unary(b, OP_ABS, back), build_unary(b, OP_ABS, x));
  Value *cut = m_sub(b, bits_of(b, nearest), build_convert(b, grew, ELEM_U32));
  Value *inexact = build_convert(b, m_binary(b, OP_NE, back, x), ELEM_U32);
  return from_bits(b, m_binary(b, OP_OR, cut, inexact), nearest);
}

// Likewise, from an integer to the float of its width: one that the float cannot hold has its low
// bits folded into the next.
static Value *integer_to_odd_float(Builder *b, Value *x) {
  Value *nearest = build_convert(b, x, elem_bytes(elem_of(x)) == 8 ? ELEM_F64 : ELEM_F32);
  int precision = fraction_bits(nearest) + 1;
  int64_t low = (INT64_C(1) << (8 * elem_bytes(elem_of(x)) - precision)) - 1;
  Value *sticky = m_with_int(b, OP_ADD, m_with_int(b, OP_AND, x, low), low);
  Value *folded = m_with_int(b, OP_AND, m_binary(b, OP_OR, x, sticky), ~low);
  Value *is_exact = with_float(b, OP_LT, build_unary(b, OP_ABS, nearest), ldexp(1, precision));
  return m_select(b, is_exact, nearest, build_convert(b, folded, elem_of(nearest)));
}

static Value *narrow(const Math *m, Value *x, Elem to) {
  Builder *b = m->b;
  // An integer that f32 cannot hold is infinite in f16 anyway.
  if (to == ELEM_BF16 && elem_is_integer(elem_of(x)) && elem_bytes(elem_of(x)) >= 4)
    x = integer_to_odd_float(b, x);
  x = elem_of(x) == ELEM_F64 ? f64_to_odd_f32(b, x) : build_convert(b, x, ELEM_F32);
  return to == ELEM_BF16 ? narrow_to_bf16(b, x) : narrow_to_f16(m, x);
}

static Value *saturate(Builder *b, Value *x, Elem to) {
  Scalar lowest = lowest_scalar(to), highest = highest_scalar(to);
  x = m_select(b, build_unary(b, OP_ISNAN, x), m_float_like(b, x, 0), x);
  x = at_least(b, x, scalar_float(lowest));
  int bits = 8 * elem_bytes(to);
  if (bits < 32)
    return build_convert(b, m_truncate(b, at_most(b, x, scalar_float(highest)), ELEM_I32), to);
  // The highest value may not be a float, but the power of two after it is.
  Value *is_too_large = with_float(b, OP_GE, x, ldexp(1, bits - elem_is_signed(to)));
  return m_select(b, is_too_large, constant(b->c, highest), m_truncate(b, x, to));
}

Value *expand_convert(const Math *m, Value *x, Elem to) {
  Builder *b = m->b;
  if (is_constant(x) || elem_of(x) == to) return build_convert(b, x, to);
  if (elem_of(x) == ELEM_BF16) x = widen_bf16(b, x);
  if (elem_of(x) == ELEM_F16) x = widen_f16(m, x);
  if (to == ELEM_BOOL) return m_with_int(b, OP_NE, x, 0);
  if (to == ELEM_F16 || to == ELEM_BF16) return narrow(m, x, to);
  if (elem_is_float(elem_of(x)) && elem_is_integer(to)) return saturate(b, x, to);
  return build_convert(b, x, to);
}
