// Element-wise operations on tiles. Each element is what elementwise.h says; f32 arithmetic, which
// dominates most runs and is exact in C, has loops of its own.
#include "ir/eval/elementwise.h"
#include "ir/eval/tile_ops.h"

#include <string.h>

static bool f32_arithmetic(OpCode code, int64_t count, const float *x, const float *y,
                           float *restrict out) {
  switch (code) {
  case OP_ADD:
    for (int64_t i = 0; i < count; i++) out[i] = x[i] + y[i];
    return true;
  case OP_SUB:
    for (int64_t i = 0; i < count; i++) out[i] = x[i] - y[i];
    return true;
  case OP_MUL:
    for (int64_t i = 0; i < count; i++) out[i] = x[i] * y[i];
    return true;
  case OP_DIV:
    for (int64_t i = 0; i < count; i++) out[i] = x[i] / y[i];
    return true;
  default: return false;
  }
}

static void each_element(OpCode code, int count, const TileData *args, const TileData *result) {
  int64_t elements = element_count(result->type);
  Scalar inputs[3];
  for (int64_t i = 0; i < elements; i++) {
    for (int n = 0; n < count; n++)
      inputs[n] = load_scalar(args[n].type->elem, args[n].elements, i);
    store_scalar(eval_elementwise(code, result->type->elem, inputs), result->elements, i);
  }
}

static void spread_marks(OpCode code, int count, const TileData *args, const TileData *result) {
  int64_t elements = element_count(result->type);
  const uint8_t *conditions = args[0].elements;
  memset(result->undefined, 0, (size_t)elements);
  for (int n = 0; n < count; n++) {
    if (!args[n].undefined) continue;
    bool is_side = code == OP_SELECT && n > 0; // passed on only where it is picked
    for (int64_t i = 0; i < elements; i++)
      if (!is_side || (conditions[i] != 0) == (n == 1))
        result->undefined[i] |= args[n].undefined[i];
  }
}

void eval_tile_elementwise(OpCode code, int count, const TileData *args, const TileData *result) {
  bool done = count == 2 && result->type->elem == ELEM_F32 &&
              f32_arithmetic(code, element_count(result->type), args[0].elements, args[1].elements,
                             result->elements);
  if (!done) each_element(code, count, args, result);
  if (result->undefined) spread_marks(code, count, args, result);
}
