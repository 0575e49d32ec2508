// Questions about a function that several stages ask.
#pragma once

#include "ir/ir.h"

typedef VEC(Function *) FunctionList;

// Calls `visit` on each operation in order, before those inside it: its maps, then its regions.
typedef void (*OpVisitor)(Op *op, void *context);
void walk_ops(const Block *block, OpVisitor visit, void *context);

// Calls `visit` on each value that the operation itself reads: its arguments, and its grid's
// lengths, sources and scratch dimensions. What its blocks read or give is not included.
typedef void (*ValueVisitor)(Value *value, void *context);
void walk_uses(const Op *op, ValueVisitor visit, void *context);

// Whether the block holds such an operation at any depth. Callees are not entered.
bool contains_op(const Block *block, OpCode code);
// Whether it or a callee prints or talks to other devices.
bool function_talks(const Function *f);
// `f` and all that it calls, each once, callees first. Rules are not included.
FunctionList reachable_functions(Arena *arena, Function *f);

Op *kernel_grid(const Function *kernel);
// NULL for a table, or an operand in @hbm or @any.
Window *operand_window(const Function *kernel, const Operand *operand);
// -1 when there is none of that name.
int find_operand(const Function *f, const char *name);
int find_size(const Function *f, const char *name);
int find_param(const Function *f, const char *name);

// What a view was sliced from, in the end: an operand, a window's view or scratch.
Value *view_root(Value *view);
// Whether two scalars are the same pure expression.
bool same_expression(const Value *a, const Value *b);
// Whether `map` computes its results from `value`, directly or not.
bool block_uses(const Block *map, const Value *value);

// The product of the mesh's device axes, and the length of its `core` axis; 1 when absent.
int64_t device_count(const Function *f);
int64_t core_count(const Function *f);
// The first step of a core's share of an axis; the first cores take one more than the last.
int64_t share_start(int64_t length, int64_t cores, int64_t core);

// Whether an extern kernel gets this const or tune as an `int64_t` argument.
bool is_extern_argument(const Setting *setting);
