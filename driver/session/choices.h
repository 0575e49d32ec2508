// The choices file, which `pkc tune` writes and --tuning reads. It names things and never counts
// them, so that it outlives most edits to the source.
#pragma once

#include "frontend/frontend.h"

// What was chosen for one entry.
typedef struct Tuning {
  const char *entry;
  SizeHintList sizes; // that it was tuned at; only a record
  ChoiceList choices;
  ExternNeedList needs;
} Tuning;

typedef VEC(Tuning) TuningList;

// Reports [io], or [tuning] for a file that is malformed, is for another target, or names an entry
// that is not among `entries`.
bool read_choices(Compiler *c, const char *path, const char *target, StringList entries,
                  TuningList *tunings);
// The same for a file that is in memory; `path` names it.
bool parse_choices(Compiler *c, const char *path, const Text *file, const char *target,
                   StringList entries, TuningList *tunings);
void print_choices(Text *out, const char *target, TuningList tunings);

// NULL when the entry has none.
Tuning *find_tuning(TuningList tunings, const char *entry);
