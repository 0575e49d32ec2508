#include "driver/cli/numbers.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static int digit_value(char letter) {
  static const char digits[] = "0123456789abcdef";
  const char *found = letter ? strchr(digits, tolower((unsigned char)letter)) : NULL;
  return found ? (int)(found - digits) : (int)sizeof digits;
}

static bool parse_magnitude(const char *text, uint64_t *result) {
  static const char *const units[] = {"", "KiB", "MiB", "GiB"};
  int base = starts_with(text, "0x") ? 16 : 10;
  if (base == 16) text += 2;
  if (digit_value(*text) >= base) return false;
  for (*result = 0; *text == '_' || digit_value(*text) < base; text++) {
    if (*text == '_') continue;
    if (__builtin_mul_overflow(*result, base, result) ||
        __builtin_add_overflow(*result, digit_value(*text), result))
      return false;
  }
  for (int i = 0; i < COUNT_OF(units); i++)
    if (same_string(text, units[i]))
      return !__builtin_mul_overflow(*result, UINT64_C(1) << 10 * i, result);
  return false;
}

static bool parse_integer(const char *text, Elem elem, Scalar *result) {
  bool negative = text[0] == '-';
  uint64_t magnitude = 0;
  if (!parse_magnitude(text + (negative || text[0] == '+'), &magnitude)) return false;
  *result = int_scalar(elem, (int64_t)(negative ? -magnitude : magnitude));
  return magnitude <= (negative ? -lowest_scalar(elem).bits : highest_scalar(elem).bits);
}

static bool parse_float(const char *text, Elem elem, Scalar *result) {
  Scalar whole;
  if (text[0] != '-' && parse_integer(text, ELEM_I64, &whole)) {
    *result = convert_scalar(whole, elem);
    return isfinite(scalar_float(*result));
  }
  char *end = NULL;
  errno = 0;
  double value = strtod(text, &end);
  bool spelt_infinite = isinf(value) && errno != ERANGE;
  *result = float_scalar(elem, value);
  return end != text && !*end && (spelt_infinite || !isinf(scalar_float(*result)));
}

bool parse_scalar(const char *text, Elem elem, Scalar *result) {
  if (elem_is_float(elem)) return parse_float(text, elem, result);
  if (elem != ELEM_BOOL) return parse_integer(text, elem, result);
  *result = bool_scalar(same_string(text, "true"));
  return result->bits || same_string(text, "false");
}

bool parse_count(const char *text, int64_t *result) {
  uint64_t magnitude = 0;
  bool valid = parse_magnitude(text, &magnitude) && magnitude <= INT64_MAX;
  *result = (int64_t)magnitude;
  return valid;
}
