// What the files of this folder share: one product, and how its operands are laid out.
#pragma once

#include "backend/host/tiles/loops/sweep.h"

// The instruction that multiplies. It takes `group` neighbours along the inner axis at once, which
// together are one word of the type that it adds up in.
typedef struct Scheme {
  Elem left, right, sum;
  int group;
  // The left operand is made unsigned by adding LEFT_BIAS, and each column starts from what undoes
  // that.
  bool is_biased;
} Scheme;

enum { LEFT_BIAS = 128 };

// Memory that the next step reads: runs of `row_bytes`, which are cut into `pieces` in all.
typedef struct Upcoming {
  Value *pointer, *stride;
  int64_t row_bytes;
  Value *pieces, *pace; // how many to ask for at a time
  Value *done;          // memory for the count so far
} Upcoming;

// [m, k] x [k, n], for one position of the batch.
typedef struct Product {
  Lowering *l;
  int64_t m, k, n;
  Value *rows, *columns, *depth; // the parts of m, n and k that matter; at least four rows
  Scheme scheme;
  int lanes, panel_width;
  Region left;
  // Panels of `panel_width` columns, the last maybe fewer. Each is k / group rows of whole vectors.
  Value *packed, *column_starts;
  // When `packs_in_tiles` holds, the whole panels are not there yet: the first band of register
  // tiles evaluates `words` and stores them, which hides the copy behind its multiplying.
  Value *packs_in_tiles;
  Formula words;
  Upcoming upcoming[2];
  int upcoming_count;
} Product;

Scheme choose_scheme(const Cpu *cpu, Elem elem, int64_t k);
bool is_read_in_place(Scheme scheme, const Region *left);
// The left operand as the scheme reads it: where it lies, if that will do.
Region prepare_left(Lowering *l, Scheme scheme, const Region *left, Value *needed_rows);
// Packs a formula of rank 2, unless it is there from an earlier step with the same `axes`. It
// first fetches the tile that the formula reads, and gives whether it had to pack.
Value *pack_right(Product *p, const Formula *right, const Value *tile, AxisSet axes);
int64_t packed_width(const Product *p, int64_t columns);

int choose_panel_width(const Cpu *cpu, int lanes, int64_t n);
// Whether the first band of register tiles goes through all of the whole panels.
Value *has_whole_band(const Product *p);
// Whether a register tile can evaluate the formula beside its sums, reading rows as they lie.
bool suits_tiles(const Formula *f, int most_work);
// How many rows, and how much of the inner axis, the register tiles read.
Value *rows_read(const Product *p);
Value *depth_read(const Product *p);
// Multiplies, and writes the pass's formula, whose last two axes are still open at `corner`.
void multiply_tiles(Product *p, Pass *pass, Point corner);

// Notes the next step's block of an operand of rank 2, if it has one.
void add_upcoming(Product *p, const Formula *operand, Value *is_wanted);
// Spreads the blocks over that many calls of `prefetch_upcoming`.
void pace_upcoming(Product *p, Value *stretches);
void prefetch_upcoming(const Product *p);
