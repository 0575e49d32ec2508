// The builtin functions. Each file of this folder has a table of its own; arguments.c matches a
// call against a row's parameters, and hands the row's function an Invocation.
#pragma once

#include "frontend/expressions.h"

enum { MAX_BUILTIN_PARAMETERS = 5 };

typedef struct Builtin Builtin;

typedef struct Invocation {
  const Builtin *builtin;
  const char *name;
  const Expr *call;
  Span span;
  Term args[MAX_BUILTIN_PARAMETERS]; // by parameter; none is poison
  TermList rest;                     // what `...` took
} Invocation;

typedef enum BuiltinFlag {
  KEEPS_VIEWS = 1, // its arguments are not loaded
  IS_QUERY = 2,    // it gives a compile-time value for any argument
  NEEDS_STEP = 4,  // it has an effect that only a kernel's body may have
  NEEDS_MESH = 8,
  READS_SYNTAX = 16 // it evaluates its own arguments
} BuiltinFlag;

struct Builtin {
  const char *name;
  // Names parted by spaces. `x?` may be left out, `=x` is given only by name, and `...` takes the
  // positional arguments that remain.
  const char *parameters;
  Term (*apply)(Elaborator *e, const Invocation *call);
  OpCode code; // for a function that serves several rows
  unsigned flags;
};

// Each ends in a row with no name.
extern const Builtin QUERY_BUILTINS[], ARITHMETIC_BUILTINS[], SHAPING_BUILTINS[], EFFECT_BUILTINS[],
    SYNC_BUILTINS[];

void index_builtins(Map *by_name);
void add_builtin_names(Arena *arena, StringList *names);
Term call_builtin(Elaborator *e, const Builtin *builtin, const Expr *call);

static inline bool is_given(Term term) { return term.kind != TERM_ABSENT; }
// "the argument of `name`", for messages.
const char *argument_of(Elaborator *e, const Invocation *call);
// An axis of a tile of this rank, counted from the start; -1 after a fault.
int need_axis(Elaborator *e, Term axis, int rank);
