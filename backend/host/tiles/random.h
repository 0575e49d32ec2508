// The random stream of a chain: a key and the number of the next element, in the thread's memory.
#pragma once

#include "backend/host/tiles/lowering.h"

// Gives the stream a place and a fixed state, if the kernel has one. For the start of a chain.
void reset_random(Lowering *l);
// Lowers PRNG_SEED, PRNG_SKIP or PRNG_BITS. A draw only notes the state and advances it.
void lower_random_op(Lowering *l, const Op *op);
// The u32 bits of those elements of a draw.
Value *random_bits(Lowering *l, const Op *draw, Value *elements);
