// When each tile, buffer and array of a function is live. Time counts operations in the order of
// the source, and a value that a loop uses lives to the loop's end.
#pragma once

#include "ir/ir.h"

// An operation that makes a buffer or an array, or holds others.
typedef struct Event {
  const Op *op;
  int begin, end; // its regions lie strictly between the two
} Event;

typedef struct Lifetimes {
  int *first, *last; // by id; a view's uses count as those of what it is a part of
  VEC(Event) events;
  int end;
} Lifetimes;

Lifetimes find_lifetimes(Arena *arena, const Function *f);
// What a view or array is a slice or a reshape of, in the end.
const Value *storage_root(const Value *value);
// The most bytes that the tiles take at one time.
int64_t peak_tile_bytes(Arena *arena, const Function *f, const Lifetimes *lives, bool padded);
