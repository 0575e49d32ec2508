// Finds an entry's fastest choices: by timing them, or for a TPU by its time model.
#pragma once

#include "driver/session/pipeline.h"

// One combination of choices, and how it fared.
typedef struct Candidate {
  ChoiceList choices;
  double seconds;
  int64_t workspace_bytes; // or NO_FIGURE
  ExternNeedList needs;
  Diagnostic *fault; // why it was skipped, or NULL; after a valid one, only code and message
} Candidate;

typedef struct Contest {
  const char *entry;
  SizeHintList sizes;
  VEC(Candidate) candidates; // in the order that they were tried
  int winner;                // -1 when none is valid
  bool exhaustive;
} Contest;

// False after an error, which is [tuning] when no candidate is valid.
bool tune_entry(Session *s, const char *entry, Contest *contest);

// As `BM=128 BN=64`.
const char *choices_text(Arena *arena, ChoiceList choices);
