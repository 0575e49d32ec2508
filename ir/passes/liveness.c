// Liveness as reachability: each value and operation is a node, with an edge to all that it needs.
// A call's needs depend on which of its results are live, so calls are settled last to first.
#include "ir/passes/liveness.h"

#include "ir/calls.h"
#include "ir/query.h"

typedef struct Node {
  VEC(struct Node *) needs;
  bool live, stored_to;
  Function *callee; // of a call, as pruned for `live_results` of them
  int live_results;
} Node;

struct Liveness {
  Arena *arena;
  const Function *f;
  Node *values; // by id
  Map ops;
  Node root;
  VEC(const Op *) calls;
  VEC(Node *) pending;
};

static Node *node_of(const Liveness *l, const Value *value) {
  return is_constant(value) ? NULL : &l->values[value->id];
}

static void need(Liveness *l, Node *from, Node *to) {
  if (to) VEC_PUSH(l->arena, from->needs, to);
}

static void need_value(Liveness *l, Node *from, const Value *value) {
  need(l, from, node_of(l, value));
}

static void need_dims(Liveness *l, const Value *value) {
  for (int axis = 0; value->dims && axis < value->type->rank; axis++)
    need_value(l, node_of(l, value), value->dims[axis]);
}

static Node *link_store(Liveness *l, Value *view) {
  Node *buffer = node_of(l, view_root(view));
  buffer->stored_to = true;
  return buffer;
}

static void link_block(Liveness *l, const Block *block, Node *parent);

static void link_window(Liveness *l, const Op *op, const Window *window, Node *node) {
  Node *view = node_of(l, window->view);
  need(l, view, node);
  need_dims(l, window->view);
  link_block(l, window->map, node);
  VEC_EACH (index, window->map->results) need_value(l, view, *index);
  if (window->mode & MODE_OUT) need(l, link_store(l, window->source), view);
  // A kernel's own output block can become scratch; a pipeline's needs its array.
  if (window->mode & MODE_IN || op->code == OP_PIPELINE) need_value(l, view, window->source);
}

// A result, and what stands for it in the regions, live and die together.
static void link_slots(Liveness *l, const Op *op) {
  int slots = op->results.count;
  for (int slot = 0; slot < slots; slot++) {
    Node *result = node_of(l, op->results.items[slot]);
    if (op->code != OP_IF) need_value(l, result, op_arg(op, op->args.count - slots + slot));
    for (int i = 0; i < 2 && op->regions[i]; i++) {
      const Block *region = op->regions[i];
      need_value(l, result, region->results.items[region->results.count - slots + slot]);
      if (op->code == OP_IF) continue;
      const Value *param = region->params.items[region->params.count - slots + slot];
      need(l, node_of(l, param), result);
      need_dims(l, param);
    }
  }
}

static void link_nest(Liveness *l, const Op *op, Node *node) {
  int controls = op->code == OP_IF ? 1 : op->args.count - op->results.count;
  for (int i = 0; i < controls; i++) need_value(l, node, op_arg(op, i));
  if (op->code == OP_WHILE) need_value(l, node, op->regions[0]->results.items[0]);
  if (op->grid) {
    VEC_EACH (axis, op->grid->axes) need_value(l, node, axis->length);
    VEC_EACH (window, op->grid->windows) link_window(l, op, window, node);
    VEC_EACH (scratch, op->grid->scratch) need_dims(l, scratch->view);
  }
  link_slots(l, op);
  for (int i = 0; i < 2 && op->regions[i]; i++) link_block(l, op->regions[i], node);
}

static bool always_runs(const Op *op) {
  Effects effects = op_info(op->code)->effects;
  return effects == EFFECTS_OBSERVED || effects == EFFECTS_TALKS || op->code == OP_GRID ||
         (op->code == OP_CALL && function_talks(op->callee));
}

static void link_op(Liveness *l, const Op *op, Node *parent) {
  Node *node = NEW(l->arena, Node);
  map_put_pointer(&l->ops, op, node);
  need(l, node, parent);
  if (always_runs(op)) need(l, &l->root, node);
  VEC_EACH (result, op->results) {
    need(l, node_of(l, *result), node);
    need_dims(l, *result);
  }
  if (op->regions[0]) {
    link_nest(l, op, node);
    return;
  }
  VEC_EACH (arg, op->args) {
    if (op->code != OP_CALL || (*arg)->type->kind != TYPE_ARRAY) need_value(l, node, *arg);
  }
  if (op->code == OP_CALL) VEC_PUSH(l->arena, l->calls, op);
  if (op->code == OP_STORE) need(l, link_store(l, op_arg(op, 0)), node);
  if (op->code == OP_RELEASE) need(l, node_of(l, op_arg(op, 0)), node);
  if (op_info(op->code)->rule == RULE_COPY) need(l, link_store(l, op_arg(op, 1)), node);
}

static void link_block(Liveness *l, const Block *block, Node *parent) {
  VEC_EACH (op, block->ops) link_op(l, *op, parent);
}

static void mark(Liveness *l, Node *start) {
  if (start) VEC_PUSH(l->arena, l->pending, start);
  while (l->pending.count) {
    Node *node = l->pending.items[--l->pending.count];
    if (node->live) continue;
    node->live = true;
    VEC_EACH (needed, node->needs) VEC_PUSH(l->arena, l->pending, *needed);
  }
}

// False when nothing has changed since it was last settled.
static bool settle_call(Liveness *l, const Op *call, PruneCallee prune, void *context) {
  Node *node = map_get_pointer(&l->ops, call);
  int operands = call->callee->operands.count, live_results = 0;
  VEC_EACH (result, call->results) live_results += value_is_live(l, *result);
  if (!node->live || (node->callee && live_results == node->live_results)) return false;
  bool *live = NEW_ARRAY(l->arena, bool, operands);
  for (int i = 0; i < operands; i++)
    live[i] = call_output(call, i) && value_is_live(l, call_output(call, i));
  node->callee = prune(context, call->callee, live);
  node->live_results = live_results;
  for (int i = 0; i < operands; i++)
    if (node->callee->operands.items[i].mode & MODE_IN) mark(l, node_of(l, call_input(call, i)));
  return true;
}

Liveness *find_liveness(Arena *arena, const Function *f, const bool *live, PruneCallee prune,
                        void *context) {
  Liveness *l = NEW(arena, Liveness);
  *l = (Liveness){.arena = arena,
                  .f = f,
                  .values = NEW_ARRAY(arena, Node, f->value_count),
                  .ops = {.arena = arena}};
  link_block(l, f->body, NULL);
  for (int i = 0, slot = 0; i < f->operands.count; i++) {
    const Operand *operand = &f->operands.items[i];
    if (!(operand->mode & MODE_OUT)) continue;
    const Value *output =
        f->kind == FUNCTION_PROGRAM ? f->body->results.items[slot++] : operand->value;
    if (live[i]) need_value(l, &l->root, output);
  }
  mark(l, &l->root);
  for (bool changed = true; changed;) {
    changed = false;
    for (int i = l->calls.count - 1; i >= 0; i--)
      changed |= settle_call(l, l->calls.items[i], prune, context);
  }
  return l;
}

bool value_is_live(const Liveness *liveness, const Value *value) {
  return node_of(liveness, value)->live;
}
bool is_stored_to(const Liveness *liveness, const Value *buffer) {
  return node_of(liveness, buffer)->stored_to;
}

bool op_is_live(const Liveness *liveness, const Op *op) {
  const Node *node = map_get_pointer(&liveness->ops, op);
  return !node || node->live; // the header is kept whole
}

Function *pruned_callee(const Liveness *liveness, const Op *call) {
  return ((const Node *)map_get_pointer(&liveness->ops, call))->callee;
}
