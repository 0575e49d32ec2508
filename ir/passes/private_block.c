// A visit begins at the first step of a chain, and wherever the block's index differs from that of
// the step before.
#include "ir/passes/private_block.h"

static Value **block_index(Rewriter *r, const Block *map) {
  rewrite_ops(r, map);
  Value **index = NEW_ARRAY(r->b.c->arena, Value *, map->results.count);
  for (int axis = 0; axis < map->results.count; axis++)
    index[axis] = mapped(r, map->results.items[axis]);
  return index;
}

// Maps the axes to the step before, and gives whether there is none. Then they wrap around to the
// chain's last step, where the map is just as safe to compute.
static Value *step_back(Rewriter *r, const Grid *grid) {
  Builder *b = &r->b;
  Value *borrow = bool_constant(b->c, true);
  for (int i = grid->axes.count - 1; i >= 0 && grid->axes.items[i].kind != AXIS_PARALLEL; i--) {
    const Axis *axis = &grid->axes.items[i];
    Value *index = mapped(r, axis->index), *at_start = build_with_int(b, OP_EQ, index, 0);
    Value *before =
        build_with_int(b, OP_SUB, build_select(b, at_start, mapped(r, axis->length), index), 1);
    map_value(r, axis->index, build_select(b, borrow, before, index));
    borrow = build_binary(b, OP_AND, borrow, at_start);
  }
  return borrow;
}

static Value *begins_visit(Rewriter *r, const Grid *grid, const Block *map) {
  Value *indices[MAX_GRID_AXES] = {0};
  for (int i = 0; i < grid->axes.count; i++) indices[i] = mapped(r, grid->axes.items[i].index);
  Value **now = block_index(r, map);
  Value *begins = step_back(r, grid);
  Value **before = block_index(r, map);
  for (int i = 0; i < grid->axes.count; i++) map_value(r, grid->axes.items[i].index, indices[i]);
  for (int axis = 0; axis < map->results.count; axis++)
    if (now[axis] != before[axis])
      begins =
          build_binary(&r->b, OP_OR, begins, build_binary(&r->b, OP_NE, now[axis], before[axis]));
  return begins;
}

void refresh_private_block(Rewriter *r, const Grid *old_grid, const Window *old, Value *fetched) {
  Value *begins = begins_visit(r, old_grid, old->map), *scratch = mapped(r, old->view);
  r->b.loc = old->loc;
  Nest refresh = open_if(&r->b, begins);
  if (fetched->type->space == SPACE_SMEM) {
    APPEND(&r->b, OP_COPY, fetched, scratch);
  } else {
    Value *contents = build_load(&r->b, fetched);
    APPEND(&r->b, OP_STORE, scratch, contents);
  }
  close_nest(&r->b, &refresh, 0, NULL);
}
