// Assignment. To a view it is a store. To a variable it is a new value under the old name, and to a
// part of a variable it is a copy of the whole with that part replaced.
#include "frontend/statements.h"

// One pair of brackets on a variable.
typedef struct Level {
  Value *base;
  Range ranges[MAX_RANK];
} Level;

typedef struct Target {
  Symbol *variable;  // NULL for a view
  VEC(Level) levels; // from the variable inwards
  Term term;         // the view, or the present value of the part
} Target;

static void refuse_target(Elaborator *e, const Expr *target, const Symbol *symbol, Term term) {
  if (!symbol) {
    add_help(
        refuse(e, CODE_READ_ONLY, target->span, "cannot assign to `%s`", quote(e, target->span)),
        "a target is an operand, scratch or a `var`, or a part of one");
    return;
  }
  const char *name = symbol->name->name;
  Diagnostic *error = refuse(e, CODE_READ_ONLY, target->span, "cannot assign to `%s`, which is %s",
                             name, symbol->role);
  if (symbol->kind == SYMBOL_LET)
    add_help(error, "declare it with `var`%s",
             term.kind == TERM_ARRAY ? "" : ", or with `view` to store through it");
  else if (symbol->kind == SYMBOL_PARAMETER)
    add_help(error, "mark it `view` to store through it, or copy it into a `var`");
  else
    add_help(error, "copy it into a variable: `var v = %s;`", name);
}

static void descend(Elaborator *e, const Expr *expr, Target *target) {
  if (expr->kind != EXPR_INDEX) {
    target->term = target->variable->term;
    target->term.span = expr->span;
    return;
  }
  descend(e, expr->base, target);
  Level level = {.base = target->term.value};
  target->term = pick_part(e, target->term, expr, level.ranges);
  VEC_PUSH(e->c->arena, target->levels, level);
}

static Target find_target(Elaborator *e, const Expr *expr) {
  const Expr *root = expr;
  int depth = 0;
  for (; root->kind == EXPR_INDEX; root = root->base) depth++;
  Symbol *symbol = root->kind == EXPR_NAME ? find_symbol(e->scope, root->text) : NULL;
  Target target = {.term = POISON};
  if (depth > MAX_NESTING) {
    refuse_nesting(e, expr->span, "the indices of a target");
  } else if (symbol && symbol->kind == SYMBOL_VARIABLE) {
    symbol->assigned = true;
    target.variable = symbol;
    descend(e, expr, &target);
  } else if (expr->kind == EXPR_NAME && !is_declared(e, expr)) {
    refuse_undeclared_target(e, expr);
  } else {
    Term term = evaluate_one(e, expr);
    if (term.kind == TERM_VIEW)
      target.term = term;
    else if (!is_poison(term))
      refuse_target(e, expr, symbol, term);
  }
  return target;
}

static void assign_variable(Elaborator *e, const Target *target, Term value, Span span) {
  Term like = target->term;
  if (like.kind == TERM_ARRAY)
    value = fit_array(e, value, like, like.span, e->rule && target->variable->is_output);
  else
    value = fit_value(e, value, like.value->type, like.weak, like.span);
  if (is_poison(value)) return;
  Value *whole = value.value;
  for (int n = target->levels.count - 1; n >= 0; n--) {
    const Level *level = &target->levels.items[n];
    whole = build_insert(builder_at(e, span), level->base, level->ranges, whole);
  }
  set_variable(e, target->variable, whole);
}

static void assign(Elaborator *e, const Stmt *stmt, const Expr *expr, Term value) {
  Target target = find_target(e, expr);
  if (is_poison(target.term)) return;
  if (stmt->op != OPERATOR_NONE) {
    if (!target.variable && !may_write(e, target.term)) return;
    value = apply_operator(e, stmt->op, stmt->span, load_term(e, target.term), value);
    if (is_poison(value)) return;
  }
  if (target.variable)
    assign_variable(e, &target, value, stmt->span);
  else
    store_term(e, target.term, value, stmt->span);
}

void run_assignment(Elaborator *e, const Stmt *stmt) {
  int count = stmt->exprs.count;
  Term only;
  const Term *values = &only;
  if (count == 1)
    only = evaluate_loaded(e, stmt->value);
  else
    values = evaluate_several(e, stmt->value, count);
  for (int n = 0; n < count; n++)
    if (stmt->exprs.items[n]->kind != EXPR_BLANK) assign(e, stmt, stmt->exprs.items[n], values[n]);
}
