// Numbers a function's operations, and finds the first and last time of each value.
#include "ir/analysis/cost/lifetimes.h"

#include "ir/analysis/cost/ledger.h"
#include "ir/analysis/cost/memory.h"
#include "ir/query.h"

#include <string.h>

typedef struct OpenLoop {
  int begin;
  IntList used; // the ids of values from outside that it is the outermost loop to use
} OpenLoop;

typedef struct Timer {
  Arena *arena;
  Lifetimes lives;
  VEC(OpenLoop) loops;
  int now;
} Timer;

const Value *storage_root(const Value *value) {
  while (value->type->kind != TYPE_TILE && value->type->kind != TYPE_SCALAR && value->op &&
         (value->op->code == OP_SLICE || value->op->code == OP_RESHAPE))
    value = op_arg(value->op, 0);
  return value;
}

static void note_use(Value *value, void *context) {
  Timer *t = context;
  if (value->type->kind == TYPE_SCALAR) return;
  int id = storage_root(value)->id;
  t->lives.last[id] = t->now;
  VEC_EACH (loop, t->loops)
    if (loop->begin > t->lives.first[id]) {
      VEC_PUSH(t->arena, loop->used, id);
      break;
    }
}

static void note_births(Timer *t, const ValueList *values) {
  VEC_EACH (value, *values) t->lives.first[(*value)->id] = t->lives.last[(*value)->id] = t->now;
}

static bool is_event(const Op *op) {
  if (op->regions[0] || op->code == OP_CALL || op->code == OP_SCRATCH) return true;
  return op->results.count > 0 && op_result(op)->type->kind == TYPE_ARRAY;
}

static void time_block(Timer *t, const Block *block);

static void time_regions(Timer *t, const Op *op) {
  bool loops = op->code != OP_IF;
  if (loops) VEC_PUSH(t->arena, t->loops, (OpenLoop){.begin = t->now + 1});
  if (op->grid)
    VEC_EACH (window, op->grid->windows) time_block(t, window->map);
  for (int r = 0; r < 2 && op->regions[r]; r++) time_block(t, op->regions[r]);
  if (loops) {
    VEC_EACH (id, VEC_LAST(t->loops).used) t->lives.last[*id] = t->now;
    t->loops.count--;
  }
  t->now++;
}

static void time_block(Timer *t, const Block *block) {
  t->now++;
  note_births(t, &block->params);
  VEC_EACH (each, block->ops) {
    const Op *op = *each;
    int event = t->lives.events.count;
    t->now++;
    if (is_event(op)) VEC_PUSH(t->arena, t->lives.events, (Event){op, t->now, t->now});
    walk_uses(op, note_use, t);
    if (op->regions[0]) {
      time_regions(t, op);
      t->lives.events.items[event].end = t->now;
    }
    note_births(t, &op->results);
  }
  t->now++;
  VEC_EACH (result, block->results) note_use(*result, t);
}

Lifetimes find_lifetimes(Arena *arena, const Function *f) {
  Timer t = {.arena = arena,
             .lives = {.first = NEW_ARRAY(arena, int, f->value_count),
                       .last = NEW_ARRAY(arena, int, f->value_count)}};
  time_block(&t, f->body);
  t.lives.end = t.now;
  return t.lives;
}

typedef struct TileCount {
  const Lifetimes *lives;
  bool padded;
  Wide *changes; // by time
} TileCount;

static void count_tiles(Op *op, void *context) {
  TileCount *count = context;
  // A broadcast is read in place.
  if (op->code == OP_BROADCAST) return;
  VEC_EACH (result, op->results) {
    const Type *type = (*result)->type;
    if (type->kind != TYPE_TILE) continue;
    Buffer tile = {.space = SPACE_VMEM, .elem = type->elem, .rank = type->rank};
    memcpy(tile.dims, type->dims, sizeof tile.dims);
    size_buffer(&tile, count->padded);
    count->changes[count->lives->first[(*result)->id]] += tile.bytes;
    count->changes[count->lives->last[(*result)->id] + 1] -= tile.bytes;
  }
}

int64_t peak_tile_bytes(Arena *arena, const Function *f, const Lifetimes *lives, bool padded) {
  TileCount count = {lives, padded, NEW_ARRAY(arena, Wide, lives->end + 2)};
  walk_ops(f->body, count_tiles, &count);
  Wide live = 0, peak = 0;
  for (int time = 0; time <= lives->end; time++) {
    live += count.changes[time];
    if (live > peak) peak = live;
  }
  return narrowed(peak);
}
