// Slices. A Ref takes any index; a tile in a kernel takes only plain ranges, and an array outside
// one takes all but a range with a traced start.
#include "backend/pallas/code/printer.h"

#include <inttypes.h>

static bool is_whole(const Op *op, int axis) {
  const Value *start = slice_start(op, axis), *count = slice_count(op, axis);
  return op_int(op, axis) == 1 && is_constant(start) && constant_int(start) == 0 &&
         is_constant(count) && constant_int(count) == op_arg(op, 0)->type->dims[axis];
}

static bool is_static(const Op *op, int axis) {
  return is_constant(slice_start(op, axis)) && is_constant(slice_count(op, axis));
}

// Inside brackets a static range is `a:b`; as an argument, it too is `pl.ds(a, n)`.
static const char *range_text(Printer *p, const Op *op, int axis, bool in_brackets) {
  const Value *start = slice_start(op, axis), *count = slice_count(op, axis);
  int64_t step = op_int(op, axis);
  if (step == 0) return loose(p, start).text;
  if (!in_brackets || !is_static(op, axis))
    return FORMAT(p, "pl.ds(%s, %s%s)", loose(p, start).text, loose(p, count).text,
                  step > 1 ? FORMAT(p, ", %" PRId64, step) : "");
  if (is_whole(op, axis)) return ":";
  int64_t stop = constant_int(start) + (constant_int(count) - 1) * step + 1;
  return FORMAT(p, "%" PRId64 ":%" PRId64 "%s", constant_int(start), stop,
                step > 1 ? FORMAT(p, ":%" PRId64, step) : "");
}

static const char *ranges_text(Printer *p, const Op *op, bool in_brackets) {
  int count = op->ints.count;
  while (count > 0 && is_whole(op, count - 1)) count--;
  if (count == 0 && in_brackets) return "...";
  StringList ranges = {0};
  for (int axis = 0; axis < count || axis == 0; axis++)
    PUSH(p, ranges, range_text(p, op, axis, in_brackets));
  return comma_list(p->arena, ranges);
}

static const char *subscript(Printer *p, const Op *op, const char *through) {
  return FORMAT(p, "%s%s[%s]", operand_text(p->arena, exact(p, op_arg(op, 0)), BINDS_ATOM), through,
                ranges_text(p, op, true));
}

const char *access_text(Printer *p, const Value *view) {
  const Op *slice = inlined_op(p, view);
  return slice ? subscript(p, slice, "") : FORMAT(p, "%s[...]", exact(p, view).text);
}

static const char *tile_slice(Printer *p, const Op *op) {
  const Type *type = op_result(op)->type;
  // Only a 32-bit element can become a scalar.
  bool is_plain = op->code == OP_SLICE && (type->rank > 0 || elem_bytes(type->elem) == 4);
  for (int axis = 0; axis < op->ints.count; axis++)
    is_plain &= is_static(op, axis) && op_int(op, axis) <= 1;
  if (is_plain) return subscript(p, op, "");
  const char *base = exact(p, op_arg(op, 0)).text, *ranges = ranges_text(p, op, false);
  return op->code == OP_SLICE
             ? FORMAT(p, "_take(%s, %s)", base, ranges)
             : FORMAT(p, "_put(%s, %s, %s)", base, exact(p, VEC_LAST(op->args)).text, ranges);
}

// A program takes a range only along the first axis.
static const char *array_slice(Printer *p, const Op *op) {
  // JAX takes no position of an empty axis, even in a loop with no trips.
  if (op_arg(op, 0)->type->dims[0] == 0 && op->code == OP_INSERT)
    return exact(p, op_arg(op, 0)).text;
  if (op_arg(op, 0)->type->dims[0] == 0)
    return FORMAT(p, "jnp.zeros_like(%s, shape=%s)", exact(p, op_arg(op, 0)).text,
                  shape_text(p, op_result(op)->type));
  if (op_int(op, 0) == 0 || is_static(op, 0))
    return op->code == OP_SLICE ? subscript(p, op, "")
                                : FORMAT(p, "%s.set(%s)", subscript(p, op, ".at"),
                                         exact(p, VEC_LAST(op->args)).text);
  const char *base = exact(p, op_arg(op, 0)).text, *start = loose(p, slice_start(op, 0)).text;
  return op->code == OP_SLICE ? FORMAT(p, "lax.dynamic_slice_in_dim(%s, %s, %s)", base, start,
                                       loose(p, slice_count(op, 0)).text)
                              : FORMAT(p, "lax.dynamic_update_slice_in_dim(%s, %s, %s, 0)", base,
                                       exact(p, VEC_LAST(op->args)).text, start);
}

Expr indexing_expression(Printer *p, const Op *op) {
  TypeKind kind = op_arg(op, 0)->type->kind;
  if (kind == TYPE_ARRAY) return atom(array_slice(p, op));
  if (kind != TYPE_VIEW) return atom(tile_slice(p, op));
  bool is_all = true;
  for (int axis = 0; axis < op->ints.count; axis++) is_all &= is_whole(op, axis);
  return is_all ? exact(p, op_arg(op, 0)) : atom(subscript(p, op, ".at"));
}
