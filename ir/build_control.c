// The builder's branches and loops.
#include "ir/builder.h"

static void give(Builder *b, int count, Value *const *results) {
  for (int i = 0; i < count; i++) VEC_PUSH(b->c->arena, b->block->results, results[i]);
}

static Nest open_nest(Builder *b, Op *op, int region_count) {
  for (int i = 0; i < region_count; i++) op->regions[i] = new_block(b->c);
  Nest nest = {.op = op, .outer = b->block};
  b->block = op->regions[0];
  return nest;
}

static void carry(Builder *b, Nest *nest, int count, Value *const *initial) {
  for (int i = 0; i < count; i++) add_param_like(b, b->block, initial[i]);
  nest->carried = count ? b->block->params.items + b->block->params.count - count : NULL;
}

Nest open_if(Builder *b, Value *condition) { return open_nest(b, APPEND(b, OP_IF, condition), 2); }

void open_else(Builder *b, Nest *nest, int count, Value *const *results) {
  give(b, count, results);
  b->block = nest->op->regions[1];
}

Nest open_for(Builder *b, Value *from, Value *to, int64_t step, int count, Value *const *initial) {
  Op *op = APPEND(b, OP_FOR, from, to);
  for (int i = 0; i < count; i++) add_arg(b, op, initial[i]);
  add_int(b, op, step);
  Nest nest = open_nest(b, op, 1);
  nest.counter = new_value(b, from->type, NULL);
  VEC_PUSH(b->c->arena, b->block->params, nest.counter);
  carry(b, &nest, count, initial);
  return nest;
}

Nest open_while(Builder *b, int count, Value *const *initial) {
  Nest nest = open_nest(b, append_op(b, OP_WHILE, count, initial), 2);
  carry(b, &nest, count, initial);
  return nest;
}

void open_while_body(Builder *b, Nest *nest, Value *go_on) {
  int count = nest->op->args.count;
  give(b, 1, &go_on);
  open_else(b, nest, count, nest->carried);
  carry(b, nest, count, nest->op->args.items);
}

Value **close_nest(Builder *b, Nest *nest, int count, Value *const *results) {
  Op *op = nest->op;
  give(b, count, results);
  b->block = nest->outer;
  for (int i = 0; i < count; i++)
    add_result_like(b, op, op->code == OP_IF ? results[i] : op_arg(op, op->args.count - count + i));
  return op->results.items;
}
