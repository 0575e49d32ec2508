#include "driver/session/reach.h"

#include <inttypes.h>

typedef struct Walk {
  Arena *arena;
  ReachedList reached;
  Map seen;
} Walk;

static void describe_values(Text *key, int count, const Given *values) {
  for (int i = 0; i < count; i++)
    text_printf(key, " %d:%" PRIu64, values[i].known, values[i].known ? values[i].value.bits : 0);
}

void describe_arguments(Text *key, const Function *f, const Arguments *arguments) {
  describe_values(key, f->sizes.count, arguments->sizes);
  describe_values(key, f->params.count, arguments->params);
}

static void walk_block(Walk *walk, Bindings *bindings, const Block *block, bool certain);

static void walk_function(Walk *walk, Function *f, Arguments arguments, bool certain) {
  Text key = {.arena = walk->arena};
  text_printf(&key, "%p %d", (void *)f, certain);
  describe_arguments(&key, f, &arguments);
  if (map_get_string(&walk->seen, text_string(&key))) return;
  map_put_string(&walk->seen, text_string(&key), f);
  VEC_PUSH(walk->arena, walk->reached, (Reached){f, arguments, certain});
  if (f->kind != FUNCTION_PROGRAM) return;
  Bindings bindings = new_bindings(walk->arena, f, &arguments);
  walk_block(walk, &bindings, f->body, certain);
}

static void walk_if(Walk *walk, Bindings *bindings, const Op *op, bool certain) {
  Scalar condition;
  bool known = evaluate(bindings, op_arg(op, 0), &condition);
  if (!known || condition.bits) walk_block(walk, bindings, op->regions[0], certain && known);
  if (!known || !condition.bits) walk_block(walk, bindings, op->regions[1], certain && known);
}

static void walk_for(Walk *walk, Bindings *bindings, const Op *op, bool certain) {
  int64_t from = 0, to = 0;
  bool known =
      evaluate_int(bindings, op_arg(op, 0), &from) && evaluate_int(bindings, op_arg(op, 1), &to);
  if (known && from >= to) return;
  const Value *counter = op->regions[0]->params.items[0];
  if (known) bind_value(bindings, counter, int_scalar(ELEM_I64, from));
  walk_block(walk, bindings, op->regions[0], certain && known);
  unbind_value(bindings, counter);
}

static void walk_block(Walk *walk, Bindings *bindings, const Block *block, bool certain) {
  VEC_EACH (listed, block->ops) {
    const Op *op = *listed;
    if (op->code == OP_CALL) walk_function(walk, op->callee, evaluate_call(bindings, op), certain);
    if (op->code == OP_IF) walk_if(walk, bindings, op, certain);
    if (op->code == OP_FOR) walk_for(walk, bindings, op, certain);
  }
}

ReachedList reached_functions(Arena *arena, Function *entry, const Arguments *arguments) {
  Walk walk = {.arena = arena, .seen = {.arena = arena}};
  walk_function(&walk, entry, *arguments, true);
  return walk.reached;
}
