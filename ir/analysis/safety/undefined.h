// The analysis of undefined elements, shared by the files that make it up.
#pragma once

#include "ir/analysis/safety/memory.h"

typedef struct Flow {
  Prover *p;
  Taint *taints;      // by value id
  Buffer **buffer_of; // by the id of a root or of a loop's carried parameter
  Buffer *random_state;
  // By site: its load or store, or one for each carried value or window; NULL when it has none.
  Access **accesses;
  VEC(Buffer *) buffers;
  VEC(Access *) all_accesses;
  bool met_undefined, stores_changed; // in this pass
} Flow;

// Borrowed.
Taint taint_of(const Flow *flow, const Value *value);
// What an operation that touches no memory makes of its arguments' undefined elements.
Taint spread_taint(Flow *flow, const Op *op, const Value *result);

// Reports undefined elements that decide something, or are left in an output.
void report_undefined_uses(Flow *flow);
// Reports an `out` of a program that goes to a call before it is assigned.
void report_unassigned_arguments(Flow *flow);
// Reports elements of outputs that nothing was stored to.
void report_unwritten(Flow *flow);
