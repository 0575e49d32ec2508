// What the rules of parser.y call to build the syntax tree.
#pragma once

#include "grammar/lexer.h"
#include "ir/support/diagnostics.h"
#include "ir/support/map.h"

typedef struct Parser {
  Arena *arena;
  Diagnostics *diagnostics;
  const Source *source;
  Map names; // each spelling is stored once
  StmtList items;
} Parser;

#define NO_STMTS ((StmtList){0})
#define NO_EXPRS ((ExprList){0})
#define NO_NAMES ((DeclaratorList){0})

Diagnostic *syntax_error(Parser *p, Span span, const char *format, ...) PRINTF_LIKE(3);

void add_item(Parser *p, Stmt *item);
Stmt *ast_item(Parser *p, StmtKind kind, Token keyword, Declarator own, StmtList body);
Stmt *ast_derived(Parser *p, StmtKind kind, Token keyword, Declarator own, Expr *value);
Stmt *ast_named_body(Parser *p, StmtKind kind, Token keyword, Declarator own, DeclaratorList names,
                     StmtList body);
Stmt *ast_body(Parser *p, StmtKind kind, Token keyword, DeclaratorList names, StmtList body);
Stmt *ast_declaration(Parser *p, StmtKind kind, Token keyword, DeclaratorList names, Expr *value,
                      Token end);
Stmt *ast_tune(Parser *p, Token keyword, Declarator name, ExprList candidates, Token end);
// An operand or scratch.
Stmt *ast_memory(Parser *p, Token keyword, Declarator name, Clauses *clauses, Expr *condition,
                 Token end);
void add_clause(Parser *p, Clauses *clauses, ClauseKind kind, Token first, ExprList values,
                Token last);
Declarator ast_declarator(Parser *p, Token name);
Declarator ast_axis(Token marker, Declarator name, Expr *length);

Stmt *ast_assign(Parser *p, ExprList targets, Token sign, Expr *value);
Stmt *ast_call_statement(Parser *p, Expr *call);
Stmt *ast_return(Parser *p, Token keyword, ExprList results);
BranchList add_branch(Parser *p, BranchList branches, Expr *condition, StmtList body);
Stmt *ast_if(Parser *p, BranchList branches);
Stmt *ast_while(Parser *p, Token keyword, Expr *condition, StmtList body);
ExprList ast_bounds(Parser *p, Expr *from, Expr *to, Expr *step);
Stmt *ast_for(Parser *p, StmtKind kind, Token keyword, Declarator counter, ExprList bounds,
              StmtList body);

Expr *ast_leaf(Parser *p, Token token);
Expr *ast_group(Token open, Expr *inner, Token close);
Expr *ast_member(Parser *p, Expr *base, Token name);
Expr *ast_call(Parser *p, Expr *callee, ArgumentList arguments, Token close);
Expr *ast_index(Parser *p, Expr *base, SubscriptList subscripts, Token close);
Expr *ast_unary(Parser *p, Token sign, Expr *operand);
Expr *ast_binary(Parser *p, Expr *left, Token sign, Expr *right);
Argument ast_argument(Expr *value);
Argument ast_named_argument(Parser *p, Token name, Expr *value);
Argument ast_pinned_argument(Parser *p, Expr *value, Token space);
ArgumentList add_argument(Parser *p, ArgumentList arguments, Argument argument);
Subscript ast_subscript(SubscriptKind kind, Span sign, Expr *start, Expr *end, Expr *step);

ExprList one_expr(Parser *p, Expr *expr);
DeclaratorList one_name(Parser *p, Declarator name);
SubscriptList one_subscript(Parser *p, Subscript subscript);
