// Fuzzes choices files.
#include "driver/session/choices.h"
#include "tests/fuzz/fuzz.h"

bool try_input(Compiler *c, const Source *input) {
  Text file = {.arena = c->arena}, printed = {.arena = c->arena};
  text_append(&file, input->text, input->length);
  const char *names[] = {"matmul"};
  TuningList tunings = {0};
  if (!parse_choices(c, input->path, &file, "tpu-v5e", (StringList){names, 1, 1}, &tunings))
    return false;
  print_choices(&printed, "tpu-v5e", tunings);
  return true;
}
