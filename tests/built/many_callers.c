// Calls from several threads at once, and from inside the caller's own OpenMP team.
#include "expect.h"

#include <pthread.h>

enum { CALLERS = 6, ROUNDS = 5 };

static void *call_repeatedly(void *by) {
  float *x = malloc(2 * sizeof(float) * COUNT), *y = x + COUNT;
  pk_context ctx = {.threads = 2};
  for (int round = 0; round < ROUNDS; round++) {
    expect_scaling(&ctx, *(float *)by, x, y);
    EXPECT(swap_halves(&ctx, 100, x, y) == PK_OK && counts_by(y + 100, 100, 1));
  }
  free(x);
  return NULL;
}

int main(void) {
  static float factors[CALLERS] = {1, 2, 4, 8, 16, 32};
  pthread_t threads[CALLERS];
  for (int i = 0; i < CALLERS; i++)
    EXPECT(pthread_create(&threads[i], NULL, call_repeatedly, &factors[i]) == 0);
  for (int i = 0; i < CALLERS; i++) pthread_join(threads[i], NULL);
#pragma omp parallel for num_threads(2)
  for (int i = 0; i < 2; i++) call_repeatedly(&factors[i]);
  return 0;
}
