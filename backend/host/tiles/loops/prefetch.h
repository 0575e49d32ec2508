// Fetches the next step's blocks into the cache while this step computes.
#pragma once

#include "backend/host/tiles/loops/sweep.h"

enum { CACHE_LINE_BYTES = 64 };

// For each window that the pass reads, asks for the same places in its next block.
void prefetch_ahead(Pass *pass, Points points);
// Likewise for its target, since a store that is not streamed first reads its line.
void prefetch_stores(Pass *pass, Points points);
// Asks for one place in the next block, if the storage is a window that has one.
void prefetch_place(Lowering *l, const Storage *storage, Value *pointer);
