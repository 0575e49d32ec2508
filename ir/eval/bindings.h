// Evaluates a function's scalars on demand from those that are known, such as a dimension or a grid
// length from the sizes. It follows element-wise operations, DEVICE, IF, and loads from the tables
// that were given; whatever else a value depends on makes it unknown.
#pragma once

#include "ir/eval/arguments.h"

typedef struct Bindings {
  Arena *arena;
  const Function *f;
  const Arguments *arguments;
  struct Binding *values; // by id
  int64_t era;            // results from an earlier one are stale
  bool overflowed;        // set when i64 arithmetic wraps, and left for the caller to clear
} Bindings;

Bindings new_bindings(Arena *arena, const Function *f, const Arguments *arguments);
// Gives a value to an index or a block parameter, or takes it away.
void bind_value(Bindings *bindings, const Value *value, Scalar scalar);
void unbind_value(Bindings *bindings, const Value *value);

bool evaluate(Bindings *bindings, const Value *value, Scalar *result);
bool evaluate_int(Bindings *bindings, const Value *value, int64_t *result);
// The lengths of a tile, view or array.
bool evaluate_dims(Bindings *bindings, const Value *value, int64_t *dims);
// The sizes and params of a CALL's callee, as far as they are known, and the tables among the
// caller's own operands that it is handed.
Arguments evaluate_call(Bindings *bindings, const Op *call);

// Reports each REQUIRE of the header that is known to fail, and operands with a negative dimension.
bool check_header(Compiler *c, Bindings *bindings);
