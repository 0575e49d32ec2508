// Which windows a BlockSpec can describe. The others are copied by the step itself.
#pragma once

#include "backend/pallas/adapt/adapt.h"

// For each window of a kernel's grid: its reach, or NULL if it has to be copied. `is_simulated`
// says that the kernel needs that interpret mode already.
const Reach **describe_grid(Compiler *c, const Function *kernel, bool is_simulated);

// Whether `emit_pipeline` moves exactly the window's blocks. `source` is the adapted one.
bool suits_emit_pipeline(const Window *window, Value *source);
