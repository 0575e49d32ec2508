// What the parts of the adapter share.
#pragma once

#include "backend/pallas/adapt/adapt.h"
#include "ir/query.h"
#include "ir/rewrite.h"

typedef struct Adapter {
  Rewriter r;
  Adapted result;
  Grid *grid;            // the new kernel's
  bool *is_copied;       // by old id: whether a view, or a part of it, is an end of a copy
  bool is_in_map;        // where checks and prints cannot go
  bool has_sized_copies; // whose length is a run-time value
  Value *barrier, *prng_state;
  struct Channel *channels; // by old id; NULL with no `core` axis
} Adapter;

// views.c

// As build_slice, but a slice of a slice becomes one of the memory behind both.
Value *slice_view(Builder *b, Value *view, const Range *ranges);
void adapt_view_slice(Adapter *a, const Op *slice);
Value *load_value(Builder *b, Value *view);
// `value` has the view's shape, or is a scalar to fill it with.
void store_value(Builder *b, Value *view, Value *value);
// `args` are those of a COPY, COPY_START, REMOTE_START or WAIT_BYTES.
void add_transfer(Adapter *a, OpCode code, int count, Value *const *args);
// Scratch of the kernel's header.
Value *add_scratch(Adapter *a, const char *name, Elem elem, Space space, int rank,
                   const int64_t *dims);
// Makes an old scratch view one of those.
void adapt_scratch(Adapter *a, Value *old, Loc loc);
Value *own_core(Adapter *a);

// visits.c

// The steps that this core takes through a grid or pipeline.
typedef struct Steps {
  const Grid *old;
  Value *indices[MAX_GRID_AXES], *lengths[MAX_GRID_AXES];
  Value *dealt_from; // where its share of a `core` axis starts, or NULL
} Steps;

// Works out the lengths. The caller makes the indices.
Steps count_steps(Adapter *a, const Grid *old);
// Makes the old indices stand for this step's.
void enter_step(Adapter *a, const Steps *steps);
// What the window's map gives at the step that was entered.
Value **map_results(Adapter *a, const Window *old);
Value *is_first_step(Adapter *a, const Steps *steps);
// Whether the step has a block to fetch, and whether it has one to write back.
Value *starts_visit(Adapter *a, const Steps *steps, const Window *old);
Value *ends_visit(Adapter *a, const Steps *steps, const Window *old);

// Like open_if and close_nest, but a constant condition leaves no IF.
Nest open_when(Builder *b, Value *condition);
void close_when(Builder *b, Nest *when);

// blocks.c

// Stores the block in `from` to `to`, with `pad` past the array's edge. They may be the same view.
void pad_block(Adapter *a, const Window *old, const Reach *reach, Value *from, Value *to);
// Copies a block from its array to `buffer`, which keeps the dropped axes, or back.
void fetch_block(Adapter *a, const Window *old, Value *buffer);
void write_block_back(Adapter *a, const Window *old, Value *buffer);

// handovers.c

void find_handovers(Adapter *a);
// Whether an old DMA semaphore has to become a plain one.
bool receives_handovers(Adapter *a, Value *old);
// False unless the operation starts or awaits a remote copy between cores.
bool adapt_handover(Adapter *a, const Op *op);

// grids.c

void adapt_grid(Adapter *a, const Op *grid);
void adapt_pipeline(Adapter *a, const Op *pipeline);
