// The operations that make tiles or move their elements about. An element takes its mark of being
// undefined along with it.
#include "ir/eval/strided.h"
#include "ir/eval/tile_ops.h"

#include <string.h>

static Strided shape_of(const TileData *x) { return dense_strided(x->type->rank, x->type->dims); }

static void move_part(const TileData *to, const Strided *to_shape, const TileData *from,
                      const Strided *from_shape) {
  copy_strided(to->elements, to_shape, from->elements, from_shape, elem_bytes(to->type->elem));
  if (to->undefined) copy_strided(to->undefined, to_shape, from->undefined, from_shape, 1);
}

// Fills `result` from `x` as seen through `seen`, which has the result's dimensions.
static void move_all(const TileData *result, const TileData *x, const Strided *seen) {
  Strided whole = shape_of(result);
  move_part(result, &whole, x, seen);
}

static void move_element(const TileData *to, int64_t to_at, const TileData *from, int64_t from_at) {
  store_scalar(load_scalar(from->type->elem, from->elements, from_at), to->elements, to_at);
  if (to->undefined) to->undefined[to_at] = from->undefined && from->undefined[from_at];
}

static void broadcast(const TileData *x, const TileData *result) {
  Strided own = shape_of(x), seen = shape_of(result);
  for (int axis = 0; axis < seen.rank; axis++) {
    int source = axis - (seen.rank - own.rank);
    seen.strides[axis] = source >= 0 && own.dims[source] > 1 ? own.strides[source] : 0;
  }
  move_all(result, x, &seen);
}

static void iota(int axis, const TileData *result) {
  Strided shape = shape_of(result);
  int64_t count = strided_count(&shape);
  for (int64_t i = 0; i < count; i++) {
    Scalar position = int_scalar(ELEM_I64, i / shape.strides[axis] % shape.dims[axis]);
    store_scalar(convert_scalar(position, result->type->elem), result->elements, i);
  }
}

static void transpose(const Op *op, const TileData *x, const TileData *result) {
  Strided own = shape_of(x), seen = shape_of(result);
  for (int axis = 0; axis < seen.rank; axis++) seen.strides[axis] = own.strides[op_int(op, axis)];
  move_all(result, x, &seen);
}

static void flip(int axis, const TileData *x, const TileData *result) {
  Strided seen = shape_of(x);
  seen.offset = (seen.dims[axis] - 1) * seen.strides[axis];
  seen.strides[axis] = -seen.strides[axis];
  move_all(result, x, &seen);
}

static void reshape(const TileData *x, const TileData *result) {
  Strided flat = dense_strided(1, (int64_t[]){element_count(x->type)});
  move_part(result, &flat, x, &flat);
}

// Lays the arguments end to end along `axis`, over and over until the result is full.
static void join(int axis, int count, const TileData *parts, const TileData *result) {
  for (int64_t start = 0, n = 0; start < result->type->dims[axis]; n++) {
    const TileData *part = &parts[n % count];
    Strided own = shape_of(part), place = shape_of(result);
    narrow_strided(&place, axis, start, own.dims[axis]);
    move_part(result, &place, part, &own);
    start += own.dims[axis];
  }
}

// A scalar argument's value modulo `length`, from 0 up.
static int64_t wrapped(const TileData *scalar, int64_t length) {
  int64_t rest = scalar_int(load_scalar(scalar->type->elem, scalar->elements, 0)) % length;
  return rest < 0 ? rest + length : rest;
}

static void roll(const Op *op, const TileData *args, const TileData *result) {
  Strided shape = shape_of(result);
  int axis = (int)op_int(op, 0), along = (int)op_int(op, 1);
  int64_t length = shape.dims[axis], count = strided_count(&shape);
  int64_t shift = wrapped(&args[1], length), stride = wrapped(&args[2], length);
  for (int64_t i = 0; i < count; i++) {
    int64_t from = i / shape.strides[axis] % length;
    int64_t p = along < 0 ? 0 : i / shape.strides[along] % shape.dims[along];
    int64_t to = (from + shift + p * stride) % length;
    move_element(result, i + (to - from) * shape.strides[axis], &args[0], i);
  }
}

static void gather(int axis, const TileData *x, const TileData *positions, const TileData *result) {
  Strided shape = shape_of(result);
  int64_t inner = shape.strides[axis], count = strided_count(&shape);
  for (int64_t i = 0; i < count; i++) {
    int64_t position = scalar_int(load_scalar(positions->type->elem, positions->elements, i));
    int64_t outer = i / inner / shape.dims[axis];
    move_element(result, i, x, (outer * x->type->dims[axis] + position) * inner + i % inner);
  }
}

// Counted in narrow elements, the narrow tile is [wide rows, pieces, columns], and the wide one has
// the pieces of each element side by side, lowest bits first.
static void repack(const TileData *x, const TileData *result) {
  bool widens = elem_bytes(result->type->elem) > elem_bytes(x->type->elem);
  const Type *narrow = widens ? x->type : result->type, *wide = widens ? result->type : x->type;
  int bytes = elem_bytes(narrow->elem);
  int64_t pieces = elem_bytes(wide->elem) / bytes, columns = wide->dims[wide->rank - 1];
  Strided apart = dense_strided(3, (int64_t[]){element_count(wide) / columns, pieces, columns});
  Strided packed = apart;
  packed.strides[1] = 1;
  packed.strides[2] = pieces;
  copy_strided(result->elements, widens ? &packed : &apart, x->elements, widens ? &apart : &packed,
               bytes);
  if (!result->undefined) return;
  memset(result->undefined, 0, (size_t)element_count(result->type));
  for (int64_t i = 0; i < strided_count(&apart); i++) {
    int64_t whole = i / (pieces * columns) * columns + i % columns;
    result->undefined[widens ? whole : i] |= x->undefined[widens ? i : whole];
  }
}

void eval_tile_shaping(const Op *op, const TileData *args, const TileData *result) {
  int axis = op->ints.count > 0 ? (int)op_int(op, 0) : 0;
  switch (op->code) {
  case OP_BROADCAST: broadcast(args, result); break;
  case OP_IOTA: iota(axis, result); break;
  case OP_TRANSPOSE: transpose(op, args, result); break;
  case OP_FLIP: flip(axis, args, result); break;
  case OP_CONCAT:
  case OP_REPEAT: join(axis, op->args.count, args, result); break;
  case OP_ROLL: roll(op, args, result); break;
  case OP_GATHER: gather(axis, &args[0], &args[1], result); break;
  case OP_REPACK: repack(args, result); break;
  default: reshape(args, result);
  }
}
