// Operands in HBM, which pipelines read and write element by element: races between chains or
// cores, which reads are the first, and which writes are the last.
#include "ir/analysis/safety/visits.h"

#include <isl/id.h>

PipedList piped_windows(Prover *p, const Value *operand) {
  PipedList list = {0};
  VEC_EACH (site, p->sites) {
    if (site->kind != SITE_TURN || site->op->code != OP_PIPELINE) continue;
    VEC_EACH (window, site->op->grid->windows)
      if (view_root(window->source) == operand)
        VEC_PUSH(p->arena, list, (Piped){window, site->scope});
  }
  return list;
}

// The coordinates in a pipeline's block that are at the place in the operand.
static isl_set *coordinates_at_place(Prover *p, const Window *window, bool *exact) {
  Position in_source = position_in_source(p, window);
  Position in_root = position_in_root(p, window->source, own_position(p->a, in_source.rank));
  isl_set *inside = affine_box(p->a, window->source);
  *exact = inside && is_known_position(&in_source) && is_known_position(&in_root);
  isl_set *elements = at_place(p, in_root);
  if (inside) elements = isl_set_intersect(elements, inside);
  return isl_set_intersect(affine_pull(p->a, elements, in_source), affine_box(p->a, window->view));
}

isl_set *window_elements(Prover *p, const Window *window, bool *exact) {
  return affine_pull(p->a, coordinates_at_place(p, window, exact),
                     (Position){.rank = window->view->type->rank});
}

static isl_set *chains_differ(Prover *p) {
  const Grid *grid = kernel_grid(p->f)->grid;
  return isl_set_union(precedes(p, grid, true, MOMENT_FIRST, MOMENT_SECOND),
                       precedes(p, grid, true, MOMENT_SECOND, MOMENT_FIRST));
}

// Whether it may run twice, or beside another core.
static bool may_repeat(const Prover *p, const Scope *step) {
  for (const Scope *scope = step; scope; scope = scope->parent)
    if (scope->kind == SCOPE_WHILE || (scope->kind == SCOPE_COUNTED && scope->op != step->op))
      return true;
  return core_index(p) != NULL;
}

bool reads_unwritten(Prover *p, const Piped *piped) {
  const Value *root = view_root(piped->window->source);
  if (root_of(p, root)->copied_into || root_of(p, root)->faulty) return false;
  VEC_EACH (operand, p->f->operands)
    if (operand->value == root && operand->mode & MODE_IN) return false;
  PipedList list = piped_windows(p, root);
  VEC_EACH (other, list) {
    bool comes_after = other->window == piped->window || other->scope->begin >= piped->scope->end;
    if (other->window->mode & MODE_OUT && (!comes_after || may_repeat(p, piped->scope)))
      return false;
  }
  return true;
}

// Where a run of the other pipeline, at the second moment, comes after one of this, or on another
// core.
static isl_set *runs_later(Prover *p, const Piped *piped, const Piped *other) {
  int at = other->scope->begin;
  isl_set *later = at > piped->scope->begin ? affine_everywhere(p->a) : affine_nowhere(p->a);
  for (const Scope *scope = piped->scope; scope; scope = scope->parent) {
    bool is_around_both = scope->op != piped->scope->op && scope->begin <= at && at < scope->end;
    if (scope->kind != SCOPE_COUNTED || !is_around_both) continue;
    isl_pw_aff *now = affine_value(p->a, scope->value);
    isl_pw_aff *then = affine_parameter(index_at(p, scope->value, MOMENT_SECOND));
    later =
        isl_set_intersect(later, isl_pw_aff_eq_set(isl_pw_aff_copy(now), isl_pw_aff_copy(then)));
    later = isl_set_union(later, isl_pw_aff_lt_set(now, then));
  }
  return core_index(p) ? isl_set_union(later, chains_differ(p)) : later;
}

// The places that the other window may write later.
static isl_set *written_later(Prover *p, const Piped *piped, const Piped *other) {
  bool exact;
  isl_set *set =
      isl_set_intersect(may_run(p, other->scope), window_elements(p, other->window, &exact));
  set = at_moment(p, set, other->scope, NULL, MOMENT_SECOND);
  set = isl_set_intersect(set, runs_later(p, piped, other));
  const Value *core = core_index(p);
  if (core) set = isl_set_project_out_param_id(set, index_at(p, core, MOMENT_SECOND));
  for (const Scope *scope = other->scope; scope; scope = scope->parent)
    if (scope->kind == SCOPE_COUNTED)
      set = isl_set_project_out_param_id(set, index_at(p, scope->value, MOMENT_SECOND));
  return set;
}

isl_set *unless_rewritten(Prover *p, isl_set *written, const Piped *piped) {
  const Value *operand = view_root(piped->window->source);
  if (root_of(p, operand)->copied_into) return isl_set_free(written);
  PipedList list = piped_windows(p, operand);
  VEC_EACH (other, list) {
    if (!written || !(other->window->mode & MODE_OUT)) continue;
    if (!ask(p)) return isl_set_free(written);
    bool exact;
    isl_set *again = isl_set_intersect(coordinates_at_place(p, piped->window, &exact),
                                       written_later(p, piped, other));
    for (int axis = 0; axis < operand->type->rank; axis++)
      again = isl_set_project_out_param_id(again, place_id(p, axis));
    written = isl_set_subtract(written, again);
  }
  return written;
}

static isl_set *certain_elements(Prover *p, const Piped *piped) {
  bool exact;
  isl_set *elements = window_elements(p, piped->window, &exact);
  return exact ? isl_set_intersect(must_run(p, piped->scope), elements) : isl_set_free(elements);
}

static const char *sharing_help(Prover *p, const Finding *finding, const Value *operand) {
  if (core_index(p))
    return arena_printf(p->arena,
                        "mark the pipeline's first axis as `core`, or give each core its own part "
                        "of `%s`",
                        view_name(operand));
  return arena_printf(p->arena, "mark `%s` as `seq`, or give each chain its own part of `%s`",
                      differing_axis(p, finding, kernel_grid(p->f)->grid)->name,
                      view_name(operand));
}

static void check_shared(Prover *p, const Piped *writer, const Piped *other) {
  const Value *operand = view_root(writer->window->source);
  isl_set *second = at_moment(p, certain_elements(p, other), other->scope, NULL, MOMENT_SECOND);
  isl_set *fault =
      isl_set_intersect(isl_set_intersect(certain_elements(p, writer), second), chains_differ(p));
  Finding finding = judge(p, unless_warned(p, fault, operand));
  if (!finding.certainty) return;
  const char *what = arena_printf(
      p->arena, "step %s writes element %s of `%s`, which step %s of another %s %s",
      step_text(p, &finding, writer->scope, MOMENT_FIRST),
      position_text(p, &finding, whole_place(p, operand->type->rank)), view_name(operand),
      step_text(p, &finding, other->scope, MOMENT_SECOND), core_index(p) ? "core" : "chain",
      other->window->mode & MODE_OUT ? "writes too" : "reads");
  const char *help = sharing_help(p, &finding, operand);
  report_fault(p, &finding, (Fault){CODE_RACE, writer->window->loc, operand, what, help});
}

static void check_shared_operand(Prover *p, const Operand *operand) {
  PipedList list = piped_windows(p, operand->value);
  VEC_EACH (writer, list) {
    if (!(writer->window->mode & MODE_OUT)) continue;
    VEC_EACH (other, list) {
      if (root_of(p, operand->value)->faulty || !ask(p)) return;
      if (other >= writer || !(other->window->mode & MODE_OUT)) check_shared(p, writer, other);
    }
  }
}

void prove_unshared(Prover *p) {
  if (p->f->kind != FUNCTION_KERNEL || !has_unordered_chains(p)) return;
  VEC_EACH (operand, p->f->operands)
    if (operand->mode & MODE_OUT && !operand_window(p->f, operand))
      check_shared_operand(p, operand);
}
