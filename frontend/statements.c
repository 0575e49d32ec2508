// Runs lists of statements, and the statements that declare names.
#include "frontend/statements.h"

Term need_nameable(Elaborator *e, Term term) {
  term = load_term(e, term);
  if (term.kind == TERM_VALUE || term.kind == TERM_ARRAY || term.kind == TERM_TYPE ||
      term.kind == TERM_COPY)
    return term;
  return refuse_kind(e, term, "what is named or passed", "a value, a type or a copy descriptor");
}

static Term declared_array(Elaborator *e, const Declarator *name, Term type, Term array) {
  if (type.kind != TERM_TYPE || type.shape->rank == 0)
    return refuse_kind(e, type, "the type of an array", "one like `f32[M, N]`");
  const Shape *shape = type.shape;
  Value *lengths[MAX_RANK];
  for (int axis = 0; axis < shape->rank; axis++) lengths[axis] = shape->dims[axis].value;
  Value *like = new_shaped_value(&e->b, shape->elem, SPACE_NONE, shape->rank, lengths);
  return fit_array(e, array, shaped_term(like, shape->dims, NULL), name->span, false);
}

Term initial_value(Elaborator *e, const Declarator *name, Term term) {
  term = need_nameable(e, term);
  if (!name->type) return term;
  Term type = evaluate_one(e, name->type);
  bool is_shaped = type.kind == TERM_TYPE && type.shape->rank > 0;
  if (term.kind == TERM_ARRAY || (is_shaped && e->b.f->kind == FUNCTION_PROGRAM))
    return declared_array(e, name, type, term);
  const Type *wanted = need_value_type(e, type, "what follows `:`");
  return wanted ? fit_value(e, term, wanted, type.weak, name->span) : POISON;
}

static Term variable_term(Elaborator *e, const Declarator *name, Term term) {
  if (term.kind == TERM_ARRAY) return term;
  if (term.kind != TERM_VALUE)
    term = refuse_kind(e, term, "a `var`", "a scalar or a tile");
  else if (!name->type && term_elem(term) == ELEM_F64)
    term = make_concrete(e, term);
  term.stage = STAGE_RUN;
  term.axis = NULL;
  return term;
}

static void run_let_or_var(Elaborator *e, const Stmt *stmt) {
  int count = stmt->names.count;
  const Term *terms = evaluate_several(e, stmt->value, count);
  for (int n = 0; n < count; n++) {
    const Declarator *name = &stmt->names.items[n];
    Term term = initial_value(e, name, terms[n]);
    if (stmt->kind == STMT_LET)
      declare(e, name, SYMBOL_LET, "a `let`", term);
    else
      declare(e, name, SYMBOL_VARIABLE, "a `var`", variable_term(e, name, term));
  }
}

static void run_const(Elaborator *e, const Stmt *stmt) {
  VEC_EACH (name, stmt->names)
    declare(e, name, SYMBOL_FIXED, "a `const`",
            need_constant(e, evaluate_one(e, name->value), "a `const`"));
}

static void run_view(Elaborator *e, const Stmt *stmt) {
  Term term = evaluate_one(e, stmt->value);
  if (term.kind != TERM_VIEW && !is_poison(term)) {
    add_help(refuse(e, CODE_TYPE, term.span, "a `view` names memory, but this is %s",
                    describe(e->c, term)),
             "name a value with `let`");
    term = POISON;
  }
  declare(e, stmt->names.items, SYMBOL_FIXED, "a view", term);
}

static void run_scratch(Elaborator *e, const Stmt *stmt) {
  Term view = need_step(e, stmt->span, "`scratch`") ? scratch_term(e, stmt, NULL) : POISON;
  declare(e, stmt->names.items, SYMBOL_SCRATCH, "scratch", view);
}

static void run_fn(Elaborator *e, const Stmt *stmt) {
  Closure *closure = capture(e, stmt);
  closure->visible++; // its own name, so that recursion is called that
  declare(e, stmt->own, SYMBOL_FIXED, "a `fn`", (Term){.kind = TERM_FN, .closure = closure});
}

// A result that is dropped here would have been the call's whole point.
static void run_call(Elaborator *e, const Stmt *stmt) {
  Term result = evaluate_any(e, stmt->value);
  Term first =
      result.kind == TERM_RESULTS && result.results->count ? result.results->items[0] : result;
  if (first.kind == TERM_COPY)
    add_help(refuse(e, CODE_CALL, stmt->span, "this only describes a copy, and nothing starts it"),
             "name it, then `start` it and `wait` for it; `sync_copy` does all three");
  else if (first.kind == TERM_ARRAY)
    add_help(refuse(e, CODE_CALL, stmt->span, "the results of this call are not taken"),
             "assign them, an `inout` too: `x = f(x);`; or drop them with `let _ = f(x);`");
}

static Term returned_results(Elaborator *e, const Stmt *stmt) {
  if (stmt->exprs.count == 1) {
    Term result = evaluate_any(e, stmt->exprs.items[0]);
    return result.kind == TERM_RESULTS ? result : need_nameable(e, result);
  }
  TermList results = {0};
  VEC_EACH (expr, stmt->exprs) {
    Term term = need_nameable(e, evaluate_one(e, *expr));
    VEC_PUSH(e->c->arena, results, term);
  }
  return results_term(e->c, results);
}

static void run_return(Elaborator *e, const Stmt *stmt) {
  Term result = returned_results(e, stmt);
  if (e->region == e->inlining->region)
    e->inlining->result = result;
  else
    add_help(refuse(e, CODE_SYNTAX, stmt->span, "`return` cannot stand under a run-time condition"),
             "keep the result in a `var` and return that at the end, or pick it with `where`");
}

// The first name that the statement gives a value to, or NULL.
static const char *first_target(const Stmt *stmt) {
  VEC_EACH (name, stmt->names)
    if (name->name) return name->name;
  VEC_EACH (target, stmt->exprs) {
    const Expr *root = *target;
    while (root->base) root = root->base;
    if (root->kind == EXPR_NAME) return root->text;
  }
  return NULL;
}

static Flow run_statement(Elaborator *e, const Stmt *stmt) {
  if (!e->inlining) e->target = first_target(stmt);
  switch (stmt->kind) {
  case STMT_IF: return run_branches(e, stmt, 0);
  case STMT_UNROLL: return run_unrolled(e, stmt);
  case STMT_BLOCK: return run_block(e, stmt->body);
  case STMT_RETURN: run_return(e, stmt); return FLOW_RETURNED;
  case STMT_CONST: run_const(e, stmt); break;
  case STMT_LET:
  case STMT_VAR: run_let_or_var(e, stmt); break;
  case STMT_VIEW: run_view(e, stmt); break;
  case STMT_SCRATCH: run_scratch(e, stmt); break;
  case STMT_FN: run_fn(e, stmt); break;
  case STMT_ASSIGN: run_assignment(e, stmt); break;
  case STMT_WHILE: run_while_loop(e, stmt); break;
  case STMT_FOR: run_for_loop(e, stmt); break;
  case STMT_PIPELINE: elaborate_pipeline(e, stmt); break;
  default: run_call(e, stmt);
  }
  return FLOW_NEXT;
}

Flow run_statements(Elaborator *e, StmtList stmts, int first) {
  for (int n = first; n < stmts.count; n++)
    if (!may_continue(e, stmts.items[n]->span) || run_statement(e, stmts.items[n]) == FLOW_RETURNED)
      return FLOW_RETURNED;
  return FLOW_NEXT;
}

Flow run_block(Elaborator *e, StmtList stmts) {
  open_scope(e);
  Flow flow = run_statements(e, stmts, 0);
  close_scope(e);
  return flow;
}
