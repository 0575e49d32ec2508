// The scalars in memory that the walk can know: those of tables that were given, and those that a
// kernel keeps in @smem scratch, such as a counter or the slot of a double buffer.
#include "ir/analysis/cost/walk.h"

#include "ir/query.h"

enum { WHOLE_BUFFER = -1 };

typedef struct Cell {
  int64_t written; // for WHOLE_BUFFER, when its cells were last forgotten
  Symbol symbol;
} Cell;

static bool pin_value(Walker *w, const Value *value, int64_t *number) {
  Symbol symbol = symbol_of(w, value);
  return pin_symbol(&w->domain, &symbol, number);
}

bool lay_out_densely(Part *part, int rank) {
  int64_t stride = 1;
  for (int axis = rank - 1; axis >= 0; axis--) {
    part->strides[axis] = stride;
    if (part->dims[axis] < 0 || __builtin_mul_overflow(stride, part->dims[axis], &stride))
      return false;
  }
  return true;
}

static bool take_shape(Walker *w, const Value *value, Part *part) {
  for (int axis = 0; axis < value->type->rank; axis++)
    if (!pin_value(w, value->dims[axis], &part->dims[axis])) return false;
  return lay_out_densely(part, value->type->rank);
}

static bool take_slice(Walker *w, const Op *slice, Part *part) {
  for (int axis = 0, kept = 0; axis < slice->ints.count; axis++) {
    int64_t start, count = 1, step = op_int(slice, axis);
    if (!pin_value(w, slice_start(slice, axis), &start) ||
        (step && !pin_value(w, op_result(slice)->dims[kept], &count)) || start < 0 || count < 1 ||
        start + (Wide)(count - 1) * step >= part->dims[axis])
      return false;
    part->offset += start * part->strides[axis];
    if (!step) continue;
    part->dims[kept] = count;
    part->strides[kept++] = count > 1 ? part->strides[axis] * step : 0;
  }
  return true;
}

static bool take_reshape(Walker *w, const Op *reshape, Part *part) {
  int rank = op_arg(reshape, 0)->type->rank;
  Part dense = *part;
  lay_out_densely(&dense, rank);
  for (int axis = 0; axis < rank; axis++)
    if (part->dims[axis] > 1 && part->strides[axis] != dense.strides[axis]) return false;
  return take_shape(w, op_result(reshape), part) &&
         saturated_product(op_result(reshape)->type->rank, part->dims) ==
             saturated_product(rank, dense.dims);
}

// Finds a view or array in a given operand or in followed scratch.
static bool find_part(Walker *w, const Value *value, Part *part) {
  if (slice_of(value))
    return find_part(w, op_arg(value->op, 0), part) && take_slice(w, value->op, part);
  if (value->op && value->op->code == OP_RESHAPE)
    return find_part(w, op_arg(value->op, 0), part) && take_reshape(w, value->op, part);
  const Outline *outline = w->frame->outline;
  *part = (Part){0};
  if (outline->followed[value->id]) return take_shape(w, value, part);
  for (int i = 0; i < outline->f->operands.count; i++)
    if (outline->f->operands.items[i].value == value) *part = w->frame->given[i];
  return part->data != NULL;
}

Part given_part(Walker *w, const Value *array) {
  Part part;
  return find_part(w, array, &part) ? part : (Part){0};
}

static Cell *cell_at(Walker *w, const Value *scratch, int64_t position) {
  const int64_t key[] = {scratch->id, position};
  Cell *cell = map_get(&w->frame->cells, key, sizeof key);
  if (!cell) {
    cell = NEW(w->arena, Cell);
    map_put(&w->frame->cells, key, sizeof key, cell);
    w->domain.fuel -= (int64_t)sizeof *cell;
  }
  return cell;
}

void forget_cells(Walker *w, const Value *scratch) {
  cell_at(w, scratch, WHOLE_BUFFER)->written = w->clock;
}

void forget_all_cells(Walker *w) { w->forgotten = w->clock; }

void store_cell(Walker *w, Value *view, Symbol symbol) {
  Part part;
  if (w->unsure) symbol = unknown_symbol(DOUBT_DATA);
  if (find_part(w, view, &part))
    *cell_at(w, view_root(view), part.offset) = (Cell){++w->clock, symbol};
  else
    forget_cells(w, view_root(view));
}

Symbol load_cell(Walker *w, Value *view) {
  Part part;
  if (view->type->space != SPACE_SMEM || !find_part(w, view, &part))
    return unknown_symbol(DOUBT_DATA);
  if (part.data) return scalar_symbol(load_scalar(view->type->elem, part.data, part.offset));
  const Cell *cell = cell_at(w, view_root(view), part.offset);
  bool is_fresh = cell->written > w->forgotten &&
                  cell->written > cell_at(w, view_root(view), WHOLE_BUFFER)->written;
  return is_fresh ? cell->symbol : unknown_symbol(DOUBT_DATA);
}
