// What building and loading share: the way from entries to machine code.
#pragma once

#include "backend/host/entry/entry.h"
#include "backend/host/host.h"
#include "backend/host/llvm/codegen.h"
#include "backend/host/llvm/jit.h"
#include "backend/host/products/names.h"

// NULL after reporting an error.
const Cpu *find_cpu(Compiler *c, const HostOptions *options);

typedef struct Compiled {
  Emitter *emitter;
  VEC(Plan *) plans;
  StringList symbols; // that the code exports
  Text code;
} Compiled;

bool compile_entries(Emitter *emitter, FunctionList entries, const char *prefix, CodeFormat format,
                     Compiled *compiled);

// Whether one of the loaded `--link` libraries defines it; else an [extern] error.
bool is_linked(Compiler *c, const Jit *jit, ExternSymbol symbol);

// As host_workspace_bytes, for an entry that has been planned.
bool planned_bytes(Plan *plan, const Arguments *arguments, int threads, int64_t *bytes);
