// Demand flows backward from the stores to output windows. Scratch and loops make cycles, so the
// walk repeats until nothing rises.
#include "backend/host/tiles/plan/demand.h"

#include "backend/host/tiles/plan/fusion.h"
#include "ir/query.h"

#include <string.h>

// Between these two lie the edges, numbered from 1.
enum { NOTHING = 0, EVERYTHING = -1 };
enum { MAX_ROUNDS = 8 };

typedef struct Flow {
  Demand demand;
  bool changed;
} Flow;

int edge_of(const Demand *demand, const Value *value, int axis) {
  int need = demand->values[value->id][axis];
  return need > NOTHING ? need - 1 : NO_EDGE;
}

bool may_overhang(const Window *window, int axis) {
  if (window->whole) return false;
  int64_t length = window->source->type->dims[axis];
  return window->by_offset || length <= 0 || length % window->block[axis] != 0;
}

static int need_of(const Flow *flow, const Value *value, int axis) {
  return flow->demand.values[value->id][axis];
}

static void raise_need(Flow *flow, const Value *value, int axis, int need) {
  int16_t *old = &flow->demand.values[value->id][axis];
  if (need == NOTHING || *old == need || *old == EVERYTHING) return;
  *old = (int16_t)(*old == NOTHING ? need : EVERYTHING);
  flow->changed = true;
}

static void need_all(Flow *flow, const Value *value) {
  for (int axis = 0; axis < value->type->rank; axis++) raise_need(flow, value, axis, EVERYTHING);
}

// Each axis but `except` is needed as the same axis of `user` is.
static void need_like(Flow *flow, const Value *value, const Value *user, int except) {
  for (int axis = 0; axis < value->type->rank; axis++)
    raise_need(flow, value, axis, axis == except ? EVERYTHING : need_of(flow, user, axis));
}

// Whether position p of a slice's axis is position p of its base.
static bool keeps_positions(const Op *slice, int axis) {
  const Value *start = slice_start(slice, axis);
  return op_int(slice, axis) == 1 && is_constant(start) && constant_int(start) == 0;
}

static int stored_need(const Flow *flow, const Value *view, int axis) {
  const Op *slice = view->op;
  if (!slice || slice->code != OP_SLICE) return need_of(flow, view, axis);
  int base_axis = -1;
  for (int kept = -1; kept < axis;) kept += op_int(slice, ++base_axis) != 0;
  if (!keeps_positions(slice, base_axis)) return EVERYTHING;
  return stored_need(flow, op_arg(slice, 0), base_axis);
}

static void flow_slice(Flow *flow, const Op *op) {
  for (int axis = 0, kept = 0; axis < op->ints.count; axis++) {
    int need = keeps_positions(op, axis) ? need_of(flow, op_result(op), kept) : EVERYTHING;
    raise_need(flow, op_arg(op, 0), axis, need);
    kept += op_int(op, axis) != 0;
  }
}

static void flow_broadcast(Flow *flow, const Value *x, const Value *result) {
  int added = result->type->rank - x->type->rank;
  for (int axis = 0; axis < x->type->rank; axis++) {
    bool same = axis + added >= 0 && x->type->dims[axis] == result->type->dims[axis + added];
    raise_need(flow, x, axis, same ? need_of(flow, result, axis + added) : EVERYTHING);
  }
}

static void flow_block(Flow *flow, const Block *block);

static void flow_carried(Flow *flow, const Value *source, const Value *user) {
  if (is_tile(source)) need_like(flow, source, user, -1);
}

static void flow_regions(Flow *flow, const Op *op) {
  for (int i = 0; i < 2 && op->regions[i]; i++) {
    const Block *region = op->regions[i];
    for (int r = 0; r < region->results.count; r++) {
      const Value *given = region->results.items[r];
      if (op->code == OP_WHILE)
        need_all(flow, given);
      else
        flow_carried(flow, given, op->results.items[r]);
    }
    flow_block(flow, region);
  }
  if (op->grid)
    VEC_EACH (window, op->grid->windows) flow_block(flow, window->map);
  if (op->code == OP_WHILE)
    VEC_EACH (arg, op->args) need_all(flow, *arg);
  for (int r = 0; op->code == OP_FOR && r < op->results.count; r++) {
    flow_carried(flow, op->results.items[r], op->regions[0]->params.items[1 + r]);
    flow_carried(flow, op_arg(op, 2 + r), op->results.items[r]);
  }
}

static void flow_op(Flow *flow, const Op *op) {
  TypeRule rule = op_info(op->code)->rule;
  if (op->regions[0]) {
    flow_regions(flow, op);
  } else if (is_elementwise(op->code) || op->code == OP_LOAD) {
    VEC_EACH (arg, op->args) need_like(flow, *arg, op_result(op), -1);
  } else if (op->code == OP_STORE) {
    for (int axis = 0; axis < op_arg(op, 1)->type->rank; axis++)
      raise_need(flow, op_arg(op, 1), axis, stored_need(flow, op_arg(op, 0), axis));
  } else if (op->code == OP_SLICE) {
    flow_slice(flow, op);
  } else if (op->code == OP_BROADCAST) {
    flow_broadcast(flow, op_arg(op, 0), op_result(op));
  } else if (op->code == OP_TRANSPOSE) {
    for (int axis = 0; axis < op->ints.count; axis++)
      raise_need(flow, op_arg(op, 0), (int)op_int(op, axis), need_of(flow, op_result(op), axis));
  } else if ((rule == RULE_REDUCE || rule == RULE_ALONG_AXIS) && op->ints.count) {
    need_like(flow, op_arg(op, 0), op_result(op), (int)op_int(op, 0));
  } else if (op->code == OP_DOT) {
    int rank = op_result(op)->type->rank;
    need_like(flow, op_arg(op, 0), op_result(op), rank - 1);
    need_like(flow, op_arg(op, 1), op_result(op), rank - 2);
  } else if (op->code != OP_RELEASE) {
    VEC_EACH (arg, op->args) need_all(flow, *arg);
  }
}

static void flow_block(Flow *flow, const Block *block) {
  for (int i = block->ops.count - 1; i >= 0; i--) flow_op(flow, block->ops.items[i]);
}

static bool same_edge(Edge a, Edge b) {
  return a.window->block[a.axis] == b.window->block[b.axis] &&
         same_expression(a.window->source->dims[a.axis], b.window->source->dims[b.axis]) &&
         same_expression(a.window->map->results.items[a.axis],
                         b.window->map->results.items[b.axis]);
}

static int need_of_output(Demand *demand, const Reuse *reuse, Edge edge) {
  const Value *index = edge.window->map->results.items[edge.axis];
  if (!may_overhang(edge.window, edge.axis) || edge.window->block[edge.axis] == 1 ||
      dependence(reuse, index) & ~parallel_axes(reuse))
    return EVERYTHING;
  for (int i = 0; i < demand->edge_count; i++)
    if (same_edge(demand->edges[i], edge)) return i + 1;
  if (demand->edge_count == MAX_EDGES) return EVERYTHING;
  demand->edges[demand->edge_count++] = edge;
  return demand->edge_count;
}

static void seed_outputs(Op *op, void *context) {
  if (op->code != OP_PIPELINE) return;
  VEC_EACH (window, op->grid->windows) need_all(context, window->view);
}

Demand plan_demand(Arena *arena, const Function *kernel, const Reuse *reuse) {
  size_t values = (size_t)kernel->value_count;
  Flow flow = {.demand.values = arena_alloc(arena, values, sizeof *flow.demand.values),
               .changed = true};
  VEC_EACH (window, reuse->grid->windows) {
    if (!(window->mode & MODE_OUT)) continue;
    for (int axis = 0, kept = 0; axis < window->source->type->rank; axis++)
      if (!window->dropped[axis])
        raise_need(&flow, window->view, kept++,
                   need_of_output(&flow.demand, reuse, (Edge){window, axis}));
  }
  VEC_EACH (operand, kernel->operands) need_all(&flow, operand->value);
  walk_ops(kernel->body, seed_outputs, &flow);
  for (int round = 0; flow.changed && round < MAX_ROUNDS; round++) {
    flow.changed = false;
    flow_block(&flow, kernel->body);
  }
  if (flow.changed) memset(flow.demand.values, EVERYTHING, values * sizeof *flow.demand.values);
  return flow.demand;
}
