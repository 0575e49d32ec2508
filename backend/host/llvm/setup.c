// What code generation and the JIT both need of LLVM.
#include "backend/host/llvm/setup.h"

#include <llvm-c/Target.h>
#include <pthread.h>

static void register_targets(void) {
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86Target();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86AsmPrinter();
  LLVMInitializeX86AsmParser();
  LLVMInitializeAArch64TargetInfo();
  LLVMInitializeAArch64Target();
  LLVMInitializeAArch64TargetMC();
  LLVMInitializeAArch64AsmPrinter();
  LLVMInitializeAArch64AsmParser();
}

void register_llvm_targets(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, register_targets);
}

const char *llvm_failure(Arena *arena, LLVMErrorRef error) {
  if (!error) return NULL;
  char *message = LLVMGetErrorMessage(error);
  const char *copy = arena_printf(arena, "%s", message);
  LLVMDisposeErrorMessage(message);
  return copy;
}
