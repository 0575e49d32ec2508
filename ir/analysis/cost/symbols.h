// What the walk knows of a scalar: a number, an affine form, or only bounds.
#pragma once

#include "ir/analysis/cost/tally.h"

typedef struct Symbol {
  Doubt doubt; // DOUBT_NONE, DOUBT_DATA or DOUBT_SIZE
  bool has_low, has_high;
  Form low, high;  // equal when it is known; a float holds its bits
  bool overflowed; // it comes from a sum or product past i64, so as a length it means nothing
} Symbol;

Symbol known_symbol(Form form);
Symbol bounded_symbol(Doubt doubt, Form low, Form high);
Symbol unknown_symbol(Doubt doubt);
Symbol scalar_symbol(Scalar scalar);
// One or the other, as something in `doubt` decides.
Symbol either_symbol(Domain *d, Elem elem, const Symbol *a, const Symbol *b, Doubt doubt);
// The result of an element-wise operation on scalars.
Symbol apply_op(Domain *d, const Op *op, const Symbol *args);
// a - b
Symbol symbol_difference(Domain *d, const Symbol *a, const Symbol *b);
// Makes a known integer a plain number, if need be by taking steps one by one.
bool pin_symbol(Domain *d, const Symbol *symbol, int64_t *value);

static inline Doubt worse_doubt(Doubt a, Doubt b) { return a > b ? a : b; }
