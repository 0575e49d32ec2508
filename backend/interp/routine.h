// A function made ready to run: its blocks, with the place where each tile, view and array is used
// for the last time.
#pragma once

#include "ir/ir.h"

typedef struct Sequence Sequence;

typedef struct Instruction {
  const Op *op;
  ValueList spent; // arguments that nothing reads again, not even the operation's own regions
  ValueList after; // other values that are dead once it has run
  Sequence *regions[2];
  Sequence **maps; // by window
} Instruction;

struct Sequence {
  const Block *block;
  Instruction *instructions;
  ValueList unused; // among its parameters
  ValueList spent;  // among its results
};

typedef struct Routine {
  Sequence *header, *body;
  int depth; // of the deepest region
  // The memory that other devices can name: the root of each view that a remote operation takes.
  ValueList remote_roots;
  Map is_remote_root;
} Routine;

Routine *new_routine(Arena *arena, const Function *f);
