// What counting needs of a function: the work of each block's straight-line code, and the few
// operations that decide how often that runs. The walk skips all the rest.
#pragma once

#include "ir/analysis/cost/accounts.h"

typedef struct Passage Passage;

// Among the axes that a map uses: it reads scalars that the steps may change.
enum { ON_CHANGING_CELLS = 1 << MAX_GRID_AXES };

// An operation that the walk must visit.
typedef struct Stop {
  const Op *op;
  const Passage *regions[2];
  const Passage **maps; // by window
  uint32_t *map_axes;   // by window, a bit for each grid axis that its map uses
  bool writes_cells;    // it holds a store to scalar scratch that decides control
} Stop;

struct Passage {
  const Block *block;
  int index; // among the outline's passages
  Work work;
  VEC(Stop) stops;
};

typedef struct Outline {
  const Function *f;
  int *slots; // by id: from 1 for the values that are needed, else 0
  int slot_count;
  // By id: @smem scratch whose scalars are followed, since they decide control. Their cells are
  // forgotten whenever data decides a store.
  bool *followed;
  VEC(Passage *) passages;
  const Passage *header, *body;
  bool varies_by_place; // it needs a mesh index
} Outline;

typedef struct Outlines {
  Arena *arena;
  const Prices *prices;
  Map by_function[2]; // by `gives_tables`
  bool varies_by_place;
} Outlines;

// With `gives_tables`, its caller's counts depend on its results, so those are followed too.
const Outline *outline_of(Outlines *all, const Function *f, bool gives_tables);
// Whether the counts depend on a result of the call.
bool needs_results(const Outline *outline, const Op *call);
// The view through which a kernel writes all of an output, a scalar at a time; or NULL.
const Value *made_table(const Function *kernel, const Operand *operand);

static inline bool is_needed(const Outline *outline, const Value *value) {
  return !is_constant(value) && outline->slots[value->id] > 0;
}

// When a loop runs over `from .. from + n`, gives `n`, which may be known though `from` is not.
Value *loop_span(const Op *loop);
// The slice that made a view or array, or NULL.
const Op *slice_of(const Value *value);
