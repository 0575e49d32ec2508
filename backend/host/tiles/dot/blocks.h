// Operands that are whole blocks of a window, maybe transposed. Where nothing else reads such a
// block, the product decides whether one at an edge is worth copying.
#pragma once

#include "backend/host/tiles/loops/formula.h"

// Whether the block's only readers are products that call `fetch_operand` first.
bool only_feeds_dots(const Lowering *l, const Op *grid, const Window *window);
void fetch_operand(Lowering *l, const Value *tile);
// Fetches unless the first `lengths` along its axes are inside the array, and gives the region in
// which they can then be read. `fetched` is where the tile lies once it has been.
Region fetch_part(Lowering *l, const Value *tile, const Region *fetched, Value *const *lengths);
// The formula of the tile as it lies in its array, overhang and all; else `fetched`.
Formula formula_in_array(const Value *tile, const Formula *fetched);
// From where on an axis of the tile is known to hold zeros; NULL if nowhere.
Value *nonzero_length(Lowering *l, const Value *tile, int axis);
