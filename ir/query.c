// Walks over functions, and the small questions built on them.
#include "ir/query.h"

void walk_ops(const Block *block, OpVisitor visit, void *context) {
  VEC_EACH (item, block->ops) {
    Op *op = *item;
    visit(op, context);
    if (op->grid)
      VEC_EACH (window, op->grid->windows) walk_ops(window->map, visit, context);
    for (int i = 0; i < 2 && op->regions[i]; i++) walk_ops(op->regions[i], visit, context);
  }
}

void walk_uses(const Op *op, ValueVisitor visit, void *context) {
  VEC_EACH (arg, op->args) visit(*arg, context);
  if (!op->grid) return;
  VEC_EACH (axis, op->grid->axes) visit(axis->length, context);
  VEC_EACH (window, op->grid->windows) visit(window->source, context);
  VEC_EACH (scratch, op->grid->scratch) {
    for (int axis = 0; axis < scratch->view->type->rank; axis++)
      visit(scratch->view->dims[axis], context);
  }
}

typedef struct Search {
  OpCode code;
  const Value *value;
  bool found;
} Search;

static void match_code(Op *op, void *context) {
  Search *search = context;
  search->found |= op->code == search->code;
}

bool contains_op(const Block *block, OpCode code) {
  Search search = {.code = code};
  walk_ops(block, match_code, &search);
  return search.found;
}

static void match_value(Value *value, void *context) {
  Search *search = context;
  search->found |= value == search->value;
}

static void match_uses(Op *op, void *search) {
  walk_uses(op, match_value, search);
  for (int i = 0; i < 2 && op->regions[i]; i++)
    VEC_EACH (result, op->regions[i]->results) match_value(*result, search);
}

bool block_uses(const Block *map, const Value *value) {
  Search search = {.value = value};
  walk_ops(map, match_uses, &search);
  VEC_EACH (result, map->results) match_value(*result, &search);
  return search.found;
}

typedef struct Reach {
  Map seen;
  FunctionList functions;
} Reach;

static void reach_callee(Op *op, void *context) {
  Reach *reach = context;
  if (!op->callee || map_get_pointer(&reach->seen, op->callee)) return;
  map_put_pointer(&reach->seen, op->callee, op->callee);
  walk_ops(op->callee->body, reach_callee, reach);
  VEC_PUSH(reach->seen.arena, reach->functions, op->callee);
}

FunctionList reachable_functions(Arena *arena, Function *f) {
  Reach reach = {.seen = {.arena = arena}};
  reach_callee(&(Op){.callee = f}, &reach);
  return reach.functions;
}

static void match_talk(Op *op, void *context) {
  Search *search = context;
  search->found |= op_info(op->code)->effects == EFFECTS_TALKS;
}

bool function_talks(const Function *f) {
  Arena arena = {0};
  Reach reach = {.seen = {.arena = &arena}};
  walk_ops(f->body, reach_callee, &reach);
  Search search = {0};
  walk_ops(f->body, match_talk, &search);
  VEC_EACH (callee, reach.functions) walk_ops((*callee)->body, match_talk, &search);
  arena_free(&arena);
  return search.found;
}

Op *kernel_grid(const Function *kernel) { return VEC_LAST(kernel->body->ops); }

Window *operand_window(const Function *kernel, const Operand *operand) {
  VEC_EACH (window, kernel_grid(kernel)->grid->windows) {
    if (window->source == operand->value) return window;
  }
  return NULL;
}

int find_operand(const Function *f, const char *name) {
  for (int i = 0; i < f->operands.count; i++)
    if (same_string(f->operands.items[i].name, name)) return i;
  return -1;
}

int find_size(const Function *f, const char *name) {
  for (int i = 0; i < f->sizes.count; i++)
    if (same_string(f->sizes.items[i].name, name)) return i;
  return -1;
}

int find_param(const Function *f, const char *name) {
  for (int i = 0; i < f->params.count; i++)
    if (same_string(f->params.items[i].name, name)) return i;
  return -1;
}

Value *view_root(Value *view) {
  while (view->op && (view->op->code == OP_SLICE ||
                      (view->op->code == OP_RESHAPE && view->type->kind == TYPE_ARRAY)))
    view = op_arg(view->op, 0);
  return view;
}

// Shared subexpressions make a full comparison exponential, so it gives up when out of `budget`.
static bool same_within(const Value *a, const Value *b, int *budget) {
  if (a == b) return true;
  if (a->type != b->type || --*budget < 0) return false;
  if (is_constant(a) && is_constant(b)) return a->constant.bits == b->constant.bits;
  if (!a->op || !b->op || a->op->code != b->op->code || !is_elementwise(a->op->code)) return false;
  for (int i = 0; i < a->op->args.count; i++)
    if (!same_within(op_arg(a->op, i), op_arg(b->op, i), budget)) return false;
  return true;
}

bool same_expression(const Value *a, const Value *b) {
  int budget = 64;
  return same_within(a, b, &budget);
}

static int64_t mesh_extent(const Function *f, bool of_cores) {
  int64_t count = 1;
  VEC_EACH (axis, f->mesh) {
    if (axis->is_core == of_cores) count *= axis->length;
  }
  return count;
}

int64_t device_count(const Function *f) { return mesh_extent(f, false); }
int64_t core_count(const Function *f) { return mesh_extent(f, true); }

bool is_extern_argument(const Setting *setting) {
  return setting->kind != SETTING_TYPE && elem_is_integer(setting->value.elem);
}

int64_t share_start(int64_t length, int64_t cores, int64_t core) {
  return core * (length / cores) + (core < length % cores ? core : length % cores);
}
