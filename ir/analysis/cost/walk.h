// The walk that counts: it goes through an entry and its calls as a run would, on symbols in place
// of data, and takes whole ranges of a loop at once (see domain.h).
#pragma once

#include "ir/analysis/cost/memory.h"
#include "ir/analysis/cost/outline.h"
#include "ir/analysis/cost/symbols.h"

// Some elements of a buffer: where they start, and the step along each axis.
typedef struct Part {
  const void *data; // NULL unless its contents are known
  int64_t offset, dims[MAX_RANK], strides[MAX_RANK];
} Part;

// A function along one path of calls.
typedef struct Frame {
  const Outline *outline;
  const MemoryPlan *plan;
  Ledger *ledger;
  Symbol *symbols; // by slot
  Map arrays;      // Parts, of the operands and the results of calls that the counts depend on
  Site *passages;  // by index
  Site units[MEASURE_COUNT];
  Map callees; // Frames, by CALL
  Map cells;   // the scalars of followed scratch
} Frame;

typedef struct Walker {
  Arena *arena;
  Outlines *outlines;
  const Work *units; // by measure: one of it, and the time that it takes
  Domain domain;
  Tally tally;
  Frame *frame;
  int device, core;
  bool hides_indices;       // the last resort: the body sees only the bounds of each index
  int unsure;               // how many of the branches and loops around are decided by data
  int64_t clock, forgotten; // cells that were written up to `forgotten` are unknown
} Walker;

// counting.c: fills a ledger for the entry of `plan`. Gives NULL if even bounds are out of reach.
Ledger *count_entry(Arena *arena, const MemoryPlan *plan, const Arguments *arguments,
                    const Prices *prices);

// walk.c: straight-line code and branches.
Symbol symbol_of(const Walker *w, const Value *value);
void bind_symbol(Walker *w, const Value *value, Symbol symbol);
void walk_passage(Walker *w, const Passage *passage);
// Multiplies the charges above `mark` by a length, or by its bound.
void scale_by_symbol(Walker *w, int mark, Symbol length);
// Charges the bytes of a whole view or array to a measure.
void charge_bytes(Walker *w, int measure, const Value *value);

// loops.c
typedef void (*RangeBody)(Walker *w, Form index, void *context);
typedef struct IndexRange {
  Form first, count;
  int64_t stride;
  RangeBody body;
  void *context;
} IndexRange;

// Sums what `body` charges over the range, in as few pieces as it can.
void sum_range(Walker *w, IndexRange range);
// Likewise, but in order and one index at a time.
void step_through(Walker *w, IndexRange range);
// What a loop of that length is walked as: itself, its bound or 1. `doubt` says which.
Form walked_length(const Symbol *length, Doubt *doubt);
void walk_for(Walker *w, const Stop *stop);
void walk_while(Walker *w, const Stop *stop);

// steps.c: a grid or a pipeline, and the traffic of its windows.
void walk_grid(Walker *w, const Stop *stop);

// cells.c: scalars in tables and in @smem scratch.
Symbol load_cell(Walker *w, Value *view);
void store_cell(Walker *w, Value *view, Symbol symbol);
void forget_cells(Walker *w, const Value *scratch);
void forget_all_cells(Walker *w);
// What is known of an operand, or of the result of a call.
Part *array_part(Walker *w, Frame *frame, const Value *array);
// These have no data unless all of it is known.
Part given_part(Walker *w, const Value *array);
Part written_part(Walker *w, const Value *table);
// Sets the strides from the dimensions. False if they are past 2^63.
bool lay_out_densely(Part *part, int rank);

// calls.c
Frame *new_frame(Walker *w, const Outline *outline, const MemoryPlan *plan, Ledger *ledger);
// The frame's sizes, params and given operands are set.
void walk_function(Walker *w, Frame *frame);
void walk_call(Walker *w, const Op *call);
