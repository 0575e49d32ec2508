// Where a step stands in its grid: its block indices, and whether it starts or ends a visit.
#include "backend/pallas/adapt/adapter.h"

enum { BACK = -1, AHEAD = 1 };

Nest open_when(Builder *b, Value *condition) {
  if (!is_constant(condition)) return open_if(b, condition);
  Nest when = {.outer = b->block};
  if (!constant_int(condition)) b->block = new_block(b->c);
  return when;
}

void close_when(Builder *b, Nest *when) {
  if (when->op)
    close_nest(b, when, 0, NULL);
  else
    b->block = when->outer;
}

Steps count_steps(Adapter *a, const Grid *old) {
  Builder *b = &a->r.b;
  Steps steps = {.old = old};
  for (int i = 0; i < old->axes.count; i++)
    steps.lengths[i] = mapped(&a->r, old->axes.items[i].length);
  if (!old->axes.count || old->axes.items[0].kind != AXIS_CORE) return steps;
  // The first cores take one step more than the others.
  Value *share = build_with_int(b, OP_DIV, steps.lengths[0], core_count(b->f));
  Value *spare = build_with_int(b, OP_MOD, steps.lengths[0], core_count(b->f));
  steps.dealt_from = build_binary(b, OP_MUL, own_core(a), share);
  steps.lengths[0] = share;
  if (is_constant(spare) && constant_int(spare) == 0) return steps;
  Value *takes_more = build_binary(b, OP_LT, own_core(a), spare);
  steps.lengths[0] = build_binary(b, OP_ADD, share, build_convert(b, takes_more, ELEM_I64));
  steps.dealt_from =
      build_binary(b, OP_ADD, steps.dealt_from, build_binary(b, OP_MIN, own_core(a), spare));
  return steps;
}

void enter_step(Adapter *a, const Steps *steps) {
  for (int i = 0; i < steps->old->axes.count; i++) {
    Value *index = steps->indices[i];
    if (i == 0 && steps->dealt_from)
      index = build_binary(&a->r.b, OP_ADD, steps->dealt_from, index);
    map_value(&a->r, steps->old->axes.items[i].index, index);
  }
}

Value **map_results(Adapter *a, const Window *old) {
  a->is_in_map = true;
  rewrite_ops(&a->r, old->map);
  a->is_in_map = false;
  a->r.b.loc = old->loc;
  Value **index = NEW_ARRAY(a->r.b.c->arena, Value *, old->map->results.count);
  for (int axis = 0; axis < old->map->results.count; axis++)
    index[axis] = mapped(&a->r, old->map->results.items[axis]);
  return index;
}

static Value *end_of_axis(Builder *b, const Steps *steps, int axis, int direction) {
  return direction == BACK ? index_constant(b->c, 0)
                           : build_with_int(b, OP_SUB, steps->lengths[axis], 1);
}

static Value *is_at_end(Builder *b, const Steps *steps, int axis, int direction) {
  if (is_constant(steps->lengths[axis]) && constant_int(steps->lengths[axis]) == 1)
    return bool_constant(b->c, true);
  return build_binary(b, OP_EQ, steps->indices[axis], end_of_axis(b, steps, axis, direction));
}

Value *is_first_step(Adapter *a, const Steps *steps) {
  Builder *b = &a->r.b;
  Value *is_first = bool_constant(b->c, true);
  for (int axis = 0; axis < steps->old->axes.count; axis++)
    is_first = build_binary(b, OP_AND, is_first, is_at_end(b, steps, axis, BACK));
  return is_first;
}

// Whether the map gives each axis that it reads as it is, so that any step along one moves the
// block.
static bool passes_indices_on(const Steps *steps, const Window *old) {
  VEC_EACH (axis, steps->old->axes) {
    bool is_result = false;
    VEC_EACH (result, old->map->results) is_result |= *result == axis->index;
    if (!is_result && block_uses(old->map, axis->index)) return false;
  }
  return true;
}

// Whether the chain has no step on that side, or has one with another block.
static Value *differs_from_neighbour(Adapter *a, const Steps *steps, const Window *old,
                                     int direction) {
  Builder *b = &a->r.b;
  Steps neighbour = *steps;
  Value *carries = bool_constant(b->c, true);
  for (int axis = steps->old->axes.count - 1; axis >= 0; axis--) {
    if (steps->old->axes.items[axis].kind == AXIS_PARALLEL) break;
    Value *wraps = is_at_end(b, steps, axis, direction);
    Value *moved = build_with_int(b, direction == BACK ? OP_SUB : OP_ADD, steps->indices[axis], 1);
    moved = build_select(b, wraps, end_of_axis(b, steps, axis, -direction), moved);
    neighbour.indices[axis] = build_select(b, carries, moved, steps->indices[axis]);
    carries = build_binary(b, OP_AND, carries, wraps);
  }
  enter_step(a, &neighbour);
  Value **theirs = map_results(a, old);
  enter_step(a, steps);
  Value **ours = map_results(a, old), *differs = carries;
  for (int axis = 0; axis < old->map->results.count; axis++)
    if (!same_expression(ours[axis], theirs[axis]))
      differs = build_binary(b, OP_OR, differs, build_binary(b, OP_NE, ours[axis], theirs[axis]));
  return differs;
}

static Value *is_end_of_visit(Adapter *a, const Steps *steps, const Window *old, int direction) {
  bool is_output = old->mode & MODE_OUT;
  if (is_output && !passes_indices_on(steps, old))
    return differs_from_neighbour(a, steps, old, direction);
  Builder *b = &a->r.b;
  Value *is_end = bool_constant(b->c, true);
  for (int axis = steps->old->axes.count - 1; axis >= 0; axis--) {
    const Axis *along = &steps->old->axes.items[axis];
    bool moves = block_uses(old->map, along->index);
    // An input may come back to a block, and fetching one again does no harm.
    if (along->kind == AXIS_PARALLEL || (moves && !is_output)) break;
    if (!moves) is_end = build_binary(b, OP_AND, is_at_end(b, steps, axis, direction), is_end);
  }
  return is_end;
}

Value *starts_visit(Adapter *a, const Steps *steps, const Window *old) {
  return is_end_of_visit(a, steps, old, BACK);
}

Value *ends_visit(Adapter *a, const Steps *steps, const Window *old) {
  return is_end_of_visit(a, steps, old, AHEAD);
}
