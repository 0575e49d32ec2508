// Runs the proofs on a function and on all that it calls, each once.
#include "ir/analysis/safety/safety.h"

#include "ir/analysis/safety/prover.h"
#include "ir/rewrite.h"
#include "ir/verifier.h"

// What each proof may ask of isl. Ordinary kernels need a few dozen; this bounds huge unrolled
// ones.
enum { QUESTIONS_A_PROOF = 4000 };

Prover open_prover(Compiler *c, Arena *arena, const Function *f, int questions) {
  Prover p = {.c = c, .arena = arena, .f = f, .reported = {.arena = arena}, .questions = questions};
  p.a = open_affine(arena, f);
  p.roots = NEW_ARRAY(arena, Root, f->value_count);
  list_sites(&p);
  find_valid_calls(&p);
  return p;
}

void close_prover(Prover *p) {
  for (int id = 0; id < p->f->value_count; id++) isl_set_free(p->roots[id].warned_for);
  free_valid_calls(p);
  free_scopes(p);
  close_affine(p->a);
}

// Gives `f`, or a copy with the checks that its warnings call for.
static Function *prove_body(Compiler *c, Function *f) {
  if (f->kind == FUNCTION_EXTERN) return f;
  Arena arena = arena_like(c->arena);
  Prover p = open_prover(c, &arena, f, QUESTIONS_A_PROOF);
  void (*const proofs[])(Prover *) = {prove_bounds, prove_visits, prove_unshared, prove_defined,
                                      prove_covered};
  for (int i = 0; i < COUNT_OF(proofs); i++) {
    p.questions = QUESTIONS_A_PROOF;
    proofs[i](&p);
  }
  close_prover(&p);
  arena_free(&arena);
  return p.guarded ? p.guarded : f;
}

typedef struct Proved {
  Compiler *c;
  Map functions; // from each function to the one that takes its place
  bool callee_changed;
} Proved;

static Function *prove_once(Proved *proved, Function *f);

static void prove_callee(Op *op, void *context) {
  Proved *proved = context;
  if (!op->callee) return;
  bool changed_before = proved->callee_changed;
  bool changed = prove_once(proved, op->callee) != op->callee;
  proved->callee_changed = changed_before || changed;
}

static bool call_guarded(Rewriter *r, const Op *op) {
  if (!op->callee) return false;
  const Proved *proved = r->context;
  copy_op(r, op)->callee = map_get_pointer(&proved->functions, op->callee);
  return true;
}

static Function *with_proved_rules(Proved *proved, Function *f) {
  Arena *arena = proved->c->arena;
  Function *result = f;
  for (int i = 0; i < f->rules.count; i++) {
    Function *program = prove_once(proved, f->rules.items[i].program);
    if (program == f->rules.items[i].program) continue;
    if (result == f) {
      result = arena_copy(arena, f, 1, sizeof *f);
      result->rules.items = arena_copy(arena, f->rules.items, f->rules.count, sizeof(Rule));
      result->rules.capacity = f->rules.count;
    }
    result->rules.items[i].program = program;
  }
  return result;
}

static Function *prove_once(Proved *proved, Function *f) {
  Function *result = map_get_pointer(&proved->functions, f);
  if (result) return result;
  map_put_pointer(&proved->functions, f, f);
  proved->callee_changed = false;
  walk_ops(f->body, prove_callee, proved);
  result = prove_body(proved->c, f);
  if (proved->callee_changed) {
    Rewriter r = start_rewrite(proved->c, result, call_guarded, proved);
    result = finish_rewrite(&r);
  }
  result = with_proved_rules(proved, result);
  map_put_pointer(&proved->functions, f, result);
  return result;
}

Function *prove_safe(Compiler *c, Function *f) {
  int errors = c->diagnostics->error_count;
  Proved proved = {.c = c, .functions = {.arena = c->arena}};
  Function *result = prove_once(&proved, f);
  if (c->diagnostics->error_count != errors) return NULL;
  return result == f ? f : verified(c, result, "proofs");
}
