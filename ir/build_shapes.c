// The builder's operations on tiles, views and arrays: each works out the shape of its result.
#include "ir/builder.h"
#include "ir/query.h"

static Value *tile_result(Builder *b, Op *op, Type shape) {
  return add_result(b, op, tile_type(b->c, shape.elem, shape.rank, shape.dims));
}

static Op *along(Builder *b, Op *op, int axis) {
  add_int(b, op, axis);
  return op;
}

Value *build_bitcast(Builder *b, Value *x, Elem elem) {
  int from_bytes = elem_bytes(x->type->elem), to_bytes = elem_bytes(elem);
  if (from_bytes == to_bytes) return build_elementwise(b, OP_BITCAST, elem, VALUES(x));
  Type shape = *x->type;
  shape.elem = elem;
  shape.dims[shape.rank - 2] = shape.dims[shape.rank - 2] * from_bytes / to_bytes;
  return tile_result(b, APPEND(b, OP_REPACK, x), shape);
}

static Value *build_to_shape(Builder *b, OpCode code, Value *x, int rank, const int64_t *dims) {
  const Type *type = tile_type(b->c, x->type->elem, rank, dims);
  return type == x->type ? x : add_result(b, APPEND(b, code, x), type);
}

Value *build_broadcast(Builder *b, Value *x, int rank, const int64_t *dims) {
  return build_to_shape(b, OP_BROADCAST, x, rank, dims);
}

Value *build_reshape(Builder *b, Value *x, int rank, const int64_t *dims) {
  if (x->type->rank == 0) return build_broadcast(b, x, rank, dims);
  if (rank > 0) return build_to_shape(b, OP_RESHAPE, x, rank, dims);
  Range origin[MAX_RANK];
  for (int axis = 0; axis < MAX_RANK; axis++)
    origin[axis] = single_position(b->c, index_constant(b->c, 0));
  return build_slice(b, x, origin);
}

Value *build_iota(Builder *b, const Type *type, int axis) {
  return add_result(b, along(b, append_op(b, OP_IOTA, 0, NULL), axis), type);
}

Value *build_reduce(Builder *b, OpCode code, Value *x, int axis) {
  Type shape = *x->type;
  if (code == OP_ARGMAX || code == OP_ARGMIN) shape.elem = ELEM_I32;
  Op *op = APPEND(b, code, x);
  if (axis < 0) return add_result(b, op, scalar_type(b->c, shape.elem));
  shape.dims[axis] = 1;
  return tile_result(b, along(b, op, axis), shape);
}

Value *build_along_axis(Builder *b, OpCode code, Value *x, int axis) {
  return add_result(b, along(b, APPEND(b, code, x), axis), x->type);
}

Value *build_dot(Builder *b, Value *x, Value *y) {
  Type shape = *x->type;
  shape.elem = dot_result_elem(shape.elem);
  shape.dims[shape.rank - 1] = y->type->dims[shape.rank - 1];
  return tile_result(b, APPEND(b, OP_DOT, x, y), shape);
}

Value *build_transpose(Builder *b, Value *x, const int64_t *source_axes) {
  Op *op = APPEND(b, OP_TRANSPOSE, x);
  Type shape = *x->type;
  for (int axis = 0; axis < shape.rank; axis++) {
    add_int(b, op, source_axes[axis]);
    shape.dims[axis] = x->type->dims[source_axes[axis]];
  }
  return tile_result(b, op, shape);
}

Value *build_concat(Builder *b, int count, Value *const *parts, int axis) {
  Type shape = *parts[0]->type;
  for (int i = 1; i < count; i++) shape.dims[axis] += parts[i]->type->dims[axis];
  return tile_result(b, along(b, append_op(b, OP_CONCAT, count, parts), axis), shape);
}

Value *build_repeat(Builder *b, Value *x, int axis, int64_t copies) {
  Op *op = along(b, APPEND(b, OP_REPEAT, x), axis);
  add_int(b, op, copies);
  Type shape = *x->type;
  shape.dims[axis] *= copies;
  return tile_result(b, op, shape);
}

Value *build_roll(Builder *b, Value *x, Value *shift, int axis, Value *stride, int stride_axis) {
  Op *op = APPEND(b, OP_ROLL, x, shift, stride ? stride : index_constant(b->c, 0));
  return add_result(b, along(b, along(b, op, axis), stride_axis), x->type);
}

Value *build_gather(Builder *b, Value *x, Value *positions, int axis) {
  Op *op = along(b, APPEND(b, OP_GATHER, x, positions), axis);
  return add_result(b, op, with_elem(b->c, positions->type, x->type->elem));
}

Value *dim_value(Compiler *c, const Value *x, int axis) {
  return x->dims ? x->dims[axis] : index_constant(c, x->type->dims[axis]);
}

Range whole_range(Compiler *c, const Value *x, int axis) {
  return (Range){index_constant(c, 0), dim_value(c, x, axis), 1};
}

Range single_position(Compiler *c, Value *position) {
  return (Range){position, index_constant(c, 1), 0};
}

Range slice_range(const Op *slice, int axis) {
  return (Range){slice_start(slice, axis), slice_count(slice, axis), op_int(slice, axis)};
}

static Op *append_ranges(Builder *b, OpCode code, Value *base, const Range *ranges) {
  Op *op = APPEND(b, code, base);
  int rank = base->type->rank;
  for (int axis = 0; axis < rank; axis++) add_arg(b, op, ranges[axis].start);
  for (int axis = 0; axis < rank; axis++) add_arg(b, op, ranges[axis].count);
  for (int axis = 0; axis < rank; axis++) add_int(b, op, ranges[axis].step);
  return op;
}

Value *build_slice(Builder *b, Value *base, const Range *ranges) {
  Op *op = append_ranges(b, OP_SLICE, base, ranges);
  Type shape = {.elem = base->type->elem};
  Value *dims[MAX_RANK] = {0};
  for (int axis = 0; axis < base->type->rank; axis++) {
    if (ranges[axis].step == 0) continue;
    dims[shape.rank] = ranges[axis].count;
    shape.dims[shape.rank++] = constant_int(ranges[axis].count);
  }
  if (base->type->kind == TYPE_TILE) return tile_result(b, op, shape);
  return adopt_result(b, op, new_shaped_value(b, shape.elem, base->type->space, shape.rank, dims));
}

Value *build_insert(Builder *b, Value *base, const Range *ranges, Value *part) {
  Op *op = append_ranges(b, OP_INSERT, base, ranges);
  add_arg(b, op, part);
  return add_result_like(b, op, base);
}

Value *build_load(Builder *b, Value *view) {
  return tile_result(b, APPEND(b, OP_LOAD, view), *view->type);
}

Value *build_scratch(Builder *b, Elem elem, Space space, int rank, Value *const *dims) {
  Op *op = append_op(b, OP_SCRATCH, rank, dims);
  return adopt_result(b, op, new_shaped_value(b, elem, space, rank, dims));
}

Value *build_new_array(Builder *b, OpCode code, Elem elem, int rank, Value *const *dims) {
  Op *op = append_op(b, code, rank, dims);
  return adopt_result(b, op, new_shaped_value(b, elem, SPACE_NONE, rank, dims));
}

Value *build_array_reshape(Builder *b, Value *array, int rank, Value *const *dims) {
  bool same = rank == array->type->rank;
  for (int axis = 0; same && axis < rank; axis++) {
    const Value *old = array->dims[axis];
    // An equal expression is not enough: it may be out of scope where the result is used.
    same = old == dims[axis] || (is_constant(old) && same_expression(old, dims[axis]));
  }
  if (same) return array;
  Op *op = APPEND(b, OP_RESHAPE, array);
  for (int axis = 0; axis < rank; axis++) add_arg(b, op, dims[axis]);
  return adopt_result(b, op, new_shaped_value(b, array->type->elem, SPACE_NONE, rank, dims));
}
