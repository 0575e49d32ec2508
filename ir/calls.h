// Calls in programs. A CALL's arguments are a value for every size of the callee, fixed or not;
// one for every param; an array for each operand with MODE_IN; and last, the run-time dimensions of
// its results. Its results are the operands with MODE_OUT. Its ints are a Space for each operand of
// the callee: the pin on that argument, or SPACE_NONE. The callee's header runs at each call.
#pragma once

#include "ir/builder.h"

typedef struct CallArguments {
  Value **sizes, **params;
  Value **arrays; // by operand; read where it has MODE_IN
  Space *pins;    // by operand; may be NULL
  // By operand, the dimensions of each result; NULL to work them out from the callee's header.
  Value ***dims;
} CallArguments;

Op *build_call(Builder *b, Function *callee, const CallArguments *arguments);

// Appends what a scalar of the callee's header, such as a dimension or the condition of a REQUIRE,
// is for these sizes and params. It folds to a constant when they decide it. NULL if it needs
// more than element-wise operations and IF.
Value *build_header_value(Builder *b, const Function *callee, const CallArguments *arguments,
                          Value *value);

Value *call_size(const Op *call, int size);
Value *call_param(const Op *call, int param);
// By the callee's operand; NULL when it lacks that mode.
Value *call_input(const Op *call, int operand);
Value *call_output(const Op *call, int operand);
Space call_pin(const Op *call, int operand);

// The kernel's operand in `space` that this one is, or that a program passes it or a part of it to.
// NULL when there is none.
const Operand *operand_in_space(const Function *f, int operand, Space space);
