// Finds runs of passes that work row by row, such as the three of a softmax. They are better run
// together on a strip of a few rows, which stays in the first-level cache, than each on all rows.
#pragma once

#include "backend/host/tiles/plan/fusion.h"

typedef VEC(const Op *) OpList;

typedef struct Run {
  int end;       // the position in the block after its last pass
  OpList passes; // the run's other operations do not depend on these, and go first
  int64_t rows, strip_rows;
} Run;

// By its first operation.
Map plan_strips(Arena *arena, const Function *kernel, const Fusion *fusion, const bool *kept,
                int64_t strip_bytes);
// The tile whose shape a pass loops over.
const Value *swept_tile(const Op *pass);
