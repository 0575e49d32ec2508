// Tests by value what the compiler takes on trust: that each `dce` rule computes what its kernel
// does, and each `choose` alternative what the first one does.
#pragma once

#include "driver/session/pipeline.h"

typedef struct Compared {
  int rules, alternatives;
} Compared;

// Reports [dce-rule] or [tuning] for each that disagrees. It needs sizes only if there are any.
bool check_equivalences(Session *s, const Entry *entry, Compared *compared);
