// A formula gives one element for each position of a box. It is what one nest of loops computes:
// a list of terms in which slices, transposes and broadcasts have all become strides.
#pragma once

#include "backend/host/tiles/lowering.h"

typedef enum TermKind {
  TERM_SCALAR,   // `base`
  TERM_MEMORY,   // the element at `base` plus the strides, and plus an argument times `jump`
  TERM_POSITION, // the number `base` plus the strides
  TERM_OP,       // element-wise
  TERM_CHECK,    // its argument, which must be at least 0 and under `base`
  TERM_RANDOM,   // the bits that `op` draws for the element that its argument numbers
  TERM_DOT,      // the result of `op`, which whoever writes the formula supplies
} TermKind;

enum { MAX_TERM_ARGS = 3, NO_TERM = -1 };

typedef struct Term {
  TermKind kind;
  Elem elem;
  OpCode code;
  int args[MAX_TERM_ARGS], arg_count;     // earlier terms
  unsigned axes;                          // a bit for each that it varies along
  Value *base, *strides[MAX_RANK], *jump; // those of memory count bytes
  Storage *storage;
  const Op *op;
} Term;

typedef struct Formula {
  Lowering *l;
  int rank;
  int64_t dims[MAX_RANK];
  Value *needed[MAX_RANK]; // positions from here on may be skipped; NULL for none
  VEC(Term) terms;
  int root;
  int dot; // the one TERM_DOT, or NO_TERM
} Formula;

// Where a formula's position lies in something else: along that thing's axis `a`, at `start[a]`
// (NULL for 0) plus `steps[a][i]` for each step along the formula's axis `i`.
typedef struct Mapping {
  Value *start[MAX_RANK];
  int64_t steps[MAX_RANK][MAX_RANK];
} Mapping;

Mapping identity_mapping(int rank);

Formula new_formula(Lowering *l, int rank, const int64_t *dims);
// An empty one over the same box.
Formula formula_like(const Formula *other);
const Type *formula_type(const Formula *f, Elem elem);
static inline Term *term_at(const Formula *f, int term) { return &f->terms.items[term]; }
static inline bool has_strides(const Term *term) {
  return term->kind == TERM_MEMORY || term->kind == TERM_POSITION;
}
static inline bool is_plain_memory(const Term *term) {
  return term->kind == TERM_MEMORY && !term->arg_count;
}

// These append terms, and give the last. A NULL mapping is the identity.
int add_term(Formula *f, Term term);
int add_scalar(Formula *f, Value *scalar);
int add_memory(Formula *f, const Region *region, const Mapping *mapping);
// The sum of `weights[a]` times the position along `a`, for `rank` axes.
int add_position(Formula *f, Elem elem, int rank, const int64_t *weights, const Mapping *mapping);
// Of the type of its last argument, but for comparisons; `y` may be NO_TERM.
int add_op(Formula *f, OpCode code, int x, int y);
int add_with_int(Formula *f, OpCode code, int x, int64_t y);
int add_select(Formula *f, int condition, int x, int y);
int add_convert(Formula *f, int x, Elem elem);
int add_bitcast(Formula *f, int x, Elem elem);
// All of `source`, which has no TERM_DOT.
int add_formula(Formula *f, const Formula *source, const Mapping *mapping);

// A term that is not yet in the formula.
Term memory_term(const Formula *f, const Region *region, const Mapping *mapping);
// Replaces a term by another that has no arguments.
void replace_term(Formula *f, int term, Term replacement);
// The formula that reads a region of constant shape.
Formula formula_of_region(Lowering *l, const Region *region);
// Joins neighbouring axes that every term walks as one, so that short rows still fill vectors.
void merge_axes(Formula *f);
// The vector instructions for one vector of elements, roughly.
int formula_work(const Formula *f);
Elem unsigned_elem(int bytes);
