// Finds the variables that a loop must carry, by reading its text before it is elaborated. It may
// name a few too many, such as one that only a dead branch assigns; folding drops those.
#include "frontend/statements.h"

typedef struct Search {
  Arena *arena;
  const Scope *scope;
  Map seen; // symbols
  SymbolList found;
  VEC(const Closure *) called; // local functions that are still to be read
} Search;

// The symbol of that name, the first time that it is asked for.
static Symbol *meet(Search *search, const Expr *name, SymbolKind kind) {
  Symbol *symbol = name->kind == EXPR_NAME ? find_symbol(search->scope, name->text) : NULL;
  if (!symbol || symbol->kind != kind || map_get_pointer(&search->seen, symbol)) return NULL;
  map_put_pointer(&search->seen, symbol, symbol);
  return symbol;
}

static void read_expr(Search *search, const Expr *expr) {
  for (; expr; expr = expr->base) {
    if (expr->kind == EXPR_CHAIN) {
      VEC_EACH (link, expr->links) read_expr(search, link->right);
    } else if (expr->kind == EXPR_INDEX) {
      VEC_EACH (subscript, expr->subscripts) {
        read_expr(search, subscript->start);
        read_expr(search, subscript->end);
        read_expr(search, subscript->step);
      }
    } else if (expr->kind == EXPR_CALL) {
      const Symbol *callee = meet(search, expr->base, SYMBOL_FIXED);
      if (callee && callee->term.kind == TERM_FN)
        VEC_PUSH(search->arena, search->called, callee->term.closure);
      VEC_EACH (argument, expr->arguments) read_expr(search, argument->value);
    }
  }
}

static void read_stmt(Search *search, const Stmt *stmt) {
  read_expr(search, stmt->value);
  VEC_EACH (name, stmt->names) {
    read_expr(search, name->type);
    read_expr(search, name->value);
  }
  VEC_EACH (expr, stmt->exprs) {
    read_expr(search, *expr);
    const Expr *root = *expr;
    while (root->kind == EXPR_INDEX) root = root->base;
    Symbol *variable = stmt->kind == STMT_ASSIGN ? meet(search, root, SYMBOL_VARIABLE) : NULL;
    if (variable && !is_poison(variable->term)) VEC_PUSH(search->arena, search->found, variable);
  }
  VEC_EACH (inner, stmt->body) read_stmt(search, *inner);
  if (stmt->kind != STMT_IF) return;
  VEC_EACH (branch, stmt->branches) {
    read_expr(search, branch->condition);
    VEC_EACH (inner, branch->body) read_stmt(search, *inner);
  }
}

SymbolList assigned_in(Elaborator *e, const Stmt *loop) {
  Search search = {.arena = e->c->arena, .scope = e->scope, .seen = {.arena = e->c->arena}};
  read_stmt(&search, loop);
  for (int n = 0; n < search.called.count; n++) {
    const Closure *closure = search.called.items[n];
    search.scope = new_scope(e, closure->scope, closure->visible, closure->module);
    read_stmt(&search, closure->stmt);
  }
  return search.found;
}
