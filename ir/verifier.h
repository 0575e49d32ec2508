// Checks that a function keeps the IR's rules. A failure is the compiler's own fault, or damage to
// IR that was read from a file, so code that runs verified IR may trust its types and counts.
#pragma once

#include "ir/ir.h"

// NULL when `f`, its callees and its rules are sound; else the first fault, with its place.
const char *find_ir_fault(Compiler *c, const Function *f, Loc *place);

// For the end of a pass: gives `f`, and with `verify_each_pass` reports a fault as [internal].
Function *verified(Compiler *c, Function *f, const char *pass);
