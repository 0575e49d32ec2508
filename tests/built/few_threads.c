// When the system refuses the threads that a call asks for, it runs on fewer, and nothing exits.
#include "expect.h"

#include <sys/resource.h>

int main(void) {
  static float x[COUNT], y[COUNT];
  // A thousand stacks do not fit in this.
  const struct rlimit address_space = {256 << 20, 256 << 20};
  EXPECT(setrlimit(RLIMIT_AS, &address_space) == 0);
  expect_scaling(&(pk_context){.threads = 1000}, 2, x, y);
  expect_scaling(&(pk_context){.threads = 1000}, 4, x, y);
  return 0;
}
