#include "ir/support/vec.h"

#include <limits.h>
#include <string.h>

void *vec_grow(Arena *arena, const void *items, int count, int *capacity, size_t item_bytes) {
  // A length that an int cannot hold is reported as the lack of memory that it is.
  size_t grown_count = count > INT_MAX / 2 ? SIZE_MAX : count < 2 ? 2 : 2 * (size_t)count;
  void *grown = arena_alloc(arena, grown_count, item_bytes);
  if (count) memcpy(grown, items, (size_t)count * item_bytes);
  *capacity = (int)grown_count;
  return grown;
}
