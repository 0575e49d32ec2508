// Where counts are collected, for one function along one path of calls. Static counting and a run
// of the interpreter fill it alike, so their reports differ only where their counts do.
#pragma once

#include "ir/ir.h"

// Wide enough to notice a figure past 2^63 - 1. Sums and products stop at WIDE_MAX.
__extension__ typedef __int128 Wide;
#define WIDE_MAX ((Wide)1 << 125)

Wide wide_sum(Wide a, Wide b);
Wide wide_product(Wide a, Wide b);
// Stops at INT64_MAX.
int64_t narrowed(Wide amount);
Wide tile_elements(const Type *type);
// The largest tile that an operation works on; NULL if there is none, as in control flow.
const Type *largest_tile(const Op *op);

// Whether it is a copy or works on tiles.
bool is_priced(const Op *op);

// The parts of a machine that work at the same time.
typedef enum Resource {
  RESOURCE_MATRIX,
  RESOURCE_VECTOR,
  RESOURCE_MEMORY,
  RESOURCE_NETWORK,
  RESOURCE_COUNT
} Resource;

// How long one core of a target takes.
typedef struct Prices {
  const void *target;
  // Adds what one run of a priced operation takes to `seconds`, by Resource.
  void (*add_op_seconds)(const void *target, const Op *op, double *seconds);
  double seconds_per_byte, seconds_per_remote_byte;
} Prices;

// The time that one core would spend, and what a time model needs beside it.
typedef struct Load {
  double seconds[RESOURCE_COUNT];
  double busy_seconds;  // the sum over the steps of each one's largest resource
  double delay_seconds; // of `delay`
  double steps, chains, flops;
  // The first fetches and last writes, which overlap with nothing.
  double exposed_bytes;
  const Map *block_runs;
} Load;

// How often the block keeps that resource busy. Where data picks a branch, the dearer one runs.
double block_runs(const Load *load, const Block *block, Resource resource);

typedef struct Ledger Ledger;

Ledger *new_ledger(Arena *arena, const Function *f);
// That of a CALL in the ledger's function.
Ledger *call_ledger(Ledger *caller, const Op *call);

// A `place` is the row-major position in the mesh of the ledger's function, cores included; 0 with
// no mesh, though one that runs on each device of a caller's mesh may give the device.

// Adds what the operation counts each time it runs; nothing, for scalars and free operations.
void record_op(Ledger *ledger, int place, const Op *op, Wide times);
// Adds to FIGURE_STEPS, FIGURE_BYTES_ACCESSED or FIGURE_REMOTE_BYTES. A program's own bytes are the
// copies of its pinned operands. Extern kernels need no records.
void record_figure(Ledger *ledger, int place, Figure figure, Wide amount);
