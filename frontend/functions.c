// Calls. A `fn` is inlined: its body is elaborated anew at each call, on the terms that it is
// given.
#include "frontend/builtins/builtins.h"
#include "frontend/routines.h"

bool check_argument_order(Elaborator *e, const Expr *call, bool takes_pins) {
  bool named = false;
  VEC_EACH (argument, call->arguments) {
    if (named && !argument->name) {
      add_help(
          refuse(e, CODE_CALL, argument->span, "an argument without a name follows a named one"),
          "put the named arguments last");
      return false;
    }
    if (argument->pin && !takes_pins) {
      refuse(e, CODE_SYNTAX, argument->span,
             "only an array that a program passes to a kernel is pinned");
      return false;
    }
    named |= argument->name != NULL;
  }
  return true;
}

Term skip_call(Elaborator *e, const Expr *call) {
  VEC_EACH (argument, call->arguments) evaluate_any(e, argument->value);
  return POISON;
}

// The parameter that an argument is for, or -1.
static int match_parameter(Elaborator *e, const Stmt *fn, const Expr *call, int position) {
  const Argument *argument = &call->arguments.items[position];
  const char *name = fn->own->name;
  if (!argument->name && position < fn->names.count) return position;
  if (!argument->name) {
    add_help(refuse(e, CODE_CALL, call->span, "`%s` takes %d argument%s, but this call gives %d",
                    name, fn->names.count, ending(fn->names.count), call->arguments.count),
             "it is declared on line %d", fn->span.line);
    return -1;
  }
  for (int n = 0; n < fn->names.count; n++)
    if (same_string(fn->names.items[n].name, argument->name)) return n;
  StringList names = {0};
  VEC_EACH (parameter, fn->names) VEC_PUSH(e->c->arena, names, parameter->name);
  suggest_among(
      refuse(e, CODE_CALL, argument->span, "`%s` has no parameter `%s`", name, argument->name),
      argument->name, names, "its parameters are");
  return -1;
}

static Term pass_argument(Elaborator *e, const Declarator *parameter, const Expr *value) {
  Term term = evaluate_one(e, value);
  if (parameter->marker != MARKER_VIEW) return need_nameable(e, term);
  if (term.kind == TERM_VIEW || is_poison(term)) return term;
  add_help(refuse(e, CODE_TYPE, term.span, "the parameter `%s` takes a view, but this is %s",
                  parameter->name, describe(e->c, term)),
           "pass an operand, scratch, or a part of one");
  return POISON;
}

// Fills `args`, by parameter, leaving those with defaults absent.
static bool bind_arguments(Elaborator *e, const Stmt *fn, const Expr *call, Term *args) {
  for (int n = 0; n < fn->names.count; n++) args[n].kind = TERM_ABSENT;
  for (int position = 0; position < call->arguments.count; position++) {
    const Argument *argument = &call->arguments.items[position];
    int n = match_parameter(e, fn, call, position);
    if (n < 0) return false;
    if (args[n].kind != TERM_ABSENT) {
      refuse(e, CODE_CALL, argument->span, "the parameter `%s` is given twice", argument->name);
      return false;
    }
    args[n] = pass_argument(e, &fn->names.items[n], argument->value);
  }
  for (int n = 0; n < fn->names.count; n++) {
    if (args[n].kind != TERM_ABSENT || fn->names.items[n].value) continue;
    add_help(refuse(e, CODE_CALL, call->span, "this call of `%s` gives no `%s`", fn->own->name,
                    fn->names.items[n].name),
             "it is declared on line %d", fn->span.line);
    return false;
  }
  return true;
}

static bool may_inline(Elaborator *e, const Stmt *fn, const Expr *call) {
  for (const Inlining *outer = e->inlining; outer; outer = outer->outer) {
    if (outer->fn != fn) continue;
    add_help(refuse(e, CODE_RECURSION, call->span, "`%s` calls itself", fn->own->name),
             "every `fn` is inlined: write a loop with `for`, `unroll for` or `while`");
    return false;
  }
  if (!e->inlining || e->inlining->depth < MAX_NESTING) return true;
  refuse_nesting(e, call->span, "inlined calls");
  return false;
}

static Term inline_fn(Elaborator *e, const Closure *closure, const Expr *call) {
  const Stmt *fn = closure->stmt;
  Term *args = NEW_ARRAY(e->c->arena, Term, fn->names.count);
  if (!bind_arguments(e, fn, call, args) || !may_inline(e, fn, call)) return POISON;
  Loc loc = loc_of(e, call->span);
  Scope *scope = e->scope;
  Inlining *outer = e->inlining;
  Inlining inlining = {.outer = outer,
                       .fn = fn,
                       .region = e->region,
                       .call = arena_copy(e->c->arena, &loc, 1, sizeof loc),
                       .depth = outer ? outer->depth + 1 : 1,
                       .result = POISON};
  e->scope = new_scope(e, closure->scope, closure->visible, closure->module);
  e->inlining = &inlining;
  e->expansions++;
  for (int n = 0; n < fn->names.count; n++) {
    const Declarator *parameter = &fn->names.items[n];
    Term term =
        args[n].kind == TERM_ABSENT ? pass_argument(e, parameter, parameter->value) : args[n];
    declare(e, parameter, SYMBOL_PARAMETER, "a parameter", term);
  }
  int errors_before = e->c->diagnostics->error_count;
  if (run_block(e, fn->body) != FLOW_RETURNED && e->c->diagnostics->error_count == errors_before)
    inlining.result = no_results();
  e->scope = scope;
  e->inlining = outer;
  return inlining.result;
}

static Term call_type(Elaborator *e, Term type, const Expr *call) {
  if (call->arguments.count == 1 && !call->arguments.items[0].name)
    return convert_term(e, type, evaluate_one(e, call->arguments.items[0].value), call->span);
  add_help(refuse(e, CODE_CALL, call->span, "a conversion takes one argument, without a name"),
           "write `%s(x)`; dimensions stand in square brackets", type_text(e->c, type));
  return POISON;
}

static void refuse_callee(Elaborator *e, Term callee, const Expr *call) {
  const char *name = quote(e, callee.span);
  Diagnostic *error = refuse(e, CODE_TYPE, callee.span, "`%s` is %s, so it cannot be called", name,
                             describe(e->c, callee));
  if (call->base->kind == EXPR_NAME && map_get_string(&e->session->builtins, name))
    add_help(error, "this declaration hides the builtin `%s`: rename it", name);
  else if (callee.kind == TERM_VIEW || callee.kind == TERM_VALUE)
    add_help(error, "an index stands in square brackets, and a product needs `*`");
}

Term apply_call(Elaborator *e, const Expr *call) {
  Term callee = evaluate_one(e, call->base);
  bool calls_routine = callee.kind == TERM_ITEM && is_routine(callee.item);
  if (is_poison(callee) || !check_argument_order(e, call, calls_routine)) return skip_call(e, call);
  if (calls_routine) return call_routine(e, callee.item, call);
  switch (callee.kind) {
  case TERM_FN: return inline_fn(e, callee.closure, call);
  case TERM_BUILTIN: return call_builtin(e, callee.builtin, call);
  case TERM_TYPE: return call_type(e, callee, call);
  default: refuse_callee(e, callee, call); return skip_call(e, call);
  }
}
