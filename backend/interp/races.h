// Finds races by happens-before. Each element remembers its last write and the reads since, and an
// access must be ordered after those that it conflicts with, whichever way this run happened to go.
#pragma once

#include "backend/interp/state.h"

// Reads, then writes.
typedef enum AccessKind {
  ACCESS_LOAD,
  ACCESS_FETCH, // of a block, from its array
  ACCESS_COPY_FROM,
  ACCESS_STORE,
  ACCESS_WRITE_BACK,
  ACCESS_COPY_TO,
  ACCESS_END_VISIT, // a block's memory is handed on to the next block
} AccessKind;

// Checks and notes an access that is over at once.
bool touch(Core *core, const View *view, AccessKind kind, const Loc *loc);
// Checks and notes one side of a copy, which goes on until finish_access. Gives its number.
bool begin_access(Core *core, const View *view, AccessKind kind, const Loc *loc, int *access);
// A wait of `core` has shown that the access is over.
void finish_access(Core *core, int access);
