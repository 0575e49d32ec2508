// Compiles a module of the loop level, with the runtime, to machine code.
#pragma once

#include "backend/host/machine/module.h"

typedef enum CodeFormat { FORMAT_OBJECT, FORMAT_ASSEMBLY, FORMAT_LLVM_IR } CodeFormat;

// LLVM bitcode for the module's architecture. What the module uses of it is linked in and made
// local, and keeps the CPU that it was compiled for. It may be empty.
typedef struct Bitcode {
  const unsigned char *bytes;
  size_t size;
} Bitcode;

// Expands the hard operations (math/expand.h), then appends the code to `out`. Objects are position
// independent. False after reporting an error.
bool generate_code(const Module *module, Bitcode runtime, CodeFormat format, Text *out);
