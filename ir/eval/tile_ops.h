// What each operation on tiles computes, and which elements of its result are undefined.
#pragma once

#include "ir/ir.h"

// Dense and row-major; a scalar is a tile of rank 0.
typedef struct TileData {
  const Type *type;
  void *elements;
  uint8_t *undefined; // 1 or 0 for each element; NULL when all are defined
} TileData;

// Each of these fills in `result`, which has room for its elements, and for its marks if any
// argument has them.
void eval_tile_elementwise(OpCode code, int count, const TileData *args, const TileData *result);
// A reduction, or CUMSUM.
void eval_tile_reduction(const Op *op, const TileData *x, const TileData *result);
void eval_tile_dot(Arena *work, const TileData *a, const TileData *b, const TileData *result);
// The operations from BROADCAST to REPACK in ops.def. A GATHER's positions must be inside its axis.
void eval_tile_shaping(const Op *op, const TileData *args, const TileData *result);

// Element `n` of the random stream of a key.
uint32_t random_bits_at(const uint32_t key[2], uint64_t n);
