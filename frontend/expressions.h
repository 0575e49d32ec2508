// Evaluating expressions, and demanding of a term that it be of some kind. Whatever takes a term
// passes poison on in silence; whatever fails has reported why, and gives poison, NULL or false.
// `what` names the thing demanded, for messages: "a block dimension".
#pragma once

#include "frontend/elaborator.h"

// expressions.c

// Views stay views, and a call may give any number of results.
Term evaluate_any(Elaborator *e, const Expr *expr);
// Exactly one result.
Term evaluate_one(Elaborator *e, const Expr *expr);
// Exactly one result, loaded if it is a view.
Term evaluate_loaded(Elaborator *e, const Expr *expr);
// The results of `expr` for `count` names or targets; all poison if it gives another number.
const Term *evaluate_several(Elaborator *e, const Expr *expr, int count);

// names.c

Term evaluate_name(Elaborator *e, const Expr *name);
bool is_declared(Elaborator *e, const Expr *name);
Term evaluate_member(Elaborator *e, const Expr *member);
// Of a top-level const.
const Diagnostics *constant_faults(Session *session, const Compiler *c, const Item *item);

// suggestions.c

Diagnostic *refuse_unknown_name(Elaborator *e, const Expr *name);
// It also declares the name, as its later uses follow from this fault.
void refuse_undeclared_target(Elaborator *e, const Expr *name);
void refuse_member(Elaborator *e, const Expr *member, Term base);
// Adds "did you mean", or lists the candidates after `listing`.
void suggest_among(Diagnostic *error, const char *name, StringList candidates, const char *listing);

// demands.c

// Gives poison, after reporting "WHAT must be WANTED, but this is ...".
Term refuse_kind(Elaborator *e, Term found, const char *what, const char *wanted);
// A scalar or tile; a view is loaded.
Term need_value(Elaborator *e, Term term, const char *what);
// A tile of rank 1 or more.
Term need_tile(Elaborator *e, Term term, const char *what);
Term need_condition(Elaborator *e, Term term, const char *what);
// Any integer scalar, as an `int`. A u64 saturates.
Term need_index(Elaborator *e, Term term, const char *what);
// A compile-time scalar. If it is made of sizes they become static, and this pass is void.
Term need_constant(Elaborator *e, Term term, const char *what);
bool need_int(Elaborator *e, Term term, const char *what, int64_t *value);
// A scalar known by `stage`, which is before STAGE_RUN, as a value of the function's header.
Term need_early(Elaborator *e, Term term, Stage stage, const char *what);
// A type with no dimensions, which may be weak but is not a semaphore.
Term need_scalar_type(Elaborator *e, Term term, const char *what);
// Compile-time dimensions of at least 1, at most MAX_RANK of them.
bool need_tile_dims(Elaborator *e, int rank, const Term *dims, int64_t *lengths);
// The type of a scalar or a tile.
const Type *need_value_type(Elaborator *e, Term term, const char *what);

// conversions.c

// The explicit `T(x)`.
Term convert_term(Elaborator *e, Term type, Term x, Span span);
// Whether `x` is of this element type, or is weak and can adapt to it.
bool goes_with(Term x, Elem elem);
// Converts a weak scalar to an element type that it goes with.
Term adapt_weak(Elaborator *e, Term x, Elem elem);
// Gives a weak scalar the type that it takes alone.
Term make_concrete(Elaborator *e, Term x);
// `x` as it is assigned to what the source calls `target`, which is of this type.
Term fit_value(Elaborator *e, Term x, const Type *type, bool weak, Span target);
// Widens `shape` so that both broadcast to it; false if they cannot.
bool join_shapes(Type *shape, const Type *other);
bool broadcasts_to(const Type *from, const Type *to);

// operators.c

// An element-wise operation, with weak types and broadcasts. `what` is its name in the source.
Term apply_elementwise(Elaborator *e, OpCode code, const char *what, Span span, int count,
                       const Term *given);
// Brings the arguments to one element type. `with_tile` says that a tile takes part besides.
bool unify_terms(Elaborator *e, const char *what, Span span, int count, Term *args, bool with_tile);
Term apply_operator(Elaborator *e, Operator op, Span span, Term left, Term right);
Term evaluate_unary(Elaborator *e, const Expr *expr);
Term evaluate_chain(Elaborator *e, const Expr *chain);

// indexing.c

// What subscripts pick from a tile, view or array, and the ranges that they come to.
Term pick_part(Elaborator *e, Term base, const Expr *index, Range ranges[MAX_RANK]);
Term evaluate_index(Elaborator *e, const Expr *index);

// memory.c

// Whether the memory behind a view exists here.
bool is_reachable(Elaborator *e, Term view);
// Anything but a view is given back as it is.
Term load_term(Elaborator *e, Term term);
bool may_write(Elaborator *e, Term view);
void store_term(Elaborator *e, Term view, Term value, Span span);
// A view for the `scratch` declaration. With an `owner` it joins that grid; else it is made here.
Term scratch_term(Elaborator *e, const Stmt *stmt, GridState *owner);
// Reports what may not stand outside a step.
bool need_step(Elaborator *e, Span span, const char *what);
bool need_mesh(Elaborator *e, Span span, const char *builtin);
// A view that does not hold semaphores, and whose memory exists here.
Term need_data_view(Elaborator *e, Term term, const char *what);

// functions.c

Term apply_call(Elaborator *e, const Expr *call);
// Named arguments come last, and only some calls take pins.
bool check_argument_order(Elaborator *e, const Expr *call, bool takes_pins);
// For a call that cannot be made: finds the faults in its arguments, and gives poison.
Term skip_call(Elaborator *e, const Expr *call);

// arrays.c: the arrays of programs

Term zeros_array(Elaborator *e, const Shape *shape, Span span);
Term reshape_array(Elaborator *e, Term array, int rank, const Term *dims, Span span);
// `array` as it is assigned to `target`, with the dimensions of `like`. With `in_rule`, the target
// is an output of a `dce` rule.
Term fit_array(Elaborator *e, Term array, Term like, Span target, bool in_rule);
// Of two views or arrays: false if their ranks, or two lengths, are known to differ.
bool shapes_may_agree(const Value *a, const Value *b);
// False if the types are known to differ; lengths that only a run can tell are checked in the code.
bool arrays_agree(Elaborator *e, Term array, Term like, const char *message);
