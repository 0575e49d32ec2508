// Decides, for one Python function, which operations it needs, and which values are written inside
// the expression that uses them rather than given a variable.
#pragma once

#include "ir/query.h"

typedef struct Use {
  int count;
  int last;          // the position of the last statement that reads it
  bool is_inline;    // else it is a variable
  const char *text;  // of a variable, once it has been printed
  const Block *home; // where it is made
  bool is_used_elsewhere;
  int mentions, weight;
} Use;

// Positions count operations in the order of the text. Those of a nest lie between its two.
typedef struct Span {
  int start, end;
  bool has_effects, is_needed;
} Span;

typedef struct Plan {
  Arena *arena;
  Use *uses; // by value id
  Map spans;
  IntList writes_before; // by position

} Plan;

// `prelude` is scalar code of which only what `main` reads is needed, and with `checks` its checks
// and prints. The results of `main` are used at its end.
Plan plan_code(Arena *arena, const Function *f, const Block *prelude, bool checks,
               const Block *main);
Span *op_span(const Plan *plan, const Op *op);
// Its `end` is where the results are read.
const Span *block_span(const Plan *plan, const Block *block);
// A loop that never runs is left out, since JAX would trace it and find its indices out of bounds.
bool is_empty_loop(const Op *op);
// Whether the operation is printed as a statement.
bool is_statement(const Plan *plan, const Op *op);
