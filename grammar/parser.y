// The grammar of Peak, for Lemon. Each action is one call to actions.h. A header and the statements
// after it are one list here; placement.c then checks what may stand where.

%name lemon
%token_prefix TOKEN_
%token_type {Token}
%extra_context {Parser *p}
%stack_size 0

%include {
#include "grammar/actions.h"
#include "grammar/engine.h"

#include <stdlib.h>
}

// Lemon could not grow its stack. No arena can serve this request either, and it reports that.
%stack_overflow { arena_alloc(p->arena, SIZE_MAX, sizeof(yyStackEntry)); }

%fallback NAME AT BLOCK BUFFERS CORE KEEP OFFSET PAD QUERY SEQ STEP.

%left OR.
%left AND.
%nonassoc LESS COMPARE.
%left BIT_OR.
%left BIT_XOR.
%left BIT_AND.
%left SHIFT.
%left PLUS MINUS.
%left PRODUCT.
%right PREFIX.
%left LPAREN LBRACKET DOT.

%default_type {Expr *}
%type item {Stmt *}
%type stmt {Stmt *}
%type constants {Stmt *}
%type function {Stmt *}
%type stmts {StmtList}
%type block {StmtList}
%type branches {BranchList}
%type mode {Token}
%type exprs {ExprList}
%type targets {ExprList}
%type bounds {ExprList}
%type name {Declarator}
%type binder {Declarator}
%type definition {Declarator}
%type param {Declarator}
%type parameter {Declarator}
%type axis {Declarator}
%type operand {Declarator}
%type names {DeclaratorList}
%type binders {DeclaratorList}
%type definitions {DeclaratorList}
%type params {DeclaratorList}
%type parameters {DeclaratorList}
%type parameter_list {DeclaratorList}
%type axes {DeclaratorList}
%type clauses {Clauses *}
%type argument {Argument}
%type arguments {ArgumentList}
%type argument_list {ArgumentList}
%type subscript {Subscript}
%type subscripts {SubscriptList}

// Top-level items

file ::= items.
items ::= .
items ::= items item(I). { add_item(p, I); }

item(S) ::= IMPORT(K) name(N) SEMICOLON.              { S = ast_item(p, STMT_IMPORT, K, N, NO_STMTS); }
item(S) ::= KERNEL(K) name(N) block(B).               { S = ast_item(p, STMT_KERNEL, K, N, B); }
item(S) ::= EXTERN(K) KERNEL name(N) block(B).        { S = ast_item(p, STMT_EXTERN, K, N, B); }
item(S) ::= PROGRAM(K) name(N) block(B).              { S = ast_item(p, STMT_PROGRAM, K, N, B); }
item(S) ::= KERNEL(K) name(N) ASSIGN expr(E) SEMICOLON.  { S = ast_derived(p, STMT_DERIVED_KERNEL, K, N, E); }
item(S) ::= PROGRAM(K) name(N) ASSIGN expr(E) SEMICOLON. { S = ast_derived(p, STMT_DERIVED_PROGRAM, K, N, E); }
item(S) ::= DCE(K) name(N) KEEP LPAREN names(L) comma RPAREN block(B). { S = ast_named_body(p, STMT_DCE, K, N, L, B); }
item(S) ::= DCE(K) name(N) KEEP LPAREN RPAREN block(B).  { S = ast_item(p, STMT_DCE, K, N, B); }
item(S) ::= constants(S).
item(S) ::= function(S).

constants(S) ::= CONST(K) definitions(L) SEMICOLON(Z). { S = ast_declaration(p, STMT_CONST, K, L, NULL, Z); }
function(S) ::= FN(K) name(N) LPAREN parameter_list(L) RPAREN block(B). { S = ast_named_body(p, STMT_FN, K, N, L, B); }

block(B) ::= LBRACE stmts(L) RBRACE. { B = L; }
stmts(L) ::= .                  { L = NO_STMTS; }
stmts(L) ::= stmts(L) stmt(S).  { VEC_PUSH(p->arena, L, S); }

// Declarations

stmt(S) ::= SIZE(K) names(L) SEMICOLON(Z).         { S = ast_declaration(p, STMT_SIZE, K, L, NULL, Z); }
stmt(S) ::= TYPE(K) definitions(L) SEMICOLON(Z).   { S = ast_declaration(p, STMT_TYPE, K, L, NULL, Z); }
stmt(S) ::= PARAM(K) params(L) SEMICOLON(Z).       { S = ast_declaration(p, STMT_PARAM, K, L, NULL, Z); }
stmt(S) ::= GRID(K) axes(L) SEMICOLON(Z).          { S = ast_declaration(p, STMT_GRID, K, L, NULL, Z); }
stmt(S) ::= MESH(K) axes(L) SEMICOLON(Z).          { S = ast_declaration(p, STMT_MESH, K, L, NULL, Z); }
stmt(S) ::= COST(K) definitions(L) SEMICOLON(Z).   { S = ast_declaration(p, STMT_COST, K, L, NULL, Z); }
stmt(S) ::= BUDGET(K) definitions(L) SEMICOLON(Z). { S = ast_declaration(p, STMT_BUDGET, K, L, NULL, Z); }
stmt(S) ::= REQUIRE(K) expr(E) SEMICOLON(Z).       { S = ast_declaration(p, STMT_REQUIRE, K, NO_NAMES, E, Z); }
stmt(S) ::= WORKSPACE(K) expr(E) SEMICOLON(Z).     { S = ast_declaration(p, STMT_WORKSPACE, K, NO_NAMES, E, Z); }
stmt(S) ::= WORKSPACE(K) expr(E) QUERY name(N) SEMICOLON(Z). { S = ast_declaration(p, STMT_WORKSPACE, K, one_name(p, N), E, Z); }
stmt(S) ::= TUNE(K) name(N) IN LPAREN exprs(L) comma RPAREN SEMICOLON(Z). { S = ast_tune(p, K, N, L, Z); }
stmt(S) ::= mode(K) operand(N) clauses(C) SEMICOLON(Z).            { S = ast_memory(p, K, N, C, NULL, Z); }
stmt(S) ::= mode(K) operand(N) clauses(C) IF expr(E) SEMICOLON(Z). { S = ast_memory(p, K, N, C, E, Z); }
stmt(S) ::= constants(S).

mode(K) ::= IN|OUT|INOUT|SCRATCH(T). { K = T; }
operand(D) ::= name(D) COLON expr(T).  { D.type = T; }
operand(D) ::= name(D) ASSIGN expr(E). { D.value = E; }

clauses(C) ::= . { C = NEW(p->arena, Clauses); }
clauses(C) ::= clauses(C) BLOCK(K) LBRACKET targets(L) comma RBRACKET(Z). { add_clause(p, C, CLAUSE_BLOCK, K, L, Z); }
clauses(C) ::= clauses(C) AT(K) LPAREN exprs(L) comma RPAREN(Z).     { add_clause(p, C, CLAUSE_AT, K, L, Z); }
clauses(C) ::= clauses(C) OFFSET(K) LPAREN exprs(L) comma RPAREN(Z). { add_clause(p, C, CLAUSE_OFFSET, K, L, Z); }
clauses(C) ::= clauses(C) PAD(K) LPAREN expr(E) comma RPAREN(Z).     { add_clause(p, C, CLAUSE_PAD, K, one_expr(p, E), Z); }
clauses(C) ::= clauses(C) BUFFERS(K) LPAREN expr(E) comma RPAREN(Z). { add_clause(p, C, CLAUSE_BUFFERS, K, one_expr(p, E), Z); }
clauses(C) ::= clauses(C) AT_SIGN(K) NAME(Z).                        { add_clause(p, C, CLAUSE_SPACE, K, NO_EXPRS, Z); }

axis(D) ::= name(D) LESS expr(E).             { D.value = E; }
axis(D) ::= SEQ|CORE(M) name(N) LESS expr(E). { D = ast_axis(M, N, E); }
axis(D) ::= SEQ|CORE(N) LESS expr(E).         { D = ast_declarator(p, N); D.value = E; }

name(D) ::= NAME(N). { D = ast_declarator(p, N); }
definition(D) ::= name(D) ASSIGN expr(E).          { D.value = E; }
param(D) ::= name(D) COLON expr(T).                { D.type = T; }
param(D) ::= name(D) COLON expr(T) ASSIGN expr(E). { D.type = T; D.value = E; }
binder(D) ::= name(D).
binder(D) ::= name(D) COLON expr(T). { D.type = T; }
binder(D) ::= BLANK(N).              { D = (Declarator){.span = N.span}; }
parameter(D) ::= name(D).
parameter(D) ::= definition(D).
parameter(D) ::= VIEW name(N). { D = N; D.marker = MARKER_VIEW; }

// Statements

stmt(S) ::= LET(K) binders(L) ASSIGN expr(E) SEMICOLON(Z). { S = ast_declaration(p, STMT_LET, K, L, E, Z); }
stmt(S) ::= VAR(K) binders(L) ASSIGN expr(E) SEMICOLON(Z). { S = ast_declaration(p, STMT_VAR, K, L, E, Z); }
stmt(S) ::= VIEW(K) name(N) ASSIGN expr(E) SEMICOLON(Z).   { S = ast_declaration(p, STMT_VIEW, K, one_name(p, N), E, Z); }
stmt(S) ::= targets(L) ASSIGN(O) expr(E) SEMICOLON.        { S = ast_assign(p, L, O, E); }
stmt(S) ::= expr(T) UPDATE(O) expr(E) SEMICOLON.           { S = ast_assign(p, one_expr(p, T), O, E); }
stmt(S) ::= expr(E) SEMICOLON.                             { S = ast_call_statement(p, E); }
stmt(S) ::= RETURN(K) SEMICOLON.                           { S = ast_return(p, K, NO_EXPRS); }
stmt(S) ::= RETURN(K) exprs(L) SEMICOLON.                  { S = ast_return(p, K, L); }
stmt(S) ::= branches(L).                                   { S = ast_if(p, L); }
stmt(S) ::= branches(L) ELSE block(B).                     { S = ast_if(p, add_branch(p, L, NULL, B)); }
stmt(S) ::= WHILE(K) expr(E) block(B).                     { S = ast_while(p, K, E, B); }
stmt(S) ::= FOR(K) binder(N) IN bounds(L) block(B).        { S = ast_for(p, STMT_FOR, K, N, L, B); }
stmt(S) ::= UNROLL(K) FOR binder(N) IN bounds(L) block(B). { S = ast_for(p, STMT_UNROLL, K, N, L, B); }
stmt(S) ::= PIPELINE(K) axes(L) block(B).                  { S = ast_body(p, STMT_PIPELINE, K, L, B); }
stmt(S) ::= LBRACE(K) stmts(B) RBRACE.                     { S = ast_body(p, STMT_BLOCK, K, NO_NAMES, B); }
stmt(S) ::= function(S).

branches(L) ::= IF expr(E) block(B).                  { L = add_branch(p, (BranchList){0}, E, B); }
branches(L) ::= branches(L) ELSE IF expr(E) block(B). { L = add_branch(p, L, E, B); }
bounds(L) ::= expr(A) DOT_DOT expr(B).                { L = ast_bounds(p, A, B, NULL); }
bounds(L) ::= expr(A) DOT_DOT expr(B) STEP expr(S).   { L = ast_bounds(p, A, B, S); }
target(E) ::= expr(E).
target(E) ::= BLANK(T). { E = ast_leaf(p, T); }

// Expressions

expr(E) ::= NAME(T).                                      { E = ast_leaf(p, T); }
expr(E) ::= INTEGER|FLOAT(T).                             { E = ast_leaf(p, T); }
expr(E) ::= LPAREN(A) expr(X) RPAREN(Z).                  { E = ast_group(A, X, Z); }
expr(E) ::= expr(X) DOT NAME(N).                          { E = ast_member(p, X, N); }
expr(E) ::= expr(X) LPAREN argument_list(L) RPAREN(Z).    { E = ast_call(p, X, L, Z); }
expr(E) ::= expr(X) LBRACKET subscripts(L) comma RBRACKET(Z). { E = ast_index(p, X, L, Z); }
expr(E) ::= PREFIX|MINUS(O) expr(X). [PREFIX]             { E = ast_unary(p, O, X); }
expr(E) ::= expr(X) PRODUCT(O) expr(Y).                   { E = ast_binary(p, X, O, Y); }
expr(E) ::= expr(X) PLUS|MINUS(O) expr(Y).                { E = ast_binary(p, X, O, Y); }
expr(E) ::= expr(X) SHIFT(O) expr(Y).                     { E = ast_binary(p, X, O, Y); }
expr(E) ::= expr(X) BIT_AND(O) expr(Y).                   { E = ast_binary(p, X, O, Y); }
expr(E) ::= expr(X) BIT_XOR(O) expr(Y).                   { E = ast_binary(p, X, O, Y); }
expr(E) ::= expr(X) BIT_OR(O) expr(Y).                    { E = ast_binary(p, X, O, Y); }
expr(E) ::= expr(X) LESS|COMPARE(O) expr(Y).              { E = ast_binary(p, X, O, Y); }
expr(E) ::= expr(X) AND(O) expr(Y).                       { E = ast_binary(p, X, O, Y); }
expr(E) ::= expr(X) OR(O) expr(Y).                        { E = ast_binary(p, X, O, Y); }

argument(A) ::= expr(E).                 { A = ast_argument(E); }
argument(A) ::= STRING(T).               { A = ast_argument(ast_leaf(p, T)); }
argument(A) ::= NAME(N) ASSIGN expr(E).  { A = ast_named_argument(p, N, E); }
argument(A) ::= expr(E) AT_SIGN NAME(N). { A = ast_pinned_argument(p, E, N); }

subscript(S) ::= expr(E).                                  { S = ast_subscript(SUBSCRIPT_POSITION, E->span, E, NULL, NULL); }
subscript(S) ::= expr(A) PLUS_COLON(K) expr(N).            { S = ast_subscript(SUBSCRIPT_RUN, K.span, A, N, NULL); }
subscript(S) ::= bound(A) COLON(K) bound(B).               { S = ast_subscript(SUBSCRIPT_RANGE, K.span, A, B, NULL); }
subscript(S) ::= bound(A) COLON(K) bound(B) COLON bound(C). { S = ast_subscript(SUBSCRIPT_RANGE, K.span, A, B, C); }
bound(E) ::= . { E = NULL; }
bound(E) ::= expr(E).

// Lists

comma ::= .
comma ::= COMMA.
exprs(L) ::= expr(E).                                  { L = one_expr(p, E); }
exprs(L) ::= exprs(L) COMMA expr(E).                   { VEC_PUSH(p->arena, L, E); }
targets(L) ::= target(E).                              { L = one_expr(p, E); }
targets(L) ::= targets(L) COMMA target(E).             { VEC_PUSH(p->arena, L, E); }
names(L) ::= name(D).                                  { L = one_name(p, D); }
names(L) ::= names(L) COMMA name(D).                   { VEC_PUSH(p->arena, L, D); }
binders(L) ::= binder(D).                              { L = one_name(p, D); }
binders(L) ::= binders(L) COMMA binder(D).             { VEC_PUSH(p->arena, L, D); }
definitions(L) ::= definition(D).                      { L = one_name(p, D); }
definitions(L) ::= definitions(L) COMMA definition(D). { VEC_PUSH(p->arena, L, D); }
params(L) ::= param(D).                                { L = one_name(p, D); }
params(L) ::= params(L) COMMA param(D).                { VEC_PUSH(p->arena, L, D); }
axes(L) ::= axis(D).                                   { L = one_name(p, D); }
axes(L) ::= axes(L) COMMA axis(D).                     { VEC_PUSH(p->arena, L, D); }
parameters(L) ::= parameter(D).                        { L = one_name(p, D); }
parameters(L) ::= parameters(L) COMMA parameter(D).    { VEC_PUSH(p->arena, L, D); }
parameter_list(L) ::= .                                { L = NO_NAMES; }
parameter_list(L) ::= parameters(L) comma.
arguments(L) ::= argument(A).                          { L = add_argument(p, (ArgumentList){0}, A); }
arguments(L) ::= arguments(L) COMMA argument(A).       { L = add_argument(p, L, A); }
argument_list(L) ::= .                                 { L = (ArgumentList){0}; }
argument_list(L) ::= arguments(L) comma.
subscripts(L) ::= subscript(S).                        { L = one_subscript(p, S); }
subscripts(L) ::= subscripts(L) COMMA subscript(S).    { VEC_PUSH(p->arena, L, S); }

// engine.h. It reads Lemon's tables, which only this file can see.
%code {
Engine *new_engine(Parser *p) {
  yyParser *engine = NEW(p->arena, yyParser);
  lemonInit(engine, p);
  return engine;
}

void free_engine(Engine *engine) { lemonFinalize(engine); }
void engine_feed(Engine *engine, Token token) { lemon(engine, token.kind, token); }
void engine_drop(Engine *engine) { yy_pop_parser_stack(engine); }

// Plays the reductions that the token would cause, on a few states laid over the real stack.
bool engine_accepts(const Engine *engine, int kind) {
  const yyStackEntry *top = engine->yytos;
  YYACTIONTYPE laid[YYNRULE];
  int count = 0;
  for (;;) {
    YYACTIONTYPE action =
        yy_find_shift_action((YYCODETYPE)kind, count ? laid[count - 1] : top->stateno);
    if (action < YY_MIN_REDUCE) return action <= YY_MAX_SHIFTREDUCE || action == YY_ACCEPT_ACTION;
    int rule = action - YY_MIN_REDUCE;
    count += yyRuleInfoNRhs[rule];
    if (count < 0) {
      top += count;
      count = 0;
    }
    YYACTIONTYPE below = count ? laid[count - 1] : top->stateno;
    laid[count++] = yy_find_reduce_action(below, yyRuleInfoLhs[rule]);
  }
}
}
