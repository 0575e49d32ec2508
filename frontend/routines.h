// Kernels and programs. A routine is elaborated once for each binding of its consts, types and
// static sizes. Which sizes are static, and which argument decides a type, shows only as it is
// elaborated, so a first pass may find that it lacked something; it is then void, and another
// follows with more fixed. Every pass is remembered by its binding.
#pragma once

#include "frontend/statements.h"

// A value for a name of the header.
typedef struct Fixing {
  const char *name;
  Term term;            // a constant or a type; poison for a static size that has no value
  const Define *define; // in place of `term`: text, to be read as the declaration asks
  Loc loc;
  bool is_static;
} Fixing;

typedef VEC(Fixing) FixingList;

typedef struct StaticSize {
  const char *name;
  Loc declared, cause;
} StaticSize;

// The first argument that a size or type can be read off.
typedef struct Origin {
  const char *name;
  int input;
  int axis;  // -1 for a type
  Elem elem; // that the type had in this pass
} Origin;

// One pass over a routine: what it was given, and what came of it.
typedef struct Binding {
  const Item *item;
  const struct Binding *caller;
  const Item *ruled; // whose rule is being elaborated, or NULL
  int depth;
  FixingList fixed;
  ChoiceList choices; // with keys that start here

  Function *f; // NULL when the pass is void or has failed, or a static size has no value
  Diagnostics *faults;
  VEC(StaticSize) statics; // those that were not fixed
  VEC(Origin) origins;
  StringList inputs; // the `in` and `inout` operands that exist
  // When it is not yet known whether an input exists, nor so the positions of those after it: how
  // many statics had been found by then. Else 0.
  int deciding_statics;
  int device_axes;
  ChoicePointList points;
  Map points_by_key;
  Map deriving;       // the derived items that it has gone through
  int64_t operations; // in a program, with those of the programs that it calls
} Binding;

// What a caller knows of its arguments.
typedef struct Supplier {
  // False when that input is not given.
  bool (*input_elem)(struct Supplier *supplier, const Binding *pass, int input, Elem *elem);
  // A compile-time value, or poison.
  Term (*static_size)(struct Supplier *supplier, const Binding *pass, const StaticSize *size);
} Supplier;

// routines/binding.c

// Runs passes until one lacks nothing, and gives that one. `wanted` has the first group of fields.
const Binding *instantiate(Session *session, Compiler *c, Binding wanted, Supplier *supplier);
// Elaborates a routine as a part of this pass. Gives NULL when it is not whole.
Function *build_routine(Session *session, Compiler *c, Binding *binding, const Item *item);
// Starts on a function of this pass, and ends it: that gives NULL unless it is whole.
Elaborator *begin_part(Session *session, Compiler *c, Binding *binding, const Item *item,
                       FunctionKind kind);
Function *end_part(Elaborator *e, Function *f);
const Fixing *find_fixing(const Binding *binding, const char *name);
const Origin *find_origin(const Binding *binding, const char *name);
// Declares the size `name` of the function at hand: a constant, a run-time value, or poison.
Term bind_size(Elaborator *e, const char *name, Span span);
void make_static(Elaborator *e, const char *name, Loc cause);

// routines/settings.c

// Marks it as used. NULL when there is none of that name.
const Define *use_define(Session *session, const char *name);
// The value of `-D` for a constant whose own value is `fallback`.
Term defined_constant(Elaborator *e, const Define *define, Term fallback);
// The value of a size that a fixing gives.
Term fixed_size(Elaborator *e, const Fixing *fixing);
// A `const`, `tune` or `type` of a header.
void declare_settings(Elaborator *e, const Stmt *stmt);
Term setting_term(Compiler *c, const Setting *setting);

// routines/header.c, operands.c, claims.c and body.c

void declare_header(Elaborator *e, const Stmt *routine);
void declare_operand(Elaborator *e, const Stmt *stmt);
// A `cost` or `budget`.
void declare_claims(Elaborator *e, const Stmt *stmt);
void declare_workspace(Elaborator *e, const Stmt *stmt);
// Lowers an extern kernel's workspace to the need that tuning recorded, for the sizes that it was
// at.
void apply_recorded_needs(Elaborator *e);
// A kernel, program or extern kernel that has a header of its own.
Function *build_declared(Session *session, Compiler *c, Binding *binding, const Item *item);
// Runs the statements from `first` on as a program's body. `outputs` has a variable for each
// operand with MODE_OUT.
void run_program_body(Elaborator *e, StmtList stmts, int first, SymbolList outputs);
Symbol *declare_array(Elaborator *e, const Declarator *name, Mode mode, Term array);

// routines/derived.c and rules.c

Function *build_derived(Session *session, Compiler *c, Binding *binding, const Item *item);
// Gives `f` the `dce` rules of `item`. False when one is not whole.
bool add_rules(Session *session, Compiler *c, Binding *binding, const Item *item, Function *f);

// routines/call.c and pins.c

Term call_routine(Elaborator *e, const Item *callee, const Expr *expr);
// The value of an argument that names a const, tune or type of a callee. False after a fault.
bool read_setting_argument(Elaborator *e, const Argument *argument, FixingList *fixed);
// For a named argument that the routine has no use for.
void refuse_named_argument(Elaborator *e, const Argument *argument, const Expr *callee,
                           bool in_call);
// The space that an argument is pinned in, or SPACE_NONE.
Space read_pin(Elaborator *e, const Argument *argument, Term array, const Function *callee,
               int operand);

// routines/choices.c

// The candidate that is in force; it also records the point.
int decide(Elaborator *e, const char *key, Span span, bool is_choose, StringList candidates);
// What the keys of a call site start with, as `linalg.matmul(h)`.
const char *call_label(Elaborator *e, const Expr *call);
// The choices for what lies under a label, with keys that start there.
ChoiceList choices_under(Elaborator *e, const char *label);
void adopt_points(Elaborator *e, const char *label, ChoicePointList points);
Term choose_among(Elaborator *e, const Expr *call);
// Reports each choice whose tune or `choose` is gone.
void refuse_stale_choices(Compiler *c, const Item *entry, ChoiceList choices, const Binding *pass);
