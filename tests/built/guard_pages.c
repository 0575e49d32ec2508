// A call touches nothing outside its arrays and its workspace, at either end, at any alignment.
#include "expect.h"

#include <sys/mman.h>
#include <unistd.h>

// Bytes that begin or end at a page that may not be touched.
static void *fenced(size_t bytes, bool at_end) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE), inside = (bytes + page - 1) / page * page;
  char *memory = mmap(NULL, inside + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  EXPECT(memory != MAP_FAILED && mprotect(memory + page, inside, PROT_READ | PROT_WRITE) == 0);
  return memory + page + (at_end ? inside - bytes : 0);
}

static void check(int64_t rows, int64_t columns, int threads, bool at_end) {
  size_t bytes = (size_t)(rows * columns) * sizeof(float);
  float *x = fenced(bytes, at_end), *y = fenced(bytes, at_end);
  pk_context ctx = {.threads = threads};
  ctx.workspace_bytes = scale_twice_workspace_bytes(&ctx, rows, columns);
  ctx.workspace = fenced(ctx.workspace_bytes, at_end);
  count_up(x, rows * columns);
  EXPECT(scale_twice(&ctx, rows, columns, 2, x, y) == PK_OK && counts_by(y, rows * columns, 4));
  if (!ctx.workspace_bytes--) return;
  EXPECT(scale_twice(&ctx, rows, columns, 3, x, y) == PK_ERR_WORKSPACE);
  EXPECT(counts_by(y, rows * columns, 4));
}

int main(void) {
  static const int64_t sizes[][2] = {{0, 5}, {1, 1}, {7, 127}, {8, 128}, {9, 129}, {ROWS, COLUMNS}};
  for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
    for (int threads = 1; threads <= 5; threads += 2) {
      check(sizes[i][0], sizes[i][1], threads, false);
      check(sizes[i][0], sizes[i][1], threads, true);
    }
  return 0;
}
