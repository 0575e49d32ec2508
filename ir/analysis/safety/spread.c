// How undefined elements spread through operations that touch no memory.
#include "ir/analysis/safety/undefined.h"

#include <isl/id.h>

static isl_set *undefined_in(const Flow *flow, const Value *value) {
  return isl_set_copy(taint_of(flow, value).set);
}

// A choice passes on only the side that it picks.
static isl_set *through_choice(Flow *flow, const Value *condition, const Value *x, const Value *y) {
  isl_set *first = undefined_in(flow, x), *second = undefined_in(flow, y);
  isl_set *picked = first || second ? affine_condition(flow->p->a, condition) : NULL;
  if (!picked) return isl_set_intersect(first, second);
  second = isl_set_subtract(second, isl_set_copy(picked));
  return union_of_known(isl_set_intersect(first, picked), second);
}

static isl_set *through_elementwise(Flow *flow, const Op *op) {
  const Value *x = op_arg(op, 0);
  isl_set *set = undefined_in(flow, x);
  if (op->code == OP_SELECT)
    return union_of_known(set, through_choice(flow, x, op_arg(op, 1), op_arg(op, 2)));
  if (op->args.count == 1) return set;
  isl_set *right = undefined_in(flow, op_arg(op, 1));
  // On scalars these may stand for `&&` and `||`, which stop early.
  if (right && x->type->kind == TYPE_SCALAR && x->type->elem == ELEM_BOOL) {
    if (op->code == OP_AND) right = isl_set_intersect(right, affine_condition(flow->p->a, x));
    if (op->code == OP_OR) right = isl_set_subtract(right, affine_condition(flow->p->a, x));
  }
  return union_of_known(set, right);
}

// Where data picks the source, every candidate must be undefined. Consumes the position.
static isl_set *from_position(Flow *flow, const Value *x, Position source) {
  Affine *a = flow->p->a;
  isl_set *set = undefined_in(flow, x);
  if (!set || is_known_position(&source)) return affine_pull(a, set, source);
  return isl_set_complement(affine_pull(a, isl_set_subtract(affine_box(a, x), set), source));
}

// Each element combines all those along one axis of `x`, or with -1 along all.
static isl_set *from_whole_axis(Flow *flow, const Value *x, int axis) {
  int rank = x->type->rank;
  Position source = axis < 0 ? (Position){.rank = rank} : own_position(flow->p->a, rank);
  if (axis >= 0) source.along[axis] = isl_pw_aff_free(source.along[axis]);
  return affine_pull(flow->p->a, undefined_in(flow, x), source);
}

// Element c combines those of `x` from (c * scale) / divisor + low up to the same + high.
typedef struct Band {
  int axis;
  int64_t scale, divisor, low, high;
} Band;

static isl_set *from_band(Flow *flow, const Value *x, Band band) {
  Affine *a = flow->p->a;
  isl_id *shift = isl_id_alloc(a->ctx, "+", NULL);
  Position source = own_position(a, x->type->rank);
  isl_pw_aff *along =
      isl_pw_aff_scale_val(source.along[band.axis], isl_val_int_from_si(a->ctx, band.scale));
  along =
      isl_pw_aff_floor(isl_pw_aff_scale_down_val(along, isl_val_int_from_si(a->ctx, band.divisor)));
  source.along[band.axis] = isl_pw_aff_add(along, affine_parameter(isl_id_copy(shift)));
  isl_set *set = affine_pull(a, undefined_in(flow, x), source);
  set = isl_set_intersect(set, affine_between(affine_constant(a, band.low),
                                              affine_parameter(isl_id_copy(shift)),
                                              affine_constant(a, band.high + 1)));
  return isl_set_project_out_param_id(set, shift);
}

static isl_set *through_repack(Flow *flow, const Op *op) {
  const Value *x = op_arg(op, 0);
  int from = elem_bytes(x->type->elem), to = elem_bytes(op_result(op)->type->elem);
  int axis = x->type->rank - 2;
  return from_band(flow, x,
                   from < to ? (Band){axis, to / from, 1, 0, to / from - 1}
                             : (Band){axis, 1, from / to, 0, 0});
}

static isl_set *through_concat(Flow *flow, const Op *op) {
  int axis = (int)op_int(op, 0);
  isl_set *set = NULL;
  int64_t offset = 0;
  VEC_EACH (part, op->args) {
    if (taint_of(flow, *part).set)
      set = union_of_known(set, from_band(flow, *part, (Band){axis, 1, 1, -offset, -offset}));
    offset += (*part)->type->dims[axis];
  }
  return set;
}

// The inverse of position_in_base, for the elements that the slice picks.
static Position position_in_part(Affine *a, const Op *insert) {
  Position part = {0};
  for (int axis = 0; axis < insert->ints.count; axis++) {
    if (!op_int(insert, axis)) continue;
    isl_pw_aff *gone = isl_pw_aff_sub(affine_parameter(affine_coordinate(a, axis)),
                                      affine_value(a, slice_start(insert, axis)));
    gone = isl_pw_aff_scale_down_val(gone, isl_val_int_from_si(a->ctx, op_int(insert, axis)));
    part.along[part.rank++] = isl_pw_aff_floor(gone);
  }
  return part;
}

static isl_set *through_insert(Flow *flow, const Op *op) {
  Affine *a = flow->p->a;
  isl_set *replaced = affine_everywhere(a);
  bool exact = true;
  for (int axis = 0; axis < op->ints.count; axis++) {
    isl_val *step = isl_val_int_from_si(a->ctx, op_int(op, axis) ? op_int(op, axis) : 1);
    isl_pw_aff *gone = isl_pw_aff_sub(affine_parameter(affine_coordinate(a, axis)),
                                      affine_value(a, slice_start(op, axis)));
    isl_pw_aff *span =
        isl_pw_aff_scale_val(affine_value(a, slice_count(op, axis)), isl_val_copy(step));
    isl_set *picked = isl_pw_aff_zero_set(isl_pw_aff_mod_val(isl_pw_aff_copy(gone), step));
    picked = isl_set_intersect(picked, affine_between(affine_constant(a, 0), gone, span));
    exact &= picked != NULL;
    if (picked) replaced = isl_set_intersect(replaced, picked);
  }
  isl_set *inserted = exact ? undefined_in(flow, VEC_LAST(op->args)) : NULL;
  if (inserted)
    inserted = isl_set_intersect(affine_pull(a, inserted, position_in_part(a, op)),
                                 isl_set_copy(replaced));
  return union_of_known(isl_set_subtract(undefined_in(flow, op_arg(op, 0)), replaced), inserted);
}

static isl_set *through_op(Flow *flow, const Op *op, const Value *result) {
  if (is_elementwise(op->code)) return through_elementwise(flow, op);
  const Value *x = op_arg(op, 0);
  int rank = x->type->rank;
  if (op_info(op->code)->rule == RULE_REDUCE)
    return from_whole_axis(flow, x, op->ints.count ? (int)op_int(op, 0) : -1);
  switch (op->code) {
  case OP_IF: return through_choice(flow, x, branch_result(result, 0), branch_result(result, 1));
  case OP_DOT:
    return union_of_known(from_whole_axis(flow, x, rank - 1),
                          from_whole_axis(flow, op_arg(op, 1), rank - 2));
  case OP_CUMSUM:
    return from_band(flow, x, (Band){(int)op_int(op, 0), 1, 1, -x->type->dims[op_int(op, 0)], 0});
  case OP_REPACK: return through_repack(flow, op);
  case OP_CONCAT: return through_concat(flow, op);
  case OP_INSERT: return through_insert(flow, op);
  default: {
    Position source;
    return source_position(flow->p->a, op, &source) ? from_position(flow, x, source) : NULL;
  }
  }
}

// The taint of the first input that has one.
static Taint first_taint(const Flow *flow, const Op *op, const Value *result) {
  for (int side = 0; op->code == OP_IF && side < 2; side++)
    if (taint_of(flow, branch_result(result, side)).set)
      return taint_of(flow, branch_result(result, side));
  VEC_EACH (arg, op->args)
    if (taint_of(flow, *arg).set) return taint_of(flow, *arg);
  return (Taint){0};
}

Taint spread_taint(Flow *flow, const Op *op, const Value *result) {
  Affine *a = flow->p->a;
  if (op->code == OP_UNDEFINED) return (Taint){ask(flow->p) ? affine_box(a, result) : NULL, NULL};
  Taint first = first_taint(flow, op, result);
  if (!first.set || result->type->kind == TYPE_VIEW || !ask(flow->p)) return (Taint){0};
  isl_set *set = through_op(flow, op, result);
  if (set == first.set && is_elementwise(op->code)) return (Taint){set, first.origin};
  set = isl_set_coalesce(isl_set_intersect(set, affine_box(a, result)));
  return (Taint){unless_empty(set), first.origin};
}
