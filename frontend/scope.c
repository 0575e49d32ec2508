// Scopes of names. A `fn` sees the scope around it as that was at its declaration, so each scope
// records how many of its parent's names are in sight.
#include "frontend/elaborator.h"

enum { FEW_SYMBOLS = 12 };

Scope *new_scope(Elaborator *e, Scope *parent, int visible, const Module *module) {
  Scope *scope = NEW(e->c->arena, Scope);
  *scope = (Scope){.parent = parent, .visible = visible, .module = module};
  return scope;
}

void open_scope(Elaborator *e) {
  e->scope = new_scope(e, e->scope, e->scope->symbols.count, e->scope->module);
}

static void warn_unused(Elaborator *e, const Symbol *symbol) {
  if (symbol->used || e->skipped || has_failed(e)) return;
  add_help(report_warning(e->c->diagnostics, CODE_UNUSED, loc_of(e, symbol->name->span),
                          "the array `%s` is never used, so it is not computed",
                          symbol->name->name),
           "write `_` in its place");
}

void close_scope(Elaborator *e) {
  SymbolList symbols = e->scope->symbols;
  VEC_EACH (symbol, symbols)
    if ((*symbol)->kind == SYMBOL_LET && (*symbol)->term.kind == TERM_ARRAY)
      warn_unused(e, *symbol);
  for (int n = symbols.count - 1; n >= 0; n--) {
    const Symbol *symbol = symbols.items[n];
    if (symbol->kind != SYMBOL_SCRATCH || is_poison(symbol->term)) continue;
    APPEND(builder_at(e, symbol->name->span), OP_RELEASE, symbol->term.value);
    symbol->term.memory->released = true;
  }
  e->scope = e->scope->parent;
}

Closure *capture(Elaborator *e, const Stmt *stmt) {
  Closure *closure = NEW(e->c->arena, Closure);
  *closure = (Closure){stmt, e->scope->module, e->scope, e->scope->symbols.count};
  return closure;
}

static Symbol *find_here(const Scope *scope, const char *name) {
  if (scope->by_name) return map_get_string(scope->by_name, name);
  VEC_EACH (symbol, scope->symbols)
    if (same_string((*symbol)->name->name, name)) return *symbol;
  return NULL;
}

Symbol *find_symbol(const Scope *scope, const char *name) {
  for (int visible = INT32_MAX; scope; visible = scope->visible, scope = scope->parent) {
    Symbol *symbol = find_here(scope, name);
    if (symbol && symbol->order < visible) return symbol;
  }
  return NULL;
}

static void add_symbol(Arena *arena, Scope *scope, Symbol *symbol) {
  VEC_PUSH(arena, scope->symbols, symbol);
  if (scope->by_name) {
    map_put_string(scope->by_name, symbol->name->name, symbol);
  } else if (scope->symbols.count > FEW_SYMBOLS) {
    scope->by_name = NEW(arena, Map);
    scope->by_name->arena = arena;
    VEC_EACH (each, scope->symbols) map_put_string(scope->by_name, (*each)->name->name, *each);
  }
}

static void refuse_duplicate(Elaborator *e, const Symbol *symbol, Symbol *earlier) {
  Diagnostic *error = refuse(e, CODE_DUPLICATE_NAME, symbol->name->span,
                             "`%s` is declared twice in one scope", symbol->name->name);
  add_help(error, "rename one of them%s; the first is on line %d",
           earlier->kind == SYMBOL_LET ? ", or make it a `var` and assign to it" : "",
           earlier->name->span.line);
  // Later uses may mean either.
  earlier->kind = SYMBOL_FIXED;
  earlier->term = POISON;
  earlier->assigned = true;
}

Symbol *declare(Elaborator *e, const Declarator *name, SymbolKind kind, const char *role,
                Term term) {
  Symbol *symbol = NEW(e->c->arena, Symbol);
  *symbol = (Symbol){.name = name,
                     .kind = kind,
                     .role = role,
                     .term = term,
                     .order = e->scope->symbols.count,
                     .region = e->region};
  if (!name->name) return symbol;
  name_value(term.value, name->name);
  Symbol *earlier = find_here(e->scope, name->name);
  if (earlier)
    refuse_duplicate(e, symbol, earlier);
  else
    add_symbol(e->c->arena, e->scope, symbol);
  return symbol;
}
