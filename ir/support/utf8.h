// UTF-8 that may be damaged, as in file names and comments.
#pragma once

#include "ir/support/arena.h"

#include <stdint.h>

enum { REPLACEMENT_CHARACTER = 0xFFFD };

// Reads the character at `*at`, which is before `end`, and moves past it. A byte that starts no
// valid character is REPLACEMENT_CHARACTER.
uint32_t next_character(const char **at, const char *end);

// A copy with each damaged or zero byte replaced, as JSON and HTML need.
const char *valid_utf8(Arena *arena, const char *bytes, size_t length);
