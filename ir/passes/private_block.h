// An `inout` block whose result is dead but which the body both changes and reads becomes an `in`
// block and a scratch copy of it, so that nothing is written back.
#pragma once

#include "ir/rewrite.h"

// Appends to the step a copy of `fetched` into the scratch that `old`'s view maps to, made whenever
// a visit begins. `old` is a window of `old_grid`, whose axes are mapped.
void refresh_private_block(Rewriter *r, const Grid *old_grid, const Window *old, Value *fetched);
