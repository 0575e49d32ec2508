// What the files of this folder share.
#pragma once

#include "backend/host/entry/entry.h"
#include "backend/host/machine/emit.h"
#include "ir/rewrite.h"

#include <stddef.h>

// records.c: the runtime's structures.

enum { SLOT_BYTES = sizeof(PkSlot) };

Value *read_slot(Builder *b, Value *slots, int slot, Elem elem);
void write_slot(Builder *b, Value *slots, int slot, Value *value);
void write_field(Builder *b, Value *record, size_t offset, Value *value);
// Constant data with the bytes of a structure of 8-byte fields.
Value *constant_record(Builder *b, const void *record, size_t bytes);
// Fills in a PkShape for a copy between regions of one shape.
void write_shape(Builder *b, Value *shape, const Region *to, const Region *from);
// The type in which C passes it.
Elem c_elem(Elem elem);
// Equal for functions that devices may run together.
uint64_t function_key(Arena *arena, const Function *f);

// sites.c: the checks that can fail.

int add_site(Emitter *e, FaultSite site);
// Those of PkEntrySite; gives the first.
int add_entry_sites(Emitter *e, const Function *entry);

// kernels.c

typedef struct HostKernel {
  KernelCode code; // first, so that the planner can take one for the other
  int first_site, barrier_site;
  bool is_on_mesh; // it runs with a PkCore
} HostKernel;

int launch_slot_count(const Function *kernel);

// sync_ops.c and print_op.c: operations of kernels that the runtime carries out.

RuntimeHooks runtime_hooks(void);
// Puts the scalar in memory.
Region scalar_region(Builder *b, Value *scalar);
// `regions` has the memory of each argument.
void emit_print(Builder *b, const Op *op, const Region *regions);

// A flat program becomes two functions, which share its scalar code and control flow: one makes its
// checks, and one moves its arrays and calls its kernels.
typedef struct Pass Pass;

struct Pass {
  Emitter *e;
  Plan *plan;
  Signature signature;
  Rewriter r;
  Value *call, *arguments;
  // For an operation that is not scalar code, before any regions; with no `op`, for a block's end.
  void (*emit)(Pass *pass, const Site *site, const Op *op);
};

// pass.c

// Begins a function whose first parameter is the PkCall.
void begin_pass(Pass *pass, const char *suffix);
// After the other parameters.
void emit_header(Pass *pass);
// Emits the body, and gives the function's name.
const char *finish_pass(Pass *pass);
// Also serves for a scalar that the program computes later on.
Value *pass_scalar(Pass *pass, Value *value);
// Of an array that has been checked.
Value *pass_bytes(Pass *pass, const Value *array);
Value *pass_thread_bytes(Pass *pass, const Site *call);
void fail_pass_if(Pass *pass, Value *condition, int status, FaultSite site, Value *const *values);

// extern_calls.c

// `part` is its part of the workspace, or NULL if it has none.
void call_extern(Pass *pass, const Op *call, Value *part, Value *const *operands);
void check_query(Pass *pass, const Op *call);

// check_pass.c and run_pass.c give the names of PkEntry's functions.
const char *emit_check(Emitter *e, Plan *plan);
const char *emit_run(Emitter *e, Plan *plan);
