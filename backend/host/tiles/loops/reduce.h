// Reductions (reduce.c) and running sums (cumsum.c).
#pragma once

#include "backend/host/tiles/loops/formula.h"

// Combines the formula's elements along `axes` with ADD, MUL, MIN, MAX, AND or OR. The target has
// stride 0 along those axes, and the results are converted to its type. The formula is used up.
void reduce_formula(Formula f, OpCode combine, unsigned axes, Term target);
// A target of rank 0 takes a reduction of all axes.
void compute_reduction(Lowering *l, const Op *op, const Region *target);
void compute_cumsum(Lowering *l, const Op *op, const Region *target);

// The formula of a tile in the type that it adds up in.
Formula formula_to_add(Lowering *l, const Value *tile);
// The value that `combine` leaves everything as it is with.
Value *neutral_element(Builder *b, OpCode combine, Elem elem);
