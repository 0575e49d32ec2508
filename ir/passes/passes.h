// The passes over whole functions. Each leaves its input as it was, and covers its callees.
#pragma once

#include "ir/eval/arguments.h"

// Tidies scalar code without changing any cost: folds constants and constant conditions, shares
// equal scalars, turns an IF of pure scalars into SELECTs, and drops carried values that never
// change.
Function *fold(Compiler *c, const Function *f);

// Folds, and makes the sizes that each call fixes constants in its callee.
Function *specialize(Compiler *c, const Function *f);

// As `specialize`, but stops making copies of callees when they grow too many.
Function *spread_fixed_sizes(Compiler *c, const Function *f);

// Reports each REQUIRE and ASSERT that has folded to false, and that every call of `f` reaches.
void refuse_certain_faults(Compiler *c, const Function *f);

// Removes dead outputs, unused values, and all that feeds only them, and applies `dce` rules.
// `live` says for each operand whether its output is wanted; NULL keeps them all. The result has
// the same operands, and no dead output of it is written: if one must be, the result is a program
// that stands in for `f`.
Function *prune_dead_outputs(Compiler *c, const Function *f, const bool *live);

// Adds the first size `size_name`, and gives each operand an axis of that length at `positions`
// (by operand; -1 to share an input, 0 for every `out`). The caller has checked them against the
// ranks. `length` is a constant if the size is fixed, else NULL.
Function *batch(Compiler *c, const Function *f, const char *size_name, Value *length,
                const int *positions, Loc loc);

// Reports a tile or scratch buffer that is too large to build or run, as [limit].
bool check_buildable(Compiler *c, Function *f);
