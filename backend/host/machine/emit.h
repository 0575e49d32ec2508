// Builds the loop level (ir/machine_ops.def), beside ir/builder.h, which has the control flow.
// A count of 1 lane means a scalar throughout, so one piece of code serves scalars and vectors.
// Vectors may have any count of lanes, and may be wider than a register.
#pragma once

#include "ir/builder.h"

static inline int lanes_of(const Value *x) {
  return x->type->kind == TYPE_VECTOR ? (int)x->type->dims[0] : 1;
}
static inline Elem elem_of(const Value *x) { return x->type->elem; }
const Type *lanes_type(Compiler *c, Elem elem, int lanes);
// Whether `x` is a constant or a splat of one, and which.
bool is_uniform_constant(const Value *x, Scalar *value);
// Appends any operation that has one result.
Value *m_op(Builder *b, OpCode code, const Type *type, int count, Value *const *args);

// Constants.
Value *m_index(Builder *b, int64_t value);
Value *m_int(Builder *b, Elem elem, int64_t value);
// With the type and lanes of `like`. Both serve integer and float types.
Value *m_int_like(Builder *b, const Value *like, int64_t value);
Value *m_float_like(Builder *b, const Value *like, double value);
Value *m_zero(Builder *b, Elem elem, int lanes); // of ELEM_POINTER, NULL
Value *m_lanes(Builder *b, Elem elem, int lanes, const int64_t *bits);
Value *m_iota(Builder *b, Elem elem, int lanes); // 0, 1, 2 ... of an integer type
Value *m_string(Builder *b, const char *text);
Value *m_data(Builder *b, int item_bytes, int count, const int64_t *items);

// Element-wise. A scalar beside a vector is splat. build_unary and build_convert serve as they are.
Value *m_binary(Builder *b, OpCode code, Value *x, Value *y); // also QUOTIENT and REMAINDER
Value *m_with_int(Builder *b, OpCode code, Value *x, int64_t y);
Value *m_select(Builder *b, Value *condition, Value *x, Value *y);
Value *m_fma(Builder *b, Value *x, Value *y, Value *addend);
static inline Value *m_add(Builder *b, Value *x, Value *y) { return m_binary(b, OP_ADD, x, y); }
static inline Value *m_sub(Builder *b, Value *x, Value *y) { return m_binary(b, OP_SUB, x, y); }
static inline Value *m_mul(Builder *b, Value *x, Value *y) { return m_binary(b, OP_MUL, x, y); }
// One instruction each; they give `y` when either side is NaN.
Value *m_quick_min(Builder *b, Value *x, Value *y);
Value *m_quick_max(Builder *b, Value *x, Value *y);
Value *m_truncate(Builder *b, Value *x, Elem elem);
Value *m_lane_dot(Builder *b, Value *sums, Value *x, Value *y);

// Lanes.
Value *m_splat(Builder *b, Value *x, int lanes); // a vector is given back as it is
Value *m_shuffle(Builder *b, Value *x, Value *y, int lanes, const int64_t *picks);
Value *m_lane_range(Builder *b, Value *x, int first, int lanes);
Value *m_join(Builder *b, Value *low, Value *high); // of two vectors of one type
Value *m_permute(Builder *b, Value *table, Value *positions);
Value *m_get_lane(Builder *b, Value *x, Value *lane);
Value *m_set_lane(Builder *b, Value *x, Value *lane, Value *scalar);
// The count of lanes follows from the bytes.
Value *m_reinterpret(Builder *b, Value *x, Elem elem);
// The mask of the lanes below `count`, an i64 that may be negative or past the end.
Value *m_first_lanes(Builder *b, Value *count, int lanes);
// Combines the lanes to a scalar with ADD, MUL, MIN, MAX, AND, OR or XOR, in a fixed order.
Value *m_reduce(Builder *b, OpCode code, Value *x);

// Memory. Any mask may be NULL, for all lanes; with one lane it is a scalar bool.
Value *m_offset(Builder *b, Value *pointer, Value *bytes);
Value *m_offset_by(Builder *b, Value *pointer, int64_t bytes);
Value *m_element(Builder *b, Value *pointer, Elem elem, Value *position); // &pointer[position]
Value *m_read(Builder *b, Value *pointer, Elem elem, int lanes, Value *mask);
void m_write(Builder *b, Value *pointer, Value *value, Value *mask);
Value *m_read_lanes(Builder *b, Value *pointer, Elem elem, Value *positions, Value *mask);
void m_stream(Builder *b, Value *pointer, Value *vector);
void m_fence(Builder *b);
void m_prefetch(Builder *b, Value *pointer, int level, bool for_write);
Value *m_stack(Builder *b, int64_t bytes);

// Functions. `m_invoke(b, "name", ELEM_I32, VALUES(x, y))`; with NO_RESULT it gives NULL.
#define NO_RESULT ELEM_COUNT
Value *m_invoke(Builder *b, const char *name, Elem result, int count, Value *const *args);
Value *m_address(Builder *b, const char *name);
// `result` is NULL in a function that gives nothing.
void m_return_if(Builder *b, Value *condition, Value *result);
Value *m_rarely(Builder *b, Value *condition);
