// Counts the points of nested ranges whose lengths are affine in the outer variables.
#pragma once

#include "ir/analysis/cost/domain.h"

// The sum of `inner` as the variable of `level` runs up to `count`. No `inner` stands for 1. With
// NO_LEVEL it is the product of the two.
typedef struct Sum {
  int level;
  Form count;
  const struct Sum *inner;
} Sum;

// Whether it depends on a variable of `level` or an outer one that has more than one value.
bool sum_is_open(const Domain *d, const Sum *sum, int level);
// Cuts the variables of the domain that it depends on to one value, as pin_form does.
bool pin_sum(Domain *d, const Sum *sum);
// With the variables of the domain at 0.
Wide sum_value(Domain *d, const Sum *sum);
