// The model of one kernel: for each device, core or chain, a graph of what it does to semaphores
// and to memory that copies use. Indices and sizes are worked out beforehand, so only the order is
// open.
//
// A copy or signal adds to its semaphore as it starts, and a copy's memory is *in flight* from then
// until a wait leaves less on that semaphore than the copy added: only then could the wait not have
// passed without it. That covers every moment at which it might land. Only `sem_read` can tell when
// that really is, so arrivals at a semaphore that is polled also land one by one.
#pragma once

#include "ir/eval/arguments.h"

typedef struct Event Event;
typedef struct Flight Flight;
typedef struct Region Region;

// One device, core or chain.
typedef struct Actor {
  int index;
  const char *name; // as `device (d=1)`, or "" when there is only one
  Event *first;
  VEC(Event *) events;
} Actor;

// The positions start, start + step, ... along one axis.
typedef struct Span {
  int64_t start, count, step;
} Span;

// An operand of one chip, or scratch or a block of one core.
typedef struct Memory {
  const Value *root;
  int owner;
  bool is_operand;
  bool is_scoped; // scratch among statements, which no copy may outlive
  int64_t dims[MAX_RANK];
  VEC(Region *) regions;
  VEC(struct Semaphore *) semaphores;
} Memory;

typedef struct Users {
  int count;
  const Event *first, *other; // `other` is of another actor than `first`
} Users;

struct Region {
  Memory *memory;
  Span spans[MAX_RANK];
  bool guessed; // data picks a part of this
  Users readers, writers;
  VEC(Flight *) flights;
  VEC(Flight *) threats; // the flights that overlap it and can meet another use
};

// What adds one amount to a polled semaphore.
typedef struct Arrival {
  int index;
  int64_t amount;
} Arrival;

typedef struct Semaphore {
  int index;
  const Memory *memory;
  int64_t element;
  int64_t unit;  // divides every amount
  int64_t total; // of all that is added anywhere in the graphs
  bool polled;
  VEC(Arrival) arrivals;
  VEC(Flight *) flights; // those that matter, by amount
} Semaphore;

// A region in use until a wait. Without a semaphore, a plain access by `actor` to memory that cores
// share, which lasts one step of the model.
struct Flight {
  Region *region;
  bool writes;
  Semaphore *semaphore;
  int64_t amount;
  const Actor *actor;
  // A remote copy has read its source once it has landed, so a wait on `received` ends that flight
  // too. Its twin is on that semaphore, and the region is in use while both last.
  Semaphore *received;
  Flight *twin;
  bool matters; // something else may touch the region
  int index;    // among those that matter
};

typedef enum EventKind {
  EVENT_TOUCH, // reads or writes `region`, perhaps starting a `flight`
  EVENT_ADD,   // `amount` to `semaphore`
  EVENT_WAIT,
  EVENT_POLL,  // goes on to the `outcomes` by the semaphore's value
  EVENT_CLOSE, // the scope of `memory` ends
  EVENT_FAULT,
  EVENT_END,
} EventKind;

struct Event {
  EventKind kind;
  int index; // in the whole model
  const Actor *actor;
  const Op *op;
  Loc loc;
  const char *step; // as `i=0, hop=1`
  Event *next;
  int entries; // how many events lead here

  Region *region;
  bool writes;
  Flight *flight;
  Semaphore *semaphore;
  int64_t amount;
  const Memory *memory;
  VEC(Event *) outcomes; // for the values 0, `amount`, 2 * `amount`, ...
  bool *never_read;      // by outcome: no interleaving has it
  Diagnostic *fault;
};

typedef struct Model {
  Compiler *c;
  Arena *arena;
  const Function *kernel;
  VEC(Actor *) actors;
  VEC(Memory *) memories;
  VEC(Semaphore *) semaphores;
  Map interned;
  int event_count, flight_count, arrival_count;
  int64_t work; // operations run so far
  bool has_polls;
  // From the last attempt at this model: what its semaphores came to. NULL at the first.
  const struct Model *draft;
} Model;

static inline bool has_mesh(const Model *model) { return model->kernel->mesh.count > 0; }

// These give the one object of the model that is equal to their arguments.
Memory *intern_memory(Model *model, const Value *root, int owner);
Semaphore *intern_semaphore(Model *model, Memory *memory, int64_t element);
Region *intern_region(Model *model, Memory *memory, const Span *spans, bool guessed);
Flight *intern_flight(Model *model, Flight flight);
// The semaphore of another attempt at the same model; NULL if it has none.
const Semaphore *same_semaphore(const Model *model, const Semaphore *semaphore);

// Notes what a new event uses.
void count_event(Model *model, Event *event);
// Finds the flights that matter, and what they threaten. False after reporting a race between
// chains, or that there is too much to compare.
bool find_threats(Model *model);
bool boxes_meet(const Span *x, const Span *y, int rank);
bool region_within(const Region *inner, const Region *outer);

// As `slots[1, 0:8]`, and with a mesh, whose it is unless it is the viewer's.
const char *describe_region(const Model *model, const Region *region, const Actor *viewer);
const char *describe_semaphore(const Model *model, const Semaphore *semaphore, const Actor *viewer);
// As `(r=0, c=1)`.
const char *coordinates_text(Arena *arena, const Function *f, int position);
// As `device (d=1), step (hop=0)`; "" when there is nothing to tell apart.
const char *whereabouts(const Model *model, const Event *event);
// Reports [limit], with the reason why the search was not complete.
void report_cut_short(const Model *model, const char *reason);
