// Finds out from LLVM what a CPU can do.
#pragma once

#include "backend/host/machine/cpu.h"
#include "ir/compiler.h"

// `name` is NULL, "native" or LLVM's name of a CPU; `triple` is NULL for this machine's. Gives NULL
// for a name or triple that is not known, and says why in `problem`: that is wrong usage.
const Cpu *describe_cpu(Arena *arena, const char *name, const char *triple, const char **problem);
