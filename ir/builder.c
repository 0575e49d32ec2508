// Makes functions, values and operations, and folds element-wise operations on scalars.
#include "ir/builder.h"

#include "ir/eval/elementwise.h"
#include "ir/query.h"

Function *new_function(Compiler *c, FunctionKind kind, const char *name, Loc loc) {
  Function *f = NEW(c->arena, Function);
  *f = (Function){
      .kind = kind, .name = name, .loc = loc, .header = new_block(c), .body = new_block(c)};
  return f;
}

Block *new_block(Compiler *c) { return NEW(c->arena, Block); }

static Value *numbered_value(Builder *b, const Type *type) {
  Value *value = NEW(b->c->arena, Value);
  value->type = type;
  value->id = b->f->value_count++;
  return value;
}

Value *new_value(Builder *b, const Type *type, const char *name) {
  Value *value = numbered_value(b, type);
  value->name = name;
  if (type->kind != TYPE_VIEW && type->kind != TYPE_ARRAY) return value;
  value->dims = NEW_ARRAY(b->c->arena, Value *, type->rank);
  for (int axis = 0; axis < type->rank; axis++)
    if (type->dims[axis] != DYNAMIC) value->dims[axis] = index_constant(b->c, type->dims[axis]);
  return value;
}

Value *new_shaped_value(Builder *b, Elem elem, Space space, int rank, Value *const *dims) {
  int64_t lengths[MAX_RANK] = {0};
  for (int axis = 0; axis < rank; axis++) {
    bool known = is_constant(dims[axis]) && constant_int(dims[axis]) >= 0;
    lengths[axis] = known ? constant_int(dims[axis]) : DYNAMIC;
  }
  Value *value =
      numbered_value(b, space == SPACE_NONE ? array_type(b->c, elem, rank, lengths)
                                            : view_type(b->c, elem, space, rank, lengths));
  value->dims = NEW_ARRAY(b->c->arena, Value *, rank);
  for (int axis = 0; axis < rank; axis++) value->dims[axis] = dims[axis];
  return value;
}

static Value *value_like(Builder *b, const Value *like) {
  Value *value = numbered_value(b, like->type);
  value->name = like->name;
  value->dims = like->dims;
  return value;
}

Value *add_param_like(Builder *b, Block *block, const Value *like) {
  Value *param = value_like(b, like);
  VEC_PUSH(b->c->arena, block->params, param);
  return param;
}

Value *constant(Compiler *c, Scalar value) {
  Value *made = NEW(c->arena, Value);
  *made = (Value){.type = scalar_type(c, value.elem), .id = -1, .constant = value};
  return made;
}

Value *index_constant(Compiler *c, int64_t value) {
  return constant(c, int_scalar(ELEM_I64, value));
}
Value *bool_constant(Compiler *c, bool value) { return constant(c, bool_scalar(value)); }

Op *append_op(Builder *b, OpCode code, int arg_count, Value *const *args) {
  Op *op = NEW(b->c->arena, Op);
  op->code = code;
  op->loc = b->loc;
  if (arg_count) {
    op->args.items = arena_copy(b->c->arena, args, (size_t)arg_count, sizeof(Value *));
    op->args.count = op->args.capacity = arg_count;
  }
  VEC_PUSH(b->c->arena, b->block->ops, op);
  return op;
}

void add_arg(Builder *b, Op *op, Value *arg) { VEC_PUSH(b->c->arena, op->args, arg); }
void add_int(Builder *b, Op *op, int64_t value) { VEC_PUSH(b->c->arena, op->ints, value); }

Value *adopt_result(Builder *b, Op *op, Value *value) {
  value->op = op;
  VEC_PUSH(b->c->arena, op->results, value);
  return value;
}

Value *add_result(Builder *b, Op *op, const Type *type) {
  return adopt_result(b, op, new_value(b, type, NULL));
}

Value *add_result_like(Builder *b, Op *op, const Value *like) {
  return adopt_result(b, op, value_like(b, like));
}

static bool equals(const Value *value, int64_t number) {
  return is_constant(value) && constant_int(value) == number;
}

static Value *logical_identity(OpCode code, Value *x, Value *y) {
  if (code != OP_AND && code != OP_OR) return NULL;
  int neutral = code == OP_AND;
  if (is_constant(x)) return equals(x, neutral) ? y : x;
  if (is_constant(y)) return equals(y, neutral) ? x : y;
  return NULL;
}

static Value *integer_identity(Compiler *c, OpCode code, Value *x, Value *y) {
  switch (code) {
  case OP_ADD: return equals(x, 0) ? y : equals(y, 0) ? x : NULL;
  case OP_MUL: return equals(x, 1) ? y : equals(y, 1) ? x : NULL;
  case OP_SUB:
  case OP_SHL:
  case OP_SHR: return equals(y, 0) ? x : NULL;
  case OP_DIV:
  case OP_CDIV: return equals(y, 1) ? x : NULL;
  case OP_EQ: return same_expression(x, y) ? bool_constant(c, true) : NULL;
  default: return NULL;
  }
}

// NULL when the operation has to be made.
static Value *fold_scalars(Compiler *c, OpCode code, Elem elem, int count, Value *const *args) {
  Scalar known[3];
  int known_count = 0;
  for (int i = 0; i < count; i++)
    if (is_constant(args[i])) known[known_count++] = args[i]->constant;
  if (known_count == count) return constant(c, eval_elementwise(code, elem, known));
  if (count == 3 && is_constant(args[0])) return constant_int(args[0]) ? args[1] : args[2];
  if (count != 2) return NULL;
  if (args[0]->type->elem == ELEM_BOOL) return logical_identity(code, args[0], args[1]);
  return elem_is_integer(args[0]->type->elem) ? integer_identity(c, code, args[0], args[1]) : NULL;
}

Value *build_elementwise(Builder *b, OpCode code, Elem elem, int arg_count, Value *const *args) {
  const Type *type = args[arg_count - 1]->type;
  TypeRule rule = op_info(code)->rule;
  if (rule == RULE_COMPARE || rule == RULE_TEST_FLOAT)
    elem = ELEM_BOOL;
  else if (rule != RULE_CONVERT && rule != RULE_BITCAST)
    elem = type->elem;
  else if (elem == type->elem)
    return args[0];
  Value *folded =
      type->kind == TYPE_SCALAR ? fold_scalars(b->c, code, elem, arg_count, args) : NULL;
  if (folded) return folded;
  return add_result(b, append_op(b, code, arg_count, args), with_elem(b->c, type, elem));
}

Value *build_unary(Builder *b, OpCode code, Value *x) {
  return build_elementwise(b, code, x->type->elem, VALUES(x));
}

Value *build_binary(Builder *b, OpCode code, Value *x, Value *y) {
  return build_elementwise(b, code, x->type->elem, VALUES(x, y));
}

Value *build_select(Builder *b, Value *condition, Value *x, Value *y) {
  return build_elementwise(b, OP_SELECT, x->type->elem, VALUES(condition, x, y));
}

Value *build_convert(Builder *b, Value *x, Elem elem) {
  return build_elementwise(b, OP_CONVERT, elem, VALUES(x));
}

Value *build_with_int(Builder *b, OpCode code, Value *x, int64_t y) {
  Scalar right = convert_scalar(int_scalar(ELEM_I64, y), x->type->elem);
  return build_binary(b, code, x, constant(b->c, right));
}

void build_require(Builder *b, Value *condition, Code code, const char *message) {
  if (equals(condition, true)) return;
  Op *op = APPEND(b, OP_REQUIRE, condition);
  add_int(b, op, code);
  op->text = message;
}
