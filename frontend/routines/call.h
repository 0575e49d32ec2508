// A call of a kernel or program while it is being elaborated.
#pragma once

#include "frontend/routines.h"

typedef struct NamedTerm {
  const Argument *argument;
  Term term;
} NamedTerm;

typedef struct Call {
  Supplier supplier; // first, so that its functions can find the rest
  Elaborator *e;
  const Expr *expr;
  const char *name;
  TermList arrays;
  VEC(NamedTerm) named; // sizes and params
  FixingList fixed;
  Term *sizes; // by the callee's
} Call;

// call.c

const NamedTerm *find_named(const Call *call, const char *name);
bool counts_agree(const Call *call, const Binding *pass);
// What the call gives for a size: by name, or in the first argument that has it.
Term given_size(const Call *call, const Binding *pass, const char *name);

// call_checks.c

// Checks the arguments against the callee that `pass` made, appends the CALL, and gives its
// results.
Term append_call(Call *call, const Binding *pass);
