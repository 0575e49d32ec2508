// Tidies scalar code, and fixes sizes. Tile operations are left as written, since cost counts them.
#include "ir/calls.h"
#include "ir/passes/passes.h"
#include "ir/query.h"
#include "ir/rewrite.h"
#include "ir/verifier.h"

// Each copy of a kernel is compiled, which takes a while however small it is.
enum { LEAST_COPY_VALUES = 500, SPREAD_ALLOWANCE = 64 * LEAST_COPY_VALUES };

typedef struct Folder {
  Compiler *c;
  int64_t allowance; // for copies of callees with sizes fixed, counted in values
  Map done;          // from a function and its sizes
} Folder;

// A scalar that later operations may reuse while its block is open.
typedef struct Shared {
  Value *value;
  const Block *block;
  int depth;
} Shared;

typedef struct Folding {
  Folder *folder;
  Map shared;
  VEC(const Block *) open_blocks; // those around the builder's, outermost first
  bool *is_plain;                 // by old id: a scalar that can neither fault nor be undefined
} Folding;

static Function *fold_function(Folder *folder, const Function *f, const Given *sizes);

static bool all_plain(const Folding *folding, const ValueList *values) {
  VEC_EACH (value, *values) {
    if (!is_constant(*value) && !folding->is_plain[(*value)->id]) return false;
  }
  return true;
}

static bool is_plain_block(const Folding *folding, const Block *block) {
  VEC_EACH (op, block->ops) {
    if ((*op)->code == OP_LOAD || !(*op)->results.count || !all_plain(folding, &(*op)->results))
      return false;
  }
  return all_plain(folding, &block->results);
}

static bool is_table_load(const Function *f, const Op *op) {
  if (op->code != OP_LOAD) return false;
  const Value *root = view_root(op_arg(op, 0));
  VEC_EACH (operand, f->operands) {
    if (operand->value == root) return true;
  }
  return false;
}

static void find_plain(Folding *folding, const Function *f, const Block *block) {
  VEC_EACH (item, block->ops) {
    const Op *op = *item;
    if (op->code == OP_FOR) folding->is_plain[op->regions[0]->params.items[0]->id] = true;
    if (op->grid) {
      VEC_EACH (axis, op->grid->axes) folding->is_plain[axis->index->id] = true;
      VEC_EACH (window, op->grid->windows) find_plain(folding, f, window->map);
    }
    for (int i = 0; i < 2 && op->regions[i]; i++) find_plain(folding, f, op->regions[i]);
    bool computes =
        is_elementwise(op->code) || (op->code == OP_IF && is_plain_block(folding, op->regions[0]) &&
                                     is_plain_block(folding, op->regions[1]));
    bool plain = (computes && all_plain(folding, &op->args)) || is_table_load(f, op);
    VEC_EACH (result, op->results) folding->is_plain[(*result)->id] = plain;
  }
}

static Value *shared_scalar(Rewriter *r, OpCode code, const Value *old, int count, Value **args) {
  Folding *folding = r->context;
  uint64_t key[8] = {code, old->type->elem};
  for (int i = 0; i < count; i++) {
    key[2 + 2 * i] = is_constant(args[i]) ? 1 + (uint64_t)args[i]->type->elem : 0;
    key[3 + 2 * i] = is_constant(args[i]) ? args[i]->constant.bits : (uint64_t)args[i]->id;
  }
  int depth = folding->open_blocks.count;
  Shared *shared = map_get(&folding->shared, key, sizeof key);
  if (shared &&
      (shared->block == r->b.block ||
       (shared->depth < depth && folding->open_blocks.items[shared->depth] == shared->block)))
    return shared->value;
  int first_new_id = r->b.f->value_count;
  Value *value = build_elementwise(&r->b, code, old->type->elem, count, args);
  if (value->id < first_new_id) return value;
  value->name = old->name;
  shared = NEW(folding->shared.arena, Shared);
  *shared = (Shared){value, r->b.block, depth};
  map_put(&folding->shared, key, sizeof key, shared);
  return value;
}

static void fold_scalar(Rewriter *r, const Op *op) {
  Value *args[3] = {0};
  for (int i = 0; i < op->args.count; i++) args[i] = mapped(r, op_arg(op, i));
  map_value(r, op_result(op), shared_scalar(r, op->code, op_result(op), op->args.count, args));
}

static bool flatten_if(Rewriter *r, const Op *op) {
  const Folding *folding = r->context;
  Value *condition = mapped(r, op_arg(op, 0));
  bool known = is_constant(condition);
  if (!known && (!op->results.count || !all_plain(folding, &op->results))) return false;
  const Block *then = op->regions[known && !constant_int(condition)];
  const Block *otherwise = known ? then : op->regions[1];
  rewrite_ops(r, then);
  if (!known) rewrite_ops(r, otherwise);
  r->b.loc = op->loc;
  for (int slot = 0; slot < op->results.count; slot++) {
    Value *result = op->results.items[slot];
    Value *args[] = {condition, mapped(r, then->results.items[slot]),
                     mapped(r, otherwise->results.items[slot])};
    map_value(r, result,
              args[1] == args[2] ? args[1] : shared_scalar(r, OP_SELECT, result, 3, args));
  }
  return true;
}

static bool *changing_slots(Arena *arena, const Op *op) {
  if (op->code != OP_FOR && op->code != OP_WHILE) return NULL;
  int slots = op->results.count;
  bool *changes = NEW_ARRAY(arena, bool, slots);
  for (int i = 0; i < 2 && op->regions[i]; i++) {
    const ValueList *params = &op->regions[i]->params, *results = &op->regions[i]->results;
    for (int slot = 0; slot < slots; slot++)
      changes[slot] |= params->items[params->count - slots + slot] !=
                       results->items[results->count - slots + slot];
  }
  return changes;
}

static void fold_call(Rewriter *r, const Op *call) {
  Folding *folding = r->context;
  const Function *callee = call->callee;
  Given *sizes = NEW_ARRAY(folding->shared.arena, Given, callee->sizes.count);
  for (int i = 0; folding->folder->allowance > 0 && i < callee->sizes.count; i++) {
    const Value *size = mapped(r, call_size(call, i));
    if (is_constant(size) && constant_int(size) >= 0 && !is_constant(callee->sizes.items[i].value))
      sizes[i] = (Given){true, size->constant};
  }
  copy_call(r, call, fold_function(folding->folder, callee, sizes));
}

static bool fold_op(Rewriter *r, const Op *op) {
  Folding *folding = r->context;
  Arena *arena = folding->shared.arena;
  if (is_elementwise(op->code) && op_result(op)->type->kind == TYPE_SCALAR) {
    fold_scalar(r, op);
  } else if (op->code == OP_CALL) {
    fold_call(r, op);
  } else if (!op->regions[0]) {
    return false;
  } else if (op->code != OP_IF || !flatten_if(r, op)) {
    VEC_PUSH(arena, folding->open_blocks, r->b.block);
    copy_nest(r, op, changing_slots(arena, op));
    folding->open_blocks.count--;
  }
  return true;
}

static void mark_plain(Folding *folding, const Value *value) {
  if (!is_constant(value)) folding->is_plain[value->id] = true;
}

static Function *rebuild(Folder *folder, const Function *f, const Given *sizes) {
  Arena arena = arena_like(folder->c->arena);
  Folding folding = {
      folder, {.arena = &arena}, .is_plain = NEW_ARRAY(&arena, bool, f->value_count)};
  VEC_EACH (size, f->sizes) mark_plain(&folding, size->value);
  VEC_EACH (param, f->params) mark_plain(&folding, param->value);
  VEC_EACH (axis, f->mesh) mark_plain(&folding, axis->index);
  find_plain(&folding, f, f->header);
  find_plain(&folding, f, f->body);

  Rewriter r = start_rewrite(folder->c, f, fold_op, &folding);
  for (int i = 0; sizes && i < f->sizes.count; i++)
    if (sizes[i].known && !is_constant(f->sizes.items[i].value))
      map_value(&r, f->sizes.items[i].value, constant(folder->c, sizes[i].value));
  rewrite_signature(&r);
  VEC_PUSH(&arena, folding.open_blocks, r.b.f->header);
  r.b.f->body = rewrite_block(&r, f->body);
  VEC_EACH (rule, r.b.f->rules) rule->program = fold_function(folder, rule->program, sizes);
  arena_free(&arena);
  return r.b.f;
}

static Function *fold_function(Folder *folder, const Function *f, const Given *sizes) {
  Text key = {.arena = folder->done.arena};
  text_append(&key, &f, sizeof(const Function *));
  for (int i = 0; sizes && i < f->sizes.count; i++)
    if (sizes[i].known) text_printf(&key, "%d=%llu,", i, (unsigned long long)sizes[i].value.bits);
  Function *folded = map_get(&folder->done, key.bytes, key.length);
  if (folded) return folded;
  if (key.length > sizeof(const Function *))
    folder->allowance -= LEAST_COPY_VALUES + f->value_count;
  folded = rebuild(folder, f, sizes);
  map_put(&folder->done, key.bytes, key.length, folded);
  return folded;
}

Function *fold(Compiler *c, const Function *f) {
  Folder folder = {c, 0, {.arena = c->arena}};
  return verified(c, fold_function(&folder, f, NULL), "folding");
}

Function *specialize(Compiler *c, const Function *f) {
  Folder folder = {c, INT64_MAX, {.arena = c->arena}};
  return verified(c, fold_function(&folder, f, NULL), "specializing");
}

Function *spread_fixed_sizes(Compiler *c, const Function *f) {
  Folder folder = {c, SPREAD_ALLOWANCE, {.arena = c->arena}};
  return verified(c, fold_function(&folder, f, NULL), "spreading sizes");
}
