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

// The memory that the next step packs: `rows` runs of `row_bytes`.
typedef struct Upcoming {
  Value *pointer, *stride; // a NULL pointer when there is none
  int64_t rows, row_bytes;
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
  Value *packed, *column_starts;
  Upcoming upcoming;
} Product;

Scheme choose_scheme(const Cpu *cpu, Elem elem, int64_t k);
// The left operand as the scheme reads it: where it lies, if that will do.
Region prepare_left(Lowering *l, Scheme scheme, const Region *left, Value *needed_rows);
// Packs a formula of rank 2, unless it is there from an earlier step with the same `axes`.
void pack_right(Product *p, const Formula *right, AxisSet axes);
int64_t packed_width(const Product *p, int64_t columns);

int choose_panel_width(const Cpu *cpu, int lanes, int64_t n);
// Multiplies, and writes the pass's formula, whose last two axes are still open at `corner`.
void multiply_tiles(const Product *p, Pass *pass, Point corner);
