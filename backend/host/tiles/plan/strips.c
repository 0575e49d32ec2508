// A run starts at a pass over many long rows, and grows for as long as each operation either takes
// row r of the run's results to row r of its own, or has nothing to do with them.
#include "backend/host/tiles/plan/strips.h"

#include "ir/query.h"

enum { MAX_PASSES = 12 };

typedef struct Finder {
  Arena *arena;
  const Fusion *fusion;
  const bool *kept;
  int64_t strip_bytes;
  Map runs;
  const Run **follows; // by id: the run whose results it comes from
  bool *needs_all;     // by id: a deferred tile that cannot be computed a few rows at a time
} Finder;

const Value *swept_tile(const Op *pass) {
  if (pass->code == OP_STORE) return op_arg(pass, 1);
  return op_info(pass->code)->rule == RULE_REDUCE ? op_arg(pass, 0) : op_result(pass);
}

static bool gives_tile(const Op *op) {
  return op->results.count == 1 && is_tile(op_result(op)) && !op->regions[0];
}

static bool is_deferred(const Finder *f, const Op *op) {
  return gives_tile(op) && f->fusion->values[op_result(op)->id].deferred;
}

static bool keeps_rows(const Op *op) {
  if (op->code == OP_STORE) return is_tile(op_arg(op, 1));
  if (!gives_tile(op) || !op->args.count) return false;
  if (is_elementwise(op->code)) return true;
  const Type *from = op_arg(op, 0)->type, *to = op_result(op)->type;
  if (!from->rank || from->dims[0] != to->dims[0]) return false;
  if (op->code == OP_BROADCAST) return from->rank == to->rank;
  if (op->code == OP_SLICE) return op_int(op, 0) == 1;
  TypeRule rule = op_info(op->code)->rule;
  return (rule == RULE_REDUCE || rule == RULE_ALONG_AXIS) && op_int(op, 0) != 0;
}

static bool reads_whole_tiles(const Finder *f, const Op *op) {
  VEC_EACH (arg, op->args) {
    if (is_tile(*arg) && f->needs_all[(*arg)->id]) return true;
  }
  return false;
}

static void note_needs(Op *op, void *finder) {
  Finder *f = finder;
  if (!is_deferred(f, op)) return;
  bool is_local = is_elementwise(op->code) || moves_elements(op) || op->code == OP_LOAD ||
                  op->code == OP_IOTA || op->code == OP_PRNG_BITS;
  f->needs_all[op_result(op)->id] = !is_local || reads_whole_tiles(f, op);
}

static bool follows_run(const Finder *f, const Run *run, const Op *op) {
  VEC_EACH (arg, op->args) {
    if (is_tile(*arg) && f->follows[(*arg)->id] == run) return true;
  }
  return false;
}

// Stores that nothing reads back may be put off, as long as no two overlap.
static bool can_store(const Finder *f, const Run *run, const Op *store) {
  Value *root = view_root(op_arg(store, 0));
  VEC_EACH (pass, run->passes) {
    if ((*pass)->code == OP_STORE && view_root(op_arg(*pass, 0)) == root) return false;
  }
  return !f->fusion->values[root->id].is_read;
}

static bool is_row_pass(const Finder *f, const Run *run, const Op *op) {
  if (!keeps_rows(op) || is_deferred(f, op) || reads_whole_tiles(f, op)) return false;
  if (op->code == OP_STORE) return can_store(f, run, op);
  return f->fusion->values[op_result(op)->id].last_read && !f->kept[op_result(op)->id];
}

static int64_t choose_strip_rows(const Finder *f, const Type *type) {
  int64_t row_bytes = element_count(type) / type->dims[0] * elem_bytes(ELEM_F32);
  int64_t rows = f->strip_bytes / row_bytes;
  if (rows >= type->dims[0]) return type->dims[0];
  while (rows > 1 && type->dims[0] % rows) rows--;
  return rows < 1 ? 1 : rows;
}

// Whether it may go ahead of the run's passes.
static bool can_go_first(const Op *op) {
  Effects effects = op_info(op->code)->effects;
  bool takes_buffer = op->code == OP_INSERT || op->code == OP_RESHAPE;
  return (effects == EFFECTS_PURE || effects == EFFECTS_READS) && !takes_buffer;
}

static void grow_run(Finder *f, Run *run, const Block *block, int first) {
  for (int at = first; at < block->ops.count && run->passes.count < MAX_PASSES; at++) {
    const Op *op = block->ops.items[at];
    bool follows = follows_run(f, run, op);
    if ((follows || at == first) && is_row_pass(f, run, op)) {
      VEC_PUSH(f->arena, run->passes, op);
      run->end = at + 1;
      follows = true;
    } else if (follows ? !is_deferred(f, op) || !keeps_rows(op) : !can_go_first(op)) {
      return;
    }
    if (follows && gives_tile(op)) f->follows[op_result(op)->id] = run;
    if (at - run->end > MAX_PASSES * MAX_PASSES) return;
  }
}

static void find_runs(Op *op, void *finder) {
  Finder *f = finder;
  for (int i = 0; i < 2 && op->regions[i]; i++) {
    const Block *block = op->regions[i];
    for (int at = 0; at < block->ops.count; at++) {
      const Op *first = block->ops.items[at];
      if (first->code == OP_STORE || !is_row_pass(f, NULL, first)) continue;
      const Type *type = swept_tile(first)->type;
      Run *run = NEW(f->arena, Run);
      *run = (Run){.rows = type->dims[0], .strip_rows = choose_strip_rows(f, type)};
      if (type->rank < 2 || run->strip_rows == run->rows) continue;
      grow_run(f, run, block, at);
      if (run->passes.count < 2) continue;
      map_put_pointer(&f->runs, first, run);
      at = run->end - 1;
    }
  }
}

Map plan_strips(Arena *arena, const Function *kernel, const Fusion *fusion, const bool *kept,
                int64_t strip_bytes) {
  Finder f = {arena,
              fusion,
              kept,
              strip_bytes,
              .runs = {.arena = arena},
              .follows = NEW_ARRAY(arena, const Run *, kernel->value_count),
              .needs_all = NEW_ARRAY(arena, bool, kernel->value_count)};
  walk_ops(kernel->body, note_needs, &f);
  walk_ops(kernel->body, find_runs, &f);
  return f.runs;
}
