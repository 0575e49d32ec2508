// Slices, with their bounds checks, and the loads and stores that go through them.
#include "backend/interp/faults.h"
#include "backend/interp/races.h"

#include <inttypes.h>

static bool is_inside(int64_t start, int64_t count, int64_t step, int64_t length) {
  if (start < 0 || count < 0 || start > length) return false;
  if (count == 0) return true;
  return start < length && (step == 0 || count - 1 <= (length - 1 - start) / step);
}

static void report_outside(Frame *frame, const Op *op, int axis, int64_t start, int64_t count,
                           int64_t length) {
  Arena *arena = frame->run->arena;
  const Value *base = op_arg(op, 0);
  const View *view = view_of(frame, base);
  const char *name = name_or(base, base->type->kind == TYPE_VIEW ? view->memory->name : NULL);
  const char *picked = op_int(op, axis) == 0
                           ? arena_printf(arena, "position %" PRId64, start)
                           : arena_printf(arena, "the range %" PRId64 " +: %" PRId64, start, count);
  Diagnostic *outside =
      fault(frame, CODE_OUT_OF_BOUNDS, op->loc, "%s is outside axis %d%s, whose length is %" PRId64,
            picked, axis, name ? arena_printf(arena, " of `%s`", name) : "", length);
  if (start < 0) add_help(outside, "a negative position does not count from the end");
}

// Narrows `shape`, that of the base, to what a SLICE or INSERT picks.
static bool pick(Frame *frame, const Op *op, Strided *shape) {
  for (int axis = 0; axis < op->ints.count; axis++) {
    int64_t start = 0, count = 0, step = op_int(op, axis);
    if (!deciding_int(frame, slice_start(op, axis), op->loc, "an index", &start) ||
        !deciding_int(frame, slice_count(op, axis), op->loc, "an index", &count))
      return false;
    if (!is_inside(start, count, step, shape->dims[axis])) {
      report_outside(frame, op, axis, start, count, shape->dims[axis]);
      return false;
    }
    narrow_strided(shape, axis, start, count);
    if (step > 1 && count > 1) shape->strides[axis] *= step;
  }
  for (int axis = op->ints.count - 1; axis >= 0; axis--)
    if (op_int(op, axis) == 0) drop_strided_axis(shape, axis);
  return true;
}

static Strided whole_tile(const Type *type) { return dense_strided(type->rank, type->dims); }

// The elements at `shape`, as a scalar or tile. Each with a mark other than 0 is undefined.
static Datum read_elements(Frame *frame, const Type *type, const void *elements,
                           const uint8_t *marks, const Strided *shape) {
  if (type->rank == 0)
    return (Datum){.scalar = load_scalar(type->elem, elements, shape->offset),
                   .undefined = marks && marks[shape->offset]};
  Tile *tile = new_tile(frame->run->arena, type, marks != NULL);
  Strided whole = whole_tile(type);
  copy_strided(tile->data.elements, &whole, elements, shape, elem_bytes(type->elem));
  if (marks) {
    uint8_t *undefined = tile->data.undefined;
    copy_strided(undefined, &whole, marks, shape, 1);
    for (int64_t i = 0, count = strided_count(&whole); i < count; i++)
      undefined[i] = !!undefined[i];
  }
  return datum_from_tile(tile);
}

// Puts a scalar or tile at `shape`. With `marks`, an undefined element leaves `mark` there.
static void write_elements(Datum datum, void *elements, uint8_t *marks, uint8_t mark,
                           const Strided *shape) {
  if (!datum.tile) {
    store_scalar(datum.scalar, elements, shape->offset);
    if (marks) marks[shape->offset] = datum.undefined ? mark : 0;
    return;
  }
  const TileData *tile = &datum.tile->data;
  Strided whole = whole_tile(tile->type);
  copy_strided(elements, shape, tile->elements, &whole, elem_bytes(tile->type->elem));
  if (marks && !tile->undefined) fill_strided(marks, shape, &(uint8_t){0}, 1);
  if (!tile->undefined) return;
  for (RowWalk row = first_row(shape); row.valid; next_row(&row))
    for (int64_t i = 0; i < row.length; i++)
      marks[row.offset + i * row.stride] = tile->undefined[row.position + i] ? mark : 0;
}

static bool has_undefined(Datum datum) {
  return datum.tile ? datum.tile->data.undefined != NULL : datum.undefined;
}

bool run_slice(Frame *frame, const Op *op) {
  Datum base = datum_of(frame, op_arg(op, 0));
  Strided shape = base.view ? base.view->shape : whole_tile(op_arg(op, 0)->type);
  if (!pick(frame, op, &shape)) return false;
  const Value *result = op_result(op);
  if (base.view)
    set_view(frame, result, new_view(frame->run->arena, base.view->memory, shape));
  else
    set_datum(frame, result,
              read_elements(frame, result->type, base.tile->data.elements,
                            base.tile->data.undefined, &shape));
  return true;
}

static bool insert_into_tile(Frame *frame, const Op *op) {
  Datum base = datum_of(frame, op_arg(op, 0)), part = datum_of(frame, VEC_LAST(op->args));
  Strided whole = whole_tile(op_arg(op, 0)->type), shape = whole;
  if (!pick(frame, op, &shape)) return false;
  Tile *tile =
      new_tile(frame->run->arena, op_result(op)->type, has_undefined(base) || has_undefined(part));
  write_elements(base, tile->data.elements, tile->data.undefined, 1, &whole);
  write_elements(part, tile->data.elements, tile->data.undefined, 1, &shape);
  set_datum(frame, op_result(op), datum_from_tile(tile));
  return true;
}

bool run_insert(Frame *frame, const Instruction *insert) {
  const Op *op = insert->op;
  if (op_result(op)->type->kind != TYPE_ARRAY) return insert_into_tile(frame, op);
  Arena *arena = frame->run->arena;
  View *array = retain_view(view_of(frame, op_arg(op, 0)));
  View *part = retain_view(view_of(frame, VEC_LAST(op->args)));
  release_values(frame, &insert->spent);
  array = writable_array(arena, array);
  set_view(frame, op_result(op), array);
  View place = *array;
  bool ok = pick(frame, op, &place.shape) &&
            check_same_dims(frame, op->loc, "this part of the array", &place.shape, &part->shape);
  if (ok) move_elements(arena, &place, part);
  release_view(part);
  return ok;
}

// A view's lengths are known only at run time, when they were not static.
static bool check_fits(Frame *frame, const Op *op, const View *view, const Type *type) {
  Strided whole = whole_tile(type);
  return check_same_dims(frame, op->loc, "the view", &view->shape, &whole);
}

bool run_load(Frame *frame, const Op *op) {
  const View *view = view_of(frame, op_arg(op, 0));
  const Type *type = op_result(op)->type;
  if (!check_fits(frame, op, view, type) || !touch(frame->core, view, ACCESS_LOAD, &op->loc))
    return false;
  const uint8_t *states = type->rank > 0 && all_defined(view) ? NULL : view->memory->states;
  set_datum(frame, op_result(op),
            read_elements(frame, type, view->memory->elements, states, &view->shape));
  return true;
}

bool run_store(Frame *frame, const Op *op) {
  const View *view = view_of(frame, op_arg(op, 0));
  if (!check_fits(frame, op, view, op_arg(op, 1)->type) ||
      !touch(frame->core, view, ACCESS_STORE, &op->loc))
    return false;
  Datum datum = datum_of(frame, op_arg(op, 1));
  if (has_undefined(datum)) {
    set_states(frame->run->arena, view, ELEMENT_UNDEFINED);
    view->memory->undefined_store = &op->loc;
  }
  write_elements(datum, view->memory->elements, view->memory->states, ELEMENT_UNDEFINED,
                 &view->shape);
  return true;
}
