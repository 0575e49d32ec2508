// Decides which tiles get memory of their own, and which are deferred: computed inside the loops of
// whatever reads them. It also says how long each is needed, so that memory can be used again.
#pragma once

#include "ir/ir.h"

// Operations and the ends of blocks are numbered in the order of the source.
typedef struct Span {
  int start, end;
} Span;

typedef struct Usage {
  bool deferred;
  // When the tile is last read, through deferred users too; 0 if never. A read inside a loop that
  // the tile is made outside of lasts until that loop ends. Of scratch, its release.
  int last_read;
  bool is_read, is_written; // of the root of a view
  Span accesses;            // likewise: the first and last load, store or copy
} Usage;

typedef struct Fusion {
  Usage *values; // by id
  Map spans;
  int end_time;
} Fusion;

// `eager` marks by id the tiles that must not be deferred.
Fusion plan_fusion(Arena *arena, const Function *kernel, const bool *eager);
// Of an Op or a Block.
Span span_of(const Fusion *fusion, const void *op_or_block);

// Whether each element of the result is one element of the first argument, at a position that is
// an affine function of its own.
bool moves_elements(const Op *op);
// Roughly the vector instructions that an element-wise operation or a draw takes.
int instruction_count(OpCode code, Elem elem);
static inline bool is_tile(const Value *value) { return value->type->kind == TYPE_TILE; }
