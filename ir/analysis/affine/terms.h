// What the affine analysis remembers of each value.
#pragma once

#include "ir/analysis/affine/affine.h"

typedef struct Term {
  // Of a variable: from <= it < to, in steps. A NULL end is that of its type.
  bool is_variable;
  const Value *from, *to;
  int64_t step;
  // Of what a FOR carries or gives, when each turn adds a constant to it.
  const Op *loop;
  const Value *initial;
  int64_t increment;
  const Value *product; // of a product of sizes: the first that is equal to it

  bool translated, bounded;
  isl_pw_aff *value;  // of an integer
  isl_set *condition; // of a bool
  Interval bounds;
} Term;

typedef enum Wrapping { WRAPS_NEVER, WRAPS_MAYBE, WRAPS_UNKNOWN } Wrapping;

// Whether the exact result of an integer operation can leave its type.
Wrapping wrapping_of(Affine *a, const Value *result);
Interval type_bounds(Elem elem);
// Makes the result of a MUL a variable, if it is a product of sizes.
void declare_product(Affine *a, const Op *op);
