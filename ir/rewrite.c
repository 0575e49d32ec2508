// Copies the parts of a function that a pass leaves alone.
#include "ir/rewrite.h"

#include "ir/calls.h"

Rewriter new_rewriter(Builder b, const Function *from, RewriteHook hook, void *context) {
  return (Rewriter){b, from, NEW_ARRAY(b.c->arena, Value *, from->value_count), hook, context};
}

Rewriter start_rewrite(Compiler *c, const Function *from, RewriteHook hook, void *context) {
  Function *f = new_function(c, from->kind, from->name, from->loc);
  return new_rewriter((Builder){c, f, f->body, from->loc}, from, hook, context);
}

void map_value(Rewriter *r, const Value *old, Value *new_value) { r->values[old->id] = new_value; }

Value *mapped(const Rewriter *r, Value *old) {
  return !old || is_constant(old) ? old : r->values[old->id];
}

Value **mapped_dims(const Rewriter *r, const Value *old) {
  Value **dims = NEW_ARRAY(r->b.c->arena, Value *, old->type->rank);
  for (int axis = 0; axis < old->type->rank; axis++) dims[axis] = mapped(r, old->dims[axis]);
  return dims;
}

Value *copy_value(Rewriter *r, const Value *old) {
  const Type *type = old->type;
  Value *value =
      type->kind == TYPE_VIEW || type->kind == TYPE_ARRAY
          ? new_shaped_value(&r->b, type->elem, type->space, type->rank, mapped_dims(r, old))
          : new_value(&r->b, type, NULL);
  value->name = old->name;
  map_value(r, old, value);
  return value;
}

static Value *mapped_or_copied(Rewriter *r, Value *old) {
  return mapped(r, old) ? mapped(r, old) : copy_value(r, old);
}

void rewrite_header(Rewriter *r) {
  Function *f = r->b.f;
  Arena *arena = r->b.c->arena;
  VEC_EACH (old, r->from->sizes) {
    VEC_PUSH(arena, f->sizes, *old);
    VEC_LAST(f->sizes).value = mapped_or_copied(r, old->value);
  }
  VEC_EACH (old, r->from->params) {
    VEC_PUSH(arena, f->params, *old);
    VEC_LAST(f->params).value = mapped_or_copied(r, old->value);
  }
  VEC_EACH (old, r->from->settings) VEC_PUSH(arena, f->settings, *old);
  VEC_EACH (old, r->from->mesh) {
    VEC_PUSH(arena, f->mesh, *old);
    VEC_LAST(f->mesh).index = mapped_or_copied(r, old->index);
  }
  r->b.block = f->header;
  rewrite_ops(r, r->from->header);
  r->b.block = f->body;
}

static ClaimList copy_claims(Rewriter *r, ClaimList old_claims) {
  ClaimList claims = {0};
  VEC_EACH (old, old_claims)
    VEC_PUSH(r->b.c->arena, claims, (Claim){old->figure, old->loc, mapped(r, old->value)});
  return claims;
}

void rewrite_operands(Rewriter *r) {
  Function *f = r->b.f;
  const Function *from = r->from;
  VEC_EACH (old, from->operands) {
    VEC_PUSH(r->b.c->arena, f->operands, *old);
    VEC_LAST(f->operands).value = mapped_or_copied(r, old->value);
  }
  VEC_EACH (rule, from->rules) VEC_PUSH(r->b.c->arena, f->rules, *rule);
  f->hints = copy_claims(r, from->hints);
  f->budgets = copy_claims(r, from->budgets);
  f->stands_in = from->stands_in;
  if (f->kind != FUNCTION_EXTERN) return;
  f->symbol = from->symbol;
  f->query = from->query;
  f->workspace = mapped(r, from->workspace);
  f->workspace_bound = mapped(r, from->workspace_bound);
}

void rewrite_signature(Rewriter *r) {
  rewrite_header(r);
  rewrite_operands(r);
}

void rewrite_ops(Rewriter *r, const Block *old) {
  VEC_EACH (op, old->ops) {
    r->b.loc = (*op)->loc;
    if (!r->hook || !r->hook(r, *op)) copy_op(r, *op);
  }
}

// `kept` covers the last `slots` items of a list; those before them always stay.
static bool stays(const bool *kept, int slots, int index, int count) {
  return !kept || index < count - slots || kept[index - (count - slots)];
}

static Block *copy_block(Rewriter *r, const Block *old, const bool *kept, int slots) {
  Builder outside = r->b;
  Block *block = r->b.block = new_block(r->b.c);
  for (int i = 0; i < old->params.count; i++)
    if (stays(kept, slots, i, old->params.count))
      VEC_PUSH(r->b.c->arena, block->params, copy_value(r, old->params.items[i]));
  rewrite_ops(r, old);
  for (int i = 0; i < old->results.count; i++)
    if (stays(kept, slots, i, old->results.count))
      VEC_PUSH(r->b.c->arena, block->results, mapped(r, old->results.items[i]));
  r->b = outside;
  return block;
}

Block *rewrite_block(Rewriter *r, const Block *old) { return copy_block(r, old, NULL, 0); }

void copy_axis(Rewriter *r, Grid *grid, const Axis *old) {
  Axis axis = *old;
  axis.length = mapped(r, old->length);
  axis.index = copy_value(r, old->index);
  VEC_PUSH(r->b.c->arena, grid->axes, axis);
}

Window *copy_window(Rewriter *r, Grid *grid, const Window *old) {
  Window window = *old;
  window.source = mapped(r, old->source);
  window.map = rewrite_block(r, old->map);
  window.view = copy_value(r, old->view);
  for (int axis = 0; old->whole && axis < window.view->type->rank; axis++)
    window.block[axis] = window.view->type->dims[axis];
  VEC_PUSH(r->b.c->arena, grid->windows, window);
  return &VEC_LAST(grid->windows);
}

void copy_scratch(Rewriter *r, Grid *grid, const Scratch *old) {
  VEC_PUSH(r->b.c->arena, grid->scratch, (Scratch){old->loc, copy_value(r, old->view)});
}

static Grid *copy_grid(Rewriter *r, const Grid *old) {
  Grid *grid = NEW(r->b.c->arena, Grid);
  VEC_EACH (axis, old->axes) copy_axis(r, grid, axis);
  VEC_EACH (window, old->windows) copy_window(r, grid, window);
  VEC_EACH (scratch, old->scratch) copy_scratch(r, grid, scratch);
  return grid;
}

static void map_to_initial(Rewriter *r, const Op *loop, int slot) {
  int from_end = loop->results.count - slot;
  Value *initial = mapped(r, op_arg(loop, loop->args.count - from_end));
  map_value(r, loop->results.items[slot], initial);
  for (int i = 0; i < 2 && loop->regions[i]; i++) {
    const ValueList *params = &loop->regions[i]->params;
    map_value(r, params->items[params->count - from_end], initial);
  }
}

Op *copy_nest(Rewriter *r, const Op *op, const bool *kept) {
  int slots = op->results.count;
  bool is_loop = op->code == OP_FOR || op->code == OP_WHILE;
  r->b.loc = op->loc;
  Op *copy = append_op(&r->b, op->code, 0, NULL);
  for (int i = 0; i < op->args.count; i++)
    if (!is_loop || stays(kept, slots, i, op->args.count))
      add_arg(&r->b, copy, mapped(r, op_arg(op, i)));
  for (int slot = 0; is_loop && kept && slot < slots; slot++)
    if (!kept[slot]) map_to_initial(r, op, slot);
  VEC_EACH (value, op->ints) add_int(&r->b, copy, *value);
  copy->text = op->text;
  copy->callee = op->callee;
  if (op->grid) copy->grid = copy_grid(r, op->grid);
  for (int i = 0; i < 2 && op->regions[i]; i++)
    copy->regions[i] = copy_block(r, op->regions[i], kept, slots);
  for (int slot = 0; slot < slots; slot++)
    if (!kept || kept[slot]) adopt_result(&r->b, copy, copy_value(r, op->results.items[slot]));
  return copy;
}

Op *copy_call(Rewriter *r, const Op *call, Function *callee) {
  Arena *arena = r->b.c->arena;
  int operands = callee->operands.count, scalar_count = callee->sizes.count + callee->params.count;
  Value **scalars = NEW_ARRAY(arena, Value *, scalar_count + 1);
  for (int i = 0; i < scalar_count; i++) scalars[i] = mapped(r, op_arg(call, i));
  CallArguments arguments = {scalars, scalars + callee->sizes.count,
                             NEW_ARRAY(arena, Value *, operands), NEW_ARRAY(arena, Space, operands),
                             NEW_ARRAY(arena, Value **, operands)};
  for (int i = 0; i < operands; i++) {
    arguments.arrays[i] = mapped(r, call_input(call, i));
    arguments.pins[i] = call_pin(call, i);
    if (call_output(call, i)) arguments.dims[i] = mapped_dims(r, call_output(call, i));
  }
  r->b.loc = call->loc;
  Op *copy = build_call(&r->b, callee, &arguments);
  for (int i = 0; i < operands; i++) {
    Value *result = call_output(copy, i);
    if (!result) continue;
    result->name = call_output(call, i)->name;
    map_value(r, call_output(call, i), result);
  }
  return copy;
}

static Value *rebuild(Rewriter *r, const Op *op) {
  if (op->code == OP_SLICE) {
    Range ranges[MAX_RANK];
    for (int axis = 0; axis < op->ints.count; axis++)
      ranges[axis] = (Range){mapped(r, slice_start(op, axis)), mapped(r, slice_count(op, axis)),
                             op_int(op, axis)};
    return build_slice(&r->b, mapped(r, op_arg(op, 0)), ranges);
  }
  Value *args[3] = {0};
  for (int i = 0; i < op->args.count; i++) args[i] = mapped(r, op_arg(op, i));
  return build_elementwise(&r->b, op->code, op_result(op)->type->elem, op->args.count, args);
}

Op *copy_op(Rewriter *r, const Op *op) {
  if (op->code == OP_CALL) return copy_call(r, op, op->callee);
  if (op->code == OP_REQUIRE || op->code == OP_ASSERT) {
    const Value *condition = mapped(r, op_arg(op, 0));
    if (is_constant(condition) && constant_int(condition)) return NULL;
  }
  if (op->code != OP_SLICE && !is_elementwise(op->code)) return copy_nest(r, op, NULL);
  int first_new_id = r->b.f->value_count;
  r->b.loc = op->loc;
  Value *value = rebuild(r, op);
  map_value(r, op_result(op), value);
  if (value->id < first_new_id) return NULL;
  value->name = op_result(op)->name;
  return value->op;
}

Function *finish_rewrite(Rewriter *r) {
  rewrite_signature(r);
  r->b.f->body = rewrite_block(r, r->from->body);
  return r->b.f;
}
