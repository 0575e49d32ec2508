// Generates the C functions of entries, and all that they run, at the loop level. The runtime
// (stdlib/runtime) does what is the same for every entry; this code is what differs.
#pragma once

#include "backend/host/machine/module.h"
#include "backend/host/place/plan.h"
#include "stdlib/runtime/abi.h"

typedef struct Emitter {
  Compiler *c;
  Module *module;
  Map kernels;          // from a Function to its HostKernel
  VEC(FaultSite) sites; // every check of the module; a pk_fault's `site` is a position here
  Builder site_table;   // the function that gives them to the runtime
  int first_entry_site; // of the entry that was emitted last
  // For pkc itself, an entry is `int SYMBOL(const pk_context *, const PkSlot *arguments)`, and with
  // PK_ASK_QUERIES it checks that each extern kernel's part is as large as it asks for.
  bool is_for_loading;
} Emitter;

Emitter *new_emitter(Compiler *c, const Cpu *cpu);
// Lowers the kernels that the entry reaches, and plans its memory. NULL after an error.
Plan *prepare_entry(Emitter *e, Function *entry);
// Defines `symbol` and its workspace function, and appends their names.
void emit_entry(Emitter *e, Plan *plan, const char *symbol, StringList *symbols);
// After the last entry.
void finish_module(Emitter *e);

// Where each size, param and operand is among the arguments after `ctx`; -1 for one that is left
// out.
typedef struct Signature {
  int *sizes, *params, *operands;
  int size_count, count;
} Signature;

Signature signature_of(Arena *arena, const Function *entry);
// Calls the query of an extern kernel, and gives the u64 that it returns.
Value *emit_query(Builder *b, const Function *kernel, Value *const *sizes);
