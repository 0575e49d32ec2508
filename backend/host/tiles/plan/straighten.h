// Turns repeated updates of one tile into a single expression, which then fuses into one pass. The
// taps of a filter are the model: `for k in 0..5 { y += w[k] * x[k +: 128]; }`.
#pragma once

#include "ir/ir.h"

// Unrolls short loops that update a tile element by element.
const Function *unroll_updates(Compiler *c, const Function *kernel);
// Drops each store that the next one to the same view replaces; loads between take its value.
const Function *merge_stores(Compiler *c, const Function *kernel);
