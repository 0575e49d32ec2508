// Which blocks and elements of an operand the steps reach. The block or element in question, the
// *place*, is a parameter for each axis.
#pragma once

#include "ir/analysis/safety/prover.h"

// visits.c

isl_id *place_id(Prover *p, int axis);
isl_pw_aff *place_along(Prover *p, int axis);
Position whole_place(Prover *p, int rank);
// Where a position is the place, along the axes that are known. Consumes it.
isl_set *at_place(Prover *p, Position position);
// Each core of a chip runs a chain of its own. NULL unless there are several.
const Value *core_index(const Prover *p);
// Whether the kernel may have several chains, and no semaphore could order them.
bool has_unordered_chains(const Prover *p);
// Renames the indices of the scopes from `inner` out to `outer`; with no `outer`, the core's too.
isl_set *at_moment(Prover *p, isl_set *set, const Scope *inner, const Scope *outer, Moment moment);
// Where one moment comes before the other, by the core and the parallel axes, or by the rest.
isl_set *precedes(Prover *p, const Grid *grid, bool parallel, Moment early, Moment late);
// The last parallel axis along which the two chains of the example differ.
const Axis *differing_axis(Prover *p, const Finding *finding, const Grid *grid);

// shared.c

// The elements of the operand that a pipeline's block holds. Unless `exact`, some more.
isl_set *window_elements(Prover *p, const Window *window, bool *exact);

typedef struct Piped {
  const Window *window;
  Scope *scope; // of the pipeline's step
} Piped;

typedef VEC(Piped) PipedList;

// The pipelines' windows onto an operand.
PipedList piped_windows(Prover *p, const Value *operand);
// Whether the window is onto an `out` or scratch that no other window can have written yet.
bool reads_unwritten(Prover *p, const Piped *piped);
// Takes from the steps and coordinates those whose element may be written again.
isl_set *unless_rewritten(Prover *p, isl_set *written, const Piped *piped);
