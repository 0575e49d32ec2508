// What one compilation shares. There is no global state: every stage is handed this.
#pragma once

#include "ir/support/diagnostics.h"
#include "ir/support/map.h"

typedef struct Compiler {
  Arena *arena;
  Diagnostics *diagnostics;
  Map *types;
  bool verify_each_pass; // as the tests do
} Compiler;

// A copy with other `diagnostics` serves for a trial whose errors may not count.
Compiler *new_compiler(Arena *arena);
