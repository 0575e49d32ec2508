// The IR as text (.pkir), which reader.h reads back to the same functions.
#pragma once

#include "ir/query.h"

// Prints the entries and, before each, what it calls.
void print_ir(Text *out, int count, Function *const *entries);
