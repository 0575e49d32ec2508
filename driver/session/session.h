// What one run of pkc works with: its options, target and source. A command adds its results and
// files here, and they are written when it ends, so one that fails has changed nothing.
#pragma once

#include "backend/host/host.h"
#include "backend/target/target.h"
#include "driver/cli/options.h"
#include "driver/session/choices.h"
#include "frontend/frontend.h"
#include "ir/support/files.h"

typedef struct Session {
  Compiler *c;
  const Options *options;
  bool skips_proofs; // for work that makes no code

  Target *target;
  HostOptions host;
  int threads; // never 0

  Module *module;     // NULL when a target description is run
  StringList entries; // those that -k picks, or all
  TuningList tunings;
  Map *tensors; // inputs, read or made up once however many entries and candidates use them

  Text result; // for standard output
  VEC(NewFile) files;
} Session;

// Loads the target of this name; NULL is the host.
bool open_target(Session *s, const char *name);
// Loads the target, the source and the choices, and checks the names on the command line.
bool open_session(Session *s);
// Narrows `all` to the entries that -k names.
bool select_entries(Session *s, StringList all);

// A copy with diagnostics of its own, for work whose failure may not count. It works in `arena`.
Session trial_session(const Session *s, Arena *arena);
// NULL when there is none.
Diagnostic *first_error(const Session *s);

// Has the file written if the command succeeds.
void add_file(Session *s, NewFile file);
// `failure` is an errno value.
void report_unwritable(Session *s, const char *path, int failure);
