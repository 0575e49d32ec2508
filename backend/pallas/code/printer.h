// Prints IR as the statements of one Python function.
#pragma once

#include "backend/pallas/adapt/adapt.h"
#include "backend/pallas/code/plan.h"
#include "backend/pallas/python/lines.h"
#include "backend/pallas/python/names.h"
#include "backend/pallas/python/syntax.h"

typedef struct Printer Printer;

struct Printer {
  Compiler *c;
  Arena *arena;
  const Function *f;
  const Adapted *kernel; // NULL outside a kernel and its maps, where views are JAX arrays
  Plan plan;
  Names names;
  Lines lines;
  bool is_public;   // an entry's own function, whose values may be concrete
  bool is_too_deep; // that has been reported
  // Of a program: gives the expression for a CALL.
  const char *(*call_text)(Printer *p, const Op *call);
  const void *context;
};

#define FORMAT(p, ...) arena_printf((p)->arena, __VA_ARGS__)
#define PUSH(p, list, ...) VEC_PUSH((p)->arena, list, __VA_ARGS__)

static inline Use *use_of(const Printer *p, const Value *value) { return &p->plan.uses[value->id]; }
static inline bool is_used(const Printer *p, const Value *value) {
  return use_of(p, value)->count > 0;
}
// The operation that is written in the value's place, or NULL.
static inline const Op *inlined_op(const Printer *p, const Value *value) {
  return !is_constant(value) && use_of(p, value)->is_inline ? value->op : NULL;
}

// values.c

// `int` and `float` have 32 bits here.
Elem exported_elem(Elem elem);
const char *dtype_text(Elem elem);
// That of the elements in a kernel's memory.
Elem stored_elem(const Adapted *kernel, Elem elem);
const char *shape_text(Printer *p, const Type *type);
// A plain Python number or bool.
Expr literal(Printer *p, Scalar scalar);
// With the value's own type and shape.
Expr exact(Printer *p, const Value *value);
// Leaves out what JAX adds when the value meets another: a broadcast, and the type of a number.
Expr loose(Printer *p, const Value *value);
// What `loose` prints.
const Value *before_broadcast(const Printer *p, const Value *value);
StringList exact_list(Printer *p, int count, Value *const *values);
// `e.astype(...)`, unless the two types are one here.
Expr cast(Printer *p, Expr e, Elem from, Elem to);
// What an operation that only computes gives.
Expr op_expression(Printer *p, const Op *op);
// Makes the value a variable from `now`, and gives its name.
const char *name_variable(Printer *p, const Value *value, int now);

// elementwise.c

Expr elementwise_expression(Printer *p, const Op *op);
// NULL unless it is written as `a + b`.
const char *infix_symbol(const Op *op);
Expr negation(Printer *p, const Value *condition);

// tiles.c

Expr tile_expression(Printer *p, const Op *op);

// indexing.c

// A SLICE or INSERT of a view, tile or array.
Expr indexing_expression(Printer *p, const Op *op);
// `x_ref[i, 0:8]`, to load from or store to.
const char *access_text(Printer *p, const Value *view);

// statements.c

// An operation with effects and no regions.
void print_effect(Printer *p, const Op *op);
// `a, _ = value`, or just `value` if none of the results is used.
void print_assignment(Printer *p, ValueList results, const char *value, int now);

// control.c

void print_ops(Printer *p, const Block *block);
void print_return(Printer *p, int count, Value *const *values);
// Writes `def name(params):`, for a function that `enter_function` has begun.
void open_def(Printer *p, const char *decorator, const char *name, StringList params);
void close_def(Printer *p);
// A name for a function that the operation passes to JAX.
const char *name_function(Printer *p, const Op *op, const char *wanted);
// A lambda if the two blocks need no statements; else `name`, after defining it. It leaves the
// function that the caller entered to name `params`.
const char *function_text(Printer *p, const char *name, StringList params, const Block *prelude,
                          const Block *block, const char *(*result_text)(Printer *, const Block *));

// specs.c

// As `pltpu.VMEM((8, 128), jnp.float32)`.
const char *scratch_text(Printer *p, const Adapted *kernel, const Type *type);
const char *space_text(Space space);
// The shape of the Ref for a view: JAX has none that is empty.
const char *ref_shape_text(Printer *p, const Type *type);
// With NULL for `map`, the whole array. `reach` is for an `offset` window.
const char *block_spec_text(Printer *p, const Window *window, const Reach *reach, const char *map,
                            int most_buffers);
const char *index_text(Printer *p, const Block *map);
// `i = pl.program_id(0)` for each axis that is used, counting from `first`.
void print_program_ids(Printer *p, const Op *grid, int first, int now);
void print_pipeline(Printer *p, const Op *op);
