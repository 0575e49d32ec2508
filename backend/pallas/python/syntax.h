// Pieces of Python source, which know nothing of the IR.
#pragma once

#include "ir/support/text.h"
#include "ir/support/vec.h"

// How tightly an expression binds, loosest first.
typedef enum Binding {
  BINDS_COMPARE,
  BINDS_OR,
  BINDS_XOR,
  BINDS_AND,
  BINDS_SHIFT,
  BINDS_SUM,
  BINDS_PRODUCT,
  BINDS_UNARY,
  BINDS_ATOM
} Binding;

typedef struct Expr {
  const char *text;
  Binding binds;
} Expr;

static inline Expr atom(const char *text) { return (Expr){text, BINDS_ATOM}; }
// Its text, in parentheses unless it binds at least that tightly.
const char *operand_text(Arena *arena, Expr e, Binding needed);
Expr infix(Arena *arena, Expr left, const char *symbol, Binding binds, Expr right);

// `a, b`
const char *comma_list(Arena *arena, StringList items);
// `(a, b)`, `(a,)` or `()`
const char *tuple_of(Arena *arena, StringList items);
// `a` for one item, else a tuple.
const char *one_or_tuple(Arena *arena, StringList items);
// `a, b` or `a`, as before `=` or after `return`.
static inline const char *bare_tuple(Arena *arena, StringList items) {
  return items.count ? comma_list(arena, items) : "()";
}
const char *int_tuple(Arena *arena, int count, const int64_t *numbers);

// Any bytes as ASCII that may stand between double quotes.
const char *escaped_string(Arena *arena, const char *text);
// A string literal. A long one is several in a row, between which a line may break.
const char *quoted(Arena *arena, const char *text);

// Past the string literal that starts at `quote`.
const char *skip_string(const char *quote);
// Whether the code has that name outside strings and comments, and not as an attribute.
bool mentions(const char *code, const char *name);
