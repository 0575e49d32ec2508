// Computes the kernel's tiles: as formulas (expand.c), or into memory (tile.c).
#pragma once

#include "backend/host/tiles/loops/formula.h"

// The formula of a tile, or of a scalar that is taken from one, with all that is deferred in it.
// What cannot be a term is computed into a buffer here and now. `for_writing` allows a TERM_DOT.
Formula formula_of(Lowering *l, const Value *tile, bool for_writing);
// Likewise from the operation that gives it, deferred or not, for writing.
Formula formula_of_op(Lowering *l, const Op *op);
// Whether the operation's result is a term of a formula, rather than the work of its own loops.
bool is_term(const Op *op);

// Computes the result of an operation into memory that it does not read.
void compute_op(Lowering *l, const Op *op, const Region *target);
// Stores a tile or a scalar, which may be computed from the target's own memory.
void store_tile(Lowering *l, const Value *tile, const Region *target);
Region copy_to_buffer(Lowering *l, const Value *tile, int until);
// Where the elements lie, with any strides: they are copied only if they must be computed.
Region tile_in_memory(Lowering *l, const Value *tile);
// Gives memory to the result of an operation that is not deferred.
void lower_tile_op(Lowering *l, const Op *op);
