// Semaphores, and the order that waiting on one gives to the signals and copies that add to it.
#pragma once

#include "backend/interp/state.h"

// A signal, or one end of a copy, that no wait has been shown to need yet.
typedef struct Arrival {
  int64_t amount;
  const Op *op;
  Core *sender;
  int64_t *clock;            // the sender's, when it signalled or started the copy
  struct Transfer *transfer; // NULL for a signal
  bool is_send;              // it says only that the copy's source may be reused
  double time;               // in the trace
} Arrival;

typedef struct Semaphore {
  int64_t value;  // with the copies that are in flight
  int64_t unseen; // the part of it that has not landed for `sem_read`
  VEC(Arrival) arrivals;
  const Op *last_added_by;
} Semaphore;

View *new_semaphores(const Arena *arena, Elem elem, int rank, const int64_t *dims);
// These take a view of one semaphore.
Semaphore *semaphore_at(const View *view);
int64_t semaphore_value(const View *view);
// `done[1]`, in backquotes.
const char *semaphore_text(Arena *arena, const View *view);

// Adds to a semaphore of `owner`. The caller fills in all but the sender and its clock.
bool add_arrival(Frame *frame, Core *owner, const View *semaphore, Arrival arrival);
// The core that an operation's last argument names. NULL after a fault.
Core *named_peer(Frame *frame, const Op *op);
// Reports [semaphore] unless all of them are 0. `ending` is what has ended, such as "its scope".
bool check_settled(Frame *frame, const View *semaphores, const char *ending);

bool run_signal(Frame *frame, const Op *op);
bool run_wait(Frame *frame, const Op *op);
bool run_sem_read(Frame *frame, const Op *op);
