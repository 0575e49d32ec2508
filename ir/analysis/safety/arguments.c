// An `out` that a program passes to a call before it is assigned. That alone is no fault, since the
// callee may only overwrite it, so the callee is proved again with that input undefined.
#include "ir/analysis/safety/undefined.h"
#include "ir/calls.h"

// The trial spends the questions of `p`, which bounds the work on nested programs.
static bool callee_fails(Prover *p, const Op *call, const Operand *undefined_input) {
  Arena arena = arena_like(p->arena);
  Compiler quiet = *p->c;
  quiet.diagnostics = &(Diagnostics){.arena = &arena};
  Prover trial = open_prover(&quiet, &arena, call->callee, p->questions);
  trial.undefined_input = undefined_input;
  fix_sizes(&trial, call);
  prove_defined(&trial);
  p->questions = trial.questions;
  close_prover(&trial);
  bool fails = quiet.diagnostics->error_count > 0;
  arena_free(&arena);
  return fails;
}

static isl_set *for_some_element(Prover *p, isl_set *set, const Value *array) {
  return affine_pull(p->a, set, (Position){.rank = array->type->rank});
}

// Where the array has elements, and none is defined.
static isl_set *wholly_undefined(Flow *flow, const Value *array) {
  Prover *p = flow->p;
  isl_set *undefined = taint_of(flow, array).set;
  if (!undefined || !ask(p)) return NULL;
  isl_set *others = isl_set_subtract(affine_box(p->a, array), isl_set_copy(undefined));
  return isl_set_subtract(for_some_element(p, isl_set_copy(undefined), array),
                          for_some_element(p, others, array));
}

static void check_argument(Flow *flow, const Site *site, int index) {
  Prover *p = flow->p;
  const Op *call = site->op;
  const Operand *operand = &call->callee->operands.items[index];
  isl_set *undefined = wholly_undefined(flow, call_input(call, index));
  if (!undefined) return;
  Finding finding = judge(p, isl_set_intersect(must_run(p, site->scope), undefined));
  if (finding.certainty != FAULT_CERTAIN || !callee_fails(p, call, operand) ||
      callee_fails(p, call, NULL)) {
    free_finding(&finding);
    return;
  }
  const char *what =
      arena_printf(p->arena, "`%s` reads its `%s` from an `out` that is not assigned yet%s",
                   call->callee->name, operand->name, at_step(p, &finding, site->scope));
  report_fault(p, &finding,
               (Fault){CODE_UNINITIALIZED, call->loc, NULL, what,
                       "assign it first, as from `zeros(...)`, or declare it `inout` to start from "
                       "the caller's data"});
}

void report_unassigned_arguments(Flow *flow) {
  VEC_EACH (site, flow->p->sites) {
    const Function *callee = site->op->callee;
    if (!callee || site->kind != SITE_OP || callee->kind == FUNCTION_EXTERN) continue;
    for (int i = 0; i < callee->operands.count; i++)
      if (call_input(site->op, i)) check_argument(flow, site, i);
  }
}
