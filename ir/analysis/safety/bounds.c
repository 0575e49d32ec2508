// Finds blocks, slices and gathers that reach outside what they index. A view that only copies use
// is left to the run, as a descriptor may be made and never started.
#include "ir/analysis/safety/prover.h"

#include <inttypes.h>

static Finding judge_at(Prover *p, Scope *scope, isl_set *fault) {
  return judge(p, fault ? isl_set_intersect(must_run(p, scope), fault) : NULL);
}

// Whether [start, start + length) is inside the axis by intervals alone.
static bool plainly_inside(Prover *p, const Value *start, double scale, double length,
                           const Value *base, int axis) {
  Interval bounds = affine_bounds(p->a, start);
  int64_t limit = base->type->dims[axis];
  return limit != DYNAMIC && bounds.sure && bounds.low >= 0 && bounds.high * scale < 0x1p52 &&
         bounds.high * scale + length <= (double)limit;
}

// Whether every index is a multiple of the block's length, as if it were an element's position.
static bool counts_elements(Prover *p, const Site *site, const Window *window, int axis) {
  const Value *index = window->map->results.items[axis];
  if (window->block[axis] == 1 || is_constant(index)) return false;
  isl_pw_aff *rest = isl_pw_aff_mod_val(affine_value(p->a, index),
                                        isl_val_int_from_si(p->a->ctx, window->block[axis]));
  isl_set *uneven = isl_set_intersect(must_run(p, site->scope), isl_pw_aff_non_zero_set(rest));
  bool all_even = isl_set_is_empty(uneven) == isl_bool_true;
  isl_set_free(uneven);
  return all_even;
}

static const char *block_help(Prover *p, const Site *site, const Window *window, int axis,
                              int64_t index) {
  int64_t block = window->block[axis];
  const char *halo =
      window->mode == MODE_IN ? ", or use `offset(...)`, which may reach outside" : "";
  if (index > 0 && counts_elements(p, site, window, axis))
    return arena_printf(p->arena,
                        "`at` counts blocks, not elements: leave out the factor %" PRId64 "%s",
                        block, window->mode == MODE_IN ? ", or use `offset(...)`" : "");
  if (index < 0) return arena_printf(p->arena, "clamp the index with `max(..., 0)`%s", halo);
  return arena_printf(p->arena,
                      "keep the index under `cdiv(length, %" PRId64
                      ")`: shorten the grid, or clamp the index with `min`%s",
                      block, halo);
}

static const char *length_text(Prover *p, const Finding *finding, const Value *base, int axis) {
  isl_pw_aff *length = affine_length(p->a, base, axis);
  return length ? arena_printf(p->arena, " (length %" PRId64 ")", example_value(finding, length))
                : "";
}

static void check_block(Prover *p, const Site *site, const Window *window) {
  if (window->whole || window->by_offset) return;
  for (int axis = 0; axis < window->source->type->rank; axis++) {
    const Value *index = window->map->results.items[axis];
    if (is_constant(index) && constant_int(index) == 0) continue;
    if (plainly_inside(p, index, (double)window->block[axis], 1, window->source, axis)) continue;
    if (!ask(p)) return;
    Finding finding = judge_at(p, site->scope, starts_outside(p, window, axis));
    if (finding.certainty != FAULT_CERTAIN) {
      free_finding(&finding);
      continue;
    }
    int64_t found = example_value(&finding, affine_value(p->a, index));
    const char *what = arena_printf(
        p->arena, "block %s of `%s` starts outside axis %d%s%s",
        position_text(p, &finding, block_index(p, window)), window->name, axis,
        length_text(p, &finding, window->source, axis), at_step(p, &finding, site->scope));
    report_fault(p, &finding,
                 (Fault){CODE_OUT_OF_BOUNDS, window->loc, window->source, what,
                         block_help(p, site, window, axis, found)});
    return;
  }
}

// The positions from `start` up to `end` that an operation picks along one axis of its first
// argument.
typedef struct Reach {
  int axis;
  isl_pw_aff *start, *end;
  isl_set *within; // the coordinates that they range over
} Reach;

// Whether a `where` picks what the operation gives, as if that could keep it from being evaluated.
static bool feeds_a_where(const Prover *p, const Op *op) {
  VEC_EACH (site, p->sites)
    for (int side = 1; site->op->code == OP_SELECT && side <= 2; side++) {
      const Op *from = op_arg(site->op, side)->op;
      while (from && (from->code == OP_BROADCAST || from->code == OP_LOAD))
        from = op_arg(from, 0)->op;
      if (from == op) return true;
    }
  return false;
}

static const char *reach_help(Prover *p, const Op *op, int64_t start, bool is_range) {
  const char *reason = feeds_a_where(p, op) ? "`where` evaluates both sides"
                       : start < 0          ? "a negative position does not count from the end"
                       : is_range           ? "ranges are not clipped"
                                            : "the last position is the length less 1";
  return arena_printf(p->arena, "%s: %sclamp the index with `%s`", reason,
                      op->code == OP_GATHER ? "" : "guard this with an `if`, or ",
                      start < 0 ? "max" : "min");
}

static void report_reach(Prover *p, const Site *site, const Reach *reach, Finding *finding) {
  int64_t start = example_value(finding, isl_pw_aff_copy(reach->start));
  int64_t end = reach->end ? example_value(finding, isl_pw_aff_copy(reach->end)) : start + 1;
  bool is_range = (uint64_t)end - (uint64_t)start != 1;
  const char *picked =
      is_range ? arena_printf(p->arena, "the range %" PRId64 ":%" PRId64 " reaches", start, end)
               : arena_printf(p->arena, "position %" PRId64 " is", start);
  const Value *base = op_arg(site->op, 0);
  const char *name = view_root((Value *)base)->name;
  const char *what = arena_printf(p->arena, "%s outside axis %d%s of %s%s", picked, reach->axis,
                                  length_text(p, finding, base, reach->axis),
                                  name ? arena_printf(p->arena, "`%s`", name) : "the tile",
                                  at_step(p, finding, site->scope));
  report_fault(p, finding,
               (Fault){CODE_OUT_OF_BOUNDS, site->op->loc, base, what,
                       reach_help(p, site->op, start, is_range)});
}

// Consumes the reach. True when it is at fault.
static bool check_reach(Prover *p, const Site *site, Reach reach) {
  isl_pw_aff *length = affine_length(p->a, op_arg(site->op, 0), reach.axis);
  isl_set *outside = isl_pw_aff_gt_set(isl_pw_aff_copy(reach.end), length);
  outside =
      union_of_known(outside, isl_pw_aff_pos_set(isl_pw_aff_neg(isl_pw_aff_copy(reach.start))));
  outside = union_of_known(
      outside, isl_pw_aff_lt_set(isl_pw_aff_copy(reach.end), isl_pw_aff_copy(reach.start)));
  Finding finding = judge_at(p, site->scope, isl_set_intersect(outside, reach.within));
  bool at_fault = finding.certainty == FAULT_CERTAIN;
  if (at_fault) report_reach(p, site, &reach, &finding);
  free_finding(&finding);
  isl_pw_aff_free(reach.start);
  isl_pw_aff_free(reach.end);
  return at_fault;
}

static bool plainly_sound(Prover *p, const Op *slice, int axis) {
  const Value *base = op_arg(slice, 0), *start = slice_start(slice, axis);
  const Value *count = slice_count(slice, axis);
  int64_t step = op_int(slice, axis);
  if (is_constant(start) && constant_int(start) == 0 && base->dims && count == base->dims[axis] &&
      step == 1)
    return true;
  if (!is_constant(count) || constant_int(count) < 1) return false;
  double span = (double)(constant_int(count) - 1) * (double)step + 1;
  return plainly_inside(p, start, 1, span, base, axis);
}

static void check_slice(Prover *p, const Site *site) {
  const Op *op = site->op;
  Affine *a = p->a;
  for (int axis = 0; axis < op->ints.count; axis++) {
    if (plainly_sound(p, op, axis)) continue;
    if (!ask(p)) return;
    isl_pw_aff *start = affine_value(a, slice_start(op, axis));
    if (!start) continue;
    int64_t step = op_int(op, axis) ? op_int(op, axis) : 1;
    isl_pw_aff *span = isl_pw_aff_scale_val(affine_value(a, slice_count(op, axis)),
                                            isl_val_int_from_si(a->ctx, step));
    span = isl_pw_aff_sub(span, affine_constant(a, step - 1));
    Reach reach = {axis, start, isl_pw_aff_add(isl_pw_aff_copy(start), span), affine_everywhere(a)};
    if (check_reach(p, site, reach)) return;
  }
}

static void check_gather(Prover *p, const Site *site) {
  const Value *positions = op_arg(site->op, 1);
  int axis = (int)op_int(site->op, 0);
  if (plainly_inside(p, positions, 1, 1, op_arg(site->op, 0), axis) || !ask(p)) return;
  isl_pw_aff *start = affine_value(p->a, positions);
  if (!start) return;
  isl_pw_aff *end = isl_pw_aff_add(isl_pw_aff_copy(start), affine_constant(p->a, 1));
  check_reach(p, site, (Reach){axis, start, end, affine_box(p->a, positions)});
}

static void mark_accessed(bool *accessed, const Value *view) {
  for (; view->op && view->op->code == OP_SLICE && !accessed[view->id]; view = op_arg(view->op, 0))
    accessed[view->id] = true;
}

// By value id: the slices that a load, a store or a pipeline goes through.
static bool *accessed_views(Prover *p) {
  bool *accessed = NEW_ARRAY(p->arena, bool, p->f->value_count);
  VEC_EACH (site, p->sites) {
    const Op *op = site->op;
    if (op->code == OP_LOAD || op->code == OP_STORE) mark_accessed(accessed, op_arg(op, 0));
    if (op->code == OP_PIPELINE)
      VEC_EACH (window, op->grid->windows) mark_accessed(accessed, window->source);
  }
  return accessed;
}

void prove_bounds(Prover *p) {
  const bool *accessed = accessed_views(p);
  VEC_EACH (site, p->sites) {
    const Op *op = site->op;
    if (site->kind == SITE_TURN && op->grid)
      VEC_EACH (window, op->grid->windows) check_block(p, site, window);
    if (op->code == OP_GATHER) check_gather(p, site);
    if (op->code != OP_SLICE && op->code != OP_INSERT) continue;
    if (op_result(op)->type->kind != TYPE_VIEW || accessed[op_result(op)->id]) check_slice(p, site);
  }
}
