// Runs another program, such as `cc` or `spin`, by argument vector and never through a shell.
#pragma once

#include "ir/support/text.h"

typedef struct Process {
  const char *const *argv; // ends with NULL; argv[0] is looked up in PATH
  const char *folder;      // to run in, or NULL for the current one
  double seconds;          // it is killed after this long; 0 for no limit
} Process;

typedef struct ProcessResult {
  int start_failure; // an errno value when it did not start: ENOENT if it is not installed
  bool timed_out;
  int signal;  // that ended it, or 0
  int status;  // its exit status, when it exited
  Text output; // standard output and standard error together, cut off at 64 MiB
} ProcessResult;

// True when the program exited with status 0. It reads no input, and ends if this process does.
bool run_process(Arena *arena, Process process, ProcessResult *result);

// Why it failed, to follow its name: "is not installed", "failed with status 1: ...".
const char *process_failure(Arena *arena, const ProcessResult *result);

// Seconds on a clock that only moves forward.
double monotonic_seconds(void);
