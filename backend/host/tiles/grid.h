// The loops of a kernel's grid and of pipelines.
#pragma once

#include "backend/host/tiles/lowering.h"

// Runs the chains `first..end`, in the order of the plan.
void lower_chains(Lowering *l, const Op *grid, Value *first, Value *end);
void lower_pipeline(Lowering *l, const Op *pipeline);
