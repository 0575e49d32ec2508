// Builds entries into products.
#include "backend/host/host.h"

bool is_host_product(const char *path) {
  static const char *const suffixes[] = {".so", ".a", ".o", ".s", ".ll"};
  for (int i = 0; i < COUNT_OF(suffixes); i++)
    if (ends_with(path, suffixes[i])) return true;
  return false;
}
