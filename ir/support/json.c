#include "ir/support/json.h"

#include "ir/support/utf8.h"

#include <string.h>

json_t *json_text(Arena *arena, const char *text) {
  return text ? json_string(valid_utf8(arena, text, strlen(text))) : json_null();
}

static int append_piece(const char *bytes, size_t length, void *out) {
  text_append(out, bytes, length);
  return 0;
}

void print_json(Text *out, json_t *value) {
  json_dump_callback(value, append_piece, out, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
  text_put(out, "\n");
  json_decref(value);
}
