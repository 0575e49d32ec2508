#include "driver/data/tensor.h"

#include "ir/scalar.h"

#include <inttypes.h>

enum { CACHE_LINE = 64 };

static int64_t saturating_product(int64_t a, int64_t b) {
  int64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

int64_t tensor_elements(const Tensor *tensor) {
  int64_t count = 1;
  VEC_EACH (length, tensor->dims) count = saturating_product(count, *length);
  return count;
}

int64_t tensor_bytes(const Tensor *tensor) {
  return saturating_product(tensor_elements(tensor), elem_bytes(tensor->elem));
}

void allocate_tensor(Arena *arena, Tensor *tensor) {
  char *room = arena_alloc(arena, (size_t)tensor_bytes(tensor) + CACHE_LINE, 1);
  tensor->data = room + (-(uintptr_t)room & (CACHE_LINE - 1));
}

const char *tensor_type_name(Arena *arena, const Tensor *tensor) {
  Text text = {.arena = arena};
  text_printf(&text, "%s[", elem_name(tensor->elem));
  for (int i = 0; i < tensor->dims.count; i++)
    text_printf(&text, "%s%" PRId64, i ? ", " : "", tensor->dims.items[i]);
  text_put(&text, "]");
  return text_string(&text);
}

Tensor convert_tensor(Arena *arena, const Tensor *tensor, Elem elem) {
  Tensor converted = {elem, tensor->dims, NULL};
  allocate_tensor(arena, &converted);
  for (int64_t i = 0, count = tensor_elements(tensor); i < count; i++)
    store_scalar(convert_scalar(load_scalar(tensor->elem, tensor->data, i), elem), converted.data,
                 i);
  return converted;
}
