// Prints diagnostics: for people, with the source line quoted, or as JSON.
#pragma once

#include "ir/support/diagnostics.h"
#include "ir/support/text.h"

// Whether standard error is a terminal that can show colour and redraw a line.
bool errors_go_to_terminal(void);
// The same, unless NO_COLOR is set.
bool wants_colour(void);

void print_diagnostics(Text *out, const Diagnostics *diagnostics, bool colour);
void print_diagnostics_json(Text *out, const Diagnostics *diagnostics);
