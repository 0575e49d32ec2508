// Finds smaller blocks for a kernel that does not fit.
#pragma once

#include "ir/analysis/cost/memory.h"

// Advice such as "`x` as block[512, 128] and `acc` as [512, 128] would take 12 MiB", or NULL when
// no legal blocks bring the plan's peak in that space down to `allowed`.
const char *smaller_blocks(Arena *arena, const MemoryPlan *plan, Space space, int64_t allowed);
