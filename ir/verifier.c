// Checks a function's structure: that each value is defined once and seen where it is used, and
// that the signature, grids and blocks fit together. type_rules.c checks each operation's own
// types.
#include "ir/verifier.h"

#include "ir/query.h"
#include "ir/type_rules.h"

typedef enum Visibility { NOT_YET, VISIBLE, GONE } Visibility;

typedef struct Verifier {
  Arena *arena;
  const Function *f;
  Visibility *visibility; // by id
  const Value **owners;   // by id
  VEC(const Value *) in_scope;
  int depth;
  Loc loc;
  const char *fault;
} Verifier;

static bool expect(Verifier *v, bool holds, const char *otherwise) {
  if (!holds && !v->fault) v->fault = otherwise;
  return !v->fault;
}

static bool use(Verifier *v, const Value *value) {
  if (!expect(v, value, "a value is missing")) return false;
  if (is_constant(value))
    return expect(v, value->type->kind == TYPE_SCALAR, "a constant is no scalar");
  return expect(v,
                value->id < v->f->value_count && v->visibility[value->id] == VISIBLE &&
                    v->owners[value->id] == value,
                "a value is used outside its scope");
}

static bool use_index(Verifier *v, const Value *value) {
  return use(v, value) && expect(v, is_index(value), "an index or length is not an i64");
}

static bool check_dims(Verifier *v, const Value *value) {
  const Type *type = value->type;
  if (!expect(v, is_sound_type(type), "a type is malformed")) return false;
  if (type->kind != TYPE_VIEW && type->kind != TYPE_ARRAY) return true;
  for (int axis = 0; axis < type->rank; axis++) {
    if (!expect(v, value->dims, "a view has no dimensions") || !use_index(v, value->dims[axis]))
      return false;
    const Value *length = value->dims[axis];
    expect(v,
           type->dims[axis] == DYNAMIC ||
               (is_constant(length) && constant_int(length) == type->dims[axis]),
           "a dimension disagrees with the type");
  }
  return !v->fault;
}

static bool define(Verifier *v, const Value *value) {
  if (!expect(v, value && !is_constant(value) && value->id < v->f->value_count,
              "a value has no id") ||
      !expect(v, v->visibility[value->id] == NOT_YET, "a value is defined twice") ||
      !check_dims(v, value))
    return false;
  v->visibility[value->id] = VISIBLE;
  v->owners[value->id] = value;
  VEC_PUSH(v->arena, v->in_scope, value);
  return true;
}

static bool define_index(Verifier *v, const Value *value) {
  return define(v, value) && expect(v, is_index(value), "an index or size is not an i64");
}

static void end_scope(Verifier *v, int kept) {
  for (; v->in_scope.count > kept; v->in_scope.count--)
    v->visibility[VEC_LAST(v->in_scope)->id] = GONE;
}

static void check_op(Verifier *v, const Op *op);

static void check_contents(Verifier *v, const Block *block) {
  VEC_EACH (param, block->params) define(v, *param);
  VEC_EACH (op, block->ops) {
    if (!v->fault) check_op(v, *op);
  }
  VEC_EACH (result, block->results) use(v, *result);
}

static bool check_block(Verifier *v, const Block *block) {
  if (!expect(v, block, "a block is missing")) return false;
  int kept = v->in_scope.count;
  v->depth++;
  check_contents(v, block);
  v->depth--;
  end_scope(v, kept);
  return !v->fault;
}

static void check_window_shape(Verifier *v, const Window *window) {
  const Type *source = window->source->type, *view = window->view->type;
  int rank = 0;
  for (int axis = 0; axis < source->rank; axis++) {
    int64_t length = window->block[axis];
    if (window->dropped[axis])
      expect(v, length == 1 && !window->whole, "a dropped axis is not 1 long");
    else
      expect(v, rank < view->rank && view->dims[rank++] == length, "a view is not its block");
    expect(v, window->whole ? length == source->dims[axis] : length >= 1,
           "a block's length is wrong");
  }
  expect(v, rank == view->rank && view->elem == source->elem, "a view is not its block");
  expect(v, view->space == SPACE_VMEM || view->space == SPACE_SMEM,
         "a block is in the wrong space");
  expect(v, window->mode != MODE_NONE && window->buffers >= 0,
         "a window's mode or buffers is wrong");
  expect(v, !window->by_offset || window->mode == MODE_IN, "an output has an offset");
  expect(v, !window->pad.bits || window->pad.elem == source->elem, "a pad has the wrong type");
}

static void check_grid(Verifier *v, const Grid *grid) {
  expect(v, grid->axes.count <= MAX_GRID_AXES, "a grid has too many axes");
  VEC_EACH (axis, grid->axes) use_index(v, axis->length);
  VEC_EACH (window, grid->windows) {
    if (use(v, window->source))
      expect(v, is_data_view(window->source), "a window is not on a view");
  }
  VEC_EACH (axis, grid->axes) define_index(v, axis->index);
  VEC_EACH (window, grid->windows) {
    if (!check_block(v, window->map)) return;
    expect(v,
           !window->map->params.count && window->map->results.count == window->source->type->rank,
           "a map does not give an index for each axis");
    VEC_EACH (index, window->map->results) expect(v, is_index(*index), "a map gives no i64");
  }
  VEC_EACH (window, grid->windows) {
    if (define(v, window->view) && expect(v, is_data_view(window->view), "a block is no view"))
      check_window_shape(v, window);
  }
  VEC_EACH (scratch, grid->scratch) {
    if (define(v, scratch->view))
      expect(v, is_sound_scratch(scratch->view), "scratch is malformed");
  }
}

static bool may_stand_in(const Function *f, const Op *op) {
  TypeRule rule = op_info(op->code)->rule;
  if (is_elementwise(op->code) || rule == RULE_IF || rule == RULE_FOR || rule == RULE_WHILE)
    return true;
  if (f->kind == FUNCTION_MACHINE || rule == RULE_MACHINE)
    return f->kind == FUNCTION_MACHINE && rule == RULE_MACHINE;
  if (rule == RULE_CALL || rule == RULE_NEW_ARRAY) return f->kind == FUNCTION_PROGRAM;
  return f->kind == FUNCTION_KERNEL || op_info(op->code)->effects == EFFECTS_PURE ||
         rule == RULE_CHECK || rule == RULE_PRINT;
}

static void check_op(Verifier *v, const Op *op) {
  v->loc = op->loc;
  VEC_EACH (arg, op->args) use(v, *arg);
  if (!expect(v, may_stand_in(v->f, op), "an operation is in the wrong kind of function")) return;
  if (op->code == OP_GRID)
    expect(v, v->depth == 1 && op == kernel_grid(v->f), "a grid is not at the end of its kernel");
  int kept = v->in_scope.count;
  if (op->grid) check_grid(v, op->grid);
  for (int i = 0; i < 2 && op->regions[i]; i++) check_block(v, op->regions[i]);
  end_scope(v, kept);
  if (v->fault) return;
  v->loc = op->loc;
  VEC_EACH (result, op->results) {
    if (define(v, *result)) expect(v, (*result)->op == op, "a result does not know its operation");
  }
  const char *fault = v->fault ? NULL : op_type_fault(v->f, op);
  if (fault) v->fault = arena_printf(v->arena, "`%s`: %s", op_info(op->code)->name, fault);
}

static void check_scalars(Verifier *v) {
  const Function *f = v->f;
  VEC_EACH (size, f->sizes) {
    if (size->value && is_constant(size->value))
      use_index(v, size->value);
    else
      define_index(v, size->value);
  }
  VEC_EACH (param, f->params) {
    if (!define(v, param->value)) return;
    expect(v, param->value->type->kind == TYPE_SCALAR, "a param is no scalar");
    expect(v,
           !param->fallback ||
               (is_constant(param->fallback) && param->fallback->type == param->value->type),
           "a param's default is not a constant of its type");
  }
  int64_t devices = 1;
  VEC_EACH (axis, f->mesh) {
    define_index(v, axis->index);
    if (!expect(v, axis->length >= 1 && axis->length <= MAX_DEVICES / devices,
                "a mesh is too large"))
      return;
    devices *= axis->length;
  }
}

static void check_operands(Verifier *v) {
  const Function *f = v->f;
  expect(v, f->operands.count <= MAX_OPERANDS, "there are too many operands");
  VEC_EACH (operand, f->operands) {
    v->loc = operand->loc;
    if (!define(v, operand->value)) return;
    const Type *type = operand->value->type;
    expect(v,
           type->rank > 0 && (f->kind == FUNCTION_KERNEL ? is_data_view(operand->value)
                                                         : type->kind == TYPE_ARRAY),
           "an operand has the wrong kind of type");
    expect(v, operand->declared && !(operand->mode & ~operand->declared),
           "an operand's mode is wrong");
  }
  VEC_EACH (hint, f->hints) use_index(v, hint->value);
  VEC_EACH (budget, f->budgets) use_index(v, budget->value);
  if (f->workspace) use_index(v, f->workspace);
  if (f->workspace_bound) use_index(v, f->workspace_bound);
}

static void check_outputs(Verifier *v) {
  const Function *f = v->f;
  const ValueList *results = &f->body->results;
  int slot = 0;
  VEC_EACH (operand, f->operands) {
    if (f->kind != FUNCTION_PROGRAM || !(operand->mode & MODE_OUT)) continue;
    expect(v,
           slot < results->count &&
               interchangeable(results->items[slot++]->type, operand->value->type),
           "a program does not give its outputs");
  }
  expect(v, slot == results->count && !f->body->params.count, "the body gives or takes too much");
}

static void check_function(Verifier *v) {
  const Function *f = v->f;
  check_scalars(v);
  if (v->fault) return;
  check_contents(v, f->header);
  check_operands(v);
  if (f->kind == FUNCTION_KERNEL)
    expect(v, f->body->ops.count && kernel_grid(f)->code == OP_GRID, "a kernel has no grid");
  if (f->kind == FUNCTION_EXTERN)
    expect(v, f->symbol && !f->body->ops.count, "an extern is malformed");
  if (!v->fault && check_block(v, f->body) && f->kind != FUNCTION_MACHINE) check_outputs(v);
}

typedef struct Tour {
  Compiler *c;
  Map seen;
  Loc *place;
  const char *fault;
} Tour;

static void visit_function(Tour *tour, const Function *f);

static void visit_callee(Op *op, void *tour) {
  if (op->callee) visit_function(tour, op->callee);
}

static void visit_function(Tour *tour, const Function *f) {
  if (tour->fault || map_get_pointer(&tour->seen, f)) return;
  map_put_pointer(&tour->seen, f, tour);
  Arena *arena = tour->seen.arena;
  Verifier v = {arena, f, NEW_ARRAY(arena, Visibility, f->value_count),
                NEW_ARRAY(arena, const Value *, f->value_count), .loc = f->loc};
  check_function(&v);
  if (v.fault) {
    tour->fault = arena_printf(tour->c->arena, "in `%s`, %s", f->name, v.fault);
    *tour->place = v.loc;
    return;
  }
  walk_ops(f->body, visit_callee, tour);
  VEC_EACH (rule, f->rules) visit_function(tour, rule->program);
}

const char *find_ir_fault(Compiler *c, const Function *f, Loc *place) {
  Arena arena = arena_like(c->arena);
  Tour tour = {c, {.arena = &arena}, place, NULL};
  visit_function(&tour, f);
  arena_free(&arena);
  return tour.fault;
}

Function *verified(Compiler *c, Function *f, const char *pass) {
  Loc place = NO_LOC;
  const char *fault = f && c->verify_each_pass ? find_ir_fault(c, f, &place) : NULL;
  if (fault) report_error(c->diagnostics, CODE_INTERNAL, place, "bad IR after %s: %s", pass, fault);
  return f;
}
