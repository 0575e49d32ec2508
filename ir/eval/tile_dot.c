// Matrix products. Both sides are widened to the result's type, and each sum runs over k in order.
#include "ir/eval/tile_ops.h"

#include <string.h>

typedef struct Product {
  int64_t batches, m, n, k;
} Product;

// Adds to each row of `c` a multiple of each row of `b`. The innermost loops run along those rows,
// so the C compiler vectorises them; taking four at a time saves loads and stores of `c`.
#define DEFINE_MULTIPLY(name, T)                                                                   \
  static void name(Product p, const void *left, const void *right, void *sums) {                   \
    for (int64_t row = 0; row < p.batches * p.m; row++) {                                          \
      const T *a = (const T *)left + row * p.k;                                                    \
      const T *b = (const T *)right + row / p.m * p.k * p.n;                                       \
      __typeof__(T) *restrict c = (T *)sums + row * p.n;                                           \
      int64_t k = 0;                                                                               \
      for (; k + 4 <= p.k; k += 4, b += 4 * p.n)                                                   \
        for (int64_t j = 0; j < p.n; j++)                                                          \
          c[j] = c[j] + a[k] * b[j] + a[k + 1] * b[p.n + j] + a[k + 2] * b[2 * p.n + j] +          \
                 a[k + 3] * b[3 * p.n + j];                                                        \
      for (; k < p.k; k++, b += p.n)                                                               \
        for (int64_t j = 0; j < p.n; j++) c[j] += a[k] * b[j];                                     \
    }                                                                                              \
  }

DEFINE_MULTIPLY(multiply_f32, float)
DEFINE_MULTIPLY(multiply_f64, double)
DEFINE_MULTIPLY(multiply_i32, uint32_t) // unsigned, so that it wraps

static const void *widened(Arena *work, const TileData *x, Elem to) {
  Elem from = x->type->elem;
  if (from == to) return x->elements;
  int64_t count = element_count(x->type);
  void *wide = arena_alloc(work, (size_t)count, (size_t)elem_bytes(to));
  if (from == ELEM_BF16) // the upper half of an f32
    for (int64_t i = 0; i < count; i++)
      ((uint32_t *)wide)[i] = (uint32_t)((const uint16_t *)x->elements)[i] << 16;
  else
    for (int64_t i = 0; i < count; i++)
      store_scalar(convert_scalar(load_scalar(from, x->elements, i), to), wide, i);
  return wide;
}

// A sum is undefined when its row of `a` or its column of `b` holds an undefined element.
static void spread_marks(Arena *work, Product p, const uint8_t *a, const uint8_t *b, uint8_t *c) {
  uint8_t *columns = NEW_ARRAY(work, uint8_t, p.batches * p.n);
  for (int64_t row = 0; b && row < p.batches * p.k; row++)
    for (int64_t j = 0; j < p.n; j++) columns[row / p.k * p.n + j] |= b[row * p.n + j];
  for (int64_t row = 0; row < p.batches * p.m; row++) {
    if (a && memchr(a + row * p.k, 1, (size_t)p.k))
      memset(c + row * p.n, 1, (size_t)p.n);
    else
      memcpy(c + row * p.n, columns + row / p.m * p.n, (size_t)p.n);
  }
}

void eval_tile_dot(Arena *work, const TileData *a, const TileData *b, const TileData *result) {
  int rank = a->type->rank;
  Product p = {.batches = rank == 3 ? a->type->dims[0] : 1,
               .m = a->type->dims[rank - 2],
               .n = b->type->dims[rank - 1],
               .k = a->type->dims[rank - 1]};
  Elem elem = result->type->elem;
  const void *left = widened(work, a, elem), *right = widened(work, b, elem);
  memset(result->elements, 0, (size_t)(element_count(result->type) * elem_bytes(elem)));
  if (elem == ELEM_F32)
    multiply_f32(p, left, right, result->elements);
  else if (elem == ELEM_F64)
    multiply_f64(p, left, right, result->elements);
  else
    multiply_i32(p, left, right, result->elements);
  if (result->undefined) spread_marks(work, p, a->undefined, b->undefined, result->undefined);
}
