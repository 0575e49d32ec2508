// The state of a run. A Run has a Device for each position of the entry's mesh, and each makes
// Calls. The calls of one kernel on all devices are a Launch, which has a Core for each position of
// the kernel's mesh. A Frame holds the values of a call of a program, or of a kernel on one core.
//
// Functions that run something give false once the run has failed; the fault is reported by then.
#pragma once

#include "backend/interp/fiber.h"
#include "backend/interp/interp.h"
#include "backend/interp/routine.h"
#include "backend/interp/values.h"
#include "ir/analysis/cost/memory.h"

typedef struct Core Core;

typedef struct Run {
  Compiler *c;
  Arena *arena; // freed when the run ends
  const RunOptions *options;
  const Function *entry;
  bool simulates; // the target is a TPU
  bool failed;
  Map routines, symbols; // by function
  VEC(void *) libraries; // that are open
  size_t fiber_stack_bytes;
  Map tracks; // of the trace, that have been named
  int64_t trace_events;
} Run;

typedef struct Device {
  int index;
  Fiber *fiber;         // NULL unless it runs a program beside other devices
  struct Call *waiting; // the call of a mesh kernel that it waits to make with the others
  double now;           // in the trace
} Device;

typedef struct Call {
  Run *run;
  Device *device;
  const struct Call *caller; // NULL for the entry, as is `op`
  const Op *op;
  const Function *f;
  const MemoryPlan *plan; // NULL unless the run simulates, counts or traces
  Ledger *ledger;         // NULL unless it counts
  Scalar *sizes, *params;
  View **arrays; // by operand, and owned: the inputs at first, the outputs in the end
} Call;

typedef struct Frame {
  Call *call;
  Run *run;
  const Routine *routine;
  Core *core;           // NULL outside a kernel
  Datum *values;        // by id
  struct GridRun *grid; // the innermost grid or pipeline that is at a step
  bool is_guessing;     // it looks at a later step, whose faults must wait their turn
} Frame;

typedef struct Launch {
  Run *run;
  Arena arena; // freed when the launch ends
  int core_count;
  Core *cores;
  int64_t turns; // of the scheduler
  struct History *history;
  VEC(struct Transfer *) transfers;
  VEC(int64_t *) spare_clocks;
  VEC(View *) kept; // released when it ends
} Launch;

typedef enum CoreState {
  CORE_READY,
  CORE_WAITING,  // for `awaited` to hold `needed`
  CORE_SPINNING, // in a loop that only a change to one of its semaphores can end
  CORE_ENDED,    // for the other cores to end
} CoreState;

// When the parts of a core are next free, in the trace.
typedef struct CoreTimes {
  double launched, now, matrix, vector, memory, link;
} CoreTimes;

struct Core {
  Launch *launch;
  Frame frame;
  int index;                  // in the launch
  int place;                  // among the cores of all the run's devices
  const struct GridRun *grid; // the kernel's own
  int64_t chain, step;
  char *spaces[SPACE_COUNT]; // the simulator's on-chip memories
  Map remote_views;          // what other cores can name here, by root
  View **operands;           // shared by the cores of a device
  View *barrier;
  VEC(const View *) semaphores; // that must be 0 when a chain ends
  // A vector clock: for each core, the latest of its times that is ordered before the present.
  int64_t *clock;

  bool is_seeded, seed_is_undefined;
  uint32_t key[2];
  uint64_t draws;

  Fiber *fiber; // NULL when it is the only core
  CoreState state;
  const Op *stopped_at;
  const View *awaited;
  int64_t needed;
  int64_t ready_since; // a turn
  // Counts what it writes and what reaches its semaphores, to tell a loop that makes no progress.
  int64_t changes;

  CoreTimes times;
};

static inline Datum datum_of(const Frame *frame, const Value *value) {
  return is_constant(value) ? (Datum){.scalar = value->constant} : frame->values[value->id];
}

static inline View *view_of(const Frame *frame, const Value *value) {
  return frame->values[value->id].view;
}

// Takes over the datum's reference.
static inline void set_datum(Frame *frame, const Value *value, Datum datum) {
  Datum *slot = &frame->values[value->id];
  if (slot->tile || slot->view) release_datum(slot);
  *slot = datum;
}

static inline void set_view(Frame *frame, const Value *value, View *view) {
  set_datum(frame, value, (Datum){.view = view});
}

static inline void set_index(Frame *frame, const Value *value, int64_t index) {
  set_datum(frame, value, (Datum){.scalar = int_scalar(value->type->elem, index)});
}

// The operations. Each file runs those that it is named for; execute.c picks among them.

// frames.c. Binds the sizes, params and mesh indices, and runs the header. Close it either way.
bool open_frame(Frame *frame, Call *call, Core *core);
void close_frame(Frame *frame);
void release_values(Frame *frame, const ValueList *values);
// Reads a scalar that decides `what`, such as "an index", so that it must be defined.
bool deciding_int(Frame *frame, const Value *value, Loc loc, const char *what, int64_t *result);
// Reads the lengths of a view or array that is about to be made.
bool read_lengths(Frame *frame, Value *const *values, int rank, Loc loc, int64_t *dims);

// execute.c. `results` receives references to what the block gives.
bool run_sequence(Frame *frame, const Sequence *sequence, Datum *results);

// compute.c
bool run_computation(Frame *frame, const Op *op);
bool run_random(Frame *frame, const Op *op);

// print.c
void run_print(Frame *frame, const Op *op);

// access.c
bool run_slice(Frame *frame, const Op *op);
bool run_insert(Frame *frame, const Instruction *insert);
bool run_load(Frame *frame, const Op *op);
bool run_store(Frame *frame, const Op *op);

// calls.c
bool run_call(Frame *frame, const Instruction *call);
bool run_new_array(Frame *frame, const Op *op);
bool run_array_reshape(Frame *frame, const Op *op);
// Checks the arguments against the header, and gives a kernel the arrays that it will write.
bool prepare_call(Call *call);
// Prepares it, and runs the callee.
bool make_call(Call *call);
// With room for its arguments.
Call new_call(Run *run, Device *device, const Function *f);
void release_call(Call *call);

// extern.c. The first finds the symbols of the extern kernels among `functions`.
bool link_extern_kernels(Run *run, int count, Function *const *functions);
void close_libraries(Run *run);
bool run_extern_kernel(Frame *frame);

// launch.c. Runs prepared calls of one kernel, one for each device of its mesh.
bool launch_kernel(Call *const *calls, int count);

// grid.c
bool run_grid(Frame *frame, const Instruction *grid);
