// The parts of the HTML report. It has no script, and all that comes from a user is escaped.
#pragma once

#include "driver/reports/formats.h"

// As text, in an element or a quoted attribute.
const char *escaped(Arena *arena, const char *text);
const char *escaped_bytes(Arena *arena, const char *bytes, size_t length);

void write_roofline(Text *out, const Report *report, const Cost *cost);
void write_memory_map(Text *out, const Report *report, const Cost *cost);
void write_listing(Text *out, const Cost *cost);
