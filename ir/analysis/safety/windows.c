// The geometry of blocks and views, as functions of the step.
#include "ir/analysis/safety/prover.h"

Position block_index(Prover *p, const Window *window) {
  Position index = {.rank = window->source->type->rank};
  for (int axis = 0; axis < index.rank; axis++)
    index.along[axis] = affine_value(p->a, window->map->results.items[axis]);
  return index;
}

static isl_pw_aff *block_start(Prover *p, const Window *window, int axis) {
  isl_pw_aff *index = affine_value(p->a, window->map->results.items[axis]);
  if (window->whole || window->by_offset) return index;
  return isl_pw_aff_scale_val(index, isl_val_int_from_si(p->a->ctx, window->block[axis]));
}

Position position_in_source(Prover *p, const Window *window) {
  Position position = {.rank = window->source->type->rank};
  for (int axis = 0, kept = 0; axis < position.rank; axis++) {
    position.along[axis] = block_start(p, window, axis);
    if (!window->dropped[axis])
      position.along[axis] =
          isl_pw_aff_add(position.along[axis], affine_parameter(affine_coordinate(p->a, kept++)));
  }
  return position;
}

isl_set *starts_outside(Prover *p, const Window *window, int axis) {
  if (window->whole || window->by_offset) return NULL;
  isl_pw_aff *start = block_start(p, window, axis);
  if (!start) return NULL;
  isl_set *before = isl_pw_aff_pos_set(isl_pw_aff_neg(isl_pw_aff_copy(start)));
  isl_set *past = isl_pw_aff_pos_set(isl_pw_aff_copy(start));
  past =
      isl_set_intersect(past, isl_pw_aff_ge_set(start, affine_length(p->a, window->source, axis)));
  return union_of_known(before, past);
}

Position position_in_root(Prover *p, const Value *view, Position position) {
  for (; view->op && view->op->code == OP_SLICE; view = op_arg(view->op, 0))
    position = position_in_base(p->a, view->op, position);
  return position;
}
