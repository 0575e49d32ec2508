// Evaluates scalars on demand, remembering each result until a binding changes.
#include "ir/eval/bindings.h"

#include "ir/calls.h"
#include "ir/eval/elementwise.h"
#include "ir/query.h"

#include <inttypes.h>

typedef struct Binding {
  Scalar value;
  int64_t era; // in which it was worked out
  bool bound, known, overflowed;
} Binding;

Bindings new_bindings(Arena *arena, const Function *f, const Arguments *arguments) {
  Bindings bindings = {arena, f, arguments, NEW_ARRAY(arena, Binding, f->value_count), 1, false};
  for (int i = 0; arguments && i < f->sizes.count; i++)
    if (arguments->sizes[i].known)
      bind_value(&bindings, f->sizes.items[i].value, arguments->sizes[i].value);
  for (int i = 0; arguments && i < f->params.count; i++)
    if (arguments->params[i].known)
      bind_value(&bindings, f->params.items[i].value, arguments->params[i].value);
  return bindings;
}

void bind_value(Bindings *bindings, const Value *value, Scalar scalar) {
  if (is_constant(value)) return;
  bindings->values[value->id] = (Binding){.value = scalar, .bound = true, .known = true};
  bindings->era++;
}

void unbind_value(Bindings *bindings, const Value *value) {
  if (is_constant(value)) return;
  bindings->values[value->id] = (Binding){0};
  bindings->era++;
}

// A window of elements of a given array: where it starts, and the step along each of its axes.
typedef struct Part {
  const Array *array;
  int64_t offset, dims[MAX_RANK], strides[MAX_RANK];
} Part;

static bool whole_operand(Bindings *bindings, const Value *value, Part *part) {
  const Function *f = bindings->f;
  for (int i = 0; bindings->arguments && i < f->operands.count; i++) {
    const Array *array = &bindings->arguments->operands[i];
    if (f->operands.items[i].value != value || !array->data) continue;
    // What a kernel may store to is no table, and each device of a mesh has its own.
    if (f->kind == FUNCTION_KERNEL && f->operands.items[i].mode != MODE_IN) return false;
    *part = (Part){.array = array};
    if (!evaluate_dims(bindings, value, part->dims)) return false;
    int64_t stride = 1;
    for (int axis = array->rank - 1; axis >= 0; axis--) {
      part->strides[axis] = stride;
      stride *= part->dims[axis];
    }
    int64_t device = 0;
    VEC_EACH (axis, f->mesh) {
      int64_t coordinate = 0;
      if (axis->is_core) continue;
      if (!evaluate_int(bindings, axis->index, &coordinate)) return false;
      device = device * axis->length + coordinate;
    }
    part->offset = device * stride;
    return true;
  }
  return false;
}

static bool find_part(Bindings *bindings, const Value *value, Part *part) {
  const Op *op = value->op;
  if (!op) return whole_operand(bindings, value, part);
  if (op->code != OP_SLICE || !find_part(bindings, op_arg(op, 0), part)) return false;
  int rank = 0;
  for (int axis = 0; axis < op->ints.count; axis++) {
    int64_t start = 0, count = 0, step = op_int(op, axis), length = part->dims[axis];
    if (!evaluate_int(bindings, slice_start(op, axis), &start) ||
        !evaluate_int(bindings, slice_count(op, axis), &count))
      return false;
    if (start < 0 || start >= length || count < 1 ||
        (step && count - 1 > (length - 1 - start) / step))
      return false;
    part->offset += start * part->strides[axis];
    if (!step) continue;
    part->dims[rank] = count;
    part->strides[rank++] = count > 1 ? part->strides[axis] * step : 0;
  }
  return true;
}

static bool compute_elementwise(Bindings *bindings, const Op *op, Scalar *result) {
  Scalar args[3] = {0};
  if (op->code == OP_SELECT)
    return evaluate(bindings, op_arg(op, 0), &args[0]) &&
           evaluate(bindings, op_arg(op, args[0].bits ? 1 : 2), result);
  bool logical =
      (op->code == OP_AND || op->code == OP_OR) && op_result(op)->type->elem == ELEM_BOOL;
  bool known = true;
  for (int i = 0; i < op->args.count; i++) {
    if (!evaluate(bindings, op_arg(op, i), &args[i]))
      known = false;
    else if (logical && args[i].bits == (op->code == OP_OR)) {
      *result = args[i];
      return true;
    }
  }
  if (!known) return false;
  bindings->overflowed |= eval_overflows(op->code, args);
  *result = eval_elementwise(op->code, op_result(op)->type->elem, args);
  return true;
}

static bool compute_branch(Bindings *bindings, const Value *value, Scalar *result) {
  const Op *op = value->op;
  Scalar condition = {0};
  if (!evaluate(bindings, op_arg(op, 0), &condition)) return false;
  int slot = 0;
  while (op->results.items[slot] != value) slot++;
  return evaluate(bindings, op->regions[condition.bits ? 0 : 1]->results.items[slot], result);
}

static bool compute_device(Bindings *bindings, const Op *op, Scalar *result) {
  int64_t position = 0;
  for (int axis = 0; axis < op->args.count; axis++) {
    int64_t coordinate = 0, length = bindings->f->mesh.items[axis].length;
    if (!evaluate_int(bindings, op_arg(op, axis), &coordinate)) return false;
    if (coordinate < 0 || coordinate >= length) return false;
    position = position * length + coordinate;
  }
  *result = int_scalar(ELEM_I64, position);
  return true;
}

static bool compute(Bindings *bindings, const Value *value, Scalar *result) {
  const Op *op = value->op;
  if (!op || value->type->kind != TYPE_SCALAR) return false;
  if (is_elementwise(op->code)) return compute_elementwise(bindings, op, result);
  if (op->code == OP_IF) return compute_branch(bindings, value, result);
  if (op->code == OP_DEVICE) return compute_device(bindings, op, result);
  Part part = {0};
  if (op->code != OP_LOAD || !find_part(bindings, op_arg(op, 0), &part)) return false;
  *result = load_scalar(part.array->elem, part.array->data, part.offset);
  return true;
}

bool evaluate(Bindings *bindings, const Value *value, Scalar *result) {
  if (is_constant(value)) {
    *result = value->constant;
    return true;
  }
  Binding *binding = &bindings->values[value->id];
  if (!binding->bound && binding->era != bindings->era) {
    bool overflowed_before = bindings->overflowed;
    bindings->overflowed = false;
    binding->known = compute(bindings, value, &binding->value);
    binding->overflowed = bindings->overflowed;
    binding->era = bindings->era;
    bindings->overflowed = overflowed_before;
  }
  bindings->overflowed |= binding->overflowed;
  if (binding->known) *result = binding->value;
  return binding->known;
}

bool evaluate_int(Bindings *bindings, const Value *value, int64_t *result) {
  Scalar scalar = {0};
  if (!evaluate(bindings, value, &scalar)) return false;
  *result = scalar_int(scalar);
  return true;
}

bool evaluate_dims(Bindings *bindings, const Value *value, int64_t *dims) {
  for (int axis = 0; axis < value->type->rank; axis++) {
    dims[axis] = value->type->dims[axis];
    if (dims[axis] == DYNAMIC && !evaluate_int(bindings, value->dims[axis], &dims[axis]))
      return false;
  }
  return true;
}

static void pass_array(Bindings *bindings, const Value *argument, Array *array) {
  if (!evaluate_dims(bindings, argument, array->dims)) return;
  while (argument->op && argument->op->code == OP_RESHAPE) argument = op_arg(argument->op, 0);
  Part part = {0};
  if (!find_part(bindings, argument, &part)) return;
  int64_t dense_stride = 1;
  for (int axis = argument->type->rank - 1; axis >= 0; axis--) {
    if (part.dims[axis] > 1 && part.strides[axis] != dense_stride) return;
    dense_stride *= part.dims[axis];
  }
  array->data = (char *)part.array->data + part.offset * elem_bytes(array->elem);
}

Arguments evaluate_call(Bindings *bindings, const Op *call) {
  const Function *callee = call->callee;
  Arguments arguments = new_arguments(bindings->arena, callee);
  for (int i = 0; i < callee->sizes.count; i++)
    arguments.sizes[i].known = evaluate(bindings, call_size(call, i), &arguments.sizes[i].value);
  for (int i = 0; i < callee->params.count; i++)
    arguments.params[i].known = evaluate(bindings, call_param(call, i), &arguments.params[i].value);
  // A callee with a mesh would look for the other devices' tables after this one's.
  for (int i = 0; device_count(callee) == 1 && i < callee->operands.count; i++)
    if (call_input(call, i)) pass_array(bindings, call_input(call, i), &arguments.operands[i]);
  return arguments;
}

static void note_sizes(Diagnostic *diagnostic, Bindings *bindings) {
  Text sizes = {.arena = bindings->arena};
  VEC_EACH (size, bindings->f->sizes) {
    int64_t value = 0;
    if (evaluate_int(bindings, size->value, &value))
      text_printf(&sizes, "%s%s = %" PRId64, sizes.length ? ", " : "", size->name, value);
  }
  if (sizes.length) add_help(diagnostic, "here %s", text_string(&sizes));
}

static bool check_dims(Compiler *c, Bindings *bindings, const Operand *operand) {
  for (int axis = 0; axis < operand->value->type->rank; axis++) {
    int64_t length = 0;
    bindings->overflowed = false;
    if (!evaluate_int(bindings, operand->value->dims[axis], &length)) continue;
    if (length >= 0 || bindings->overflowed) continue;
    note_sizes(report_error(c->diagnostics, CODE_SHAPE, operand->loc,
                            "dimension %d of `%s` is %" PRId64, axis, operand->name, length),
               bindings);
    return false;
  }
  return true;
}

bool check_header(Compiler *c, Bindings *bindings) {
  bool sound = true;
  VEC_EACH (item, bindings->f->header->ops) {
    const Op *op = *item;
    Scalar holds = {0};
    if (op->code != OP_REQUIRE || !evaluate(bindings, op_arg(op, 0), &holds) || holds.bits)
      continue;
    note_sizes(report_error(c->diagnostics, (Code)op_int(op, 0), op->loc, "%s", op->text),
               bindings);
    sound = false;
  }
  VEC_EACH (operand, bindings->f->operands) sound = sound && check_dims(c, bindings, operand);
  bindings->overflowed = false;
  return sound;
}
