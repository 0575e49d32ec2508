// The type rule of each operation in ops.def, for the verifier.
#pragma once

#include "ir/ir.h"

// NULL when `op` keeps its rule; else what is wrong. Its values and blocks must be sound already.
const char *op_type_fault(const Function *f, const Op *op);

bool is_sound_type(const Type *type);
bool is_sound_scratch(const Value *view);
bool is_index(const Value *value);
// A view of elements, not of semaphores.
bool is_data_view(const Value *value);
// Equal, but that the dimensions of arrays are compared only when the program runs.
bool interchangeable(const Type *a, const Type *b);

// The part of op_type_fault for operations that compute tiles.
bool keeps_tile_rule(const Op *op);
// Whether it has just so many arguments, ints and results.
bool has_counts(const Op *op, int args, int ints, int results);
