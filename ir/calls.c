// Builds calls and takes them apart.
#include "ir/calls.h"

#include "ir/query.h"

// Recomputes values of a callee's header in its caller, each once.
typedef struct HeaderCopy {
  Builder *b;
  Map copies;
} HeaderCopy;

static HeaderCopy start_copy(Builder *b, const Function *callee, const CallArguments *arguments) {
  HeaderCopy copy = {b, {.arena = b->c->arena}};
  for (int i = 0; i < callee->sizes.count; i++)
    map_put_pointer(&copy.copies, callee->sizes.items[i].value, arguments->sizes[i]);
  for (int i = 0; arguments->params && i < callee->params.count; i++)
    map_put_pointer(&copy.copies, callee->params.items[i].value, arguments->params[i]);
  return copy;
}

static Value *copy_scalar(HeaderCopy *copy, Value *value);

// A header's IF holds only scalar code that cannot fail, so both branches may be computed.
static Value *copy_branches(HeaderCopy *copy, const Op *op, const Value *result) {
  int slot = 0;
  while (op->results.items[slot] != result) slot++;
  Value *condition = copy_scalar(copy, op_arg(op, 0));
  Value *then = copy_scalar(copy, op->regions[0]->results.items[slot]);
  Value *otherwise = copy_scalar(copy, op->regions[1]->results.items[slot]);
  return condition && then && otherwise ? build_select(copy->b, condition, then, otherwise) : NULL;
}

static Value *copy_elementwise(HeaderCopy *copy, const Op *op) {
  Value *args[3] = {0};
  for (int i = 0; i < op->args.count; i++) {
    args[i] = copy_scalar(copy, op_arg(op, i));
    if (!args[i]) return NULL;
  }
  return build_elementwise(copy->b, op->code, op_result(op)->type->elem, op->args.count, args);
}

static Value *copy_scalar(HeaderCopy *copy, Value *value) {
  if (is_constant(value)) return value;
  Value *made = map_get_pointer(&copy->copies, value);
  if (made || !value->op) return made;
  if (value->op->code == OP_IF)
    made = copy_branches(copy, value->op, value);
  else if (is_elementwise(value->op->code))
    made = copy_elementwise(copy, value->op);
  if (made) map_put_pointer(&copy->copies, value, made);
  return made;
}

Value *build_header_value(Builder *b, const Function *callee, const CallArguments *arguments,
                          Value *value) {
  HeaderCopy copy = start_copy(b, callee, arguments);
  return copy_scalar(&copy, value);
}

static ValueList new_results(Builder *b, const Function *callee, const CallArguments *arguments) {
  HeaderCopy copy = start_copy(b, callee, arguments);
  ValueList results = {0};
  for (int i = 0; i < callee->operands.count; i++) {
    const Value *declared = callee->operands.items[i].value;
    if (!(callee->operands.items[i].mode & MODE_OUT)) continue;
    Value *dims[MAX_RANK] = {0};
    int rank = declared->type->rank;
    for (int axis = 0; axis < rank; axis++)
      dims[axis] =
          arguments->dims ? arguments->dims[i][axis] : copy_scalar(&copy, declared->dims[axis]);
    Value *result = new_shaped_value(b, declared->type->elem, SPACE_NONE, rank, dims);
    VEC_PUSH(b->c->arena, results, result);
  }
  return results;
}

Op *build_call(Builder *b, Function *callee, const CallArguments *arguments) {
  ValueList results = new_results(b, callee, arguments);
  Op *call = append_op(b, OP_CALL, callee->sizes.count, arguments->sizes);
  call->callee = callee;
  for (int i = 0; i < callee->params.count; i++) add_arg(b, call, arguments->params[i]);
  for (int i = 0; i < callee->operands.count; i++) {
    bool reads = callee->operands.items[i].mode & MODE_IN;
    if (reads) add_arg(b, call, arguments->arrays[i]);
    add_int(b, call, reads && arguments->pins ? arguments->pins[i] : SPACE_NONE);
  }
  VEC_EACH (result, results) {
    adopt_result(b, call, *result);
    for (int axis = 0; axis < (*result)->type->rank; axis++)
      if (!is_constant((*result)->dims[axis])) add_arg(b, call, (*result)->dims[axis]);
  }
  return call;
}

// Its place among the callee's operands that have `mode`, or -1.
static int place_among(const Function *callee, int operand, Mode mode) {
  if (!(callee->operands.items[operand].mode & mode)) return -1;
  int place = 0;
  for (int i = 0; i < operand; i++) place += (callee->operands.items[i].mode & mode) != 0;
  return place;
}

Value *call_size(const Op *call, int size) { return op_arg(call, size); }
Value *call_param(const Op *call, int param) {
  return op_arg(call, call->callee->sizes.count + param);
}
Space call_pin(const Op *call, int operand) { return (Space)op_int(call, operand); }

Value *call_input(const Op *call, int operand) {
  int place = place_among(call->callee, operand, MODE_IN);
  return place < 0 ? NULL : call_param(call, call->callee->params.count + place);
}

Value *call_output(const Op *call, int operand) {
  int place = place_among(call->callee, operand, MODE_OUT);
  return place < 0 ? NULL : call->results.items[place];
}

typedef struct SpaceSearch {
  const Value *array;
  Space space;
  const Operand *found;
} SpaceSearch;

static void look_in_call(Op *op, void *context) {
  SpaceSearch *search = context;
  for (int i = 0; op->code == OP_CALL && i < op->callee->operands.count && !search->found; i++) {
    Value *input = call_input(op, i);
    if (input && view_root(input) == search->array)
      search->found = operand_in_space(op->callee, i, search->space);
  }
}

const Operand *operand_in_space(const Function *f, int operand, Space space) {
  const Operand *own = &f->operands.items[operand];
  SpaceSearch search = {own->value, space, own->value->type->space == space ? own : NULL};
  if (f->kind == FUNCTION_PROGRAM) walk_ops(f->body, look_in_call, &search);
  return search.found;
}
