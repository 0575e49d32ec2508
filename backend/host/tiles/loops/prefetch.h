// Fetches the next step's blocks into the cache while this step computes.
#pragma once

#include "backend/host/tiles/loops/sweep.h"

enum { CACHE_LINE_BYTES = 64 };

// For each window that the pass reads, asks for the same places in its next block.
void prefetch_ahead(Pass *pass, Points points);
