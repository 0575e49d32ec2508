// What is known of a program's scalars from its sizes alone: a value, or bounds on it, as code.
#pragma once

#include "ir/builder.h"

// Either end may be NULL for none. Only i64s have ends that differ.
typedef struct Bounds {
  Value *low, *high;
} Bounds;

typedef struct Ranges {
  Builder *b;
  Bounds *by_id;
} Ranges;

Bounds bounds_of(const Ranges *ranges, Value *value);
// NULL unless the sizes decide it.
Value *exact_value(const Ranges *ranges, Value *value);
// Works out the bounds of an element-wise operation's result.
void bound_result(Ranges *ranges, const Op *op);
// The bounds of a value that is one of two, as `condition` says; that is NULL if it is not known.
Bounds bound_either(Ranges *ranges, Value *condition, Bounds a, Bounds b);
// Narrows bounds by what the program has checked.
void assume_true(Ranges *ranges, const Value *condition);
void assume_ordered(Ranges *ranges, Value *smaller, Value *larger);
