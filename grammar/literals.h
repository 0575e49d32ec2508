// The values of literal tokens. The text is that of one token of the right kind.
#pragma once

#include "ir/support/arena.h"

#include <stdbool.h>
#include <stdint.h>

// These two are false when the number is too large. Only hexadecimal may pass 2^63 - 1.
bool read_integer(const char *text, size_t length, uint64_t *value);
bool read_float(Arena *arena, const char *text, size_t length, double *value);
const char *read_string(Arena *arena, const char *text, size_t length);
