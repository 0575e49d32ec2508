// Elaborating statements.
#pragma once

#include "frontend/expressions.h"

typedef enum Flow { FLOW_NEXT, FLOW_RETURNED } Flow;

// statements.c

// Runs the statements from `first` on, in the scope at hand.
Flow run_statements(Elaborator *e, StmtList stmts, int first);
// Runs them in a scope of their own.
Flow run_block(Elaborator *e, StmtList stmts);
// What a `let` or a parameter can stand for: a value, an array, a type or a copy descriptor.
Term need_nameable(Elaborator *e, Term term);
// The same, fitted to the type that the name is declared with, if it has one.
Term initial_value(Elaborator *e, const Declarator *name, Term term);

// assignment.c

void run_assignment(Elaborator *e, const Stmt *stmt);

// control.c

// One side of an IF, already elaborated.
typedef struct Arm {
  Block *block;
  ChangeList changes;
  Value *result; // may be NULL, on both sides alike
} Arm;

// Appends the IF, and sets the variables that either side changed. Gives the joined result.
Value *join_arms(Elaborator *e, Span span, Value *condition, Arm then, Arm otherwise);
// The branches of an `if` from `first` on.
Flow run_branches(Elaborator *e, const Stmt *stmt, int first);
Flow run_unrolled(Elaborator *e, const Stmt *stmt);
void run_for_loop(Elaborator *e, const Stmt *stmt);
void run_while_loop(Elaborator *e, const Stmt *stmt);

// carried.c

// The variables in scope that a loop or pipeline may assign, itself or through a `fn`.
SymbolList assigned_in(Elaborator *e, const Stmt *loop);

// grids.c

// Declares the axes of a `grid` or a `pipeline`.
void declare_axes(Elaborator *e, GridState *state, const Stmt *stmt);
// Declares an index and the length that `extent` gives for it.
void declare_index(Elaborator *e, const GridState *owner, const Declarator *name, Value *index,
                   Term length);
// The block of `source` that the operand's clauses describe, as the step sees it.
Term window_term(Elaborator *e, GridState *state, const Stmt *operand, Term source);
void read_pad_and_buffers(Elaborator *e, Window *window, const Stmt *operand, Elem elem);
// Whether the operand's `if` holds: a compile-time `bool`, or poison.
Term operand_exists(Elaborator *e, const Stmt *operand);
Mode declared_mode(const Stmt *operand);
// A `let` of a header: a name for its expression, wherever that may stand.
void declare_header_let(Elaborator *e, const Stmt *let);

// pipeline.c

void elaborate_pipeline(Elaborator *e, const Stmt *stmt);
