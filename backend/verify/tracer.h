// Runs the outline of a function for one actor, on scalars and views alone, and records its events.
// Where a `sem_read` decides, it runs again for each value, until it meets a state that it has
// seen.
#pragma once

#include "backend/verify/model.h"
#include "backend/verify/outline.h"

typedef struct View {
  const Value *root;      // NULL for the barrier semaphore
  Span spans[MAX_RANK];   // by axis of the root
  int8_t axes[MAX_RANK];  // by axis of the view: which of the root's it is
  bool guessed[MAX_RANK]; // by axis of the root: the span is all that data could pick from
} View;

typedef struct Slot {
  const Value *data; // the load or param that makes the value unknown; NULL when it is known
  Scalar scalar;
  View *view;
} Slot;

// A call that a program makes.
typedef struct Call {
  const Op *op;
  Arguments arguments;
} Call;

typedef VEC(Call) CallList;

// A way into the graph that is not followed yet: the outcome of each poll up to it.
typedef struct Path {
  IntList outcomes;
  Event **link;
} Path;

typedef struct Tracer {
  Model *model;
  const Outline *outline;
  const Arguments *arguments;
  Actor *actor;
  int position;        // in the mesh
  int64_t chain;       // which of the kernel's
  int64_t chain_count; // found by running
  Slot *slots;         // by value id
  CallList calls;

  // Under control that data decides, both ways are run for their accesses.
  const Op *undecided;
  const Value *undecided_by;

  VEC(const Value *) indices; // of the loops that it is in
  const char *step;           // those as text; NULL when out of date
  Event **link;               // where the next event goes
  Path path;
  int polls_made;
  VEC(Path) paths;
  Map states;
} Tracer;

// Each function that gives a bool gives false when this run is over: at a fault, a limit or a state
// that was seen before.

// control.c

// Fills in the actor's graph, or a program's `calls`.
void trace_actor(Tracer *t);
bool trace_stretch(Tracer *t, const Stretch *stretch);
// Whether the model has grown past what can be searched.
bool is_too_large(const Model *model);

Slot traced(const Tracer *t, const Value *value);
void set_traced_index(Tracer *t, const Value *index, Slot slot);
void enter_traced_loop(Tracer *t, const Value *index);
void leave_traced_loop(Tracer *t);
Slot known_index(int64_t number);

typedef struct Undecided {
  const Op *op;
  const Value *by;
} Undecided;

// Gives what to restore afterwards.
Undecided begin_undecided(Tracer *t, const Op *op, const Value *data);
void end_undecided(Tracer *t, Undecided before);

// grids.c

bool trace_grid(Tracer *t, const Part *part);

// views.c

void trace_root(Tracer *t, const Value *root);
bool slice_traced_view(Tracer *t, const Op *op);
// Keeps a part of one axis of the view.
void narrow_view(View *view, int axis, Span span);
// `owner` is a position in the mesh.
Memory *memory_behind(Tracer *t, const Value *root, int owner);

// events.c

Event *add_event(Tracer *t, Event contents);
// Ends the run at a fault, which is reported if the search gets there.
Diagnostic *add_fault_event(Tracer *t, Code code, Loc loc, const char *format, ...) PRINTF_LIKE(4);
bool fault_of_data(Tracer *t, const Op *op, const char *what, const Value *data);
void trace_access(Tracer *t, const Op *op, Loc loc, const View *view, bool writes);
// For the operations on memory and semaphores.
bool trace_effect(Tracer *t, const Part *part);
