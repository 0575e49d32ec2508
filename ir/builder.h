// Appends operations to a function. Callers check users' mistakes first: the builder trusts its
// arguments, and the verifier catches the compiler's own. Scalar operations on constants, and
// integer identities such as `x + 0`, fold at once, so a result need not be a new value.
#pragma once

#include "ir/ir.h"

typedef struct Builder {
  Compiler *c;
  Function *f;
  Block *block; // where operations go; set it freely
  Loc loc;      // given to each of them
} Builder;

// With an empty header and body.
Function *new_function(Compiler *c, FunctionKind kind, const char *name, Loc loc);
Block *new_block(Compiler *c);
// A value that no operation gives: a size, param, index or block parameter. Of a view or array
// type, its `dims` are filled in where the type knows them.
Value *new_value(Builder *b, const Type *type, const char *name);
// A view, or with SPACE_NONE an array. A dimension is DYNAMIC unless its value is a constant >= 0.
Value *new_shaped_value(Builder *b, Elem elem, Space space, int rank, Value *const *dims);
// Appends a parameter to `block` with the type, dimensions and name of `like`.
Value *add_param_like(Builder *b, Block *block, const Value *like);

Value *constant(Compiler *c, Scalar value);
Value *index_constant(Compiler *c, int64_t value);
Value *bool_constant(Compiler *c, bool value);

// The general form: append an operation, then give it what it needs.
Op *append_op(Builder *b, OpCode code, int arg_count, Value *const *args);
void add_arg(Builder *b, Op *op, Value *arg);
void add_int(Builder *b, Op *op, int64_t value);
Value *add_result(Builder *b, Op *op, const Type *type);
Value *add_result_like(Builder *b, Op *op, const Value *like);
// Makes a value from new_value or new_shaped_value a result.
Value *adopt_result(Builder *b, Op *op, Value *value);

// APPEND(b, OP_STORE, view, value) gives the Op.
#define VALUES(...) COUNT_OF(((Value *[]){__VA_ARGS__})), ((Value *[]){__VA_ARGS__})
#define APPEND(b, code, ...) append_op((b), (code), VALUES(__VA_ARGS__))

// Element-wise; the arguments have one shape. `elem` is read by CONVERT and BITCAST only.
Value *build_elementwise(Builder *b, OpCode code, Elem elem, int arg_count, Value *const *args);
Value *build_unary(Builder *b, OpCode code, Value *x);
Value *build_binary(Builder *b, OpCode code, Value *x, Value *y);
Value *build_select(Builder *b, Value *condition, Value *x, Value *y);
Value *build_convert(Builder *b, Value *x, Elem elem);
// BITCAST or REPACK, as the widths ask.
Value *build_bitcast(Builder *b, Value *x, Elem elem);
// `x` with a constant of its own element type on the right, as in `x + 1`. For scalars.
Value *build_with_int(Builder *b, OpCode code, Value *x, int64_t y);

// These two give `x` itself when it has that shape.
Value *build_broadcast(Builder *b, Value *x, int rank, const int64_t *dims);
Value *build_reshape(Builder *b, Value *x, int rank, const int64_t *dims);
Value *build_iota(Builder *b, const Type *type, int axis);
// An `axis` of -1 reduces them all.
Value *build_reduce(Builder *b, OpCode code, Value *x, int axis);
// CUMSUM or FLIP.
Value *build_along_axis(Builder *b, OpCode code, Value *x, int axis);
Value *build_dot(Builder *b, Value *x, Value *y);
Value *build_transpose(Builder *b, Value *x, const int64_t *source_axes);
Value *build_concat(Builder *b, int count, Value *const *parts, int axis);
Value *build_repeat(Builder *b, Value *x, int axis, int64_t copies);
Value *build_roll(Builder *b, Value *x, Value *shift, int axis, Value *stride, int stride_axis);
Value *build_gather(Builder *b, Value *x, Value *positions, int axis);

// What a slice picks along one axis. A step of 0 drops the axis.
typedef struct Range {
  Value *start, *count;
  int64_t step;
} Range;

// The length of an axis of a tile, view or array.
Value *dim_value(Compiler *c, const Value *x, int axis);
Range whole_range(Compiler *c, const Value *x, int axis);
Range single_position(Compiler *c, Value *position);
Range slice_range(const Op *slice, int axis);
// These take a range for each axis of `base`.
Value *build_slice(Builder *b, Value *base, const Range *ranges);
Value *build_insert(Builder *b, Value *base, const Range *ranges, Value *part);

Value *build_load(Builder *b, Value *view);
Value *build_scratch(Builder *b, Elem elem, Space space, int rank, Value *const *dims);
// ZEROS or UNDEFINED.
Value *build_new_array(Builder *b, OpCode code, Elem elem, int rank, Value *const *dims);
Value *build_array_reshape(Builder *b, Value *array, int rank, Value *const *dims);
// Appends nothing when the condition is the constant true.
void build_require(Builder *b, Value *condition, Code code, const char *message);

// Control flow. `open_*` appends the operation and moves the builder into its first region;
// `close_nest` takes what the last region gives, moves back out, and makes the results.
//
//   Nest loop = open_for(b, zero, n, 1, VALUES(sum));
//   Value *next = build_binary(b, OP_ADD, loop.carried[0], loop.counter);
//   sum = close_nest(b, &loop, VALUES(next))[0];
typedef struct Nest {
  Op *op;
  Block *outer;
  Value *counter, **carried; // the parameters of the region that the builder is in
} Nest;

Nest open_if(Builder *b, Value *condition);
// Ends the first branch. An `if` with no results may go without.
void open_else(Builder *b, Nest *nest, int count, Value *const *results);
Nest open_for(Builder *b, Value *from, Value *to, int64_t step, int count, Value *const *initial);
Nest open_while(Builder *b, int count, Value *const *initial);
// Ends the test, which passes its parameters on unchanged.
void open_while_body(Builder *b, Nest *nest, Value *go_on);
Value **close_nest(Builder *b, Nest *nest, int count, Value *const *results);
