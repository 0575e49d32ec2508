// Rewrites a kernel into one that Pallas can say directly. The result is for printing only, since
// it bends the rules of the IR:
// - The step itself pads edge blocks, and an `inout` block is an `in` and an `out` window.
// - A block that no BlockSpec can describe is scratch, which the step copies to and from its array.
// - BARRIER_SEM has no result: it waits for the whole mesh.
// - REMOTE_SIGNAL takes a core after its device, and the PRNG operations take their state first.
// - The test of a WHILE only computes, and passes its parameters on.
#pragma once

#include "ir/ir.h"

// How far the blocks of an `offset` window reach past each end of the array. Its map counts from
// the start of that reach.
typedef struct Reach {
  int64_t before[MAX_RANK], after[MAX_RANK];
} Reach;

typedef struct Adapted {
  Function *f;
  Reach *reaches;     // by window of its grid
  bool is_simulated;  // it needs the interpret mode that has copies and semaphores
  bool widens_bools;  // it copies bools, which a TPU can do only as i32
  bool runs_in_order; // its chains share scratch in HBM, so they stay on one core
} Adapted;

// Reports [unsupported] for what is left.
Adapted adapt_kernel(Compiler *c, const Function *kernel);

// Reports [unsupported] for a view or array with a run-time length.
bool check_fixed_shape(Compiler *c, const Value *value, Loc loc);
