// NumPy's .npy files: versions 1 to 3, in either byte order, in C or Fortran order.
#pragma once

#include "driver/data/tensor.h"

// Reports [io] or [input].
bool read_npy(Compiler *c, const char *path, Tensor *tensor);
// The same for a file that is in memory; `path` names it.
bool parse_npy(Compiler *c, const char *path, const char *bytes, size_t length, Tensor *tensor);
// What goes before the tensor's data in a file.
Text npy_header(Arena *arena, const Tensor *tensor);
