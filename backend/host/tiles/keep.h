// Keeps the result of costly work, such as a packed operand, for as long as the grid indices that
// it depends on stay the same.
#pragma once

#include "backend/host/tiles/lowering.h"

typedef struct Kept {
  Value *pointer;
  Value *is_stale; // a bool: the caller must then fill the memory
} Kept;

// Finds `bytes` for a result that depends on `axes` alone. They stay at least `until` that time.
Kept find_kept(Lowering *l, AxisSet axes, int64_t bytes, int until);
