// With a workspace a call allocates nothing; without, a failed allocation writes nothing.
#include "expect.h"

// These take the place of the C library's, for the kernels and for OpenMP too.
void *__libc_malloc(size_t bytes);                     // NOLINT
void *__libc_calloc(size_t count, size_t bytes);       // NOLINT
void *__libc_memalign(size_t alignment, size_t bytes); // NOLINT

static _Atomic int allocations;
static bool refuses;

static bool grants(void) {
  allocations++;
  return !refuses;
}

void *malloc(size_t bytes) { return grants() ? __libc_malloc(bytes) : NULL; }
void *calloc(size_t count, size_t bytes) { return grants() ? __libc_calloc(count, bytes) : NULL; }
void *memalign(size_t alignment, size_t bytes) {
  return grants() ? __libc_memalign(alignment, bytes) : NULL;
}

int main(void) {
  static float x[COUNT], y[COUNT];
  pk_context ctx = {.threads = 2};
  ctx.workspace_bytes = scale_twice_workspace_bytes(&ctx, ROWS, COLUMNS);
  ctx.workspace = malloc(ctx.workspace_bytes);
  expect_scaling(&ctx, 2, x, y);
  int before = allocations;
  expect_scaling(&ctx, 4, x, y);
  EXPECT(swap_halves(&ctx, 100, x, y) == PK_OK);
  pk_context one_thread = ctx;
  one_thread.threads = 1;
  EXPECT(swap_halves(&one_thread, 100, x, y) == PK_OK);
  expect_scaling(&ctx, 2, x, y);
  EXPECT(before > 0 && allocations == before);

  refuses = true;
  EXPECT(scale_twice(NULL, ROWS, COLUMNS, 3, x, y) == PK_ERR_MEMORY && counts_by(y, COUNT, 4));
  refuses = false;
  expect_scaling(NULL, 4, x, y);
  return 0;
}
