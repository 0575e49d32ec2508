// What a run or a report is given for an entry: sizes, params and arrays in this process's memory.
#pragma once

#include "ir/ir.h"

// Dense and row-major. With a mesh, one array for each device follows another, and `dims` are those
// of one.
typedef struct Array {
  Elem elem;
  int rank;
  int64_t dims[MAX_RANK];
  void *data; // NULL when not given
} Array;

typedef struct Given {
  bool known;
  Scalar value;
} Given;

// Indexed as the function's own lists. A run has them all, but for operands with MODE_NONE.
typedef struct Arguments {
  Given *sizes, *params;
  Array *operands;
} Arguments;

// Nothing is known yet but the fixed sizes, and each operand's type and rank.
Arguments new_arguments(Arena *arena, const Function *f);

// Of one device's array; INT64_MAX when it is past that.
int64_t array_elements(const Array *array);
int64_t array_bytes(const Array *array);
