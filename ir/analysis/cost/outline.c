// Finds the scalars that a function's counts depend on, by following them back from the conditions,
// bounds, maps and copies around whatever costs something.
#include "ir/analysis/cost/outline.h"

#include "ir/calls.h"
#include "ir/query.h"

// An operation with regions.
typedef struct Scope {
  const Op *op;
  struct Scope *outer;
  bool visited, writes_cells;
} Scope;

typedef struct Store {
  const Op *op;
  Scope *scope;
  struct Store *next;
} Store;

typedef struct Origin {
  Scope *scope; // whose result or parameter the value is; of scratch, where it is declared
  int position; // among the carried values, or -1
  Store *stores;
  bool is_copied_to;
} Origin;

typedef struct Finder {
  Outlines *all;
  Outline *outline;
  Origin *origins;
  Map scopes; // by operation
} Finder;

const Op *slice_of(const Value *value) {
  return value->op && value->op->code == OP_SLICE ? value->op : NULL;
}

Value *loop_span(const Op *loop) {
  const Op *sum = op_arg(loop, 1)->op;
  if (!sum || sum->code != OP_ADD) return NULL;
  for (int side = 0; side < 2; side++)
    if (same_expression(op_arg(sum, side), op_arg(loop, 0))) return op_arg(sum, 1 - side);
  return NULL;
}

bool needs_results(const Outline *outline, const Op *call) {
  VEC_EACH (result, call->results)
    if (is_needed(outline, *result)) return true;
  return false;
}

const Value *made_table(const Function *kernel, const Operand *operand) {
  const Window *window = operand_window(kernel, operand);
  bool is_table = window && window->whole && window->mode == MODE_OUT &&
                  window->view->type->space == SPACE_SMEM && core_count(kernel) == 1;
  return is_table ? window->view : NULL;
}

static bool is_copy(const Op *op) { return op_info(op->code)->rule == RULE_COPY; }

static void note_values(Finder *n, const ValueList *values, int first, Scope *scope) {
  for (int i = 0; i < values->count; i++)
    n->origins[values->items[i]->id] = (Origin){.scope = scope, .position = i - first};
}

static void note_origins(Finder *n, const Block *block, Scope *outer) {
  VEC_EACH (each, block->ops) {
    const Op *op = *each;
    if (op->code == OP_SCRATCH) n->origins[op_result(op)->id].scope = outer;
    if (is_copy(op)) n->origins[view_root(op_arg(op, 1))->id].is_copied_to = true;
    if (op->code == OP_STORE && op_arg(op, 0)->type->space == SPACE_SMEM) {
      Store **stores = &n->origins[view_root(op_arg(op, 0))->id].stores;
      *stores = arena_copy(n->all->arena, &(Store){op, outer, *stores}, 1, sizeof(Store));
    }
    if (!op->regions[0]) continue;
    Scope *scope = arena_copy(n->all->arena, &(Scope){.op = op, .outer = outer}, 1, sizeof(Scope));
    map_put_pointer(&n->scopes, op, scope);
    note_values(n, &op->results, 0, scope);
    if (op->grid) {
      VEC_EACH (window, op->grid->windows) {
        n->origins[window->view->id].is_copied_to = !window->whole || window->mode != MODE_OUT;
        note_origins(n, window->map, scope);
      }
    }
    for (int r = 0; r < 2 && op->regions[r]; r++) {
      note_values(n, &op->regions[r]->params, op->code == OP_FOR, scope);
      note_origins(n, op->regions[r], scope);
    }
  }
}

static void need(Finder *n, const Value *value);
static void need_arguments(Finder *n, const Op *call);

static void need_dims(Finder *n, const Value *value) {
  for (int axis = 0; axis < value->type->rank; axis++) need(n, value->dims[axis]);
}

static void visit(Finder *n, Scope *scope) {
  for (; scope && !scope->visited; scope = scope->outer) {
    scope->visited = true;
    const Op *op = scope->op;
    if (op->code == OP_IF || op->code == OP_FOR) need(n, op_arg(op, 0));
    if (op->code == OP_FOR) need(n, op_arg(op, 1));
    if (op->code == OP_WHILE) need(n, op->regions[0]->results.items[0]);
    if (!op->grid) continue;
    VEC_EACH (axis, op->grid->axes) {
      need(n, axis->length);
      n->outline->varies_by_place |= axis->kind == AXIS_CORE;
    }
    VEC_EACH (window, op->grid->windows) {
      need_dims(n, window->source);
      VEC_EACH (index, window->map->results) need(n, *index);
    }
  }
}

// Whatever may be carried in that position.
static void need_carried(Finder *n, Scope *scope, int position) {
  const Op *op = scope->op;
  visit(n, scope);
  if (position < 0) return;
  if (position < op->results.count) need(n, op->results.items[position]);
  if (op->code != OP_IF) need(n, op_arg(op, position + (op->code == OP_FOR ? 2 : 0)));
  for (int r = 0; r < 2 && op->regions[r]; r++) {
    const Block *region = op->regions[r];
    need(n, region->results.items[position + (op->code == OP_WHILE && r == 0)]);
    if (op->code != OP_IF) need(n, region->params.items[position + (op->code == OP_FOR)]);
  }
}

// What says which elements a view or array stands for. Gives what it is a part of.
static const Value *need_location(Finder *n, const Value *value) {
  for (; value->op && (slice_of(value) || value->op->code == OP_RESHAPE);
       value = op_arg(value->op, 0)) {
    need_dims(n, value);
    for (int axis = 0; slice_of(value) && axis < value->op->ints.count; axis++)
      need(n, slice_start(value->op, axis));
  }
  need_dims(n, value);
  need(n, value);
  return value;
}

static void follow_cells(Finder *n, const Value *root) {
  const Origin *origin = &n->origins[root->id];
  if (origin->is_copied_to || !origin->stores || n->outline->followed[root->id]) return;
  n->outline->followed[root->id] = true;
  for (const Store *store = origin->stores; store; store = store->next) {
    need_location(n, op_arg(store->op, 0));
    need(n, op_arg(store->op, 1));
    visit(n, store->scope);
    for (Scope *scope = store->scope; scope != origin->scope; scope = scope->outer)
      scope->writes_cells = true;
  }
}

static bool is_computed(const Op *op) {
  return op_result(op)->type->kind == TYPE_SCALAR &&
         (is_elementwise(op->code) || op->code == OP_DEVICE);
}

static void need(Finder *n, const Value *value) {
  if (is_constant(value) || is_needed(n->outline, value)) return;
  n->outline->slots[value->id] = ++n->outline->slot_count;
  const Op *op = value->op;
  if (op && op->code == OP_CALL) need_arguments(n, op);
  if (value->type->kind != TYPE_SCALAR) return;
  const Origin *origin = &n->origins[value->id];
  if (origin->scope)
    need_carried(n, origin->scope, origin->position);
  else if (op && op->code == OP_LOAD && op_arg(op, 0)->type->space == SPACE_SMEM)
    follow_cells(n, need_location(n, op_arg(op, 0)));
  else if (op && is_computed(op))
    VEC_EACH (arg, op->args) need(n, *arg);
}

static void need_arguments(Finder *n, const Op *call) {
  const Function *f = call->callee;
  const Outline *callee = outline_of(n->all, f, needs_results(n->outline, call));
  for (int i = 0; i < f->sizes.count; i++) need(n, call_size(call, i));
  for (int i = 0; i < f->params.count; i++)
    if (is_needed(callee, f->params.items[i].value)) need(n, call_param(call, i));
  for (int i = 0; i < f->operands.count; i++)
    if (call_input(call, i) && is_needed(callee, f->operands.items[i].value))
      need_location(n, call_input(call, i));
}

static bool always_stops(const Op *op) {
  return is_copy(op) || op->code == OP_CALL || op->code == OP_DELAY;
}

static void need_for_work(Finder *n, const Block *block, Scope *scope) {
  VEC_EACH (each, block->ops) {
    const Op *op = *each;
    Scope *inner = op->regions[0] ? map_get_pointer(&n->scopes, op) : NULL;
    if (always_stops(op) || largest_tile(op)) visit(n, scope);
    if (op->grid) visit(n, inner);
    if (op->code == OP_CALL) need_arguments(n, op);
    if (op->code == OP_DELAY) need(n, op_arg(op, 0));
    for (int side = 0; side < 2 && is_copy(op); side++)
      for (const Value *view = op_arg(op, side); view;
           view = slice_of(view) ? op_arg(view->op, 0) : NULL)
        need_dims(n, view);
    for (int r = 0; r < 2 && op->regions[r]; r++) need_for_work(n, op->regions[r], inner);
  }
}

typedef struct Search {
  const Finder *n;
  const Block *step;
  const Value *root;
  bool found;
} Search;

// A copy that was started earlier may land at any wait.
static void find_write(Op *op, void *context) {
  Search *s = context;
  if (op->code == OP_STORE || is_copy(op))
    s->found |= view_root(op_arg(op, is_copy(op))) == s->root;
  if (op->code == OP_WAIT_BYTES) s->found |= s->n->origins[s->root->id].is_copied_to;
}

static void find_changing_load(Op *op, void *context) {
  Search *s = context;
  if (op->code != OP_LOAD) return;
  s->root = view_root(op_arg(op, 0));
  walk_ops(s->step, find_write, s);
}

static uint32_t map_axes(const Finder *n, const Op *op, const Block *map) {
  Search search = {n, op->regions[0], NULL, false};
  if (op->code == OP_PIPELINE) walk_ops(map, find_changing_load, &search);
  uint32_t axes = search.found ? ON_CHANGING_CELLS : 0;
  for (int axis = 0; axis < op->grid->axes.count; axis++)
    if (block_uses(map, op->grid->axes.items[axis].index)) axes |= 1U << axis;
  return axes;
}

static const Passage *build_passage(Finder *n, const Block *block);

static Stop build_scope_stop(Finder *n, const Scope *scope) {
  const Op *op = scope->op;
  Stop stop = {.op = op, .writes_cells = scope->writes_cells};
  for (int r = 0; r < 2 && op->regions[r]; r++) stop.regions[r] = build_passage(n, op->regions[r]);
  if (!op->grid) return stop;
  const Grid *grid = op->grid;
  stop.maps = NEW_ARRAY(n->all->arena, const Passage *, grid->windows.count);
  stop.map_axes = NEW_ARRAY(n->all->arena, uint32_t, grid->windows.count);
  for (int i = 0; i < grid->windows.count; i++) {
    const Block *map = grid->windows.items[i].map;
    stop.maps[i] = build_passage(n, map);
    stop.map_axes[i] = map_axes(n, op, map);
  }
  return stop;
}

static bool is_stop(const Outline *outline, const Op *op) {
  if (always_stops(op)) return true;
  if (op->code == OP_STORE) return outline->followed[view_root(op_arg(op, 0))->id];
  if (op->code == OP_SCRATCH) return outline->followed[op_result(op)->id];
  return op->results.count == 1 && op_result(op)->type->kind == TYPE_SCALAR &&
         is_needed(outline, op_result(op));
}

static const Passage *build_passage(Finder *n, const Block *block) {
  Arena *arena = n->all->arena;
  Passage *passage = NEW(arena, Passage);
  passage->block = passage->work.block = block;
  passage->index = n->outline->passages.count;
  VEC_PUSH(arena, n->outline->passages, passage);
  VEC_EACH (each, block->ops) {
    const Op *op = *each;
    const Scope *scope = op->regions[0] ? map_get_pointer(&n->scopes, op) : NULL;
    add_op_work(arena, &passage->work, op, n->all->prices);
    if (scope ? !scope->visited : !is_stop(n->outline, op)) continue;
    Stop stop = scope ? build_scope_stop(n, scope) : (Stop){.op = op};
    VEC_PUSH(arena, passage->stops, stop);
  }
  return passage;
}

static void need_results(Finder *n, const Function *f) {
  VEC_EACH (result, f->body->results) need_location(n, *result);
  VEC_EACH (operand, f->operands) {
    const Value *table = f->kind == FUNCTION_KERNEL ? made_table(f, operand) : NULL;
    if (table) follow_cells(n, need_location(n, table));
  }
}

const Outline *outline_of(Outlines *all, const Function *f, bool gives_tables) {
  Outline *outline = map_get_pointer(&all->by_function[gives_tables], f);
  if (outline) return outline;
  outline = NEW(all->arena, Outline);
  outline->f = f;
  outline->slots = NEW_ARRAY(all->arena, int, f->value_count);
  outline->followed = NEW_ARRAY(all->arena, bool, f->value_count);
  Finder n = {all, outline, NEW_ARRAY(all->arena, Origin, f->value_count), {.arena = all->arena}};
  note_origins(&n, f->header, NULL);
  note_origins(&n, f->body, NULL);
  VEC_EACH (operand, f->operands) need_dims(&n, operand->value);
  VEC_EACH (hint, f->hints) need(&n, hint->value);
  need_for_work(&n, f->body, NULL);
  if (gives_tables) need_results(&n, f);
  outline->header = build_passage(&n, f->header);
  outline->body = build_passage(&n, f->body);
  VEC_EACH (axis, f->mesh) outline->varies_by_place |= is_needed(outline, axis->index);
  all->varies_by_place |= outline->varies_by_place;
  map_put_pointer(&all->by_function[gives_tables], f, outline);
  return outline;
}
