// What code generation and the JIT both need of LLVM.
#pragma once

#include "ir/support/arena.h"

#include <llvm-c/Error.h>

// Registers the targets with LLVM, which keeps them for the whole process. Any thread may call it.
void register_llvm_targets(void);
// Consumes `error`, and gives its message; NULL for success.
const char *llvm_failure(Arena *arena, LLVMErrorRef error);
