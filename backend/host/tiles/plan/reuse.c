// One forward walk gives the dependences. Each parallel axis is then credited with the work that
// does not depend on it, and the one with the most becomes the fastest.
#include "backend/host/tiles/plan/reuse.h"

#include "backend/host/tiles/plan/fusion.h"
#include "ir/query.h"

enum { COSTLY_INSTRUCTIONS = 15, MIN_KEPT_ELEMENTS = 16 };

typedef struct Walk {
  Reuse reuse;
  double credit[MAX_GRID_AXES];
} Walk;

static AxisSet map_dependence(const Reuse *reuse, const Window *window) {
  AxisSet axes = 0;
  VEC_EACH (index, window->map->results) axes |= dependence(reuse, *index);
  return axes;
}

AxisSet parallel_axes(const Reuse *reuse) { return (1U << reuse->parallel_count) - 1; }

static bool lacks_axis_at(const Reuse *reuse, AxisSet axes, int place) {
  if (axes & (ON_INNER_LOOP | ON_MEMORY)) return false;
  return place >= 0 && !(axes >> reuse->order[place] & 1);
}

bool repeats_next_step(const Reuse *reuse, AxisSet axes) {
  return lacks_axis_at(reuse, axes, reuse->grid->axes.count - 1);
}

bool repeats_next_chain(const Reuse *reuse, AxisSet axes) {
  return lacks_axis_at(reuse, axes, reuse->parallel_count - 1);
}

static void trace_block(Reuse *reuse, const Block *block);

static void trace_grid(Reuse *reuse, const Op *op) {
  const Grid *grid = op->grid;
  for (int i = 0; i < grid->axes.count; i++)
    reuse->depends[grid->axes.items[i].index->id] = op->code == OP_GRID ? 1U << i : ON_INNER_LOOP;
  VEC_EACH (scratch, grid->scratch) reuse->depends[scratch->view->id] = ON_MEMORY;
  VEC_EACH (window, grid->windows) {
    trace_block(reuse, window->map);
    bool constant = op->code == OP_GRID && window->mode == MODE_IN;
    reuse->depends[window->view->id] = constant ? map_dependence(reuse, window) : ON_MEMORY;
  }
}

static void trace_block(Reuse *reuse, const Block *block) {
  VEC_EACH (param, block->params) reuse->depends[(*param)->id] = ON_MEMORY;
  VEC_EACH (item, block->ops) {
    const Op *op = *item;
    if (op->grid) trace_grid(reuse, op);
    Effects effects = op_info(op->code)->effects;
    AxisSet axes = effects == EFFECTS_PURE || effects == EFFECTS_READS ? 0 : ON_MEMORY;
    VEC_EACH (arg, op->args) axes |= dependence(reuse, *arg);
    for (int i = 0; i < 2 && op->regions[i]; i++) trace_block(reuse, op->regions[i]);
    VEC_EACH (result, op->results) reuse->depends[(*result)->id] = axes;
  }
}

static bool is_costly_tile(const Op *op) {
  if (!is_elementwise(op->code) || element_count(op_result(op)->type) < MIN_KEPT_ELEMENTS)
    return false;
  return instruction_count(op->code, op_result(op)->type->elem) >= COSTLY_INSTRUCTIONS;
}

static void credit_axes(Op *op, void *context) {
  Walk *walk = context;
  const Value *value = NULL;
  if (op->code == OP_DOT) value = op_arg(op, 1);
  if (is_costly_tile(op)) value = op_result(op);
  if (!value) return;
  AxisSet axes = dependence(&walk->reuse, value);
  if (axes & (ON_INNER_LOOP | ON_MEMORY)) return;
  double work = (double)element_count(value->type) * instruction_count(op->code, value->type->elem);
  for (int axis = 0; axis < walk->reuse.parallel_count; axis++)
    if (!(axes >> axis & 1)) walk->credit[axis] += work;
}

static void order_axes(Walk *walk) {
  Reuse *reuse = &walk->reuse;
  int fastest = reuse->parallel_count - 1;
  for (int axis = fastest - 1; axis >= 0; axis--)
    if (walk->credit[axis] > walk->credit[fastest]) fastest = axis;
  for (int place = 0; place < reuse->grid->axes.count; place++)
    reuse->order[place] = place + (place >= fastest && place < reuse->parallel_count);
  if (fastest >= 0) reuse->order[reuse->parallel_count - 1] = fastest;
}

static void mark_kept(Op *op, void *context) {
  Reuse *reuse = context;
  if (is_costly_tile(op))
    reuse->kept[op_result(op)->id] = repeats_next_step(reuse, dependence(reuse, op_result(op)));
}

Reuse plan_reuse(Arena *arena, const Function *kernel) {
  const Op *grid = kernel_grid(kernel);
  Walk walk = {.reuse = {.grid = grid->grid,
                         .depends = NEW_ARRAY(arena, AxisSet, kernel->value_count),
                         .kept = NEW_ARRAY(arena, bool, kernel->value_count)}};
  Reuse *reuse = &walk.reuse;
  VEC_EACH (axis, grid->grid->axes) reuse->parallel_count += axis->kind == AXIS_PARALLEL;
  VEC_EACH (operand, kernel->operands) {
    if (operand->mode & MODE_OUT) reuse->depends[operand->value->id] = ON_MEMORY;
  }
  trace_block(reuse, kernel->header);
  trace_block(reuse, kernel->body);
  walk_ops(grid->regions[0], credit_axes, &walk);
  order_axes(&walk);
  walk_ops(grid->regions[0], mark_kept, reuse);
  return *reuse;
}
