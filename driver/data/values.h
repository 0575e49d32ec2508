// Looks at the values in tensors: makes them up, summarises them, and compares them.
#pragma once

#include "driver/data/tensor.h"
#include "ir/scalar.h"

// SplitMix64.
uint64_t next_random(uint64_t *state);

// Floats lie in [-1, 1), and integers in 0..3 so that they may serve as positions. The same seed
// and name give the same values.
void fill_randomly(const Tensor *tensor, uint64_t seed, const char *name);

typedef struct Spread {
  int64_t numbers, nans;
  Scalar lowest, highest; // of the numbers, if there are any
  double mean;
} Spread;

Spread spread_of(const Tensor *tensor);
// One line with its type and the range of its values, and a second with the first few.
void summarise_tensor(Text *out, const char *name, const Tensor *tensor);

// NULL when `got` is within 1e-3 of the largest magnitude of `wanted`, or four roundings of a
// 16-bit float; else where they differ most. Both have one type and shape.
const char *find_disagreement(Arena *arena, const Tensor *got, const Tensor *wanted);
