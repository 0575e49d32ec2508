// Programs that passes put around a function, when it cannot itself be changed as they need.
#pragma once

#include "ir/rewrite.h"

// Starts on a program with the header of `f`. Call rewrite_header, map any operand that changes
// shape, then call wrap_operands.
Rewriter start_wrapper(Compiler *c, const Function *f);
void wrap_operands(Rewriter *r);
// Calls `f` with the wrapper's own sizes and params, and these arrays, by operand.
Op *call_wrapped(Rewriter *r, Function *f, Value **arrays);

// A program that stands in for `f`, and keeps the dead outputs that `f` must write to itself.
Function *hide_dead_outputs(Compiler *c, Function *f);
