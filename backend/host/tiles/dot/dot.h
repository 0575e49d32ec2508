// Matrix products. The rest of the formula is the product's epilogue: it is applied to the sums
// while they are still in registers.
#pragma once

#include "backend/host/tiles/loops/formula.h"

// For a formula with a TERM_DOT, whose other terms read the target only where they write it.
void write_dot(Formula f, const Region *target);
