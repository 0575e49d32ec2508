// Lowers one pruned, folded kernel to two functions of the loop level, which docs/host-code.md
// describes. What needs the runtime library (copies, semaphores, devices, printing) goes to a hook.
#pragma once

#include "ir/builder.h"

typedef struct Cpu Cpu;
typedef struct Lowering Lowering;

// Both functions take a frame: an array of 8-byte slots, each with its value in its lowest bytes.
// The slots are the runtime's own pointer, then a value for every size (a fixed one is not read),
// param, mesh index and operand pointer. The caller has checked the header's REQUIREs.
enum { FRAME_RUNTIME_SLOT = 0 };
int frame_size_slot(const Function *kernel, int size);
int frame_param_slot(const Function *kernel, int param);
int frame_mesh_slot(const Function *kernel, int axis);
int frame_operand_slot(const Function *kernel, int operand);
int frame_slot_count(const Function *kernel);

// Both give an i32 status: 0, one of these, or what the hook passed to `fail_if`. With any but 0
// they have filled in `fault`: as i64s, the position in `KernelCode.faults`, then its values.
enum { STATUS_BOUNDS = 5, STATUS_ASSERT = 6, MAX_FAULT_VALUES = 3 };

typedef struct FaultSite {
  Code code;
  Loc loc;
  const char *message; // with `{}` for each value in turn, when there are any
  int value_count;
} FaultSite;

// What the `measure` function writes, as i64s. Products saturate at INT64_MAX.
enum { MEASURE_CHAINS, MEASURE_STEPS_PER_CHAIN, MEASURE_COUNT };

enum { MEMORY_ALIGNMENT = 64 };

typedef struct KernelCode {
  // i32 (pointer frame, pointer measures, pointer fault). It reads tables, and writes no operand.
  Function *measure;
  // i32 (pointer frame, pointer memory, i64 first, i64 end, pointer fault, i64 resumes) runs the
  // chains first..end of a grid that has steps. Neighbouring chains share blocks, so long ranges
  // run fastest. `memory` is the thread's own, aligned to MEMORY_ALIGNMENT. It has any contents,
  // unless `resumes` says that they are as an earlier range of the same launch left them.
  Function *run;
  VEC(FaultSite) faults;
  // A thread's memory is `fixed_bytes`, then each of these views in @hbm, rounded up to
  // MEMORY_ALIGNMENT. Their `dims` are pure scalar expressions of the sizes and params.
  int64_t fixed_bytes;
  ValueList sized_scratch;
  int64_t step_work; // a rough count of cycles for one step, to judge whether threads pay
} KernelCode;

typedef struct RuntimeHooks {
  // Lowers COPY, COPY_START, REMOTE_START, WAIT_BYTES, SIGNAL, REMOTE_SIGNAL, WAIT, SEM_READ,
  // BARRIER_SEM, DEVICE, DELAY and PRINT, and binds their results.
  // It is also called with a WHILE at the end of each trip, since the loop may be polling.
  void (*lower_op)(Lowering *l, const Op *op, void *context);
  // Called where semaphore scratch begins and ends: at each end of its scope, or of a chain.
  void (*begin_semaphores)(Lowering *l, const Value *view, bool in_header, Loc loc, void *context);
  void (*end_semaphores)(Lowering *l, const Value *view, bool in_header, Loc loc, void *context);
  int semaphore_bytes; // of one, as an element of a view
  void *context;
} RuntimeHooks;

// The functions are named `NAME.measure` and `NAME.run`. It takes time linear in the kernel and
// does not touch LLVM, so reports may call it for the memory. False after reporting an error.
bool lower_kernel(Compiler *c, const Function *kernel, const char *name, const Cpu *cpu,
                  const RuntimeHooks *hooks, KernelCode *code);

// For hooks. Arguments named `value` or `view` are the kernel's; all other values are of the
// machine function that is being built.

// Memory with a shape. Header scratch has the same offset in `memory` on every thread and device.
typedef struct Region {
  Value *pointer;
  Elem elem;
  int rank;
  Value *dims[MAX_RANK], *strides[MAX_RANK]; // i64s; strides count elements
  struct Storage *storage;                   // what it is part of; hooks leave it NULL
} Region;

Builder *lowering_builder(Lowering *l);
const Function *lowering_kernel(const Lowering *l);
Value *lowering_frame(const Lowering *l);

Value *lowered_scalar(Lowering *l, const Value *value);
// Of a view; or of a tile, which is laid out densely and stays until the hook returns.
Region lowered_region(Lowering *l, const Value *value);
void bind_scalar(Lowering *l, const Value *value, Value *scalar);
void bind_region(Lowering *l, const Value *view, Region region);
// Bytes of the thread's memory that stay until the hook returns, as for a call's arguments.
Value *borrow_memory(Lowering *l, int64_t bytes);

// Leaves the function with the i32 `status` when `condition` holds. `values` are integer scalars.
void fail_if(Lowering *l, Value *condition, Value *status, FaultSite site, Value *const *values);
