// Finds blocks of an `out` that no step visits, and elements of an `out` in HBM that no pipeline
// reaches. Elements that a visit leaves unwritten are found with the undefined ones, in outputs.c.
#include "ir/analysis/safety/visits.h"

#include <inttypes.h>

// The places whose first element is inside the array; `block` is NULL when places are elements.
static isl_set *all_places(Prover *p, const Value *array, const int64_t *block) {
  isl_set *places = has_steps(p);
  for (int axis = 0; places && axis < array->type->rank; axis++) {
    isl_val *length = isl_val_int_from_si(p->a->ctx, block ? block[axis] : 1);
    isl_pw_aff *start = isl_pw_aff_scale_val(place_along(p, axis), length);
    places = isl_set_intersect(
        places, affine_between(affine_constant(p->a, 0), start, affine_length(p->a, array, axis)));
  }
  return places;
}

// The cores of a chip fill an operand between them.
static isl_set *at_some_step(Prover *p, Scope *scope, isl_set *places) {
  places = for_some_index(p, isl_set_intersect(may_run(p, scope), places), scope, NULL);
  VEC_EACH (axis, p->f->mesh)
    if (axis->is_core) places = isl_set_project_out_param_id(places, affine_id(p->a, axis->index));
  return isl_set_coalesce(places);
}

static const char *unvisited_help(Prover *p, const Finding *finding, const Window *window) {
  const char *blocks = "every block";
  for (int axis = 0; axis < window->source->type->rank; axis++) {
    const char *dim = size_expression_text(p, window->source->dims[axis]);
    int64_t block = window->block[axis];
    if (!dim || block == 1 || !example_value(finding, place_along(p, axis))) continue;
    blocks =
        arena_printf(p->arena, "all `cdiv(%s, %" PRId64 ")` blocks along axis %d (`/` rounds down)",
                     dim, block, axis);
  }
  return arena_printf(
      p->arena,
      "make the grid and the map reach %s, or declare the operand `inout` to keep the rest",
      blocks);
}

static void check_blocks(Prover *p, const Site *step, const Window *window) {
  if (window->whole || !ask(p)) return;
  isl_set *blocks = all_places(p, window->source, window->block);
  if (!blocks) return;
  isl_set *visited = at_some_step(p, step->scope, at_place(p, block_index(p, window)));
  Finding finding = judge(p, unless_warned(p, isl_set_subtract(blocks, visited), window->view));
  if (!finding.certainty) return;
  const char *what = arena_printf(
      p->arena, "no step visits block %s of `%s`",
      position_text(p, &finding, whole_place(p, window->source->type->rank)), window->name);
  report_fault(p, &finding,
               (Fault){CODE_UNWRITTEN_OUTPUT, window->loc, window->view, what,
                       unvisited_help(p, &finding, window)});
}

static void check_elements(Prover *p, const Operand *operand) {
  if (root_of(p, operand->value)->copied_into || !ask(p)) return;
  isl_set *missed = all_places(p, operand->value, NULL);
  PipedList list = piped_windows(p, operand->value);
  VEC_EACH (piped, list) {
    if (!missed || !(piped->window->mode & MODE_OUT)) continue;
    if (!ask(p)) missed = isl_set_free(missed);
    bool exact;
    isl_set *written = at_some_step(p, piped->scope, window_elements(p, piped->window, &exact));
    missed = unless_empty(isl_set_subtract(missed, written));
  }
  Finding finding = judge(p, unless_warned(p, missed, operand->value));
  if (!finding.certainty) return;
  const char *what = arena_printf(
      p->arena, "nothing writes element %s of `%s`",
      position_text(p, &finding, whole_place(p, operand->value->type->rank)), operand->name);
  report_fault(p, &finding,
               (Fault){CODE_UNWRITTEN_OUTPUT, operand->loc, operand->value, what,
                       "make a pipeline or a copy reach every element (`cdiv` rounds a length up), "
                       "or declare the operand `inout` to keep the rest"});
}

void prove_covered(Prover *p) {
  VEC_EACH (site, p->sites) {
    if (site->kind != SITE_TURN || site->op->code != OP_GRID) continue;
    VEC_EACH (operand, p->f->operands) {
      if (operand->mode != MODE_OUT || root_of(p, operand->value)->faulty) continue;
      const Window *window = operand_window(p->f, operand);
      if (window)
        check_blocks(p, site, window);
      else
        check_elements(p, operand);
    }
  }
}
