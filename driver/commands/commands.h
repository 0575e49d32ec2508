// The commands of pkc, one a file. Each reports its faults as diagnostics, and leaves its result
// and its files in the session.
#pragma once

#include "driver/session/session.h"

typedef enum ExitStatus { EXIT_DONE, EXIT_FAULT, EXIT_USAGE } ExitStatus;

typedef struct Invocation {
  int argc;
  char *const *argv;
  Arena *arena;
  pthread_mutex_t *writing; // held while files are half written
} Invocation;

// Parses the command line, runs its command, and writes what that produced.
ExitStatus run_command_line(const Invocation *invocation);

void check_command(Session *s);
void build_command(Session *s);
void run_command(Session *s);
void cost_command(Session *s);
void bench_command(Session *s);
void tune_command(Session *s);
void verify_command(Session *s);
void signature_command(Session *s);
void targets_command(Session *s);
