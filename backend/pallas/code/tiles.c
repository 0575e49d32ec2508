// Operations on whole tiles, and those that make or reshape a program's arrays.
#include "backend/pallas/code/printer.h"

#include <inttypes.h>

static const char *first_argument(Printer *p, const Op *op) { return exact(p, op_arg(op, 0)).text; }

static const char *receiver(Printer *p, const Op *op) {
  return operand_text(p->arena, exact(p, op_arg(op, 0)), BINDS_ATOM);
}

static const char *reduction(Printer *p, const Op *op) {
  const char *x = first_argument(p, op);
  const char *axis = op->ints.count ? FORMAT(p, ", axis=%" PRId64, op_int(op, 0)) : "";
  const char *name = op->code == OP_REDUCE_MAX || op->code == OP_ARGMAX   ? "max"
                     : op->code == OP_REDUCE_MIN || op->code == OP_ARGMIN ? "min"
                                                                          : op_info(op->code)->name;
  Elem elem = op_arg(op, 0)->type->elem;
  if (op->code == OP_PROD) return FORMAT(p, "_prod(%s%s)", x, axis);
  if (op->code == OP_ARGMAX || op->code == OP_ARGMIN)
    return FORMAT(p, "_arg_reduce(jnp.%s, %s%s)", name, x, axis);
  if (elem != ELEM_F32 && elem != ELEM_I32 && elem != ELEM_BOOL)
    return FORMAT(p, "_reduce(jnp.%s, %s%s)", name, x, axis);
  return FORMAT(p, "jnp.%s(%s%s%s)", name, x, axis, *axis ? ", keepdims=True" : "");
}

// The matrix unit takes bf16 and i8 as they are. An f32 product has to ask for all its bits.
static const char *product(Printer *p, const Op *op) {
  Elem elem = op_arg(op, 0)->type->elem, result = op_result(op)->type->elem;
  Elem input = elem == ELEM_BF16 || elem == ELEM_I8 ? elem : result;
  return FORMAT(p, "jnp.%s(%s, %s, %s)", op_result(op)->type->rank == 2 ? "dot" : "matmul",
                cast(p, exact(p, op_arg(op, 0)), elem, input).text,
                cast(p, exact(p, op_arg(op, 1)), elem, input).text,
                input == ELEM_F32 ? "precision=\"highest\""
                                  : FORMAT(p, "preferred_element_type=%s", dtype_text(result)));
}

static const char *zeros(Printer *p, const Type *type) {
  return FORMAT(p, "jnp.zeros(%s, %s)", shape_text(p, type), dtype_text(type->elem));
}

static const char *broadcast(Printer *p, const Op *op) {
  const Type *type = op_result(op)->type;
  const Value *x = before_broadcast(p, op_arg(op, 0));
  if (is_constant(x) && x->constant.bits == 0) return zeros(p, type);
  if (x->type->rank)
    return FORMAT(p, "jnp.broadcast_to(%s, %s)", exact(p, x).text, shape_text(p, type));
  return FORMAT(p, "jnp.full(%s, %s, %s)", shape_text(p, type), loose(p, x).text,
                dtype_text(type->elem));
}

static const char *iota(Printer *p, const Op *op) {
  const Type *type = op_result(op)->type;
  const char *positions = FORMAT(p, "lax.broadcasted_iota(jnp.int32, %s, %" PRId64 ")",
                                 shape_text(p, type), op_int(op, 0));
  return cast(p, atom(positions), ELEM_I32, type->elem).text;
}

static const char *transposition(Printer *p, const Op *op) {
  if (op->ints.count == 2 && op_int(op, 0) == 1) return FORMAT(p, "%s.T", receiver(p, op));
  return FORMAT(p, "jnp.transpose(%s, %s)", first_argument(p, op),
                int_tuple(p->arena, op->ints.count, op->ints.items));
}

static const char *repetition(Printer *p, const Op *op) {
  int rank = op_result(op)->type->rank;
  int64_t copies[MAX_RANK];
  for (int axis = 0; axis < rank; axis++) copies[axis] = axis == op_int(op, 0) ? op_int(op, 1) : 1;
  return FORMAT(p, "jnp.tile(%s, %s)", first_argument(p, op), int_tuple(p->arena, rank, copies));
}

// A constant is taken round the axis first, since it may not fit 32 bits.
static const char *roll_distance(Printer *p, const Op *op, int index) {
  const Value *distance = op_arg(op, index);
  if (!is_constant(distance)) return exact(p, distance).text;
  int64_t length = op_result(op)->type->dims[op_int(op, 0)];
  return FORMAT(p, "%" PRId64, (constant_int(distance) % length + length) % length);
}

static const char *rotation(Printer *p, const Op *op) {
  const Type *type = op_result(op)->type;
  bool is_strided = op_int(op, 1) >= 0;
  bool is_native = !is_strided && is_constant(op_arg(op, 1)) && elem_bytes(type->elem) == 4;
  return FORMAT(p, "%s(%s, %s, axis=%" PRId64 "%s)", is_native ? "pltpu.roll" : "_roll",
                first_argument(p, op), roll_distance(p, op, 1), op_int(op, 0),
                is_strided ? FORMAT(p, ", stride=%s, stride_axis=%" PRId64, roll_distance(p, op, 2),
                                    op_int(op, 1))
                           : "");
}

static const char *along_axis(Printer *p, const char *start, const Op *op, const char *end) {
  const char *args = comma_list(p->arena, exact_list(p, op->args.count, op->args.items));
  return FORMAT(p, "%s%s%s, axis=%" PRId64 ")", start, args, end, op_int(op, 0));
}

static const char *tile_text(Printer *p, const Op *op) {
  const Type *type = op_result(op)->type;
  switch (op->code) {
  case OP_DOT: return product(p, op);
  case OP_BROADCAST: return broadcast(p, op);
  case OP_IOTA: return iota(p, op);
  case OP_TRANSPOSE: return transposition(p, op);
  case OP_REPEAT: return repetition(p, op);
  case OP_ROLL: return rotation(p, op);
  case OP_CUMSUM: return along_axis(p, "_scan(jnp.add, ", op, "");
  case OP_FLIP: return along_axis(p, "_flip(", op, "");
  case OP_GATHER: return along_axis(p, "_gather(", op, "");
  case OP_CONCAT: return along_axis(p, "jnp.concatenate([", op, "]");
  case OP_RESHAPE: return FORMAT(p, "%s.reshape(%s)", receiver(p, op), shape_text(p, type));
  case OP_REPACK:
    return FORMAT(p, "pltpu.bitcast(%s, %s)", first_argument(p, op), dtype_text(type->elem));
  case OP_ZEROS: return zeros(p, type);
  case OP_UNDEFINED:
    return FORMAT(p, "jnp.empty(%s, %s)", shape_text(p, type), dtype_text(type->elem));
  default: return reduction(p, op);
  }
}

Expr tile_expression(Printer *p, const Op *op) { return atom(tile_text(p, op)); }
