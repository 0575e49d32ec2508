// Lays out a thread's memory as the lowering goes, and describes parts of it as regions.
#pragma once

#include "backend/host/tiles/lowering.h"

// Memory that is handed out again once the lowering is past the time `until`.
Storage *take_memory(Lowering *l, int64_t bytes, int until);
// Memory that nothing else in the function ever uses, so that it lasts from step to step.
Storage *take_lasting_memory(Lowering *l, int64_t bytes);
void advance_time(Lowering *l, int now);
Value *storage_pointer(Lowering *l, const Storage *storage);

Region dense_region(Lowering *l, Value *pointer, Elem elem, int rank, Value *const *dims);
// With the elements and shape of `type`.
Region region_at(Lowering *l, Value *pointer, const Type *type);
Region new_buffer(Lowering *l, const Type *type, int until);
int64_t tile_bytes(const Type *type);
// Of an element; semaphores have the runtime's size.
int element_bytes(const Lowering *l, Elem elem);

// Takes `count` positions from `start`, `step` apart, along one axis.
void narrow_region(Lowering *l, Region *region, int axis, Value *start, Value *count, int64_t step);
void drop_axis(Region *region, int axis);
// Narrows a region to what a SLICE or an INSERT picks.
void slice_region(Lowering *l, const Op *op, Region *region);

// Gives the buffer of `tile`, if it has one of its own that nothing reads after `deadline`, and
// holds it `until` then. Else NULL.
const Region *take_over(Lowering *l, const Value *tile, int deadline, int until);
// Binds a tile to a buffer that it alone holds.
void bind_buffer(Lowering *l, const Value *tile, Region buffer);
