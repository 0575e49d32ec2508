// What a run tells of itself when asked: counts for `--stats`, and a timeline for `--trace`. Times
// are the target's, in seconds, and stay 0 unless there is a trace.
#pragma once

#include "backend/interp/grid.h"

// observe.c
void observe_op(Frame *frame, const Op *op);
void observe_delay(Frame *frame, const Op *op);
void observe_step(GridRun *run, double started);
void observe_tables(Frame *frame);
void observe_pinned_operands(Frame *program);
// These two give the time at which the bytes have moved.
double observe_block(Frame *frame, const Window *window, const char *verb, int64_t bytes);
double observe_copy(Frame *frame, const Op *copy, int64_t bytes);
void observe_launch_start(Launch *launch);
void observe_launch_end(Launch *launch);

// trace.c
typedef enum Track {
  TRACK_STEPS,
  TRACK_MATRIX,
  TRACK_VECTOR,
  TRACK_MEMORY,
  TRACK_LINK,
  TRACK_COUNT
} Track;

void begin_trace(Run *run);
void end_trace(Run *run);
// When the core has finished all that it has computed so far.
double trace_now(Core *core);
// Holds the core up until `time`.
void trace_wait(Core *core, const char *name, double time);
// `loc` and `bytes` may be NULL and 0.
void trace_slice(Core *core, Track track, const char *name, double start, double end,
                 const Loc *loc, int64_t bytes);
