// Follows positions through the operations that only move elements.
#include "ir/analysis/affine/tiles.h"

#include <isl/id.h>

static isl_pw_aff *coordinate(Affine *a, int axis) {
  return affine_parameter(affine_coordinate(a, axis));
}

static isl_pw_aff *times(Affine *a, isl_pw_aff *x, int64_t factor) {
  return isl_pw_aff_scale_val(x, isl_val_int_from_si(a->ctx, factor));
}

static isl_pw_aff *modulo(Affine *a, isl_pw_aff *x, int64_t length) {
  return isl_pw_aff_mod_val(x, isl_val_int_from_si(a->ctx, length));
}

Position own_position(Affine *a, int rank) {
  Position position = {.rank = rank};
  for (int axis = 0; axis < rank; axis++) position.along[axis] = coordinate(a, axis);
  return position;
}

void free_position(Position *position) {
  for (int axis = 0; axis < position->rank; axis++)
    position->along[axis] = isl_pw_aff_free(position->along[axis]);
}

bool is_known_position(const Position *position) {
  for (int axis = 0; axis < position->rank; axis++)
    if (!position->along[axis]) return false;
  return true;
}

isl_pw_aff *affine_length(Affine *a, const Value *shaped, int axis) {
  int64_t length = shaped->type->dims[axis];
  return length == DYNAMIC ? affine_value(a, shaped->dims[axis]) : affine_constant(a, length);
}

isl_set *affine_box(Affine *a, const Value *shaped) {
  isl_set *box = affine_everywhere(a);
  for (int axis = 0; axis < shaped->type->rank; axis++)
    box = isl_set_intersect(box, affine_between(affine_constant(a, 0), coordinate(a, axis),
                                                affine_length(a, shaped, axis)));
  return box;
}

Position position_in_base(Affine *a, const Op *slice, Position position) {
  Position base = {.rank = slice->ints.count};
  for (int axis = 0, kept = 0; axis < base.rank; axis++) {
    int64_t step = op_int(slice, axis);
    base.along[axis] = affine_value(a, slice_start(slice, axis));
    if (step)
      base.along[axis] = isl_pw_aff_add(base.along[axis], times(a, position.along[kept++], step));
  }
  return base;
}

static Position before_broadcast(Affine *a, const Type *from, const Type *to) {
  Position source = {.rank = from->rank};
  for (int axis = 0; axis < from->rank; axis++)
    source.along[axis] =
        from->dims[axis] == 1 ? affine_constant(a, 0) : coordinate(a, axis + to->rank - from->rank);
  return source;
}

static Position before_reshape(Affine *a, const Type *from, const Type *to) {
  Position source = {.rank = from->rank};
  if (element_count(from) < 1 || element_count(to) < 1) return source;
  isl_pw_aff *flat = affine_constant(a, 0);
  for (int axis = 0; axis < to->rank; axis++)
    flat = isl_pw_aff_add(times(a, flat, to->dims[axis]), coordinate(a, axis));
  for (int axis = from->rank - 1; axis >= 0; axis--) {
    source.along[axis] = modulo(a, isl_pw_aff_copy(flat), from->dims[axis]);
    isl_val *length = isl_val_int_from_si(a->ctx, from->dims[axis]);
    flat = isl_pw_aff_floor(isl_pw_aff_scale_down_val(flat, length));
  }
  isl_pw_aff_free(flat);
  return source;
}

static isl_pw_aff *roll_distance(Affine *a, const Op *roll) {
  isl_pw_aff *shift = affine_value(a, op_arg(roll, 1));
  int64_t stride_axis = op_int(roll, 1), stride;
  if (stride_axis < 0) return shift;
  if (!known_int(op_arg(roll, 2), &stride)) return isl_pw_aff_free(shift);
  return isl_pw_aff_add(shift, times(a, coordinate(a, (int)stride_axis), stride));
}

// For the operations that change the position along one axis.
static Position before_move(Affine *a, const Op *op) {
  const Type *from = op_arg(op, 0)->type;
  Position source = own_position(a, from->rank);
  int64_t length = from->dims[op_int(op, 0)];
  isl_pw_aff **along = &source.along[op_int(op, 0)];
  if (op->code == OP_FLIP) *along = isl_pw_aff_sub(affine_constant(a, length - 1), *along);
  if (op->code == OP_REPEAT) *along = modulo(a, *along, length);
  if (op->code == OP_ROLL) *along = modulo(a, isl_pw_aff_sub(*along, roll_distance(a, op)), length);
  if (op->code == OP_GATHER) {
    isl_pw_aff_free(*along);
    *along = affine_value(a, op_arg(op, 1));
  }
  return source;
}

bool source_position(Affine *a, const Op *op, Position *source) {
  if (!op->args.count || op->results.count != 1) return false;
  const Type *from = op_arg(op, 0)->type, *to = op_result(op)->type;
  switch (op->code) {
  case OP_BROADCAST: *source = before_broadcast(a, from, to); return true;
  case OP_RESHAPE: *source = before_reshape(a, from, to); return true;
  case OP_SLICE: *source = position_in_base(a, op, own_position(a, to->rank)); return true;
  case OP_FLIP:
  case OP_REPEAT:
  case OP_ROLL:
  case OP_GATHER: *source = before_move(a, op); return true;
  case OP_TRANSPOSE:
    *source = (Position){.rank = from->rank};
    for (int axis = 0; axis < to->rank; axis++)
      source->along[op_int(op, axis)] = coordinate(a, axis);
    return true;
  default: return false;
  }
}

static isl_id *old_coordinate(Affine *a, int axis) {
  char name[] = {'^', (char)('0' + axis), 0};
  return isl_id_alloc(a->ctx, name, NULL);
}

isl_set *affine_pull(Affine *a, isl_set *set, Position source) {
  for (int axis = 0; axis < source.rank; axis++)
    set = affine_rename(set, affine_coordinate(a, axis), old_coordinate(a, axis));
  for (int axis = 0; axis < source.rank; axis++) {
    if (source.along[axis]) {
      isl_pw_aff *old = affine_parameter(old_coordinate(a, axis));
      set = isl_set_intersect_params(set, isl_pw_aff_eq_set(old, source.along[axis]));
    }
    set = isl_set_project_out_param_id(set, old_coordinate(a, axis));
  }
  return set;
}
