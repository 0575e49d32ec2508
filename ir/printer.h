// The IR as text (.pkir), which reader.h reads back to the same functions.
#pragma once

#include "ir/query.h"

// Prints the entries and, before each, what it calls.
void print_ir(Text *out, int count, Function *const *entries);
// One line for one operation, without its regions or place: `%3: f32[8] = add(%1, %2)`.
void print_op_line(Text *out, const Op *op);
