// The scalars in memory that the walk can know: those of tables that were given, and those that a
// kernel writes to @smem, such as a counter, the slot of a double buffer or a table for the next.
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

Part *array_part(Walker *w, Frame *frame, const Value *array) {
  Part *part = map_get_pointer(&frame->arrays, array);
  if (!part) {
    part = NEW(w->arena, Part);
    map_put_pointer(&frame->arrays, array, part);
  }
  return part;
}

// Finds a view or array in a known array or in followed scratch.
static bool find_part(Walker *w, const Value *value, Part *part) {
  if (slice_of(value))
    return find_part(w, op_arg(value->op, 0), part) && take_slice(w, value->op, part);
  if (value->op && value->op->code == OP_RESHAPE)
    return find_part(w, op_arg(value->op, 0), part) && take_reshape(w, value->op, part);
  *part = *array_part(w, w->frame, value);
  return w->frame->outline->followed[value->id] ? take_shape(w, value, part) : part->data != NULL;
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

static Symbol cell_symbol(Walker *w, const Value *scratch, int64_t position) {
  const Cell *cell = cell_at(w, scratch, position);
  bool is_fresh =
      cell->written > w->forgotten && cell->written > cell_at(w, scratch, WHOLE_BUFFER)->written;
  return is_fresh ? cell->symbol : unknown_symbol(DOUBT_DATA);
}

Symbol load_cell(Walker *w, Value *view) {
  Part part;
  if (view->type->space != SPACE_SMEM || !find_part(w, view, &part))
    return unknown_symbol(DOUBT_DATA);
  if (part.data) return scalar_symbol(load_scalar(view->type->elem, part.data, part.offset));
  return cell_symbol(w, view_root(view), part.offset);
}

Part written_part(Walker *w, const Value *table) {
  Part part;
  if (!table || !w->frame->outline->followed[table->id] || !find_part(w, table, &part))
    return (Part){0};
  Elem elem = table->type->elem;
  int64_t count = saturated_product(table->type->rank, part.dims), number;
  for (int64_t i = 0; i < count; i++) {
    Symbol symbol = cell_symbol(w, table, i);
    if (!pin_symbol(&w->domain, &symbol, &number)) return (Part){0};
  }
  void *data = NEW_ARRAY(w->arena, int64_t, count + 1);
  w->domain.fuel -= (count + 1) * (int64_t)sizeof(int64_t);
  for (int64_t i = 0; i < count; i++)
    store_scalar((Scalar){elem, (uint64_t)cell_symbol(w, table, i).low.constant}, data, i);
  part.data = data;
  return part;
}
