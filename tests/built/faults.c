// A caller who asks is told which check failed, and where.
#include "expect.h"

#include <string.h>

int main(void) {
  static float x[COUNT], y[COUNT];
  pk_fault fault = {0};
  pk_context ctx = {0};
  PK_FAULT(ctx) = &fault;
  EXPECT(scale_twice(&ctx, ROWS, COLUMNS, -1, x, y) == PK_ERR_ASSERT);
  EXPECT(strcmp(fault.code, "assert") == 0 && strstr(fault.message, "the factor is negative"));
  EXPECT(strstr(fault.file, "kernels.pk") && fault.line == 11);
  EXPECT(scale(&ctx, ROWS, COLUMNS, 1, NULL, y) == PK_ERR_ARGUMENT);
  EXPECT(strcmp(fault.message, "`x` is NULL") == 0 && fault.line == 8);
  EXPECT(scale(&ctx, 2, 2, 1, y + 3, y) == PK_ERR_ARGUMENT && strstr(fault.message, "overlaps"));
  EXPECT(scale(&ctx, 2, 2, 1, y + 4, y) == PK_OK);
  EXPECT(pass_right(&ctx, 4, x, y) == PK_ERR_ARGUMENT && strstr(fault.message, "3 devices"));
  ctx.threads = -2;
  EXPECT(scale(&ctx, 2, 2, 1, x, y) == PK_ERR_ARGUMENT && strstr(fault.message, "-2 threads"));
  return 0;
}
