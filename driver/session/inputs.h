// The arrays that the command line gives to operands, or has made up for them.
#pragma once

#include "driver/data/tensor.h"
#include "driver/session/session.h"

// The files of NAME=VALUE for an operand: `x=IN.npy`, `x=OUT.npy` or `x=IN.npy:OUT.npy`.
typedef struct OperandFiles {
  const char *in, *out; // or NULL
} OperandFiles;

OperandFiles operand_files(Session *s, const char *name, Mode declared);

// NULL after [io] or [input]. The caller must not change it.
const Tensor *load_input(Session *s, const char *path);
// Values for an input of this type and shape: zeros if it serves as a table, else random ones.
const Tensor *make_up_input(Session *s, const Function *f, int operand, const Tensor *shape);

// The types and shapes of the entry's inputs that files or --shape give.
bool find_input_shapes(Session *s, const char *entry, InputShapeList *shapes);
