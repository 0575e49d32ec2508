// An array as a file or a run holds it.
#pragma once

#include "ir/types.h"

// Unlike an Array, it may have more than MAX_RANK axes: those of a mesh stand in front.
typedef struct Tensor {
  Elem elem;
  IntList dims;
  void *data; // dense, row-major, and in this machine's byte order
} Tensor;

// Of all its axes; INT64_MAX when it is past that.
int64_t tensor_bytes(const Tensor *tensor);
int64_t tensor_elements(const Tensor *tensor);
// Gives it zeroed data that starts on a cache line.
void allocate_tensor(Arena *arena, Tensor *tensor);
// As `f32[8, 128]`.
const char *tensor_type_name(Arena *arena, const Tensor *tensor);

// A copy with each element converted as by the language's `T(x)`.
Tensor convert_tensor(Arena *arena, const Tensor *tensor, Elem elem);
