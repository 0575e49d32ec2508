// The type rules of operations on memory, control, semaphores and arrays.
#include "ir/type_rules.h"

#include "ir/calls.h"
#include "ir/machine_rules.h"
#include "ir/query.h"

#include <string.h>

bool has_counts(const Op *op, int args, int ints, int results) {
  return op->args.count == args && op->ints.count == ints && op->results.count == results;
}

static bool is_scalar_of(const Value *value, Elem elem) {
  return value->type->kind == TYPE_SCALAR && value->type->elem == elem;
}

static bool is_view_of(const Value *value, Elem elem) {
  return value->type->kind == TYPE_VIEW && value->type->elem == elem && value->type->rank == 0;
}

static bool is_data(const Value *value) {
  return value->type->kind == TYPE_SCALAR || value->type->kind == TYPE_TILE;
}

bool is_index(const Value *value) { return is_scalar_of(value, ELEM_I64); }

bool is_data_view(const Value *value) {
  return value->type->kind == TYPE_VIEW && !elem_is_semaphore(value->type->elem);
}

bool is_sound_type(const Type *type) {
  bool in_memory = type->kind == TYPE_VIEW || type->kind == TYPE_ARRAY;
  if (type->rank < 0 || type->rank > MAX_RANK || type->elem >= ELEM_COUNT) return false;
  for (int axis = 0; axis < type->rank; axis++)
    if (type->dims[axis] < (in_memory ? DYNAMIC : 1)) return false;
  if (elem_is_semaphore(type->elem) && type->kind != TYPE_VIEW) return false;
  return (type->space != SPACE_NONE) == (type->kind == TYPE_VIEW) &&
         (in_memory || (type->rank == 0) == (type->kind == TYPE_SCALAR));
}

bool is_sound_scratch(const Value *view) {
  const Type *type = view->type;
  return type->kind == TYPE_VIEW && (type->space == SPACE_HBM || element_count(type) != DYNAMIC);
}

bool interchangeable(const Type *a, const Type *b) {
  return a == b || (a->kind == TYPE_ARRAY && b->kind == TYPE_ARRAY && a->elem == b->elem &&
                    a->rank == b->rank);
}

static bool are_indices(const Op *op, int from, int to) {
  for (int i = from; i < to; i++)
    if (!is_index(op_arg(op, i))) return false;
  return true;
}

static bool is_length(const Value *length, const Value *shaped, int axis) {
  if (shaped->dims) return same_expression(length, shaped->dims[axis]);
  return is_constant(length) && constant_int(length) == shaped->type->dims[axis];
}

// Whether the arguments from `first` on are the dimensions of the one result.
static bool takes_dims(const Op *op, int first) {
  if (op->results.count != 1 || !has_counts(op, first + op_result(op)->type->rank, 0, 1))
    return false;
  for (int i = first; i < op->args.count; i++)
    if (!is_length(op_arg(op, i), op_result(op), i - first)) return false;
  return true;
}

static bool keeps_slice(const Op *op, bool inserts) {
  if (!op->args.count) return false;
  const Type *base = op_arg(op, 0)->type;
  int rank = base->rank, kept = 0;
  if (!has_counts(op, 1 + 2 * rank + inserts, rank, 1) || !are_indices(op, 1, 1 + 2 * rank))
    return false;
  const Value *part = inserts ? VEC_LAST(op->args) : op_result(op);
  bool checked_at_run_time = inserts && base->kind == TYPE_ARRAY;
  for (int axis = 0; axis < rank; axis++) {
    const Value *count = slice_count(op, axis);
    if (op_int(op, axis) < 0) return false;
    if (op_int(op, axis) == 0) {
      if (!is_constant(count) || constant_int(count) != 1) return false;
    } else if (kept++ == part->type->rank ||
               (!checked_at_run_time && !is_length(count, part, kept - 1))) {
      return false;
    }
  }
  if (inserts && (base->kind == TYPE_VIEW || !interchangeable(base, op_result(op)->type)))
    return false;
  return kept == part->type->rank && part->type->elem == base->elem &&
         part->type->space == base->space &&
         (base->kind == TYPE_TILE ? is_data(part) : part->type->kind == base->kind);
}

static bool holds(const Value *view, const Value *value) {
  return is_data_view(view) && is_data(value) && view->type->elem == value->type->elem &&
         same_shape(view->type, value->type);
}

// Whether `list`, past its first `skipped` items, has the types of the operation's results.
static bool carries(const Op *op, const ValueList *list, int skipped) {
  if (list->count != skipped + op->results.count) return false;
  for (int i = 0; i < op->results.count; i++) {
    const Type *type = op->results.items[i]->type;
    if (type->kind == TYPE_VIEW || !interchangeable(type, list->items[skipped + i]->type))
      return false;
  }
  return true;
}

static bool keeps_control(const Op *op, TypeRule rule) {
  const Block *first = op->regions[0], *second = op->regions[1];
  if (rule == RULE_GRID)
    return has_counts(op, 0, 0, 0) && !first->params.count && !first->results.count;
  if (rule == RULE_IF)
    return op->args.count == 1 && is_scalar_of(op_arg(op, 0), ELEM_BOOL) && !first->params.count &&
           !second->params.count && carries(op, &first->results, 0) &&
           carries(op, &second->results, 0);
  if (rule == RULE_FOR)
    return carries(op, &op->args, 2) && are_indices(op, 0, 2) && op->ints.count == 1 &&
           op_int(op, 0) > 0 && carries(op, &first->params, 1) &&
           is_index(first->params.items[0]) && carries(op, &first->results, 0);
  return carries(op, &op->args, 0) && carries(op, &first->params, 0) &&
         carries(op, &first->results, 1) && is_scalar_of(first->results.items[0], ELEM_BOOL) &&
         carries(op, &second->params, 0) && carries(op, &second->results, 0);
}

static bool keeps_check(const Op *op) {
  bool has_code = op->code == OP_REQUIRE;
  return has_counts(op, 1, has_code, 0) && is_scalar_of(op_arg(op, 0), ELEM_BOOL) && op->text &&
         (!has_code || (op_int(op, 0) >= 0 && op_int(op, 0) < CODE_COUNT));
}

static bool keeps_print(const Op *op) {
  if (!op->text || !has_counts(op, op->args.count, op->args.count, 0)) return false;
  int64_t at = 0, length = (int64_t)strlen(op->text);
  for (int i = 0; i < op->args.count; i++) {
    if (!is_data(op_arg(op, i)) || op_int(op, i) < at || op_int(op, i) > length) return false;
    at = op_int(op, i);
  }
  return true;
}

static bool keeps_copy(const Op *op) {
  int semaphores = op->code == OP_COPY ? 0 : op->code == OP_COPY_START ? 1 : 2;
  if (!has_counts(op, 2 + semaphores + (semaphores == 2), 0, 0)) return false;
  for (int i = 0; i < semaphores; i++)
    if (!is_view_of(op_arg(op, 2 + i), ELEM_DMA_SEM)) return false;
  const Value *from = op_arg(op, 0), *to = op_arg(op, 1);
  return is_data_view(from) && is_data_view(to) && from->type->elem == to->type->elem &&
         from->type->rank == to->type->rank && are_indices(op, 2 + semaphores, op->args.count);
}

static bool is_array_for(const Value *value, const Operand *operand) {
  const Type *type = value->type, *declared = operand->value->type;
  return type->kind == TYPE_ARRAY && type->elem == declared->elem && type->rank == declared->rank;
}

static bool keeps_call(const Op *op) {
  const Function *callee = op->callee;
  int fixed_args = callee->sizes.count + callee->params.count, outputs = 0;
  VEC_EACH (operand, callee->operands) {
    fixed_args += (operand->mode & MODE_IN) != 0;
    outputs += (operand->mode & MODE_OUT) != 0;
  }
  if (op->args.count < fixed_args ||
      !has_counts(op, op->args.count, callee->operands.count, outputs))
    return false;
  for (int i = 0; i < callee->params.count; i++)
    if (call_param(op, i)->type != callee->params.items[i].value->type) return false;
  for (int i = 0; i < callee->operands.count; i++) {
    const Operand *operand = &callee->operands.items[i];
    if (op_int(op, i) < 0 || op_int(op, i) >= SPACE_COUNT) return false;
    if (call_input(op, i) && !is_array_for(call_input(op, i), operand)) return false;
    if (call_output(op, i) && !is_array_for(call_output(op, i), operand)) return false;
  }
  return callee->kind != FUNCTION_MACHINE && are_indices(op, 0, callee->sizes.count) &&
         are_indices(op, fixed_args, op->args.count);
}

static bool keeps_sync_rule(const Function *f, const Op *op, TypeRule rule) {
  switch (rule) {
  case RULE_COPY: return keeps_copy(op);
  case RULE_WAIT_BYTES:
    return has_counts(op, 2, 0, 0) && is_view_of(op_arg(op, 0), ELEM_DMA_SEM) &&
           is_data_view(op_arg(op, 1));
  case RULE_SEMAPHORE:
    return has_counts(op, op->code == OP_REMOTE_SIGNAL ? 3 : 2, 0, 0) &&
           is_view_of(op_arg(op, 0), ELEM_SEM) && are_indices(op, 1, op->args.count);
  case RULE_SEM_READ:
    return has_counts(op, 1, 0, 1) && is_scalar_of(op_result(op), ELEM_I32) &&
           (is_view_of(op_arg(op, 0), ELEM_SEM) || is_view_of(op_arg(op, 0), ELEM_DMA_SEM));
  case RULE_BARRIER_SEM: return has_counts(op, 0, 0, 1) && is_view_of(op_result(op), ELEM_SEM);
  default:
    return has_counts(op, f->mesh.count, 0, 1) && are_indices(op, 0, op->args.count) &&
           is_index(op_result(op));
  }
}

static bool keeps_rule(const Function *f, const Op *op, TypeRule rule) {
  if (rule == RULE_RESHAPE && op->args.count && op_arg(op, 0)->type->kind == TYPE_ARRAY)
    return takes_dims(op, 1) && op_result(op)->type->kind == TYPE_ARRAY &&
           op_result(op)->type->elem == op_arg(op, 0)->type->elem;
  if (rule <= RULE_REPACK) return keeps_tile_rule(op);
  if (rule >= RULE_IF && rule <= RULE_GRID) return keeps_control(op, rule);
  if (rule >= RULE_COPY && rule <= RULE_DEVICE) return keeps_sync_rule(f, op, rule);
  switch (rule) {
  case RULE_SLICE:
  case RULE_INSERT: return keeps_slice(op, rule == RULE_INSERT);
  case RULE_LOAD: return has_counts(op, 1, 0, 1) && holds(op_arg(op, 0), op_result(op));
  case RULE_STORE: return has_counts(op, 2, 0, 0) && holds(op_arg(op, 0), op_arg(op, 1));
  case RULE_SCRATCH: return takes_dims(op, 0) && is_sound_scratch(op_result(op));
  case RULE_ONE_VIEW:
    return has_counts(op, 1, 0, 0) && op_arg(op, 0)->type->kind == TYPE_VIEW &&
           (op->code != OP_RELEASE || (op_arg(op, 0)->op && op_arg(op, 0)->op->code == OP_SCRATCH));
  case RULE_ONE_INDEX: return has_counts(op, 1, 0, 0) && is_index(op_arg(op, 0));
  case RULE_NOTHING: return has_counts(op, 0, 1, 0);
  case RULE_PRNG_SEED:
    return has_counts(op, 3, 0, 0) && is_scalar_of(op_arg(op, 0), ELEM_U32) &&
           is_scalar_of(op_arg(op, 1), ELEM_U32) && is_scalar_of(op_arg(op, 2), ELEM_U64);
  case RULE_PRNG_BITS:
    return has_counts(op, 0, 0, 1) && is_data(op_result(op)) &&
           op_result(op)->type->elem == ELEM_U32;
  case RULE_CHECK: return keeps_check(op);
  case RULE_PRINT: return keeps_print(op);
  case RULE_CALL: return keeps_call(op);
  default: return takes_dims(op, 0) && op_result(op)->type->kind == TYPE_ARRAY;
  }
}

static bool fits_function(const Function *f, const Value *value) {
  const Type *type = value->type;
  if (type->kind == TYPE_VECTOR || type->elem == ELEM_POINTER) return f->kind == FUNCTION_MACHINE;
  return type->kind != TYPE_ARRAY || f->kind == FUNCTION_PROGRAM;
}

const char *op_type_fault(const Function *f, const Op *op) {
  TypeRule rule = op_info(op->code)->rule;
  int regions = rule == RULE_IF || rule == RULE_WHILE ? 2 : rule == RULE_FOR || rule == RULE_GRID;
  if (!op->regions[0] != (regions < 1) || !op->regions[1] != (regions < 2) ||
      !op->grid != (rule != RULE_GRID) || !op->callee != (rule != RULE_CALL))
    return "it has the wrong regions, grid or callee";
  VEC_EACH (result, op->results) {
    if (!fits_function(f, *result)) return "its result cannot be in this kind of function";
  }
  if (rule == RULE_MACHINE) return machine_op_fault(f, op);
  return keeps_rule(f, op, rule) ? NULL : "its arguments and results do not fit its type rule";
}
