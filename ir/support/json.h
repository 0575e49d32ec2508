// The two things that Jansson leaves to us: damaged text, and printing into a Text.
#pragma once

#include "ir/support/text.h"

#include <jansson.h>

// A string whatever bytes `text` holds; null for NULL.
json_t *json_text(Arena *arena, const char *text);
// Prints the value, indented and with a final line end, and releases it.
void print_json(Text *out, json_t *value);
