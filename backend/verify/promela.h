// Writes a model as Promela. No name from the source goes into the text.
#pragma once

#include "backend/verify/model.h"

// What one line of the text stands for. A line that can fail says what it asserts.
typedef struct Line {
  const Event *event;
  const Flight *threat;       // is not in flight
  const Semaphore *left_over; // is 0
  bool is_unforeseen;         // a poll reads one of the values that it has outcomes for
  bool is_outcome;
  int64_t value; // that a poll read
} Line;

typedef struct Promela {
  Text text;
  VEC(Line) lines; // the first is line 1
  int processes;
  bool has_cycles, reads_ahead;
} Promela;

// False after reporting that it is too large.
//
// A `sem_read` that sees a signal comes after it in every interleaving, yet it orders nothing. With
// `reads_ahead` it may give early any value that it can give at all, and only races are asserted.
bool write_promela(Model *model, bool reads_ahead, Promela *promela);
