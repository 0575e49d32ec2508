// Fuzzes .npy files.
#include "driver/data/npy.h"
#include "driver/data/values.h"
#include "tests/fuzz/fuzz.h"

bool try_input(Compiler *c, const Source *input) {
  Tensor tensor;
  if (!parse_npy(c, input->path, input->text, input->length, &tensor)) return false;
  summarise_tensor(&(Text){.arena = c->arena}, "x", &tensor);
  return true;
}
