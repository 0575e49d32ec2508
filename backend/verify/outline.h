// The part of a function that a model needs: its copies, semaphores and asserts, its accesses to
// memory that they could race with, and the control and scalars that those depend on.
#pragma once

#include "ir/ir.h"

// An operation and those inside it.
typedef struct Part {
  const Op *op;
  struct Part *parent;
  struct Stretch *regions[2], **maps;
  int position, end; // in the order of the source
  bool needed;
} Part;

typedef struct Stretch {
  const Block *block;
  VEC(Part *) parts; // the needed ones
} Stretch;

typedef struct Use {
  bool needed;
  bool watched; // of an operand, scratch or block: its accesses are in the model
  bool is_operand;
  Part *owner;        // that gives it, as a result, a parameter or an index
  int born;           // the position from which it has its value
  const int *dies;    // points at the position of its last use
  VEC(Part *) stores; // to a view that holds a variable
} Use;

typedef struct Outline {
  Arena *arena;
  const Function *f;
  Stretch *header, *body;
  Use *uses; // by value id
  ValueList needed;
  bool polls;
} Outline;

Outline *outline_function(Arena *arena, const Function *f);

// Whether it is a copy, or uses a semaphore.
bool synchronises(OpCode code);
// Whether it is where a scalar `var` waits between the steps of a pipeline, and so is no array.
bool holds_variable(const Value *view);
// Whether the function or a callee has anything to interleave.
bool has_interleavings(Arena *arena, const Function *f);
// Whether the model follows this window's blocks.
bool window_is_needed(const Outline *outline, const Op *op, const Window *window);
