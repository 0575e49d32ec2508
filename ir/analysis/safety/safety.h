// The build-time proofs: bounds, races, revisits, unwritten outputs and undefined elements. Only a
// fault that must happen is reported; what data decides, or isl gives up on, is left to the run.
#pragma once

#include "ir/ir.h"

// Proves a folded, unpruned function, its callees and its rules. Gives NULL after reporting an
// error. Otherwise it gives the function in which each [some-sizes] warning is also a REQUIRE of
// the header, with the fault's code.
Function *prove_safe(Compiler *c, Function *f);
