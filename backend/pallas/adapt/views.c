// Views as Pallas has them: a strided one can only be loaded or stored, straight from its memory,
// and VMEM takes no scalars.
#include "backend/pallas/adapt/adapter.h"

static const Op *slice_of(const Value *view) {
  return view->op && view->op->code == OP_SLICE ? view->op : NULL;
}

// The first of the view's axes that has a stride, or -1.
static int strided_axis(const Value *view) {
  const Op *slice = slice_of(view);
  for (int axis = 0, kept = 0; slice && axis < slice->ints.count; axis++) {
    if (op_int(slice, axis) > 1) return kept;
    kept += op_int(slice, axis) != 0;
  }
  return -1;
}

Value *slice_view(Builder *b, Value *view, const Range *ranges) {
  const Op *outer = view->name ? NULL : slice_of(view);
  Value *base = outer ? op_arg(outer, 0) : view;
  Range joined[MAX_RANK];
  for (int axis = 0; axis < base->type->rank; axis++) {
    Range *range = &joined[axis];
    *range = outer ? slice_range(outer, axis) : whole_range(b->c, base, axis);
    if (range->step == 0) continue;
    Value *offset = build_with_int(b, OP_MUL, ranges->start, range->step);
    *range = (Range){build_binary(b, OP_ADD, range->start, offset), ranges->count,
                     range->step * ranges->step};
    if (range->step > 1 && is_constant(range->count) && constant_int(range->count) <= 1)
      range->step = 1;
    ranges++;
  }
  return build_slice(b, base, joined);
}

void adapt_view_slice(Adapter *a, const Op *slice) {
  Range ranges[MAX_RANK];
  for (int axis = 0; axis < slice->ints.count; axis++)
    ranges[axis] = (Range){mapped(&a->r, slice_start(slice, axis)),
                           mapped(&a->r, slice_count(slice, axis)), op_int(slice, axis)};
  Value *view = slice_view(&a->r.b, mapped(&a->r, op_arg(slice, 0)), ranges);
  const Type *type = view->type;
  // A name makes it a Ref of its own. A table cannot be one, as it is an array outside the kernel.
  if ((type->rank > 0 || elem_is_semaphore(type->elem)) && element_count(type) != DYNAMIC &&
      strided_axis(view) < 0 && type->space != SPACE_SMEM)
    view->name = op_result(slice)->name;
  map_value(&a->r, op_result(slice), view);
}

// The view with its dropped axes back, where Pallas needs them: VMEM takes no scalar, and the plain
// interpret mode cannot mix strides with single positions.
static Value *accessible(Builder *b, Value *view, bool stores) {
  const Op *slice = slice_of(view);
  bool stores_scalar = stores && view->type->rank == 0 && view->type->space == SPACE_VMEM;
  if (!slice || (!stores_scalar && strided_axis(view) < 0)) return view;
  Range ranges[MAX_RANK];
  for (int axis = 0; axis < slice->ints.count; axis++) {
    ranges[axis] = slice_range(slice, axis);
    if (ranges[axis].step == 0) ranges[axis].step = 1;
  }
  return build_slice(b, op_arg(slice, 0), ranges);
}

Value *load_value(Builder *b, Value *view) {
  Value *value = build_load(b, accessible(b, view, false));
  return view->type->rank ? build_reshape(b, value, view->type->rank, view->type->dims) : value;
}

void store_value(Builder *b, Value *view, Value *value) {
  view = accessible(b, view, true);
  const Type *type = view->type;
  APPEND(b, OP_STORE, view,
         (value->type->rank ? build_reshape : build_broadcast)(b, value, type->rank, type->dims));
}

static Value *one_position(Builder *b, Value *view, int axis, Value *position) {
  Range ranges[MAX_RANK];
  for (int other = 0; other < view->type->rank; other++)
    ranges[other] = whole_range(b->c, view, other);
  ranges[axis] = (Range){position, index_constant(b->c, 1), 1};
  return slice_view(b, view, ranges);
}

// A strided copy becomes one for each position. Their bytes add up to the same count.
void add_transfer(Adapter *a, OpCode code, int count, Value *const *args) {
  Builder *b = &a->r.b;
  int first = code == OP_WAIT_BYTES, axis = strided_axis(args[first]);
  if (axis < 0) axis = strided_axis(args[1]);
  if (element_count(args[1]->type) == 0) return;
  if (axis < 0) {
    a->result.widens_bools |= args[1]->type->elem == ELEM_BOOL;
    a->has_sized_copies |= element_count(args[1]->type) == DYNAMIC;
    append_op(b, code, count, args);
    return;
  }
  Nest loop = open_for(b, index_constant(b->c, 0), args[1]->dims[axis], 1, 0, NULL);
  Value **parts = arena_copy(b->c->arena, args, (size_t)count, sizeof(Value *));
  for (int i = first; i < 2; i++) parts[i] = one_position(b, args[i], axis, loop.counter);
  add_transfer(a, code, count, parts);
  close_nest(b, &loop, 0, NULL);
}

Value *own_core(Adapter *a) { return VEC_LAST(a->r.b.f->mesh).index; }

Value *add_scratch(Adapter *a, const char *name, Elem elem, Space space, int rank,
                   const int64_t *dims) {
  Builder *b = &a->r.b;
  Value *lengths[MAX_RANK];
  for (int axis = 0; axis < rank; axis++) lengths[axis] = index_constant(b->c, dims[axis]);
  Value *view = new_shaped_value(b, elem, space, rank, lengths);
  view->name = name;
  VEC_PUSH(b->c->arena, a->grid->scratch, (Scratch){b->loc, view});
  a->result.runs_in_order |= space == SPACE_HBM;
  return view;
}

void adapt_scratch(Adapter *a, Value *old, Loc loc) {
  Builder *b = &a->r.b;
  Type type = *old->type;
  b->loc = loc;
  if (receives_handovers(a, old)) type.elem = ELEM_SEM;
  // The cores of a chip share HBM, so each gets a part of a longer array.
  int64_t parts = type.space == SPACE_HBM ? core_count(b->f) : 1;
  type.dims[0] *= parts;
  Value *view = add_scratch(a, old->name, type.elem, type.space, type.rank, type.dims);
  if (parts > 1) {
    Range ranges[MAX_RANK];
    for (int axis = 0; axis < type.rank; axis++) ranges[axis] = whole_range(b->c, view, axis);
    ranges[0].count = index_constant(b->c, old->type->dims[0]);
    ranges[0].start = build_binary(b, OP_MUL, own_core(a), ranges[0].count);
    view = build_slice(b, view, ranges);
  }
  map_value(&a->r, old, view);
}

bool check_fixed_shape(Compiler *c, const Value *value, Loc loc) {
  bool is_fixed = true;
  for (int axis = 0; axis < value->type->rank; axis++)
    is_fixed &= value->type->dims[axis] != DYNAMIC;
  if (is_fixed) return true;
  add_help(
      report_error(c->diagnostics, CODE_UNSUPPORTED, loc,
                   "JAX needs every shape at build time, and this `%s` has a run-time length",
                   type_name(c->arena, value->type)),
      "make the length a `size` or `const`, or use the longest and pass the length as a param");
  return false;
}
