// A module of the loop level: the functions that become one object file. They refer to each other,
// to the runtime and to libraries by name.
#pragma once

#include "backend/host/machine/cpu.h"
#include "ir/builder.h"

typedef enum Linkage {
  LINKAGE_LOCAL,    // inlined where LLVM sees fit
  LINKAGE_OUTLINED, // local, and never inlined
  LINKAGE_EXPORTED,
  // Exported, and compiled for any CPU of the architecture, so that it can check the CPU first.
  // What it calls is not inlined into it.
  LINKAGE_PORTABLE,
  LINKAGE_LOCAL_PORTABLE, // the same, but local
} Linkage;

static inline bool is_exported(Linkage linkage) {
  return linkage == LINKAGE_EXPORTED || linkage == LINKAGE_PORTABLE;
}

typedef struct Definition {
  Function *f;
  Linkage linkage;
} Definition;

typedef struct Module {
  Compiler *c;
  const Cpu *cpu;
  VEC(Definition) definitions;
} Module;

Module *new_module(Compiler *c, const Cpu *cpu);

// Adds an empty function, and gives a builder at its body. An exported one has exactly this name; a
// local one gets a suffix that makes it unique, so call it by `b.f->name`.
Builder define_function(Module *module, const char *name, Linkage linkage, Loc loc);
// Appends a scalar parameter.
Value *add_function_param(Builder *b, Elem elem, const char *name);
// What the function gives at its end. One that gives nothing goes without.
void set_function_result(Builder *b, Value *result);
