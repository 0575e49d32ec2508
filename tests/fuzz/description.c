// Fuzzes target descriptions.
#include "backend/description/description.h"
#include "tests/fuzz/fuzz.h"

bool try_input(Compiler *c, const Source *input) {
  Target *chip = NULL;
  FunctionList entries = {0};
  return read_description(c, input, &chip, &entries);
}
