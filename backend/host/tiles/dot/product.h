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
// Up to this many rows are not worth packing for; up to this much work fits beside a tile's sums.
enum { THIN_ROWS = 3, MAX_WORK_IN_TILES = 12 };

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
  Value *rows, *columns, *depth; // the parts of m, n and k that matter
  Scheme scheme;
  int lanes, panel_width;
  Region left;
  // Panels of `panel_width` columns, the last maybe fewer. Each is k / group rows of whole vectors.
  Value *packed; // NULL for a product of few rows, whose tiles all evaluate `words`
  Value *column_starts;
  // When `packs_in_tiles` holds, the whole panels are not there yet: the first band of register
  // tiles evaluates `words` and stores them, which hides the copy behind its multiplying.
  Value *packs_in_tiles;
  Formula words;
  Upcoming upcoming[2];
  int upcoming_count;
} Product;

static inline int word_bytes(const Product *p) { return elem_bytes(p->scheme.sum); }
static inline int64_t packed_width(const Product *p, int64_t columns) {
  return round_up(columns, p->lanes);
}

// pack.c
Scheme plain_scheme(Elem elem);
Scheme choose_scheme(const Cpu *cpu, Elem elem, int64_t k);
bool is_read_in_place(Scheme scheme, const Region *left);
// The left operand as the scheme reads it: where it lies, if that will do.
Region prepare_left(Lowering *l, Scheme scheme, const Region *left, Value *needed_rows);
// The formula of whole words over (k / group, n).
Formula words_of(Scheme scheme, const Formula *right);
// Packs a formula of rank 2, unless it is there from an earlier step with the same `axes`. It
// first fetches the tile that the formula reads, and gives whether it had to pack.
Value *pack_right(Product *p, const Formula *right, const Value *tile, AxisSet axes);

// tiling.c
int choose_panel_width(const Cpu *cpu, int lanes, int64_t n);
// Whether the first band of register tiles goes through all of the whole panels.
Value *has_whole_band(const Product *p);
// How many rows `multiply_tiles` reads.
Value *rows_read(const Product *p);
// Both multiply, and write the pass's formula, whose last two axes are still open at `corner`. The
// first takes a packed operand and more than THIN_ROWS rows.
void multiply_tiles(Product *p, Pass *pass, Point corner);
void multiply_rows(Product *p, Pass *pass, Point corner);

// registers.c
typedef struct Place {
  Value *row, *column;
  int height, width, panel_width;
  bool reads_words;
} Place;

// Whether a register tile can evaluate the formula beside its sums, reading rows as they lie.
bool suits_tiles(const Formula *f, int most_work);
// How much of the inner axis a tile reads, and how much between two rounds of prefetches.
Value *depth_read(const Product *p);
int64_t words_in_stretch(const Product *p);
void multiply_tile(const Product *p, Place place, Pass *pass, Point corner);

// upcoming.c
// Notes the next step's block of an operand of rank 2, if it has one.
void add_upcoming(Product *p, const Formula *operand, Value *is_wanted);
// Spreads the blocks over that many calls of `prefetch_upcoming`.
void pace_upcoming(Product *p, Value *stretches);
void prefetch_upcoming(const Product *p);
