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
  bool has_cycles;
} Promela;

// False after reporting that it is too large.
bool write_promela(Model *model, Promela *promela);
