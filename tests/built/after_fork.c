// A child of a process that has used OpenMP can call kernels, whether or not its parent did.
#include "expect.h"

#include <sys/wait.h>
#include <unistd.h>

static float x[COUNT], y[COUNT];

static void use_threads(void) {
  pk_context ctx = {.threads = 2};
  expect_scaling(&ctx, 2, x, y);
  EXPECT(swap_halves(&ctx, 100, x, y) == PK_OK && counts_by(y + 100, 100, 1));
}

static void use_threads_in_a_child(void) {
  pid_t child = fork();
  if (child == 0) {
    alarm(30);
    use_threads();
    _exit(0);
  }
  int status = -1;
  EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

int main(void) {
  int members = 0;
#pragma omp parallel num_threads(2) reduction(+ : members)
  members++;
  EXPECT(members == 2);
  use_threads_in_a_child();
  use_threads();
  use_threads_in_a_child();
  use_threads();
  return 0;
}
