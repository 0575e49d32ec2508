// Times a call of an empty kernel on two threads, and a bare OpenMP region, in alternating rounds.
// Prints the best seconds of each.
#include "launch.h"

#include "clock.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROUNDS = 200, CALLS = 500 };

// Counts the parallel regions, to be sure that the kernel is not timed on one thread.
static long regions;
void __real_GOMP_parallel(void (*run)(void *), void *data, unsigned threads,
                          unsigned flags); // NOLINT
void __wrap_GOMP_parallel(void (*run)(void *), void *data, unsigned threads,
                          unsigned flags) { // NOLINT
  regions++;
  __real_GOMP_parallel(run, data, threads, flags);
}

int main(void) {
  static float y[2 * 4096];
  pk_context ctx = {.threads = 2};
  ctx.workspace_bytes = launch_workspace_bytes(&ctx);
  ctx.workspace = malloc(ctx.workspace_bytes);
  double ours = INFINITY, bare = INFINITY;
  int status = PK_OK;
  for (int round = 0; round < ROUNDS; round++) {
    double start = seconds_now();
    for (int i = 0; i < CALLS; i++) status |= launch(&ctx, 0, y);
    double middle = seconds_now();
    for (int i = 0; i < CALLS; i++) {
#pragma omp parallel num_threads(2)
      __asm__ volatile("");
    }
    bare = fmin(bare, (seconds_now() - middle) / CALLS);
    ours = fmin(ours, (middle - start) / CALLS);
  }
  free(ctx.workspace);
  if (status != PK_OK || regions != 2L * ROUNDS * CALLS) {
    (void)fprintf(stderr, "the kernel failed, or ran on one thread\n");
    return 1;
  }
  printf("%g %g\n", ours, bare);
  return 0;
}
