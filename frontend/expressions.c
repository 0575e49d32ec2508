// Evaluates an expression by its kind, and counts the results of calls.
#include "frontend/expressions.h"

// Brackets and inlined calls are limited each, but together they could still fill the stack.
enum { MAX_DEPTH = 100000 };

static Term evaluate_literal(Elaborator *e, const Expr *literal) {
  if (literal->kind == EXPR_FLOAT)
    return weak_term(constant(e->c, float_scalar(ELEM_F64, literal->real)), STAGE_CONSTANT);
  if (literal->integer <= INT64_MAX) return int_term(e->c, (int64_t)literal->integer);
  return value_term(constant(e->c, (Scalar){ELEM_U64, literal->integer}), STAGE_CONSTANT);
}

static Term evaluate_kind(Elaborator *e, const Expr *expr) {
  switch (expr->kind) {
  case EXPR_INTEGER:
  case EXPR_FLOAT: return evaluate_literal(e, expr);
  case EXPR_STRING: return (Term){.kind = TERM_TEXT, .text = expr->text};
  case EXPR_NAME: return evaluate_name(e, expr);
  case EXPR_MEMBER: return evaluate_member(e, expr);
  case EXPR_UNARY: return evaluate_unary(e, expr);
  case EXPR_CHAIN: return evaluate_chain(e, expr);
  case EXPR_CALL: return apply_call(e, expr);
  case EXPR_INDEX: return evaluate_index(e, expr);
  default:
    add_help(
        refuse(e, CODE_RANGE, expr->span, "the number `%s` is too large", quote(e, expr->span)),
        "an `int` ends at 2^63 - 1, a hexadecimal `u64` at 2^64 - 1, a `float` near 1.8e308");
    return CONSTANT_POISON;
  }
}

Term evaluate_any(Elaborator *e, const Expr *expr) {
  Term term = CONSTANT_POISON;
  if (may_continue(e, expr->span)) {
    if (++e->session->depth > MAX_DEPTH)
      refuse_nesting(e, expr->span, "expressions");
    else
      term = evaluate_kind(e, expr);
    e->session->depth--;
  }
  term.span = expr->span;
  return term;
}

static void refuse_count(Elaborator *e, const Expr *expr, int given, int wanted) {
  const char *name = quote(e, expr->kind == EXPR_CALL ? expr->base->span : expr->span);
  Diagnostic *error =
      refuse(e, CODE_CALL, expr->span, "`%s` gives %d result%s, but %d %s needed here", name, given,
             ending(given), wanted, wanted == 1 ? "is" : "are");
  if (given == 0)
    add_help(error, "call it as a statement, or end it with `return`");
  else if (given > wanted)
    add_help(error, "name each result, with `_` for those that you do not need: `let a, _ = ...;`");
}

Term evaluate_one(Elaborator *e, const Expr *expr) {
  Term term = evaluate_any(e, expr);
  if (term.kind != TERM_RESULTS) return term;
  refuse_count(e, expr, term.results->count, 1);
  return POISON;
}

Term evaluate_loaded(Elaborator *e, const Expr *expr) {
  return load_term(e, evaluate_one(e, expr));
}

const Term *evaluate_several(Elaborator *e, const Expr *expr, int count) {
  Term all = evaluate_any(e, expr);
  int given = all.kind == TERM_RESULTS ? all.results->count : 1;
  if (!is_poison(all) && given != count) {
    refuse_count(e, expr, given, count);
    all = POISON;
  }
  Term *terms = NEW_ARRAY(e->c->arena, Term, count);
  for (int n = 0; n < count; n++) {
    terms[n] = all.kind == TERM_RESULTS ? all.results->items[n] : all;
    terms[n].span = expr->span;
  }
  return terms;
}
