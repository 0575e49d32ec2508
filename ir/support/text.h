// A growing string in an arena, in which every report and generated file is put together.
#pragma once

#include "ir/support/arena.h"

#include <stdbool.h>

// Start one as `Text text = {.arena = arena};`. It may hold any bytes.
typedef struct Text {
  Arena *arena;
  char *bytes;
  size_t length, capacity;
} Text;

void text_append(Text *text, const void *bytes, size_t length);
void text_put(Text *text, const char *string);
void text_printf(Text *text, const char *format, ...) PRINTF_LIKE(2);
void text_vprintf(Text *text, const char *format, va_list arguments);
// The contents, with a zero after them; valid until the next append.
const char *text_string(const Text *text);

bool same_string(const char *a, const char *b);
bool starts_with(const char *string, const char *prefix);
bool ends_with(const char *string, const char *suffix);
// Whether `word` is one of `words`, which are parted by single spaces.
bool has_word(const char *words, const char *word);
