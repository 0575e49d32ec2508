// Reads the text that printer.h writes.
#pragma once

#include "ir/query.h"

// Appends the verified entries. Damaged text is an [input] error at its place in `source`.
bool read_ir(Compiler *c, const Source *source, FunctionList *entries);
