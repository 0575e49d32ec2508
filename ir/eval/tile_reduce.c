// Reductions and running sums. The language lets them add in any order; reductions here add in
// halves, which keeps the error small enough to judge other orders by.
#include "ir/eval/elementwise.h"
#include "ir/eval/tile_ops.h"

// The elements that one result is made from.
typedef struct Lane {
  const TileData *tile;
  int64_t first, stride, length;
} Lane;

static Scalar lane_element(const Lane *lane, int64_t i) {
  Elem elem = lane->tile->type->elem;
  Scalar x = load_scalar(elem, lane->tile->elements, lane->first + i * lane->stride);
  return elem == ELEM_F16 || elem == ELEM_BF16 ? convert_scalar(x, ELEM_F32) : x;
}

static Scalar combine(OpCode code, Scalar x, Scalar y) {
  return eval_elementwise(code, x.elem, (Scalar[]){x, y});
}

static Scalar fold_lane(OpCode code, const Lane *lane, int64_t from, int64_t count) {
  if (count == 1) return lane_element(lane, from);
  int64_t half = count / 2;
  return combine(code, fold_lane(code, lane, from, half),
                 fold_lane(code, lane, from + half, count - half));
}

static Scalar best_position(OpCode better, const Lane *lane) {
  int64_t best = 0;
  for (int64_t i = 0; i < lane->length; i++) {
    Scalar x = lane_element(lane, i);
    if (eval_elementwise(OP_NE, ELEM_BOOL, (Scalar[]){x, x}).bits) return int_scalar(ELEM_I32, i);
    if (eval_elementwise(better, ELEM_BOOL, (Scalar[]){x, lane_element(lane, best)}).bits) best = i;
  }
  return int_scalar(ELEM_I32, best);
}

static Scalar reduce_lane(OpCode code, const Lane *lane) {
  switch (code) {
  case OP_ARGMAX: return best_position(OP_GT, lane);
  case OP_ARGMIN: return best_position(OP_LT, lane);
  case OP_PROD: return fold_lane(OP_MUL, lane, 0, lane->length);
  case OP_REDUCE_MAX: return fold_lane(OP_MAX, lane, 0, lane->length);
  case OP_REDUCE_MIN: return fold_lane(OP_MIN, lane, 0, lane->length);
  case OP_ANY: return fold_lane(OP_OR, lane, 0, lane->length);
  case OP_ALL: return fold_lane(OP_AND, lane, 0, lane->length);
  default: return fold_lane(OP_ADD, lane, 0, lane->length);
  }
}

static void store_reduced(OpCode code, const Lane *lane, const TileData *result, int64_t at) {
  store_scalar(convert_scalar(reduce_lane(code, lane), result->type->elem), result->elements, at);
  if (!result->undefined) return;
  result->undefined[at] = 0;
  for (int64_t i = 0; i < lane->length; i++)
    result->undefined[at] |= lane->tile->undefined[lane->first + i * lane->stride];
}

static void store_running_sums(const Lane *lane, const TileData *result) {
  Scalar sum = lane_element(lane, 0);
  uint8_t undefined = 0;
  for (int64_t i = 0; i < lane->length; i++) {
    int64_t at = lane->first + i * lane->stride;
    if (i > 0) sum = combine(OP_ADD, sum, lane_element(lane, i));
    store_scalar(convert_scalar(sum, result->type->elem), result->elements, at);
    if (result->undefined) result->undefined[at] = undefined |= lane->tile->undefined[at];
  }
}

void eval_tile_reduction(const Op *op, const TileData *x, const TileData *result) {
  Lane lane = {.tile = x, .stride = 1, .length = element_count(x->type)};
  if (op->ints.count > 0) {
    int axis = (int)op_int(op, 0);
    lane.length = x->type->dims[axis];
    for (int inner = axis + 1; inner < x->type->rank; inner++) lane.stride *= x->type->dims[inner];
  }
  int64_t lanes = element_count(x->type) / lane.length;
  for (int64_t n = 0; n < lanes; n++) {
    lane.first = n / lane.stride * lane.stride * lane.length + n % lane.stride;
    if (op->code == OP_CUMSUM)
      store_running_sums(&lane, result);
    else
      store_reduced(op->code, &lane, result, n);
  }
}
