// Integer and bool values of the IR as isl's piecewise affine functions and sets. The variables are
// the sizes and their products, integer and bool params, and the mesh, grid, pipeline and loop
// indices. Each is an isl *parameter*, so that any two results combine without aligning spaces.
//
// It follows + - * min max abs select, / % cdiv and shifts by constants, bit masks,
// comparisons, logic, conversions and IFs. Whatever else a value depends on makes it NULL, and so
// does isl running out of work. isl passes NULL on, so callers test only their final result.
// Arguments that are isl objects are consumed, and results are owned by the caller.
#pragma once

#include "ir/ir.h"

#include <isl/aff.h>
#include <isl/map.h>
#include <isl/set.h>
#include <isl/val.h>

typedef struct Affine {
  Arena *arena;
  isl_ctx *ctx;
  const Function *f;
  ValueList products; // of sizes, each once
  struct Term *terms; // by value id
} Affine;

Affine *open_affine(Arena *arena, const Function *f);
// Every isl object must have been freed.
void close_affine(Affine *a);
// Work is bounded: call this before each question, to allow it so many of isl's operations. One
// million take about 50 ms.
void affine_allow(Affine *a, unsigned long operations);

// That allowance counts operations, each of which slows down with the variables and divisions in
// play. So these give NULL for what has too many of them, or too many pieces.
enum { MAX_VARIABLES = 24 };
isl_set *tractable_set(isl_set *set);
isl_pw_aff *tractable_value(isl_pw_aff *value);

// An integer; a bool is 0 or 1. Of a tile, the element at the `affine_coordinate`s.
isl_pw_aff *affine_value(Affine *a, const Value *value);
// Where a bool is true, as a set of parameters.
isl_set *affine_condition(Affine *a, const Value *value);
// The values that a variable takes: those of its type, axis or loop, with the loop's step. NULL
// when its bounds are not affine.
isl_set *affine_range(Affine *a, const Value *variable);

isl_pw_aff *affine_constant(Affine *a, int64_t value);
isl_set *affine_everywhere(Affine *a);
isl_set *affine_nowhere(Affine *a);
// Where from <= x < to.
isl_set *affine_between(isl_pw_aff *from, isl_pw_aff *x, isl_pw_aff *to);

// The parameter of a variable; isl_id_get_user gives the Value back.
isl_id *affine_id(Affine *a, const Value *variable);
// The parameter for the position along an axis of a tile or view.
isl_id *affine_coordinate(Affine *a, int axis);
isl_pw_aff *affine_parameter(isl_id *id);
// Gives the parameter `from` the id `to`, which the set must not have yet.
isl_set *affine_rename(isl_set *set, isl_id *from, isl_id *to);

// A product of sizes is a variable that knows nothing of its factors. These tie them together: the
// first holds in every call, and the second only in real calls, though not in all.
isl_set *products_grow(Affine *a, ValueList products);
isl_set *some_true_products(Affine *a, ValueList products);

// Whether it is an integer or bool constant that fits.
bool known_int(const Value *value, int64_t *result);

// Bounds on an integer that take no work of isl's. They are `sure` unless they rest on a guess that
// sizes, params and data are modest, which serves to tell which arithmetic is meant to wrap.
typedef struct Interval {
  double low, high;
  bool sure;
} Interval;

Interval affine_bounds(Affine *a, const Value *value);

// False when the number is NULL, not an integer or past 64 bits.
bool affine_int(isl_val *number, int64_t *result);
// What one branch of an IF gives for this result of it.
const Value *branch_result(const Value *result, int branch);
