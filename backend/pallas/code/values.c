// Constants, variables, and the way from a value to its expression.
#include "backend/pallas/code/printer.h"
#include "ir/calls.h"

#include <inttypes.h>
#include <math.h>

Elem exported_elem(Elem elem) {
  return elem == ELEM_I64   ? ELEM_I32
         : elem == ELEM_U64 ? ELEM_U32
         : elem == ELEM_F64 ? ELEM_F32
                            : elem;
}

const char *dtype_text(Elem elem) {
  static const char *const names[ELEM_COUNT] = {
      [ELEM_BOOL] = "jnp.bool_", [ELEM_I8] = "jnp.int8",     [ELEM_I16] = "jnp.int16",
      [ELEM_I32] = "jnp.int32",  [ELEM_U8] = "jnp.uint8",    [ELEM_U16] = "jnp.uint16",
      [ELEM_U32] = "jnp.uint32", [ELEM_F16] = "jnp.float16", [ELEM_BF16] = "jnp.bfloat16",
      [ELEM_F32] = "jnp.float32"};
  return names[exported_elem(elem)];
}

Elem stored_elem(const Adapted *kernel, Elem elem) {
  return elem == ELEM_BOOL && kernel && kernel->widens_bools ? ELEM_I32 : elem;
}

const char *shape_text(Printer *p, const Type *type) {
  return int_tuple(p->arena, type->rank, type->dims);
}

static const char *float_text(Printer *p, Scalar scalar) {
  double number = scalar_float(convert_scalar(scalar, exported_elem(scalar.elem)));
  if (isnan(number)) return "jnp.nan";
  if (isinf(number)) return number < 0 ? "-jnp.inf" : "jnp.inf";
  // The fewest digits that tell a 16-bit float from its neighbours would mislead a reader.
  return scalar_text(p->arena,
                     elem_bytes(scalar.elem) < 4 ? convert_scalar(scalar, ELEM_F32) : scalar);
}

Expr literal(Printer *p, Scalar scalar) {
  if (scalar.elem == ELEM_BOOL) return atom(scalar.bits ? "True" : "False");
  const char *text =
      elem_is_float(scalar.elem)
          ? float_text(p, scalar)
          : FORMAT(p, "%" PRId64, scalar_int(convert_scalar(scalar, exported_elem(scalar.elem))));
  return (Expr){text, *text == '-' ? BINDS_UNARY : BINDS_ATOM};
}

Expr exact(Printer *p, const Value *value) {
  if (is_constant(value))
    return atom(
        FORMAT(p, "%s(%s)", dtype_text(value->type->elem), literal(p, value->constant).text));
  return inlined_op(p, value) ? op_expression(p, value->op) : atom(use_of(p, value)->text);
}

const Value *before_broadcast(const Printer *p, const Value *value) {
  while (inlined_op(p, value) && value->op->code == OP_BROADCAST) value = op_arg(value->op, 0);
  return value;
}

Expr loose(Printer *p, const Value *value) {
  value = before_broadcast(p, value);
  Elem elem = exported_elem(value->type->elem);
  // JAX reads a Python integer as an i32 before it looks at the partner.
  bool needs_type = elem == ELEM_BOOL || (elem == ELEM_U32 && value->constant.bits & 1U << 31);
  return is_constant(value) && !needs_type ? literal(p, value->constant) : exact(p, value);
}

StringList exact_list(Printer *p, int count, Value *const *values) {
  StringList texts = {0};
  for (int i = 0; i < count; i++) PUSH(p, texts, exact(p, values[i]).text);
  return texts;
}

Expr cast(Printer *p, Expr e, Elem from, Elem to) {
  if (exported_elem(from) == exported_elem(to)) return e;
  return atom(FORMAT(p, "%s.astype(%s)", operand_text(p->arena, e, BINDS_ATOM), dtype_text(to)));
}

Expr op_expression(Printer *p, const Op *op) {
  if (is_elementwise(op->code)) return elementwise_expression(p, op);
  if (op->code == OP_SLICE || op->code == OP_INSERT) return indexing_expression(p, op);
  if (op->code != OP_LOAD) return tile_expression(p, op);
  Elem elem = op_result(op)->type->elem;
  return cast(p, atom(access_text(p, op_arg(op, 0))), stored_elem(p->kernel, elem), elem);
}

// For a value that the source does not name.
static const char *describe(const Value *value) {
  const Op *op = value->op;
  const Type *type = value->type;
  if (op && op->code == OP_LOAD && view_root(op_arg(op, 0))->name)
    return view_root(op_arg(op, 0))->name;
  if (op && op->code == OP_DOT) return "product";
  if (op && op->code == OP_IOTA) return "positions";
  if (op && op->code == OP_PRNG_BITS) return "bits";
  for (int i = 0; op && op->code == OP_CALL && i < op->callee->operands.count; i++)
    if (call_output(op, i) == value) return op->callee->operands.items[i].name;
  if (type->kind == TYPE_VIEW) return elem_is_semaphore(type->elem) ? "semaphore" : "scratch";
  if (type->kind == TYPE_ARRAY) return "array";
  if (type->elem == ELEM_BOOL) return type->rank ? "mask" : "condition";
  return type->rank ? "tile" : type->elem == ELEM_I64 ? "index" : "scalar";
}

const char *name_variable(Printer *p, const Value *value, int now) {
  const char *name = value->name ? value->name : describe(value);
  if (p->kernel && value->type->kind == TYPE_VIEW && !elem_is_semaphore(value->type->elem))
    name = FORMAT(p, "%s_ref", name);
  Use *use = use_of(p, value);
  use->text =
      take_name(&p->names, legible(p->arena, name), now, use->last > now ? use->last : now + 1);
  return use->text;
}
