// The caller's rounding mode, on any thread of the pool, changes no result and is left as it was.
#include "expect.h"

#include <fenv.h>
#include <string.h>

static volatile float one = 1, tiny = 1e-30F;

int main(void) {
  static float x[COUNT], nearest[COUNT], y[COUNT];
  pk_context ctx = {.threads = 2};
  count_up(x, COUNT);
  EXPECT(scale(&ctx, ROWS, COLUMNS, 0.1F, x, nearest) == PK_OK);
#pragma omp parallel num_threads(2)
  fesetround(FE_UPWARD);
  EXPECT(scale(&ctx, ROWS, COLUMNS, 0.1F, x, y) == PK_OK);
  EXPECT(memcmp((char *)y, (char *)nearest, sizeof y) == 0);
#pragma omp parallel num_threads(2)
  EXPECT(one + tiny > one);
  return 0;
}
