// Reads the digits, units and escapes of literals that the lexer has already matched.
#include "grammar/literals.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

bool read_integer(const char *text, size_t length, uint64_t *value) {
  uint64_t unit = 1;
  if (length > 3 && text[length - 2] == 'i') {
    length -= 3;
    unit <<= text[length] == 'K' ? 10 : text[length] == 'M' ? 20 : 30;
  }
  bool is_hex = length > 2 && tolower(text[1]) == 'x';
  *value = 0;
  for (size_t at = is_hex ? 2 : 0; at < length; at++) {
    if (text[at] == '_') continue;
    int digit = isdigit(text[at]) ? text[at] - '0' : tolower(text[at]) - 'a' + 10;
    if (__builtin_mul_overflow(*value, is_hex ? 16 : 10, value) ||
        __builtin_add_overflow(*value, digit, value))
      return false;
  }
  return !__builtin_mul_overflow(*value, unit, value) && (is_hex || *value <= INT64_MAX);
}

bool read_float(Arena *arena, const char *text, size_t length, double *value) {
  char *digits = NEW_ARRAY(arena, char, length + 1), *next = digits;
  for (size_t at = 0; at < length; at++)
    if (text[at] != '_') *next++ = text[at];
  *value = strtod(digits, NULL);
  return isfinite(*value);
}

const char *read_string(Arena *arena, const char *text, size_t length) {
  char *string = NEW_ARRAY(arena, char, length), *next = string;
  for (size_t at = 1; at + 1 < length; at++) {
    bool escaped = text[at] == '\\';
    at += escaped;
    *next++ = (char)(escaped && text[at] == 'n' ? '\n' : text[at]);
  }
  return string;
}
