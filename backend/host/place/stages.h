// The stages of planning, in their order, and what each hands to the next.
#pragma once

#include "backend/host/place/plan.h"
#include "ir/rewrite.h"

typedef struct Loops {
  Map sources; // from a FOR of the flat program to the one that it was made from
  Map paired;  // the sources whose trips go in pairs
} Loops;

// Makes `plan->program`, and the sites of its calls. False after reporting an error.
bool flatten(Plan *plan, Function *entry, const Map *kernels, Loops *loops);

// Appends, to a flat program that has its results, a REQUIRE that each `out` gets assigned.
void require_assigned_outputs(Builder *b);

// A block, in ticks.
typedef struct Scope {
  struct Scope *outer;
  const Op *op; // that holds it
  const Block *block;
  Span ticks, op_ticks;
  IntList op_starts; // then that of its last moves
  int depth;
} Scope;

// A read or write of an array's memory, unless it belongs to a move that proves needless.
typedef struct Access {
  int tick;
  Value *array;
  const Op *into; // the INSERT whose slice alone is written
  bool writes;
  Site *site; // of its move, or NULL
  int move;
} Access;

typedef struct Event {
  Site *site;
  const Op *op; // NULL at the end of a block
  Scope *scope;
  int position; // among the scope's `op_starts`
  int tick;
} Event;

typedef struct Timeline {
  VEC(Event) moves;     // the sites that have any, in order
  VEC(Access) accesses; // in order
  int *defined_at;      // by id
} Timeline;

// Gives each array a home of its own that knows when it is live, and each site its moves.
Timeline trace_lifetimes(Plan *plan);
// Gives the two sides of a move one home wherever they are never live together.
void merge_homes(Plan *plan, const Timeline *timeline);
// Has arrays made straight in the slices that they are inserted into.
void embed_parts(Plan *plan, const Timeline *timeline);

// Whether this is the end of a small loop, that rewrite_trips_in_pairs may improve.
bool wants_trips_in_pairs(const Plan *plan, const Event *event);
void rewrite_trips_in_pairs(Plan *plan, Rewriter *r, const Op *loop);

Home *new_home(Plan *plan, Value *shape, Site *site, int depth);
Home *outermost_home(Home *home);
// From the first tick at which it is live to the last.
Span hull_of(const Home *home);
// The array without the reshapes around it.
Value *unreshaped(Value *array);
// Sorts the spans, and joins those that touch.
void tidy_spans(SpanList *spans);
// Of lists that are tidy.
void add_spans(Arena *arena, SpanList *spans, const SpanList *others);
