// The entry point that libFuzzer calls. Beyond crashes, it demands that a refusal has a diagnostic,
// and that no diagnostic is the compiler's own fault.
#include "tests/fuzz/fuzz.h"

#include <stdio.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
  Arena arena = {0};
  Compiler *c = new_compiler(&arena);
  c->verify_each_pass = true;
  Source input = {"input", arena_string(&arena, (const char *)bytes, length), length};
  if (!try_input(c, &input) && !c->diagnostics->error_count) {
    fputs("refused without an error\n", stderr);
    abort();
  }
  VEC_EACH (diagnostic, c->diagnostics->list) {
    if ((*diagnostic)->code != CODE_INTERNAL) continue;
    fprintf(stderr, "%s\n", (*diagnostic)->message);
    abort();
  }
  arena_free(&arena);
  return 0;
}
