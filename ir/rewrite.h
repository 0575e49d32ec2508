// Builds a new function from an old one. A pass gives a hook for the operations that it changes;
// the rest are copied through the builder, so they fold, and take their shapes from their new
// arguments.
#pragma once

#include "ir/builder.h"

typedef struct Rewriter Rewriter;

// Returns false to have `op` copied. Else it has built what replaces it, and mapped its results.
typedef bool (*RewriteHook)(Rewriter *r, const Op *op);

struct Rewriter {
  Builder b;
  const Function *from;
  Value **values; // by old id
  RewriteHook hook;
  void *context;
};

// Starts on `from`, building with `b`: into a new function, or into another one, to inline.
Rewriter new_rewriter(Builder b, const Function *from, RewriteHook hook, void *context);
// Starts on an empty function of the same kind and name.
Rewriter start_rewrite(Compiler *c, const Function *from, RewriteHook hook, void *context);

void map_value(Rewriter *r, const Value *old, Value *new_value);
// A constant, or NULL, maps to itself.
Value *mapped(const Rewriter *r, Value *old);
Value **mapped_dims(const Rewriter *r, const Value *old);

// Appends the sizes, params, settings, mesh, header, operands, claims and rules. A size or operand
// that is mapped already keeps that value.
void rewrite_signature(Rewriter *r);
// Its two halves: up to the header, and the rest.
void rewrite_header(Rewriter *r);
void rewrite_operands(Rewriter *r);
// A new value with the type and name of `old`, and its dimensions as they are mapped.
Value *copy_value(Rewriter *r, const Value *old);
// Rewrites the operations of `old` into the builder's block; the caller maps its parameters.
void rewrite_ops(Rewriter *r, const Block *old);
// A new block with the parameters, operations and results of `old`.
Block *rewrite_block(Rewriter *r, const Block *old);
// Copies one operation without asking the hook about it, only about those inside. Gives the new
// one, or NULL if it folded away.
Op *copy_op(Rewriter *r, const Op *op);
// Copies an IF, FOR or WHILE with only the results, and carried values, that are `kept`. In a loop
// the others map to their initial values.
Op *copy_nest(Rewriter *r, const Op *op, const bool *kept);
// Copies a CALL with a callee that has the same sizes, params and operands, or fewer live ones.
Op *copy_call(Rewriter *r, const Op *call, Function *callee);
// The signature, then the body.
Function *finish_rewrite(Rewriter *r);

// The parts of copying a grid, for hooks that change one. They append to `grid`.
void copy_axis(Rewriter *r, Grid *grid, const Axis *old);
Window *copy_window(Rewriter *r, Grid *grid, const Window *old);
void copy_scratch(Rewriter *r, Grid *grid, const Scratch *old);
