#include "ir/support/text.h"

#include <stdio.h>
#include <string.h>

static void make_room(Text *text, size_t more) {
  if (text->length + more < text->capacity) return;
  text->capacity = 2 * (text->length + more) + 32;
  char *grown = arena_alloc(text->arena, text->capacity, 1);
  if (text->length) memcpy(grown, text->bytes, text->length);
  text->bytes = grown;
}

void text_append(Text *text, const void *bytes, size_t length) {
  make_room(text, length);
  if (length) memcpy(text->bytes + text->length, bytes, length);
  text->length += length;
  text->bytes[text->length] = 0;
}

void text_put(Text *text, const char *string) { text_append(text, string, strlen(string)); }

void text_vprintf(Text *text, const char *format, va_list arguments) {
  va_list again;
  va_copy(again, arguments);
  int length = vsnprintf(NULL, 0, format, again);
  va_end(again);
  if (length <= 0) return;
  make_room(text, (size_t)length);
  vsnprintf(text->bytes + text->length, (size_t)length + 1, format, arguments);
  text->length += (size_t)length;
}

void text_printf(Text *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  text_vprintf(text, format, arguments);
  va_end(arguments);
}

const char *text_string(const Text *text) { return text->bytes ? text->bytes : ""; }

bool same_string(const char *a, const char *b) { return strcmp(a, b) == 0; }

bool starts_with(const char *string, const char *prefix) {
  return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *string, const char *suffix) {
  size_t length = strlen(string), wanted = strlen(suffix);
  return length >= wanted && same_string(string + length - wanted, suffix);
}

bool has_word(const char *words, const char *word) {
  for (const char *at = words; *at; at += *at == ' ') {
    size_t length = strcspn(at, " ");
    if (length == strlen(word) && memcmp(at, word, length) == 0) return true;
    at += length;
  }
  return false;
}
