// Finds what each value depends on among the grid's axes. Work that stays the same from one step to
// the next is then kept, and chains run in the order that keeps the most.
#pragma once

#include "ir/ir.h"

// A bit for each axis of the kernel's grid, and these two.
typedef unsigned AxisSet;
enum {
  ON_INNER_LOOP = 1 << MAX_GRID_AXES,
  ON_MEMORY = 2 << MAX_GRID_AXES, // or on anything else that may change at any time
};

typedef struct Reuse {
  const Grid *grid;
  AxisSet *depends; // by id; of a view, what its contents depend on
  bool *kept;       // by id: costly tiles that are computed again only when their axes move
  // The grid's axes, slowest first: the parallel ones in the best order, then the others.
  int order[MAX_GRID_AXES];
  int parallel_count;
} Reuse;

Reuse plan_reuse(Arena *arena, const Function *kernel);

static inline AxisSet dependence(const Reuse *reuse, const Value *value) {
  return is_constant(value) ? 0 : reuse->depends[value->id];
}
AxisSet parallel_axes(const Reuse *reuse);
// Whether what depends on `axes` is the same in the next step; or at the same step of the next
// chain.
bool repeats_next_step(const Reuse *reuse, AxisSet axes);
bool repeats_next_chain(const Reuse *reuse, AxisSet axes);
