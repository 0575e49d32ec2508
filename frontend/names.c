// Resolves a name: in the scopes at hand, then among the file's items, then among the builtins.
#include "frontend/builtins/builtins.h"
#include "frontend/routines.h"

#include <math.h>

// A top-level const. Its faults are kept, to be reported by each pass that uses it.
typedef struct Constant {
  bool done;
  Term term;
  const Diagnostics *faults;
} Constant;

static Constant *compute_constant(Session *session, const Compiler *c, const Item *item) {
  Constant *known = map_get_pointer(&session->constants, item);
  if (known) return known;
  known = NEW(session->arena, Constant);
  map_put_pointer(&session->constants, item, known);
  Elaborator *e = new_elaborator(session, c, item, FUNCTION_KERNEL);
  Term term = need_constant(e, evaluate_loaded(e, item->name->value), "a `const`");
  const Define *define =
      item->module == session->module ? use_define(session, item->name->name) : NULL;
  if (define) term = defined_constant(e, define, term);
  *known = (Constant){true, term, e->c->diagnostics};
  return known;
}

const Diagnostics *constant_faults(Session *session, const Compiler *c, const Item *item) {
  return compute_constant(session, c, item)->faults;
}

static Term constant_term(Elaborator *e, const Item *item, Span span) {
  // Going in order keeps a long chain of consts from becoming a deep recursion.
  int *begun = map_get_pointer(&e->session->constants, item->module);
  if (!begun) {
    begun = NEW(e->c->arena, int);
    map_put_pointer(&e->session->constants, item->module, begun);
  }
  while (*begun < item->order && !e->session->exhausted) {
    const Constant *earlier =
        compute_constant(e->session, e->c, item->module->constants.items[(*begun)++]);
    if (e->session->exhausted && earlier->done) report_all(e->c->diagnostics, earlier->faults);
  }
  const Constant *known = compute_constant(e->session, e->c, item);
  if (!known->done) {
    refuse(e, CODE_RECURSION, span, "the value of `%s` depends on itself", item->name->name);
    return CONSTANT_POISON;
  }
  report_all(e->c->diagnostics, known->faults);
  return known->term;
}

static Term item_term(Elaborator *e, const Item *item, Span span) {
  if (item->stmt->kind == STMT_CONST) return constant_term(e, item, span);
  if (item->stmt->kind != STMT_FN) return (Term){.kind = TERM_ITEM, .item = item};
  Closure *closure = NEW(e->c->arena, Closure);
  *closure = (Closure){.stmt = item->stmt, .module = item->module};
  return (Term){.kind = TERM_FN, .closure = closure};
}

// Evaluates a header's `let` here, unless its value from an earlier use is still in sight.
static Term alias_term(Elaborator *e, Symbol *alias) {
  if (!alias->loads_blocks && in_sight(e, alias->region)) return alias->term;
  const Closure *definition = alias->definition;
  const Stmt *let = definition->stmt;
  Scope *scope = e->scope;
  Inlining *inlining = e->inlining;
  e->scope = new_scope(e, definition->scope, definition->visible, definition->module);
  e->inlining = NULL;
  const Term *terms = evaluate_several(e, let->value, let->names.count);
  alias->term = initial_value(e, alias->name, terms[alias->name - let->names.items]);
  alias->region = e->region;
  e->scope = scope;
  e->inlining = inlining;
  name_value(alias->term.value, alias->name->name);
  return alias->term;
}

static Term symbol_term(Elaborator *e, Symbol *symbol, const Expr *name) {
  symbol->used = true;
  if (symbol->kind == SYMBOL_ALIAS) return alias_term(e, symbol);
  if (symbol->kind == SYMBOL_HIDDEN) {
    refuse(e, e->rule ? CODE_DCE_RULE : CODE_GRID, name->span, "`%s` is %s", name->text,
           symbol->role);
    return POISON;
  }
  Term term = symbol->term;
  if (term.kind == TERM_VALUE && term.axis && term.axis->owner->measuring) {
    add_help(refuse(e, CODE_GRID, name->span, "the axis `%s` has no value before the steps begin",
                    name->text),
             "use it in an index map or in the body; an `if` there can skip the steps that are not "
             "needed");
    return POISON;
  }
  return term;
}

// False when there is no builtin of that name.
static bool find_builtin(Elaborator *e, const char *name, Term *term) {
  Compiler *c = e->c;
  const Builtin *builtin = map_get_string(&e->session->builtins, name);
  Elem elem = builtin ? ELEM_COUNT : elem_named(name);
  bool is_int = same_string(name, "int"), is_inf = same_string(name, "inf");
  bool is_true = same_string(name, "true");
  if (builtin)
    *term = (Term){.kind = TERM_BUILTIN, .builtin = builtin};
  else if (elem < ELEM_POINTER)
    *term = type_term(c, elem, false);
  else if (is_int || same_string(name, "float"))
    *term = type_term(c, is_int ? ELEM_I64 : ELEM_F64, true);
  else if (is_true || same_string(name, "false"))
    *term = bool_term(c, is_true);
  else if (is_inf || same_string(name, "nan"))
    *term = weak_term(constant(c, float_scalar(ELEM_F64, is_inf ? INFINITY : NAN)), STAGE_CONSTANT);
  else if (same_string(name, "verifying"))
    *term = bool_term(c, e->session->request->verifying);
  else
    return false;
  return true;
}

static bool is_seen_from(const Item *item, Span use) {
  if (item->stmt->kind == STMT_CONST) return item->name->value->span.end <= use.start;
  return item->stmt->kind != STMT_IMPORT || item->name->span.end <= use.start;
}

bool is_declared(Elaborator *e, const Expr *name) {
  const Item *item = find_item(e->scope->module, name->text);
  Term builtin;
  return find_symbol(e->scope, name->text) || (item && is_seen_from(item, name->span)) ||
         find_builtin(e, name->text, &builtin);
}

Term evaluate_name(Elaborator *e, const Expr *name) {
  Symbol *symbol = find_symbol(e->scope, name->text);
  if (symbol) return symbol_term(e, symbol, name);
  const Item *item = find_item(e->scope->module, name->text);
  if (item && is_seen_from(item, name->span)) return item_term(e, item, name->span);
  Term term;
  if (find_builtin(e, name->text, &term)) return term;
  refuse_unknown_name(e, name);
  return POISON;
}

Term evaluate_member(Elaborator *e, const Expr *member) {
  Term base = evaluate_one(e, member->base);
  if (is_poison(base)) return base;
  const Module *module = base.kind == TERM_ITEM ? base.item->imported : NULL;
  const Item *item = module ? find_item(module, member->text) : NULL;
  if (item) return item_term(e, item, member->span);
  refuse_member(e, member, base);
  return POISON;
}
