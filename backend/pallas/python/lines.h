// Writes indented lines of Python, and breaks long ones as a formatter would.
#pragma once

#include "ir/support/text.h"

typedef struct Lines {
  Text text;
  int depth;
  bool wants_gap;    // a blank line is due before the next one
  bool opens_a_body; // the last line ended in a colon
} Lines;

// One statement. After one that ends in a colon, lines are indented until `end_body`.
void put_line(Lines *lines, const char *format, ...) PRINTF_LIKE(2);
void end_body(Lines *lines);
// Appends lines that were written at the same depth, as a paragraph.
void put_lines(Lines *lines, const Lines *more);
