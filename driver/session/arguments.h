// Binds the command line to an entry's sizes, params and operands, as a call in a program would.
#pragma once

#include "driver/session/pipeline.h"

// Fills `arguments` and `tensors` with what is given, reading sizes off the inputs, and checks the
// inputs' types and shapes and each `require` that they decide.
bool bind_arguments(Session *s, Entry *entry);

// Reports [size-needed] for each size that has no value.
bool require_sizes(Session *s, const Entry *entry);

// Adds what a run needs besides: params that have defaults, and inputs that may be made up. The
// outputs, and a copy of each `inout`, are allocated in `arena`.
bool complete_arguments(Session *s, Entry *entry, Arena *arena);
// Gives each `inout` the data that it had at first.
void restore_inouts(const Entry *entry);

void report_unnamed_input(Session *s, Loc loc, const char *name);
