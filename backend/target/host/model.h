// The inside of the host's time model. It reads the plan that the back end makes for a kernel, so
// it knows which tiles are stored, which are kept from step to step, and what an edge block skips.
#pragma once

#include "backend/host/tiles/plan/demand.h"
#include "backend/host/tiles/plan/strips.h"
#include "backend/target/models.h"
#include "ir/eval/bindings.h"

// One call of a kernel.
typedef struct Model {
  const Target *cpu;
  const Cost *cost;
  Reuse reuse;
  Fusion fusion;
  Demand demand;
  Map strips;
  Bindings *bindings;
} Model;

// What the sizes make of an integer, and at least 1; 1 where anything else decides it.
double known_length(const Model *m, const Value *length);
// Calls `visit` on each operation of the kernel that runs, with how often it does.
typedef void (*RunVisitor)(const Model *m, const Op *op, double runs, void *context);
void visit_runs(const Model *m, RunVisitor visit, void *context);
// The part of the steps' blocks that lies inside the array, along one axis of the array.
double inside_share(const Model *m, const Window *window, int axis);
// The part of a tile or a view that some output needs: along one axis, and in all.
double needed_length_share(const Model *m, const Value *value, int axis);
double needed_share(const Model *m, const Value *value);

// work.c: one core's time in products and in vector code, and the flops that it does.
Time kernel_work(const Model *m);

// traffic.c
typedef struct Traffic {
  double read, written; // bytes that are touched for the first time
  double streamed;      // likewise, but written past the cache
  double again;         // bytes that are fetched after that
  double rows;          // how many runs of neighbouring bytes the first two come in
  double lasting;       // the part of them that the entry's caller holds
} Traffic;

Traffic kernel_traffic(const Model *m, Arena *arena);
