// Hands out offsets in one memory space: the first gap that fits, else the top.
#pragma once

#include "ir/analysis/cost/ledger.h"

typedef struct Gap {
  Wide start, end;
} Gap;

typedef struct Heap {
  Wide top; // above all that is taken
  VEC(Gap) gaps;
} Heap;

Wide take_room(Heap *heap, Wide bytes);
void return_room(Arena *arena, Heap *heap, Wide offset, Wide bytes);
