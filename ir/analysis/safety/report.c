// Turns findings into diagnostics that name the sizes and the step of an example.
#include "ir/analysis/safety/prover.h"

#include <inttypes.h>
#include <isl/id.h>
#include <string.h>

isl_id *index_at(Prover *p, const Value *index, Moment moment) {
  if (moment == MOMENT_FIRST) return affine_id(p->a, index);
  return isl_id_alloc(p->a->ctx, moment == MOMENT_SECOND ? "'" : "''", (void *)index);
}

static void put_index(Text *text, const Finding *finding, const char *name, isl_id *id) {
  text_printf(text, "%s%s=%" PRId64, text->length ? ", " : "", name ? name : "_",
              example_value(finding, affine_parameter(id)));
}

static void put_indices(Prover *p, Text *text, const Finding *finding, const Scope *scope,
                        Moment moment) {
  if (!scope) return;
  put_indices(p, text, finding, scope->parent, moment);
  if (scope->kind == SCOPE_COUNTED)
    put_index(text, finding, scope->axis ? scope->axis->name : scope->value->name,
              index_at(p, scope->value, moment));
}

const char *step_text(Prover *p, const Finding *finding, const Scope *scope, Moment moment) {
  Text text = {.arena = p->arena};
  VEC_EACH (axis, p->f->mesh) {
    if (is_constant(axis->index)) continue;
    // Only a fault between cores gives its moments different ones.
    isl_id *own = index_at(p, axis->index, moment);
    bool differs = isl_set_find_dim_by_id(finding->example, isl_dim_param, own) >= 0;
    isl_id_free(own);
    put_index(&text, finding, axis->name,
              index_at(p, axis->index, differs ? moment : MOMENT_FIRST));
  }
  put_indices(p, &text, finding, scope, moment);
  return text.length ? arena_printf(p->arena, "(%s)", text_string(&text)) : "";
}

const char *at_step(Prover *p, const Finding *finding, const Scope *scope) {
  const char *step = step_text(p, finding, scope, MOMENT_FIRST);
  return *step ? arena_printf(p->arena, " at step %s", step) : "";
}

const char *position_text(Prover *p, const Finding *finding, Position position) {
  Text text = {.arena = p->arena};
  for (int axis = 0; axis < position.rank; axis++) {
    text_put(&text, axis ? ", " : "");
    if (position.along[axis])
      text_printf(&text, "%" PRId64, example_value(finding, position.along[axis]));
    else
      text_put(&text, "?");
  }
  return arena_printf(p->arena, "(%s)", text_string(&text));
}

static const char *when_sizes(Prover *p, const Finding *finding) {
  Text text = {.arena = p->arena};
  VEC_EACH (size, finding->calls.sizes)
    put_index(&text, finding, (*size)->name, affine_id(p->a, *size));
  VEC_EACH (param, finding->calls.params)
    put_index(&text, finding, (*param)->name, affine_id(p->a, *param));
  return text.length ? arena_printf(p->arena, ", when %s", text_string(&text)) : "";
}

Root *root_of(Prover *p, const Value *view) {
  Root *root = &p->roots[view_root((Value *)view)->id];
  return root->window ? root_of(p, root->window->source) : root;
}

isl_set *unless_warned(Prover *p, isl_set *fault, const Value *view) {
  isl_set *warned = root_of(p, view)->warned_for;
  return warned ? isl_set_subtract(fault, isl_set_copy(warned)) : fault;
}

// The copies of an unrolled statement are one mistake.
static bool is_first_report(Prover *p, const Fault *fault) {
  if (!fault->loc.source) return true;
  const char *key = arena_printf(p->arena, "%d:%d:%d:%s", fault->code, fault->loc.line,
                                 fault->loc.column, fault->loc.source->path);
  if (map_get_string(&p->reported, key)) return false;
  map_put_string(&p->reported, key, p);
  return true;
}

static Diagnostic *report_certain(Prover *p, const Finding *finding, const Fault *fault) {
  if (fault->view) root_of(p, fault->view)->faulty = true;
  if (!is_first_report(p, fault)) return NULL;
  Diagnostic *error = report_error(p->c->diagnostics, fault->code, fault->loc, "%s%s", fault->what,
                                   when_sizes(p, finding));
  const char *condition = fault->code == CODE_OUT_OF_BOUNDS ? natural_require(p, finding) : NULL;
  if (condition && !strpbrk(condition, "/%|&")) // only a plain bound is likely to be meant
    add_help(error, "%s; or rule out such sizes with `require %s;`", fault->help, condition);
  else
    add_help(error, "%s", fault->help);
  return error;
}

static Diagnostic *report_some_sizes(Prover *p, const Finding *finding, const Fault *fault) {
  const char *condition = suggest_require(p, finding);
  if (!condition) return NULL;
  guard_sizes(p, finding, fault);
  Root *root = root_of(p, fault->view);
  root->warned_for = union_of_known(root->warned_for, isl_set_copy(finding->bad));
  Diagnostic *warning = report_warning(p->c->diagnostics, CODE_SOME_SIZES, fault->loc,
                                       "%s%s; a call with such sizes fails with [%s]", fault->what,
                                       when_sizes(p, finding), code_name(fault->code));
  add_help(warning, "rule them out with `require %s;`, or %s", condition, fault->help);
  return warning;
}

Diagnostic *report_fault(Prover *p, Finding *finding, Fault fault) {
  // The others are checked as the kernel runs.
  bool checked_at_call = fault.code != CODE_OUT_OF_BOUNDS && fault.code != CODE_UNINITIALIZED;
  Diagnostic *diagnostic = NULL;
  ask(p);
  if (finding->certainty == FAULT_CERTAIN) diagnostic = report_certain(p, finding, &fault);
  if (finding->certainty == FAULT_SOME_SIZES && checked_at_call)
    diagnostic = report_some_sizes(p, finding, &fault);
  free_finding(finding);
  return diagnostic;
}

const char *view_name(const Value *view) {
  const char *name = view_root((Value *)view)->name;
  return name ? name : "this value";
}
