// Makes one program of an entry: a kernel gets a program around it, nested programs are inlined,
// and all that must hold of the arguments, here and in each callee, becomes a REQUIRE.
#include "backend/host/place/stages.h"
#include "ir/calls.h"

typedef struct Flattener {
  Plan *plan;
  const Map *kernels;
  Loops *loops;
  Map checked; // from a dimension, or an operation in one, to the block that has checked it
  int64_t operations;
  bool failed;
} Flattener;

static bool is_checked(Flattener *f, const Builder *b, const void *key) {
  const Block *block = map_get_pointer(&f->checked, key);
  if (block == b->block || block == b->f->header || block == b->f->body) return true;
  map_put_pointer(&f->checked, key, b->block);
  return false;
}

// Sizes are what the caller likes, and a dimension that wrapped would pass every later check.
static void require_no_wrap(Flattener *f, Builder *b, const Value *value, const char *message) {
  const Op *op = value->op;
  if (!op || !is_elementwise(op->code) || is_checked(f, b, op)) return;
  VEC_EACH (arg, op->args) require_no_wrap(f, b, *arg, message);
  bool can_wrap = op->code == OP_ADD || op->code == OP_SUB || op->code == OP_MUL;
  if (!can_wrap || value->type->elem != ELEM_I64) return;
  Value *exact = build_binary(b, op->code, build_convert(b, op_arg(op, 0), ELEM_F64),
                              build_convert(b, op_arg(op, 1), ELEM_F64));
  Value *limit = constant(b->c, float_scalar(ELEM_F64, 0x1p63));
  build_require(b, build_binary(b, OP_LT, build_unary(b, OP_ABS, exact), limit), CODE_SHAPE,
                message);
}

static void require_shape(Flattener *f, Builder *b, const Value *array, const char *name) {
  Arena *arena = b->c->arena;
  const char *what = name ? arena_printf(arena, "`%s`", name) : "this array";
  const char *too_large = arena_printf(arena, "at these sizes %s has over 2^63 bytes", what);
  for (int axis = 0; axis < array->type->rank; axis++) {
    Value *length = array->dims[axis];
    if (is_checked(f, b, length)) continue;
    require_no_wrap(f, b, length, too_large);
    build_require(b, build_with_int(b, OP_GE, length, 0), CODE_SHAPE,
                  arena_printf(arena, "at these sizes %s has a negative dimension", what));
  }
  Value *bytes = build_byte_count(b, array->type->elem, array->type->rank, array->dims);
  build_require(b, build_with_int(b, OP_LT, bytes, INT64_MAX), CODE_SHAPE, too_large);
}

static void require_size(Flattener *f, Builder *b, Value *size, const char *name) {
  if (is_checked(f, b, size)) return;
  Arena *arena = b->c->arena;
  require_no_wrap(f, b, size, arena_printf(arena, "the size `%s` is past 2^63", name));
  build_require(b, build_with_int(b, OP_GE, size, 0), CODE_SHAPE,
                arena_printf(arena, "the size `%s` is negative", name));
}

// A scalar of a kernel's body in terms of its caller's; NULL if it needs more than the header's.
static Value *import_scalar(Rewriter *callee, Value *value) {
  if (mapped(callee, value)) return mapped(callee, value);
  if (!value->op || !is_elementwise(value->op->code)) return NULL;
  VEC_EACH (arg, value->op->args)
    if (!import_scalar(callee, *arg)) return NULL;
  copy_op(callee, value->op);
  return mapped(callee, value);
}

static Value *import_chains(Rewriter *callee) {
  Value *lengths[MAX_GRID_AXES];
  int count = 0;
  VEC_EACH (axis, kernel_grid(callee->from)->grid->axes) {
    if (axis->kind != AXIS_PARALLEL) continue;
    lengths[count] = import_scalar(callee, axis->length);
    if (!lengths[count++]) return NULL;
  }
  return build_byte_count(&callee->b, ELEM_U8, count, lengths);
}

static void import_memory(Flattener *f, Rewriter *callee, Site *site) {
  site->code = map_get_pointer(f->kernels, callee->from);
  site->chains = import_chains(callee);
  VEC_EACH (view, site->code->sized_scratch) {
    const Type *type = (*view)->type;
    Value *dims[MAX_RANK];
    for (int axis = 0; axis < type->rank; axis++)
      dims[axis] = import_scalar(callee, (*view)->dims[axis]);
    Value *shape = new_shaped_value(&callee->b, type->elem, SPACE_NONE, type->rank, dims);
    require_shape(f, &callee->b, shape, (*view)->name);
    VEC_PUSH(f->plan->c->arena, site->sized_scratch, shape);
  }
}

// `callee` has mapped the header of the kernel, which it calls with the arguments as they are.
static Op *call_kernel(Flattener *f, Rewriter *callee, const CallArguments *arguments) {
  Site needs = {0};
  Loc loc = callee->b.loc;
  if (callee->from->kind == FUNCTION_KERNEL) {
    import_memory(f, callee, &needs);
  } else if (callee->from->workspace) {
    Value *bytes = build_with_int(&callee->b, OP_MAX, mapped(callee, callee->from->workspace), 0);
    needs.extern_part = build_new_array(&callee->b, OP_UNDEFINED, ELEM_U8, 1, &bytes);
  }
  callee->b.loc = loc;
  Op *call = build_call(&callee->b, (Function *)callee->from, arguments);
  *site_at(f->plan, call) = needs;
  return call;
}

static bool flatten_op(Rewriter *r, const Op *op);

static CallArguments map_arguments(Rewriter *r, const Op *call) {
  Arena *arena = r->b.c->arena;
  const Function *callee = call->callee;
  int scalar_count = callee->sizes.count + callee->params.count;
  Value **scalars = NEW_ARRAY(arena, Value *, scalar_count + 1);
  for (int i = 0; i < scalar_count; i++) scalars[i] = mapped(r, op_arg(call, i));
  CallArguments arguments = {.sizes = scalars,
                             .params = scalars + callee->sizes.count,
                             .arrays = NEW_ARRAY(arena, Value *, callee->operands.count),
                             .dims = NEW_ARRAY(arena, Value **, callee->operands.count)};
  for (int i = 0; i < callee->operands.count; i++) {
    arguments.arrays[i] = mapped(r, call_input(call, i));
    if (call_output(call, i)) arguments.dims[i] = copy_value(r, call_output(call, i))->dims;
  }
  return arguments;
}

static Rewriter enter_callee(Rewriter *r, const Function *callee, const CallArguments *arguments) {
  Flattener *f = r->context;
  Rewriter inner = new_rewriter(r->b, callee, flatten_op, f);
  for (int i = 0; i < callee->sizes.count; i++) {
    const Size *size = &callee->sizes.items[i];
    if (is_constant(size->value)) continue;
    require_size(f, &r->b, arguments->sizes[i], size->name);
    map_value(&inner, size->value, arguments->sizes[i]);
  }
  for (int i = 0; i < callee->params.count; i++)
    map_value(&inner, callee->params.items[i].value, arguments->params[i]);
  for (int i = 0; i < callee->mesh.count && callee->kind == FUNCTION_PROGRAM; i++) {
    const MeshAxis *axis = &callee->mesh.items[i];
    map_value(&inner, axis->index,
              axis->is_core ? index_constant(r->b.c, 0) : r->b.f->mesh.items[i].index);
  }
  rewrite_ops(&inner, callee->header);
  inner.b.loc = r->b.loc;
  return inner;
}

static void flatten_call(Rewriter *r, const Op *call) {
  const Function *callee = call->callee;
  CallArguments arguments = map_arguments(r, call);
  Rewriter inner = enter_callee(r, callee, &arguments);
  for (int i = 0; i < callee->operands.count; i++)
    if (call_output(call, i) && !call_input(call, i))
      require_shape(r->context, &r->b, mapped(r, call_output(call, i)),
                    callee->operands.items[i].name);
  if (callee->kind != FUNCTION_PROGRAM) {
    const Op *made = call_kernel(r->context, &inner, &arguments);
    for (int i = 0; i < call->results.count; i++)
      map_value(r, call->results.items[i], made->results.items[i]);
    return;
  }
  for (int i = 0; i < callee->operands.count; i++)
    map_value(&inner, callee->operands.items[i].value, arguments.arrays[i]);
  rewrite_ops(&inner, callee->body);
  for (int i = 0; i < call->results.count; i++)
    map_value(r, call->results.items[i], mapped(&inner, callee->body->results.items[i]));
}

static void flatten_device(Rewriter *r, const Op *op) {
  Builder *b = &r->b;
  Value *position = index_constant(b->c, 0);
  for (int i = 0; i < op->args.count; i++) {
    int64_t length = r->from->mesh.items[i].length;
    Value *at = mapped(r, op_arg(op, i));
    Value *inside = build_binary(b, OP_AND, build_with_int(b, OP_GE, at, 0),
                                 build_with_int(b, OP_LT, at, length));
    build_require(b, inside, CODE_OUT_OF_BOUNDS, "this position is outside the mesh");
    position = build_binary(b, OP_ADD, build_with_int(b, OP_MUL, position, length), at);
  }
  map_value(r, op_result(op), position);
}

static bool flatten_op(Rewriter *r, const Op *op) {
  Flattener *f = r->context;
  if (++f->operations > MAX_OPERATIONS && op->code == OP_CALL && !f->failed) {
    report_error(r->b.c->diagnostics, CODE_LIMIT, op->loc,
                 "with its programs inlined, `%s` has over %d operations", r->b.f->name,
                 MAX_OPERATIONS);
    f->failed = true;
  }
  switch (op->code) {
  case OP_CALL:
    if (!f->failed) flatten_call(r, op);
    return !f->failed;
  case OP_DEVICE: flatten_device(r, op); return true;
  case OP_FOR:
    if (map_get_pointer(&f->loops->paired, op))
      rewrite_trips_in_pairs(f->plan, r, op);
    else
      map_put_pointer(&f->loops->sources, copy_nest(r, op, NULL), (void *)op);
    return true;
  case OP_ASSERT:
    build_require(&r->b, mapped(r, op_arg(op, 0)), CODE_ASSERT, op->text);
    return true;
  case OP_ZEROS:
    require_shape(f, &r->b, copy_value(r, op_result(op)), op_result(op)->name);
    return false;
  default: return false;
  }
}

static void flatten_signature(Rewriter *r) {
  Function *program = r->b.f;
  r->b.block = program->header;
  VEC_EACH (size, r->from->sizes) {
    r->b.loc = size->loc;
    if (!is_constant(size->value))
      require_size(r->context, &r->b, copy_value(r, size->value), size->name);
  }
  rewrite_header(r);
  r->b.block = program->header;
  VEC_EACH (old, r->from->operands) {
    const Type *type = old->value->type;
    Value **dims = copy_value(r, old->value)->dims;
    Operand operand = *old;
    operand.value = new_shaped_value(&r->b, type->elem, SPACE_NONE, type->rank, dims);
    map_value(r, old->value, operand.value);
    VEC_PUSH(r->b.c->arena, program->operands, operand);
    r->b.loc = old->loc;
    require_shape(r->context, &r->b, operand.value, old->name);
  }
  r->b.block = program->body;
  r->b.loc = program->loc;
}

static void wrap_kernel(Rewriter *r) {
  Arena *arena = r->b.c->arena;
  Function *program = r->b.f;
  CallArguments arguments = {.sizes = NEW_ARRAY(arena, Value *, program->sizes.count),
                             .params = NEW_ARRAY(arena, Value *, program->params.count),
                             .arrays = NEW_ARRAY(arena, Value *, program->operands.count),
                             .dims = NEW_ARRAY(arena, Value **, program->operands.count)};
  for (int i = 0; i < program->sizes.count; i++) arguments.sizes[i] = program->sizes.items[i].value;
  for (int i = 0; i < program->params.count; i++)
    arguments.params[i] = program->params.items[i].value;
  for (int i = 0; i < program->operands.count; i++) {
    arguments.arrays[i] = program->operands.items[i].value;
    arguments.dims[i] = arguments.arrays[i]->dims;
  }
  program->body->results = call_kernel(r->context, r, &arguments)->results;
}

bool flatten(Plan *plan, Function *entry, const Map *kernels, Loops *loops) {
  Flattener f = {
      .plan = plan, .loops = loops, .kernels = kernels, .checked = {.arena = plan->c->arena}};
  Rewriter r = start_rewrite(plan->c, entry, flatten_op, &f);
  plan->program = r.b.f;
  plan->program->kind = FUNCTION_PROGRAM;
  flatten_signature(&r);
  if (entry->kind != FUNCTION_PROGRAM) {
    wrap_kernel(&r);
    return true;
  }
  rewrite_ops(&r, entry->body);
  VEC_EACH (result, entry->body->results)
    VEC_PUSH(plan->c->arena, plan->program->body->results, mapped(&r, *result));
  require_assigned_outputs(&r.b);
  return !f.failed;
}
