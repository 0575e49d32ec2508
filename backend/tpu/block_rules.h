// Which block shapes a TPU takes in VMEM.
#pragma once

#include "ir/analysis/cost/memory.h"

// Whether a block may have that length along an axis of an array of `array_length`, which is
// DYNAMIC while it has no value.
bool is_legal_length(const Buffer *block, int axis, int64_t length, int64_t array_length);
// The nearest legal length at or under `length`, or 0 when there is none; and the nearest at or
// over.
int64_t legal_length_below(const Buffer *block, int axis, int64_t length, int64_t array_length);
int64_t legal_length_above(const Buffer *block, int axis, int64_t length, int64_t array_length);
// The shortest power of two that a block of rank 1 may be.
int64_t shortest_strip(Elem elem);
// As the source would say it: `block[_, 8, 128]`.
const char *block_clause(Arena *arena, const Window *window, const int64_t *dims);
