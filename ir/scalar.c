// Makes, converts and prints single elements. The 16-bit floats are rounded with integer
// arithmetic, so the result does not depend on what the C compiler supports.
#include "ir/scalar.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef union Single {
  float value;
  uint32_t bits;
} Single;

typedef union Double {
  double value;
  uint64_t bits;
} Double;

static int fraction_bits(Elem half) { return half == ELEM_F16 ? 10 : 7; }
static int exponent_bias(Elem half) { return half == ELEM_F16 ? 15 : 127; }
static uint64_t infinity_bits(Elem half) { return half == ELEM_F16 ? 0x7c00 : 0x7f80; }

static uint64_t round_to_half(Elem half, double value) {
  int fraction = fraction_bits(half), bias = exponent_bias(half);
  uint64_t bits = (Double){.value = value}.bits, sign = bits >> 63 << 15;
  if (isnan(value)) return sign | infinity_bits(half) | UINT64_C(1) << (fraction - 1);
  int exponent = (int)(bits >> 52 & 0x7ff) - 1023 + bias;
  int dropped = 52 - fraction + (exponent < 1 ? 1 - exponent : 0);
  if (dropped > 54) return sign;
  uint64_t significand = (bits & ((UINT64_C(1) << 52) - 1)) | UINT64_C(1) << 52;
  uint64_t odd = significand >> dropped & 1;
  uint64_t rounded = (significand + (UINT64_C(1) << (dropped - 1)) - 1 + odd) >> dropped;
  // The leading bit of `rounded`, and any carry out of it, add to the exponent.
  uint64_t magnitude = rounded + (exponent < 1 ? 0 : (uint64_t)(exponent - 1) << fraction);
  return sign | (magnitude < infinity_bits(half) ? magnitude : infinity_bits(half));
}

static double widen_f16(uint64_t bits) {
  int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
  double magnitude = fraction * 0x1p-24;
  if (exponent == 31)
    magnitude = fraction ? NAN : INFINITY;
  else if (exponent)
    magnitude = (1024 + fraction) * 0x1p-25 * (double)(1 << exponent);
  return bits & 0x8000 ? -magnitude : magnitude;
}

Scalar int_scalar(Elem elem, int64_t value) {
  if (elem == ELEM_BOOL) return bool_scalar(value != 0);
  int spare = 64 - 8 * elem_bytes(elem);
  uint64_t top = (uint64_t)value << spare;
  return (Scalar){elem, elem_is_signed(elem) ? (uint64_t)((int64_t)top >> spare) : top >> spare};
}

Scalar float_scalar(Elem elem, double value) {
  if (elem == ELEM_F64) return (Scalar){elem, (Double){.value = value}.bits};
  if (elem == ELEM_F32) return (Scalar){elem, (Single){.value = (float)value}.bits};
  return (Scalar){elem, round_to_half(elem, value)};
}

Scalar bool_scalar(bool value) { return (Scalar){ELEM_BOOL, value}; }

Scalar highest_scalar(Elem elem) {
  if (elem == ELEM_F64) return float_scalar(elem, DBL_MAX);
  if (elem == ELEM_F32) return float_scalar(elem, FLT_MAX);
  if (elem_is_float(elem)) return (Scalar){elem, infinity_bits(elem) - 1};
  if (!elem_is_signed(elem)) return int_scalar(elem, -1);
  return int_scalar(elem, INT64_MAX >> (64 - 8 * elem_bytes(elem)));
}

Scalar lowest_scalar(Elem elem) {
  Scalar highest = highest_scalar(elem);
  if (elem_is_float(elem)) return float_scalar(elem, -scalar_float(highest));
  return int_scalar(elem, elem_is_signed(elem) ? -scalar_int(highest) - 1 : 0);
}

int64_t scalar_int(Scalar scalar) { return (int64_t)scalar.bits; }

double scalar_float(Scalar scalar) {
  switch (scalar.elem) {
  case ELEM_F64: return (Double){.bits = scalar.bits}.value;
  case ELEM_F32: return (Single){.bits = (uint32_t)scalar.bits}.value;
  case ELEM_BF16: return (Single){.bits = (uint32_t)scalar.bits << 16}.value;
  case ELEM_F16: return widen_f16(scalar.bits);
  case ELEM_U64: return (double)scalar.bits;
  default: return (double)scalar_int(scalar);
  }
}

// Keeps the bits that a double cannot hold as one sticky bit, so a later rounding is the only one.
static double integer_rounded_to_odd(Scalar integer) {
  bool negative = elem_is_signed(integer.elem) && scalar_int(integer) < 0;
  uint64_t magnitude = negative ? -integer.bits : integer.bits;
  if (magnitude >> 53 && magnitude & 0x7ff) magnitude = (magnitude | 0x800) & ~UINT64_C(0x7ff);
  return negative ? -(double)magnitude : (double)magnitude;
}

static Scalar saturate(double value, Elem to) {
  if (isnan(value)) return int_scalar(to, 0);
  if (value <= scalar_float(lowest_scalar(to))) return lowest_scalar(to);
  if (value >= scalar_float(highest_scalar(to))) return highest_scalar(to);
  return to == ELEM_U64 ? (Scalar){to, (uint64_t)value} : int_scalar(to, (int64_t)value);
}

Scalar convert_scalar(Scalar scalar, Elem to) {
  if (scalar.elem == to) return scalar;
  if (elem_is_float(scalar.elem)) {
    double value = scalar_float(scalar);
    if (to == ELEM_BOOL) return bool_scalar(value != 0);
    return elem_is_float(to) ? float_scalar(to, value) : saturate(value, to);
  }
  if (!elem_is_float(to)) return int_scalar(to, scalar_int(scalar));
  return float_scalar(to, to == ELEM_F64 ? scalar_float(scalar) : integer_rounded_to_odd(scalar));
}

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "an element is the low bytes of `bits`");

Scalar load_scalar(Elem elem, const void *data, int64_t index) {
  uint64_t bits = 0;
  memcpy(&bits, (const char *)data + index * elem_bytes(elem), (size_t)elem_bytes(elem));
  return elem_is_float(elem) ? (Scalar){elem, bits} : int_scalar(elem, (int64_t)bits);
}

void store_scalar(Scalar scalar, void *data, int64_t index) {
  int bytes = elem_bytes(scalar.elem);
  memcpy((char *)data + index * bytes, &scalar.bits, (size_t)bytes);
}

static const char *float_text(Arena *arena, Scalar scalar) {
  double value = scalar_float(scalar);
  if (isnan(value)) return "nan";
  if (isinf(value)) return value < 0 ? "-inf" : "inf";
  if (value == trunc(value) && fabs(value) < 1e7) return arena_printf(arena, "%.1f", value);
  const char *text = NULL;
  for (int digits = 1; digits <= DBL_DECIMAL_DIG; digits++) {
    text = arena_printf(arena, "%.*g", digits, value);
    if (float_scalar(scalar.elem, strtod(text, NULL)).bits == scalar.bits) break;
  }
  return strpbrk(text, ".e") ? text : arena_printf(arena, "%s.0", text);
}

const char *scalar_text(Arena *arena, Scalar scalar) {
  if (scalar.elem == ELEM_BOOL) return scalar.bits ? "true" : "false";
  if (elem_is_float(scalar.elem)) return float_text(arena, scalar);
  if (elem_is_signed(scalar.elem)) return arena_printf(arena, "%" PRId64, scalar_int(scalar));
  return arena_printf(arena, "%" PRIu64, scalar.bits);
}
