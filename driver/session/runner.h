// Runs an entry on the session's target, once or many times against the clock.
#pragma once

#include "backend/interp/interp.h"
#include "driver/session/pipeline.h"

typedef struct Runner {
  Session *s;
  const Entry *entry;      // with complete arguments
  HostEntry *code;         // on the host
  RunOptions interpreting; // elsewhere
} Runner;

// On the host this compiles and loads the code. A runner that started must be stopped.
bool start_runner(Session *s, const Entry *entry, Runner *runner);
void stop_runner(Runner *runner);
bool run_once(Runner *runner);
// Starts, runs once and stops.
bool run_entry(Session *s, const Entry *entry);

typedef struct Timing {
  double median, least; // seconds
  int runs;
} Timing;

// Runs at least `least_runs` times and for about `seconds`, each time on fresh `inout` data.
bool time_runs(Runner *runner, int least_runs, double seconds, Timing *timing);

// NULL when the outputs of `got` agree with those of `wanted`; else how one differs.
const char *find_differing_output(Arena *arena, const Entry *got, const Entry *wanted);
