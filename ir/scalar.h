// One element of any type, bit for bit.
#pragma once

#include "ir/types.h"

typedef struct Scalar {
  Elem elem;
  uint64_t bits; // as in memory; signed integers are sign-extended, all else zero-extended
} Scalar;

// For an integer or bool `elem`; wraps.
Scalar int_scalar(Elem elem, int64_t value);
// For a float `elem`; rounds once, to nearest even.
Scalar float_scalar(Elem elem, double value);
Scalar bool_scalar(bool value);
// The finite ends of a type.
Scalar lowest_scalar(Elem elem);
Scalar highest_scalar(Elem elem);

// Of an integer or bool. A u64 past INT64_MAX comes out negative.
int64_t scalar_int(Scalar scalar);
// Of any number; exact for floats.
double scalar_float(Scalar scalar);
// As the language's `T(x)`.
Scalar convert_scalar(Scalar scalar, Elem to);

// Element `index` of a dense array, at any alignment.
Scalar load_scalar(Elem elem, const void *data, int64_t index);
void store_scalar(Scalar scalar, void *data, int64_t index);

// `true`, `-3`, `0.1`, `2.0`, `1e-05`, `-inf`, `nan`: the fewest digits that read back the same.
const char *scalar_text(Arena *arena, Scalar scalar);
