// What the parts of the memory planner share.
#pragma once

#include "ir/analysis/cost/ledger.h"
#include "ir/analysis/cost/lifetimes.h"
#include "ir/analysis/cost/memory.h"
#include "ir/eval/bindings.h"

typedef struct Planner {
  Arena *arena, *scratch; // for the plan, and for what is thrown away after it
  bool padded;
  MemoryPlan *plan;
  const Lifetimes *lives;
  // Shapes may follow a loop's counter, so they are worked out at each loop's first trip and at its
  // last, and the larger holds.
  Bindings early, late;
} Planner;

// Appends a buffer with the shape of `value` and one copy. The pointer lasts until the next.
Buffer *add_buffer(Planner *p, BufferKind kind, const Value *value, Space space, Loc loc);

// pins.c: fills `homes`, and all of `operands` but where they are given.
void find_homes(Planner *p);
// arrays.c: adds a buffer for each array of a program that needs storage of its own.
void add_arrays(Planner *p);
