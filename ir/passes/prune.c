// Rebuilds a function with only what its live outputs need, or replaces it with a `dce` rule.
#include "ir/calls.h"
#include "ir/passes/liveness.h"
#include "ir/passes/passes.h"
#include "ir/passes/private_block.h"
#include "ir/passes/wrap.h"
#include "ir/query.h"
#include "ir/verifier.h"

typedef struct Pruner {
  Compiler *c;
  Map done; // from a function and its live outputs
} Pruner;

typedef struct Pruning {
  const bool *live;
  const Liveness *liveness;
} Pruning;

static Function *prune_function(void *context, const Function *f, const bool *live);

static bool is_dead_output(const Operand *operand, bool live) {
  return operand->declared & MODE_OUT && !(live && operand->mode & MODE_OUT);
}

// Scratch needs a fixed shape, so a dead block without one stays an output.
static bool fits_scratch(const Window *window) {
  return element_count(window->view->type) != DYNAMIC;
}

static Mode remaining_mode(const Function *f, const Pruning *pruning, int index) {
  const Operand *operand = &f->operands.items[index];
  if (f->kind == FUNCTION_EXTERN || (operand->mode & MODE_OUT && pruning->live[index]))
    return operand->mode;
  const Window *window = f->kind == FUNCTION_KERNEL ? operand_window(f, operand) : NULL;
  const Value *buffer = window ? window->view : operand->value;
  if (!value_is_live(pruning->liveness, buffer)) return MODE_NONE;
  bool must_write = f->kind == FUNCTION_KERNEL &&
                    (operand->mode == MODE_OUT || is_stored_to(pruning->liveness, buffer)) &&
                    !(window && fits_scratch(window));
  return must_write ? operand->mode : operand->mode & MODE_IN;
}

static Mode window_mode(const Rewriter *r, const Op *op, const Window *window) {
  for (int i = 0; op->code == OP_GRID && i < r->from->operands.count; i++)
    if (r->from->operands.items[i].value == window->source) return r->b.f->operands.items[i].mode;
  return window->mode;
}

static void prune_grid(Rewriter *r, const Op *op) {
  const Liveness *liveness = ((const Pruning *)r->context)->liveness;
  Op *copy = append_op(&r->b, op->code, 0, NULL);
  Grid *grid = copy->grid = NEW(r->b.c->arena, Grid);
  Block *outside = r->b.block;
  r->b.block = copy->regions[0] = new_block(r->b.c);
  VEC_EACH (axis, op->grid->axes) copy_axis(r, grid, axis);
  VEC_EACH (scratch, op->grid->scratch) {
    if (value_is_live(liveness, scratch->view)) copy_scratch(r, grid, scratch);
  }
  VEC_EACH (old, op->grid->windows) {
    if (!value_is_live(liveness, old->view)) continue;
    Mode mode = window_mode(r, op, old);
    Window *window = mode == MODE_NONE ? NULL : copy_window(r, grid, old);
    if (window) window->mode = mode;
    if (mode == old->mode || (window && !is_stored_to(liveness, old->view))) continue;
    copy_scratch(r, grid, &(Scratch){old->loc, old->view});
    if (window) refresh_private_block(r, op->grid, old, window->view);
  }
  rewrite_ops(r, op->regions[0]);
  r->b.block = outside;
}

static void prune_nest(Rewriter *r, const Op *op, const Liveness *liveness) {
  bool *kept = NEW_ARRAY(r->b.c->arena, bool, op->results.count);
  for (int slot = 0; slot < op->results.count; slot++)
    kept[slot] = value_is_live(liveness, op->results.items[slot]);
  copy_nest(r, op, kept);
}

static bool prune_op(Rewriter *r, const Op *op) {
  const Liveness *liveness = ((const Pruning *)r->context)->liveness;
  if (!op_is_live(liveness, op)) return true;
  if (op->grid)
    prune_grid(r, op);
  else if (op->regions[0])
    prune_nest(r, op, liveness);
  else if (op->code == OP_CALL)
    copy_call(r, op, pruned_callee(liveness, op));
  else if (op->code == OP_PRNG_BITS && !value_is_live(liveness, op_result(op)))
    add_int(&r->b, append_op(&r->b, OP_PRNG_SKIP, 0, NULL), element_count(op_result(op)->type));
  else
    return false;
  return true;
}

static Function *prune_body(Pruner *pruner, const Function *f, const bool *live) {
  Arena arena = arena_like(pruner->c->arena);
  Pruning pruning = {live, find_liveness(&arena, f, live, prune_function, pruner)};
  Rewriter r = start_rewrite(pruner->c, f, NULL, &pruning);
  rewrite_signature(&r);
  Function *pruned = r.b.f;
  pruned->rules.count = 0;
  for (int i = 0; i < f->operands.count; i++) {
    Operand *operand = &pruned->operands.items[i];
    bool was_dead = operand->dead_output;
    operand->dead_output = is_dead_output(operand, live[i]);
    operand->mode = remaining_mode(f, &pruning, i);
    if (operand->dead_output && !was_dead && f->kind != FUNCTION_EXTERN) pruned->hints.count = 0;
  }
  r.hook = prune_op;
  rewrite_ops(&r, f->body);
  for (int i = 0, slot = 0; f->kind == FUNCTION_PROGRAM && i < f->operands.count; i++) {
    if (!(f->operands.items[i].mode & MODE_OUT)) continue;
    Value *output = mapped(&r, f->body->results.items[slot++]);
    if (live[i]) VEC_PUSH(pruner->c->arena, pruned->body->results, output);
  }
  arena_free(&arena);
  return pruned;
}

// How many outputs it keeps, or -1 if it lacks a live one.
static int covering_size(const Function *rule, const bool *live) {
  int kept = 0;
  for (int i = 0; i < rule->operands.count; i++) {
    bool keeps = rule->operands.items[i].mode & MODE_OUT;
    if (live[i] && !keeps) return -1;
    kept += keeps;
  }
  return kept;
}

static const Function *best_rule(const Function *f, const bool *live) {
  bool any_live = false;
  for (int i = 0; i < f->operands.count; i++) any_live |= live[i];
  const Function *best = NULL;
  int fewest = MAX_OPERANDS + 1;
  VEC_EACH (rule, f->rules) {
    int kept = covering_size(rule->program, live);
    if (!any_live || kept < 0 || kept >= fewest) continue;
    best = rule->program;
    fewest = kept;
  }
  return best;
}

static Function *prune_function(void *context, const Function *f, const bool *live) {
  Pruner *pruner = context;
  Text key = {.arena = pruner->done.arena};
  text_append(&key, &f, sizeof(const Function *));
  text_append(&key, live, (size_t)f->operands.count);
  Function *pruned = map_get(&pruner->done, key.bytes, key.length);
  if (pruned) return pruned;
  const Function *rule = best_rule(f, live);
  pruned = prune_body(pruner, rule ? rule : f, live);
  if (rule) {
    pruned->name = f->name;
    pruned->stands_in = true;
  }
  map_put(&pruner->done, key.bytes, key.length, pruned);
  return pruned;
}

Function *prune_dead_outputs(Compiler *c, const Function *f, const bool *live) {
  bool *outputs = NEW_ARRAY(c->arena, bool, f->operands.count);
  for (int i = 0; i < f->operands.count; i++)
    outputs[i] = f->operands.items[i].mode & MODE_OUT && (!live || live[i]);
  Pruner pruner = {c, {.arena = c->arena}};
  Function *pruned = prune_function(&pruner, f, outputs);
  bool writes_dead = false;
  VEC_EACH (operand, pruned->operands)
    writes_dead |= operand->dead_output && operand->mode & MODE_OUT;
  return verified(c, writes_dead ? hide_dead_outputs(c, pruned) : pruned, "pruning");
}
