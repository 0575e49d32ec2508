// What the proofs of one function share. A fault is an isl set over the sizes, the params and the
// indices of the steps that show it. It must be an underestimate, and NULL means "not proved".
#pragma once

#include "ir/analysis/affine/tiles.h"
#include "ir/builder.h"
#include "ir/query.h"

typedef enum ScopeKind {
  SCOPE_FUNCTION,
  SCOPE_BRANCH,   // one side of an IF
  SCOPE_ASSERTED, // the rest of a block, after an ASSERT or REQUIRE
  SCOPE_COUNTED,  // a FOR, or one axis of a grid or pipeline
  SCOPE_WHILE,
} ScopeKind;

// A stretch of code that runs as a whole, under one more condition than its parent.
typedef struct Scope {
  ScopeKind kind;
  struct Scope *parent;
  int begin, end;     // in the list of sites
  int loops;          // how many of it and those around it are counted
  const Value *value; // the condition, or the index
  bool taken;         // what the condition is in here
  const Axis *axis;
  const Op *op;
  bool has_must, has_may;
  isl_set *must, *may;
} Scope;

typedef enum SiteKind {
  SITE_OP,     // before any region of the operation
  SITE_TURN,   // a turn of a loop, or a step, begins
  SITE_TESTED, // between the test and the body of a WHILE
  SITE_TURN_END,
  SITE_AFTER, // an IF, a FOR, a grid or a pipeline is over
} SiteKind;

// A point in the function. The list of them is in the order of the source.
typedef struct Site {
  SiteKind kind;
  const Op *op;
  Scope *scope;
} Site;

// What is known of the operand or scratch that a view leads to.
typedef struct Root {
  const Window *window; // when the value is a window's view
  bool is_operand;
  bool copied_into;
  bool faulty;         // an error was reported, so that others on it would only follow from that
  isl_set *warned_for; // sizes at which a call is refused on its account
} Root;

typedef struct Prover {
  Compiler *c;
  Arena *arena; // freed when the proofs end
  Affine *a;
  const Function *f;
  Function *guarded; // `f` with more REQUIREs; NULL until there is one
  VEC(Site) sites;
  VEC(Scope *) scopes;
  Root *roots;   // by value id
  Map arguments; // the sizes, their products and the integer params
  VEC(struct Premise *) premises;
  bool calls_unknown; // the REQUIREs were too much for isl
  int round;          // counts the searches of the premises
  Map reported;
  int questions; // left to the proof under way
  // An input that is taken to be wholly undefined, to see whether that does harm; or NULL.
  const Operand *undefined_input;
} Prover;

// safety.c

Prover open_prover(Compiler *c, Arena *arena, const Function *f, int questions);
void close_prover(Prover *p);

// scopes.c

void list_sites(Prover *p);
void free_scopes(Prover *p);
// The indices at which the scope is certain to run, and those at which it might.
isl_set *must_run(Prover *p, Scope *scope);
isl_set *may_run(Prover *p, Scope *scope);
// The innermost scope around `step` that spans a whole chain of the grid or pipeline `op`.
Scope *chain_scope(Scope *step, const Op *op);
// Where the kernel has at least one step.
isl_set *has_steps(Prover *p);
// Removes the indices of the scopes from `inner` out to, but not including, `outer`.
isl_set *for_some_index(Prover *p, isl_set *set, const Scope *inner, const Scope *outer);

// calls.c

// The calls that a function takes, as far as they bear on one fault.
typedef struct Calls {
  isl_set *valid; // the values of these variables that meet each affine REQUIRE
  ValueList sizes, products, params;
  bool is_exact; // there is no other REQUIRE on them
} Calls;

typedef struct Finding Finding;

void find_valid_calls(Prover *p);
// Lets only the sizes count that are the constants of this call.
void fix_sizes(Prover *p, const Op *call);
void free_valid_calls(Prover *p);
Calls calls_around(Prover *p, isl_set *fault);
isl_set *valid_sizes(Prover *p, const Calls *calls);
// Removes all variables but the sizes and their products, and perhaps the params.
isl_set *only_arguments(Prover *p, isl_set *set, bool params_too);
// A REQUIRE that isl cannot read may rule out every faulty call, so an example must pass them all.
bool example_is_a_valid_call(Prover *p, const Finding *finding);

// verdict.c

typedef enum Certainty { FAULT_UNPROVED, FAULT_SOME_SIZES, FAULT_CERTAIN } Certainty;

struct Finding {
  Certainty certainty;
  Calls calls;
  isl_set *good, *bad; // sizes
  isl_set *example;    // one point of the fault
};

// Starts a question to isl. False when the proof has used up its share of work.
bool ask(Prover *p);
// Consumes the fault. A finding holds sets until it is reported or freed.
Finding judge(Prover *p, isl_set *fault);
void free_finding(Finding *finding);
// Consumes `x`.
int64_t example_value(const Finding *finding, isl_pw_aff *x);
// The union of those that are not NULL.
isl_set *union_of_known(isl_set *x, isl_set *y);
// NULL for an empty set.
isl_set *unless_empty(isl_set *set);

// report.c

// A fault may span up to three steps, whose indices are different parameters.
typedef enum Moment { MOMENT_FIRST, MOMENT_SECOND, MOMENT_THIRD } Moment;

isl_id *index_at(Prover *p, const Value *index, Moment moment);
// As `(i=0, j=1)`, with the loops around `scope` too; "" when there are no indices.
const char *step_text(Prover *p, const Finding *finding, const Scope *scope, Moment moment);
// As ` at step (i=0)`, or "".
const char *at_step(Prover *p, const Finding *finding, const Scope *scope);
// As `(3, 0)`. Consumes the position; an axis that is not known shows as `?`.
const char *position_text(Prover *p, const Finding *finding, Position position);

typedef struct Fault {
  Code code;
  Loc loc;
  const Value *view; // of the operand or scratch at fault, or NULL
  const char *what, *help;
} Fault;

// Reports an error, or a [some-sizes] warning along with its REQUIRE, and frees the finding. NULL
// when it reported nothing.
Diagnostic *report_fault(Prover *p, Finding *finding, Fault fault);
// The operand or scratch behind a view, through slices and windows.
Root *root_of(Prover *p, const Value *view);
const char *view_name(const Value *view);
// Takes away the sizes that are refused for another fault of the view.
isl_set *unless_warned(Prover *p, isl_set *fault, const Value *view);

// conditions.c

// These give source text, or NULL when there is none. The first consumes the sizes.
const char *sizes_text(Prover *p, const Calls *calls, isl_set *sizes);
const char *size_expression_text(Prover *p, const Value *value);
// Appends a REQUIRE that the sizes are good ones to the header of `p->guarded`.
void guard_sizes(Prover *p, const Finding *finding, const Fault *fault);

// advice.c

// A condition in Peak that lets only good sizes through; NULL when that leaves only empty arrays.
// The first is exact for large sizes, and the second gives that up to be simple.
const char *natural_require(Prover *p, const Finding *finding);
const char *suggest_require(Prover *p, const Finding *finding);

// windows.c

// The block's index at the current step.
Position block_index(Prover *p, const Window *window);
// Where each element of the block lies in the source.
Position position_in_source(Prover *p, const Window *window);
// Where the block starts outside its source along this axis.
isl_set *starts_outside(Prover *p, const Window *window, int axis);
// Follows a position in a view through its slices. Consumes `position`.
Position position_in_root(Prover *p, const Value *view, Position position);

// The proofs, in the order in which they run.

void prove_bounds(Prover *p);
void prove_visits(Prover *p);
void prove_unshared(Prover *p);
void prove_defined(Prover *p);
void prove_covered(Prover *p);
