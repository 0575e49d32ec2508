// Each rewrite first marks the operations that it will change, and gives a kernel with none back.
#include "backend/host/tiles/plan/straighten.h"

#include "backend/host/tiles/plan/fusion.h"
#include "ir/query.h"
#include "ir/rewrite.h"
#include "ir/verifier.h"

enum {
  MAX_TRIPS = 32,
  MAX_UNROLLED_OPS = 400,
  TOO_LONG = MAX_UNROLLED_OPS + 1,
  MAX_LOOK_BACK = 64
};

typedef struct Marks {
  Map ops;
  bool any;
} Marks;

static void mark(Marks *marks, const Op *op, void *note) {
  map_put_pointer(&marks->ops, op, note);
  marks->any = true;
}

static const Function *rewrite_marked(Compiler *c, const Function *kernel, OpVisitor find,
                                      RewriteHook change) {
  Marks marks = {.ops = {.arena = c->arena}};
  walk_ops(kernel->body, find, &marks);
  if (!marks.any) return kernel;
  Rewriter r = start_rewrite(c, kernel, change, &marks);
  return verified(c, finish_rewrite(&r), "straightening");
}

static int64_t trip_count(const Op *loop) {
  if (!is_constant(op_arg(loop, 0)) || !is_constant(op_arg(loop, 1))) return TOO_LONG;
  int64_t from = constant_int(op_arg(loop, 0)), to = constant_int(op_arg(loop, 1));
  if (to <= from) return 0;
  uint64_t trips = ((uint64_t)to - (uint64_t)from - 1) / (uint64_t)op_int(loop, 0) + 1;
  return trips > MAX_TRIPS ? TOO_LONG : (int64_t)trips;
}

static bool is_simple(const Op *op) {
  return is_elementwise(op->code) || moves_elements(op) || op->code == OP_LOAD ||
         op->code == OP_IOTA;
}

// Costly operations hide the trips to memory that unrolling would save.
static int64_t unrolled_size(const Op *op) {
  if (op->code == OP_STORE) return 1;
  if (is_simple(op)) return instruction_count(op->code, op_result(op)->type->elem);
  if (op->code != OP_FOR || trip_count(op) > MAX_TRIPS) return TOO_LONG;
  int64_t size = 0;
  VEC_EACH (inner, op->regions[0]->ops) {
    if ((size += unrolled_size(*inner)) > MAX_UNROLLED_OPS) return TOO_LONG;
  }
  return size * trip_count(op);
}

static bool is_made_in(const Block *block, const Value *value) {
  VEC_EACH (op, block->ops) {
    if (*op == value->op) return true;
  }
  return false;
}

static bool updates_tile(const Op *loop) {
  VEC_EACH (result, loop->results) {
    if (is_tile(*result)) return true;
  }
  const Block *body = loop->regions[0];
  VEC_EACH (item, body->ops) {
    const Op *op = *item;
    if (op->code == OP_FOR && updates_tile(op)) return true;
    if (op->code == OP_STORE && is_tile(op_arg(op, 1)) && !is_made_in(body, op_arg(op, 0)))
      return true;
  }
  return false;
}

static void find_short_loop(Op *op, void *marks) {
  if (op->code == OP_FOR && unrolled_size(op) <= MAX_UNROLLED_OPS && updates_tile(op))
    mark(marks, op, op);
}

static bool unroll(Rewriter *r, const Op *loop) {
  Marks *marks = r->context;
  if (!map_get_pointer(&marks->ops, loop)) return false;
  const Block *body = loop->regions[0];
  int count = loop->results.count;
  Value **carried = NEW_ARRAY(r->b.c->arena, Value *, count);
  for (int i = 0; i < count; i++) carried[i] = mapped(r, op_arg(loop, 2 + i));
  uint64_t counter = (uint64_t)constant_int(op_arg(loop, 0));
  for (int64_t trips = trip_count(loop); trips > 0; trips--, counter += (uint64_t)op_int(loop, 0)) {
    map_value(r, body->params.items[0], index_constant(r->b.c, (int64_t)counter));
    for (int i = 0; i < count; i++) map_value(r, body->params.items[1 + i], carried[i]);
    rewrite_ops(r, body);
    for (int i = 0; i < count; i++) carried[i] = mapped(r, body->results.items[i]);
  }
  for (int i = 0; i < count; i++) map_value(r, loop->results.items[i], carried[i]);
  return true;
}

const Function *unroll_updates(Compiler *c, const Function *kernel) {
  return rewrite_marked(c, kernel, find_short_loop, unroll);
}

static bool is_access_to(const Op *op, Value *view) {
  return (op->code == OP_LOAD || op->code == OP_STORE) &&
         view_root(op_arg(op, 0)) == view_root(view);
}

// The position of the store that the one at `last` replaces, or -1. A product ends the search,
// since it adds best to a tile that is in memory.
static int replaced_store(const Block *block, int last) {
  Value *view = op_arg(block->ops.items[last], 0);
  for (int at = last - 1; at >= 0 && at >= last - MAX_LOOK_BACK; at--) {
    const Op *op = block->ops.items[at];
    if (op->code != OP_STORE && !is_simple(op)) break;
    if (!is_access_to(op, view)) continue;
    if (op_arg(op, 0) != view) break;
    if (op->code == OP_STORE) return at;
  }
  return -1;
}

static void find_replaced_stores(Op *op, void *marks) {
  for (int i = 0; i < 2 && op->regions[i]; i++) {
    Op *const *ops = op->regions[i]->ops.items;
    for (int last = 0; last < op->regions[i]->ops.count; last++) {
      if (ops[last]->code != OP_STORE || !is_tile(op_arg(ops[last], 1))) continue;
      int first = replaced_store(op->regions[i], last);
      for (int at = first; at >= 0 && at < last; at++)
        if (is_access_to(ops[at], op_arg(ops[last], 0)))
          mark(marks, ops[at], op_arg(ops[first], 1));
    }
  }
}

static bool forward_value(Rewriter *r, const Op *op) {
  Marks *marks = r->context;
  Value *stored = map_get_pointer(&marks->ops, op);
  if (stored && op->code == OP_LOAD) map_value(r, op_result(op), mapped(r, stored));
  return stored != NULL;
}

const Function *merge_stores(Compiler *c, const Function *kernel) {
  return rewrite_marked(c, kernel, find_replaced_stores, forward_value);
}
