// Expands the element-wise operations that a CPU has no instruction for into ones that it has:
// transcendentals, the language's division and conversions, and all arithmetic on f16 and bf16.
// It also fuses each f32 or f64 product that only an addition uses.
#pragma once

#include "backend/host/machine/module.h"

// Gives a new module, which may have more functions.
Module *expand_module(const Module *module);
