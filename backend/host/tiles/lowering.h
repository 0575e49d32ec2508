// The state of building one machine function, which the files of this folder share.
#pragma once

#include "backend/host/machine/cpu.h"
#include "backend/host/machine/emit.h"
#include "backend/host/tiles/plan/demand.h"
#include "backend/host/tiles/plan/strips.h"
#include "backend/host/tiles/tiles.h"

// Memory that regions may share: a buffer of the thread, or what a view refers to.
typedef struct Storage {
  int64_t offset, bytes;
  int until;             // the time after which a buffer is free
  struct Storage *later; // the next with the same `until`
  const Value *owner;    // the tile in a buffer, which another may take over once it is dead
  const void *claim;     // the operation that has just taken it over for a result
  int claimed_result;

  // Of a window.
  bool write_only;
  Value *streams;           // whether stores should pass the caches by; NULL for never
  Value *ahead;             // the bytes from this block to the next step's; may be NULL
  Value *nonzero[MAX_RANK]; // by axis of the view: from here on it holds zeros; may be NULL
  struct Prefetches *prefetches;
  const struct OpenWindow *unfetched; // if an edge block is left for its readers to fetch
} Storage;

typedef struct Gap {
  int64_t offset, bytes;
} Gap;

typedef struct Memory {
  Value *pointer;
  int64_t bytes;
  VEC(Gap) gaps;      // in order
  Storage **expiring; // by time
  int swept;
} Memory;

// What a value of the kernel has become.
typedef struct Lowered {
  Value *scalar;
  Region *region; // of a view, or a tile that is not deferred
  Value **draw;   // of PRNG_BITS: the two words of the key, and the first element's number
} Lowered;

typedef struct Plan {
  Reuse reuse;
  Fusion fusion;
  Demand demand;
  Map runs;
} Plan;

// The rows of axis 0 that passes are cut down to.
typedef struct Strip {
  Value *start; // NULL for all rows
  int64_t rows;
} Strip;

// Scratch whose length is known only at the call. Its pointer is defined last of all.
typedef struct SizedScratch {
  Value *view, *pointer, *bytes;
} SizedScratch;

struct Lowering {
  Builder *b;
  Arena *arena;
  const Cpu *cpu;
  const Function *kernel;
  const RuntimeHooks *hooks;
  const Plan *plan;
  KernelCode *code;

  Value *frame, *fault, *resumes;
  // Runs once, just before the grid; NULL until the lowering is there.
  Block *prologue;
  int64_t keep_budget; // the bytes that may still be spent on kept results
  Lowered *values;     // by id
  int now;
  Memory memory;
  VEC(SizedScratch) sized;
  Value *random_state;
  Value *edge_lengths[MAX_EDGES]; // NULL until the edge's window is open
  Strip strip;
  Map checked; // the ranges whose bounds each block has checked
  bool has_streamed;
  bool speculating; // in a map of a later step: positions are clamped, not checked
};

static inline const Usage *usage_of(const Lowering *l, const Value *value) {
  return &l->plan->fusion.values[value->id];
}
static inline bool is_int(const Value *x, int64_t value) {
  return is_constant(x) && constant_int(x) == value;
}
static inline int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t larger(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }
static inline int64_t round_up(int64_t a, int64_t b) { return divide_up(a, b) * b; }

Value *clamp_index(Builder *b, Value *x, Value *low, Value *high);
// A loop from 0 that carries nothing. `close_loop` also ends an `if` with no results.
Nest open_loop(Builder *b, Value *end, int64_t step);
void close_loop(Builder *b, Nest *nest);

// How much of an axis of a tile or view is needed; NULL for all.
Value *needed_length(const Lowering *l, const Value *value, int axis);
// The axes of the grid that `value`, and how much of it is needed, depend on.
AxisSet needed_dependence(const Lowering *l, const Value *value);
// Fails with [out-of-bounds], at the builder's place in the source.
void fail_bounds(Lowering *l, Value *condition, const char *message, int count,
                 Value *const *values);
