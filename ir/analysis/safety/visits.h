// Which blocks and elements of an operand the steps reach. The block or element in question, the
// *place*, is a parameter for each axis.
#pragma once

#include "ir/analysis/safety/prover.h"

isl_pw_aff *place_along(Prover *p, int axis);
Position whole_place(Prover *p, int rank);
// Where a position is the place, along the axes that are known. Consumes it.
isl_set *at_place(Prover *p, Position position);
// The elements of the operand that a pipeline's block holds. Unless `exact`, some more.
isl_set *window_elements(Prover *p, const Window *window, bool *exact);

typedef struct Piped {
  const Window *window;
  Scope *scope; // of the pipeline's step
} Piped;

typedef VEC(Piped) PipedList;

// The pipelines' windows onto an operand.
PipedList piped_windows(Prover *p, const Value *operand);
