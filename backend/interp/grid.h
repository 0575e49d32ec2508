// A grid or pipeline as it runs: grid.c walks its steps, and windows.c moves its blocks.
#pragma once

#include "backend/interp/state.h"

// One copy of a window's buffer.
typedef struct Slot {
  View *block; // with every axis of the source
  View *view;  // as the step sees it
  int64_t index[MAX_RANK];
  double ready_at; // in the trace
} Slot;

typedef struct WindowRun {
  const Window *window;
  const Sequence *map;
  const View *source;
  int64_t block[MAX_RANK];
  int64_t wanted[MAX_RANK]; // what the map gives at this step
  bool in_visit;
  Slot *slots; // a ring
  int slot_count, current;
  // Blocks that are fetched ahead, into the slots after the current one.
  int lookahead; // in steps
  int fetched_ahead;
  int64_t looked_at;         // the last step whose block is known
  Map visits;                // the step that began each visit to an output block, by index
  const char *unwritten;     // the first element that a visit left so
  int64_t unwritten_at_step; // and the last step of that visit
} WindowRun;

typedef struct GridRun {
  Frame *frame;
  const Grid *grid;
  bool is_pipeline;
  struct GridRun *outer;
  Arena *arena;
  int64_t starts[MAX_GRID_AXES], lengths[MAX_GRID_AXES]; // of this core's part
  int64_t steps, steps_per_chain;
  int64_t step; // in row-major order
  WindowRun *windows;
} GridRun;

void step_indices(const GridRun *run, int64_t step, int64_t *indices);
void bind_step(GridRun *run, int64_t step);

void open_windows(GridRun *run, const Instruction *grid);
void close_windows(GridRun *run);
// Ends the visits that the step before was the last of, and begins those of this step.
bool advance_windows(GridRun *run);
// Ends the visits to output blocks, as a chain does.
bool end_output_visits(GridRun *run);
// Ends all visits, and reports an element that one left unwritten.
bool finish_windows(GridRun *run);
