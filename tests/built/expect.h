// What the programs of this folder share. test_built_kernels.py builds and runs each.
#pragma once

#include "kernels.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define EXPECT(condition)                                                                          \
  ((condition) ? (void)0                                                                           \
               : ((void)fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), exit(1)))

enum { ROWS = 301, COLUMNS = 1003, COUNT = ROWS * COLUMNS };

static inline void count_up(float *x, int64_t count) {
  for (int64_t i = 0; i < count; i++) x[i] = (float)i;
}

static inline bool counts_by(const float *y, int64_t count, float step) {
  for (int64_t i = 0; i < count; i++)
    if (y[i] != step * (float)i) return false;
  return true;
}

// `x` and `y` have room for COUNT elements.
static inline void expect_scaling(const pk_context *ctx, float by, float *x, float *y) {
  count_up(x, COUNT);
  EXPECT(scale_twice(ctx, ROWS, COLUMNS, by, x, y) == PK_OK && counts_by(y, COUNT, by * by));
}
