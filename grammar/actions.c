// Builds the nodes of the syntax tree, and refuses the few wrong forms that the grammar lets
// through in order to name them well.
#include "grammar/actions.h"

#include "grammar/literals.h"
#include "grammar/parser.h"
#include "ir/support/text.h"

Diagnostic *syntax_error(Parser *p, Span span, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  Diagnostic *error = report_v(p->diagnostics, SEVERITY_ERROR, CODE_SYNTAX,
                               span_loc(p->source, span), format, arguments);
  va_end(arguments);
  return error;
}

static const char *spelling(Parser *p, Token token) {
  const char *start = p->source->text + token.span.start;
  size_t length = (size_t)(token.span.end - token.span.start);
  char *name = map_get(&p->names, start, length);
  if (!name) {
    name = arena_string(p->arena, start, length);
    map_put(&p->names, start, length, name);
  }
  return name;
}

// Most lists hold one item, so they start with room for no more.
#define ONE(List, item)                                                                            \
  ((List){.items = arena_copy(p->arena, &(item), 1, sizeof(item)), .count = 1, .capacity = 1})

ExprList one_expr(Parser *p, Expr *expr) { return ONE(ExprList, expr); }
DeclaratorList one_name(Parser *p, Declarator name) { return ONE(DeclaratorList, name); }
SubscriptList one_subscript(Parser *p, Subscript subscript) {
  return ONE(SubscriptList, subscript);
}

static Stmt *new_stmt(Parser *p, Stmt stmt) { return arena_copy(p->arena, &stmt, 1, sizeof stmt); }
static Expr *new_expr(Parser *p, Expr expr) { return arena_copy(p->arena, &expr, 1, sizeof expr); }

void add_item(Parser *p, Stmt *item) { VEC_PUSH(p->arena, p->items, item); }

Stmt *ast_body(Parser *p, StmtKind kind, Token keyword, DeclaratorList names, StmtList body) {
  return new_stmt(p, (Stmt){.kind = kind, .span = keyword.span, .names = names, .body = body});
}

Stmt *ast_named_body(Parser *p, StmtKind kind, Token keyword, Declarator own, DeclaratorList names,
                     StmtList body) {
  Stmt *stmt = ast_body(p, kind, keyword, names, body);
  stmt->span = join_spans(keyword.span, own.span);
  stmt->own = one_name(p, own).items;
  return stmt;
}

Stmt *ast_item(Parser *p, StmtKind kind, Token keyword, Declarator own, StmtList body) {
  return ast_named_body(p, kind, keyword, own, NO_NAMES, body);
}

Stmt *ast_derived(Parser *p, StmtKind kind, Token keyword, Declarator own, Expr *value) {
  Stmt *stmt = ast_item(p, kind, keyword, own, NO_STMTS);
  stmt->value = value;
  if (value->kind != EXPR_CALL)
    add_help(
        syntax_error(p, value->span, "expected a kernel or program, called with what it fixes"),
        "write `%s = base(NAME = value)` or `%s = batch(base, B, x = 0)`", own.name, own.name);
  return stmt;
}

Stmt *ast_declaration(Parser *p, StmtKind kind, Token keyword, DeclaratorList names, Expr *value,
                      Token end) {
  Span span = join_spans(keyword.span, end.span);
  return new_stmt(p, (Stmt){.kind = kind, .span = span, .names = names, .value = value});
}

Stmt *ast_tune(Parser *p, Token keyword, Declarator name, ExprList candidates, Token end) {
  Stmt *stmt = ast_declaration(p, STMT_TUNE, keyword, one_name(p, name), NULL, end);
  stmt->exprs = candidates;
  return stmt;
}

Stmt *ast_memory(Parser *p, Token keyword, Declarator name, Clauses *clauses, Expr *condition,
                 Token end) {
  StmtKind kind = keyword.kind == TOKEN_IN      ? STMT_IN
                  : keyword.kind == TOKEN_OUT   ? STMT_OUT
                  : keyword.kind == TOKEN_INOUT ? STMT_INOUT
                                                : STMT_SCRATCH;
  Stmt *stmt = ast_declaration(p, kind, keyword, one_name(p, name), condition, end);
  stmt->clauses = clauses;
  return stmt;
}

// NULL when there is no such space.
static const char *space_spelling(Parser *p, Token token, const char *otherwise) {
  static const char *const spaces[] = {"vmem", "smem", "cmem", "hbm", "any"};
  const char *name = spelling(p, token);
  for (int n = 0; n < COUNT_OF(spaces); n++)
    if (same_string(name, spaces[n])) return name;
  add_help(syntax_error(p, token.span, "`%s` is not a memory space", name),
           "the spaces are `@vmem`, `@smem`, `@cmem`, `@hbm` and `@any`%s", otherwise);
  return NULL;
}

void add_clause(Parser *p, Clauses *clauses, ClauseKind kind, Token first, ExprList values,
                Token last) {
  Clause *clause = NEW(p->arena, Clause);
  *clause = (Clause){.span = join_spans(first.span, last.span), .values = values};
  if (kind == CLAUSE_SPACE) clause->space = space_spelling(p, last, "");
  if (clauses->of[kind])
    add_help(syntax_error(p, clause->span, "`%s` is given twice", spelling(p, first)),
             "remove one of them");
  clauses->of[kind] = clause;
}

Declarator ast_declarator(Parser *p, Token name) {
  return (Declarator){.name = spelling(p, name), .span = name.span};
}

Declarator ast_axis(Token marker, Declarator name, Expr *length) {
  name.marker = marker.kind == TOKEN_SEQ ? MARKER_SEQ : MARKER_CORE;
  name.value = length;
  return name;
}

Stmt *ast_assign(Parser *p, ExprList targets, Token sign, Expr *value) {
  Span span = join_spans(targets.items[0]->span, value->span);
  return new_stmt(
      p,
      (Stmt){.kind = STMT_ASSIGN, .span = span, .op = sign.op, .exprs = targets, .value = value});
}

static bool is_named(const Expr *expr, const char *name) {
  return expr->kind == EXPR_NAME && same_string(expr->text, name);
}

Stmt *ast_call_statement(Parser *p, Expr *call) {
  if (is_named(call, "break") || is_named(call, "continue"))
    add_help(syntax_error(p, call->span, "Peak has no `%s`", call->text),
             "put the rest of the loop under an `if`, or use `while` with a condition");
  else if (call->kind != EXPR_CALL)
    add_help(syntax_error(p, call->span, "this expression is not a statement"),
             "assign it with `=`, or name it with `let`");
  return new_stmt(p, (Stmt){.kind = STMT_CALL, .span = call->span, .value = call});
}

Stmt *ast_return(Parser *p, Token keyword, ExprList results) {
  return new_stmt(p, (Stmt){.kind = STMT_RETURN, .span = keyword.span, .exprs = results});
}

BranchList add_branch(Parser *p, BranchList branches, Expr *condition, StmtList body) {
  VEC_PUSH(p->arena, branches, (Branch){condition, body});
  return branches;
}

Stmt *ast_if(Parser *p, BranchList branches) {
  Span span = branches.items[0].condition->span;
  return new_stmt(p, (Stmt){.kind = STMT_IF, .span = span, .branches = branches});
}

Stmt *ast_while(Parser *p, Token keyword, Expr *condition, StmtList body) {
  Stmt *stmt = ast_body(p, STMT_WHILE, keyword, NO_NAMES, body);
  stmt->value = condition;
  return stmt;
}

ExprList ast_bounds(Parser *p, Expr *from, Expr *to, Expr *step) {
  ExprList bounds = one_expr(p, from);
  VEC_PUSH(p->arena, bounds, to);
  if (step) VEC_PUSH(p->arena, bounds, step);
  return bounds;
}

Stmt *ast_for(Parser *p, StmtKind kind, Token keyword, Declarator counter, ExprList bounds,
              StmtList body) {
  if (counter.type)
    add_help(syntax_error(p, counter.type->span, "a loop counter takes no type"),
             "it is always an `int`");
  Stmt *stmt = ast_body(p, kind, keyword, one_name(p, counter), body);
  stmt->exprs = bounds;
  return stmt;
}

Expr *ast_leaf(Parser *p, Token token) {
  Expr leaf = {.span = token.span};
  const char *start = p->source->text + token.span.start;
  size_t length = (size_t)(token.span.end - token.span.start);
  switch (token.kind) {
  case TOKEN_INTEGER:
    leaf.kind = read_integer(start, length, &leaf.integer) ? EXPR_INTEGER : EXPR_TOO_LARGE;
    break;
  case TOKEN_FLOAT:
    leaf.kind = read_float(p->arena, start, length, &leaf.real) ? EXPR_FLOAT : EXPR_TOO_LARGE;
    break;
  case TOKEN_STRING:
    leaf.kind = EXPR_STRING;
    leaf.text = read_string(p->arena, start, length);
    break;
  case TOKEN_BLANK: leaf.kind = EXPR_BLANK; break;
  default: leaf.kind = EXPR_NAME; leaf.text = spelling(p, token);
  }
  return new_expr(p, leaf);
}

Expr *ast_group(Token open, Expr *inner, Token close) {
  inner->span = join_spans(open.span, close.span);
  return inner;
}

Expr *ast_member(Parser *p, Expr *base, Token name) {
  Span span = join_spans(base->span, name.span);
  return new_expr(
      p, (Expr){.kind = EXPR_MEMBER, .span = span, .base = base, .text = spelling(p, name)});
}

Expr *ast_call(Parser *p, Expr *callee, ArgumentList arguments, Token close) {
  bool takes_text = is_named(callee, "assert") || is_named(callee, "print");
  VEC_EACH (argument, arguments)
    if (argument->value->kind == EXPR_STRING && !takes_text)
      syntax_error(p, argument->span, "a string may stand only in `assert` and `print`");
  Span span = join_spans(callee->span, close.span);
  return new_expr(p,
                  (Expr){.kind = EXPR_CALL, .span = span, .base = callee, .arguments = arguments});
}

Expr *ast_index(Parser *p, Expr *base, SubscriptList subscripts, Token close) {
  Span span = join_spans(base->span, close.span);
  return new_expr(p,
                  (Expr){.kind = EXPR_INDEX, .span = span, .base = base, .subscripts = subscripts});
}

Expr *ast_unary(Parser *p, Token sign, Expr *operand) {
  Operator op = sign.kind == TOKEN_MINUS ? OPERATOR_NEGATE : sign.op;
  Span span = join_spans(sign.span, operand->span);
  return new_expr(p, (Expr){.kind = EXPR_UNARY, .span = span, .base = operand, .op = op});
}

Expr *ast_binary(Parser *p, Expr *left, Token sign, Expr *right) {
  Expr *chain = left;
  if (left->kind != EXPR_CHAIN)
    chain = new_expr(p, (Expr){.kind = EXPR_CHAIN, .span = left->span, .base = left});
  VEC_PUSH(p->arena, chain->links, (Link){sign.op, sign.span, right});
  chain->span = join_spans(chain->span, right->span);
  return chain;
}

Argument ast_argument(Expr *value) { return (Argument){.span = value->span, .value = value}; }

Argument ast_named_argument(Parser *p, Token name, Expr *value) {
  return (Argument){
      .name = spelling(p, name), .span = join_spans(name.span, value->span), .value = value};
}

Argument ast_pinned_argument(Parser *p, Expr *value, Token space) {
  return (Argument){.span = join_spans(value->span, space.span),
                    .value = value,
                    .pin = space_spelling(p, space, "; a matrix product is `dot(a, b)`")};
}

ArgumentList add_argument(Parser *p, ArgumentList arguments, Argument argument) {
  if (arguments.count == 0) return ONE(ArgumentList, argument);
  VEC_PUSH(p->arena, arguments, argument);
  return arguments;
}

Subscript ast_subscript(SubscriptKind kind, Span sign, Expr *start, Expr *end, Expr *step) {
  const Expr *last = step ? step : end;
  Span span = join_spans(start ? start->span : sign, last ? last->span : sign);
  return (Subscript){kind, span, start, end, step};
}
