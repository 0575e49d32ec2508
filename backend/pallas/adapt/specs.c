// Pallas holds SMEM blocks to the layout of VMEM. Only its plain interpret mode has blocks that
// start at any element, and only in a call with no aliases. Its other mode gives an aliased
// output the wrong shape if blocks hang over its edge.
#include "backend/pallas/adapt/specs.h"

#include "ir/analysis/affine/affine.h"
#include "ir/analysis/cost/memory.h"
#include "ir/query.h"

#include <math.h>

// Interpreting pads the array by the reach, so that has to be known and modest.
static bool find_reach(Affine *affine, const Window *window, Reach *reach) {
  for (int axis = 0; axis < window->source->type->rank; axis++) {
    Interval starts = affine_bounds(affine, window->map->results.items[axis]);
    double block = (double)window->block[axis], length = (double)window->source->type->dims[axis];
    double before = fmax(0, -starts.low), after = fmax(0, starts.high + block - length);
    double most = window->dropped[axis] ? 0 : 2 * block;
    if (!starts.sure || before > most || after > most) return false;
    reach->before[axis] = (int64_t)before;
    reach->after[axis] = (int64_t)after;
  }
  return true;
}

static bool is_ragged_alias(const Window *window) {
  const Type *type = window->source->type;
  for (int axis = 0; window->mode == MODE_INOUT && !window->whole && axis < type->rank; axis++)
    if (type->dims[axis] % window->block[axis] || type->dims[axis] == 0) return true;
  return false;
}

const Reach **describe_grid(Compiler *c, const Function *kernel, bool is_simulated) {
  const Grid *grid = kernel_grid(kernel)->grid;
  const Reach **reaches = NEW_ARRAY(c->arena, const Reach *, grid->windows.count);
  bool has_aliases = false;
  VEC_EACH (operand, kernel->operands) has_aliases |= operand->mode == MODE_INOUT;
  Affine *affine = open_affine(c->arena, kernel);
  for (int i = 0; i < grid->windows.count; i++) {
    const Window *window = &grid->windows.items[i];
    Reach *reach = NEW(c->arena, Reach);
    bool fits = window->view->type->space == SPACE_SMEM
                    ? window->whole && window->mode != MODE_INOUT
                    : !window->by_offset || (!has_aliases && find_reach(affine, window, reach));
    reaches[i] = fits ? reach : NULL;
    is_simulated |= !fits;
  }
  close_affine(affine);
  for (int i = 0; is_simulated && i < grid->windows.count; i++)
    if (grid->windows.items[i].by_offset || is_ragged_alias(&grid->windows.items[i]))
      reaches[i] = NULL;
  return reaches;
}

// Whether the rows past the view's last are padding of the array behind it.
static bool has_every_row(Value *view) {
  const Type *part = view->type, *whole = view_root(view)->type;
  const Op *slice = view->op;
  if (part == whole) return true;
  return op_arg(slice, 0) == view_root(view) && op_int(slice, whole->rank - 1) == 1 &&
         op_int(slice, whole->rank - 2) == 1 &&
         part->dims[part->rank - 2] == whole->dims[whole->rank - 2];
}

// It rounds an edge block up to whole registers.
bool suits_emit_pipeline(const Window *window, Value *source) {
  const Type *type = source->type;
  if (window->by_offset || window->view->type->space != SPACE_VMEM || element_count(type) < 1 ||
      type->elem == ELEM_BOOL)
    return false;
  if (source != view_root(source))
    VEC_EACH (step, source->op->ints)
      if (*step > 1) return false;
  int last = type->rank - 1;
  int64_t lanes = last ? LANES : LANES * WORD_BYTES / elem_bytes(type->elem);
  if (type->dims[last] % window->block[last] % lanes) return false;
  return !last || type->dims[last - 1] % window->block[last - 1] % SUBLANES == 0 ||
         has_every_row(source);
}
