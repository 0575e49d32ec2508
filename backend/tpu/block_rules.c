// A block's last two dimensions are whole registers, or the array's own. At rank 1 it is the whole
// array, whole registers, or a power of two that fills a register's row.
#include "backend/tpu/block_rules.h"

#include <inttypes.h>

int64_t shortest_strip(Elem elem) { return LANES * WORD_BYTES / vmem_elem_bytes(elem); }

static int64_t length_unit(const Buffer *block, int axis) {
  if (block->space != SPACE_VMEM) return 1;
  if (block->rank == 1) return SUBLANES * LANES;
  return axis == block->rank - 1 ? LANES : axis == block->rank - 2 ? SUBLANES : 1;
}

static int64_t multiple_below(const Buffer *block, int axis, int64_t length) {
  int64_t unit = length_unit(block, axis);
  if (length >= unit || block->rank > 1) return length / unit * unit;
  while (unit > length) unit /= 2;
  return unit >= shortest_strip(block->elem) ? unit : 0;
}

static int64_t multiple_above(const Buffer *block, int axis, int64_t length) {
  int64_t unit = length_unit(block, axis), below = multiple_below(block, axis, length);
  if (below == length) return length;
  if (length >= unit || block->rank > 1) return below <= INT64_MAX - unit ? below + unit : below;
  return below > 0 ? 2 * below : shortest_strip(block->elem);
}

bool is_legal_length(const Buffer *block, int axis, int64_t length, int64_t array_length) {
  return array_length == DYNAMIC || length == array_length ||
         multiple_below(block, axis, length) == length;
}

int64_t legal_length_below(const Buffer *block, int axis, int64_t length, int64_t array_length) {
  return array_length > 0 && array_length <= length ? array_length
                                                    : multiple_below(block, axis, length);
}

int64_t legal_length_above(const Buffer *block, int axis, int64_t length, int64_t array_length) {
  int64_t above = multiple_above(block, axis, length);
  return array_length >= length && array_length < above ? array_length : above;
}

const char *block_clause(Arena *arena, const Window *window, const int64_t *dims) {
  Text text = {.arena = arena};
  text_put(&text, "block[");
  for (int axis = 0; axis < window->source->type->rank; axis++) {
    if (axis > 0) text_put(&text, ", ");
    if (window->dropped[axis] && dims[axis] == 1)
      text_put(&text, "_");
    else
      text_printf(&text, "%" PRId64, dims[axis]);
  }
  text_put(&text, "]");
  return text_string(&text);
}
