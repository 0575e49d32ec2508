// A product reads only the rows that are needed, and only as deep as either operand is not padding,
// so it can mostly read an edge block where it lies. A packed one it does not read again at all.
#include "backend/host/tiles/dot/blocks.h"

#include "backend/host/tiles/loops/tile.h"
#include "backend/host/tiles/window.h"
#include "ir/query.h"

static bool is_made_by(const Value *value, OpCode code) {
  return value->op && value->op->code == code;
}

// What the tile is a load of, or a transposed load; else NULL.
static const Value *loaded_view(const Value *tile) {
  if (is_made_by(tile, OP_TRANSPOSE)) tile = op_arg(tile->op, 0);
  return is_made_by(tile, OP_LOAD) ? op_arg(tile->op, 0) : NULL;
}

typedef struct Search {
  const Lowering *l;
  const Value *view;
  bool has_other_reader;
} Search;

static void check_values(Search *search, const ValueList *values) {
  VEC_EACH (value, *values)
    search->has_other_reader |= *value == search->view || loaded_view(*value) == search->view;
}

static void check_readers(Op *op, void *context) {
  Search *search = context;
  if (op->code == OP_DOT) return;
  if (op->results.count == 1 && loaded_view(op_result(op)) == search->view) {
    search->has_other_reader |= !usage_of(search->l, op_result(op))->deferred;
    return;
  }
  check_values(search, &op->args);
  for (int i = 0; i < 2 && op->regions[i]; i++) check_values(search, &op->regions[i]->results);
}

bool only_feeds_dots(const Lowering *l, const Op *grid, const Window *window) {
  Search search = {l, .view = window->view};
  walk_ops(grid->regions[0], check_readers, &search);
  return !search.has_other_reader;
}

static const OpenWindow *unfetched_window(const Lowering *l, const Value *tile) {
  const Value *view = loaded_view(tile);
  const Storage *storage = view ? l->values[view->id].region->storage : NULL;
  return storage ? storage->unfetched : NULL;
}

void fetch_operand(Lowering *l, const Value *tile) {
  const OpenWindow *open = unfetched_window(l, tile);
  if (open) buffer_block(l, open, open->is_buffered);
}

Formula formula_in_array(const Value *tile, const Formula *fetched) {
  Lowering *l = fetched->l;
  const OpenWindow *open = unfetched_window(l, tile);
  if (!open) return *fetched;
  const Value *view = open->window->view;
  Region bound = *l->values[view->id].region;
  bind_region(l, view, open->in_array);
  Formula f = formula_of(l, tile, false);
  bind_region(l, view, bound);
  return f;
}

Region fetch_part(Lowering *l, const Value *tile, const Region *fetched, Value *const *lengths) {
  const OpenWindow *open = unfetched_window(l, tile);
  if (!open) return *fetched;
  Value *by_view_axis[MAX_RANK];
  Region part = open->in_array;
  for (int axis = 0; axis < part.rank; axis++) {
    int view_axis = is_made_by(tile, OP_TRANSPOSE) ? (int)op_int(tile->op, axis) : axis;
    by_view_axis[view_axis] = lengths[axis];
    part.dims[axis] = fetched->dims[axis];
    part.strides[axis] = open->in_array.strides[view_axis];
  }
  Value *is_cut = passes_edge(l, open, by_view_axis);
  buffer_block(l, open, is_cut);
  return choose_region(l, is_cut, fetched, &part);
}

Value *nonzero_length(Lowering *l, const Value *tile, int axis) {
  const Op *op = tile->op;
  if (!op) return NULL;
  if (op->code == OP_TRANSPOSE) return nonzero_length(l, op_arg(op, 0), (int)op_int(op, axis));
  if (op->code == OP_CONVERT) return nonzero_length(l, op_arg(op, 0), axis);
  if (op->code != OP_LOAD || op_arg(op, 0)->op) return NULL;
  const Storage *storage = l->values[op_arg(op, 0)->id].region->storage;
  return storage ? storage->nonzero[axis] : NULL;
}
