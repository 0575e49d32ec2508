// Reads and writes the first `active` lanes of a vector whose elements lie `stride` bytes apart.
// The other lanes touch no memory, and read as any value.
#pragma once

#include "backend/host/tiles/lowering.h"

enum { MAX_LANES = 64 };

typedef struct Access {
  Value *pointer, *stride;
  Elem elem;
  int lanes, active;
} Access;

// NULL when all are active.
Value *active_mask(Builder *b, int lanes, int active);
// Whether a masked access is one instruction.
bool masks_are_cheap(const Cpu *cpu, Elem elem);
Value *read_vector(Lowering *l, Access access);
void write_vector(Lowering *l, Access access, Value *vector);
// The stride in elements if it is small and known, else 0.
int small_step(const Value *stride, Elem elem);
// Roughly the instructions of such an access.
int access_cost(const Value *stride, Elem elem, int active);
// The least power of two that is at least `count`.
int lanes_for(int64_t count);
