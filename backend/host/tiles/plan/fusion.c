// A forward walk numbers the operations and notes the writes to each view. A backward walk then
// knows all the readers of a tile when it reaches it, and defers it if that costs no extra work.
#include "backend/host/tiles/plan/fusion.h"

#include "ir/query.h"

enum {
  MOVE_WEIGHT = 1,
  INSTRUCTION_WEIGHT = 8,
  // Up to two instructions are as cheap to do again as the result is to store and load.
  RECOMPUTED_WEIGHT = 3 * INSTRUCTION_WEIGHT - 1,
  HEAVY_WEIGHT = 1 << 20,
  // Bounds on one nest of loops, which keep registers and LLVM's time in check.
  MAX_FUSED_SIZE = 150,
  SIZE_OF_DOT = 40,
};

// Stands for one evaluation of each element: two uses by one reader share the work.
typedef struct Reader {
  int *fused_size; // shared by the readers of one nest of loops
} Reader;

typedef struct Facts {
  int loop_depth;
  int weight;     // of computing it from memory
  Reader *reader; // the only one
  bool many_readers;
  bool is_constant_view;
  IntList writes; // of the root of a view: times, in order
} Facts;

typedef struct Planner {
  Arena *arena;
  Fusion fusion;
  const bool *eager;
  Facts *facts;
  IntList barriers;  // times after which another device or a copy may have changed any view
  IntList loop_ends; // of the loops around the current operation, outermost first
  int loop_depth;
} Planner;

Span span_of(const Fusion *fusion, const void *op_or_block) {
  return *(const Span *)map_get_pointer(&fusion->spans, op_or_block);
}

static bool only_splits_axes(const Type *from, const Type *to) {
  int next = 0;
  for (int axis = 0; axis < from->rank; axis++) {
    int64_t product = 1;
    while (product < from->dims[axis] && next < to->rank) product *= to->dims[next++];
    if (product != from->dims[axis]) return false;
  }
  return true;
}

bool moves_elements(const Op *op) {
  switch (op->code) {
  case OP_BROADCAST:
  case OP_TRANSPOSE:
  case OP_FLIP:
  case OP_SLICE: return true;
  case OP_RESHAPE: return only_splits_axes(op_arg(op, 0)->type, op_result(op)->type);
  default: return false;
  }
}

int instruction_count(OpCode code, Elem elem) {
  switch (code) {
  case OP_PRNG_BITS: return 70;
  case OP_POW:
  case OP_SIN:
  case OP_COS: return 40;
  case OP_DIV: return elem_is_float(elem) ? 5 : 20;
  case OP_MOD:
  case OP_CDIV: return 20;
  default: return op_info(code)->cost == COST_TRANSCENDENTAL ? 15 : 1;
  }
}

static bool is_loop(const Op *op) { return op->code == OP_FOR || op->code == OP_WHILE || op->grid; }

static bool repeats_elements(const Op *op) {
  return op->code == OP_BROADCAST &&
         element_count(op_arg(op, 0)->type) < element_count(op_result(op)->type);
}

static int weigh(const Planner *p, const Op *op) {
  if (op->code == OP_PRNG_BITS || op->code == OP_DOT || op->code == OP_GATHER ||
      op->code == OP_ROLL || op->code == OP_CONCAT || op->code == OP_CUMSUM)
    return HEAVY_WEIGHT;
  int weight = 0;
  if (is_elementwise(op->code))
    weight = INSTRUCTION_WEIGHT * instruction_count(op->code, op_result(op)->type->elem);
  else if (moves_elements(op) && !repeats_elements(op))
    weight = MOVE_WEIGHT;
  else
    return 0;
  VEC_EACH (arg, op->args) {
    if (is_tile(*arg)) weight += p->facts[(*arg)->id].weight;
  }
  return weight < HEAVY_WEIGHT ? weight : HEAVY_WEIGHT;
}

static void note_access(Planner *p, Value *view, Mode mode, int time) {
  int root = view_root(view)->id;
  Usage *usage = &p->fusion.values[root];
  if (!usage->accesses.start) usage->accesses.start = time;
  usage->accesses.end = time;
  usage->is_read |= (mode & MODE_IN) != 0;
  usage->is_written |= (mode & MODE_OUT) != 0;
  if (mode & MODE_OUT) VEC_PUSH(p->arena, p->facts[root].writes, time);
}

static void note_accesses(Planner *p, const Op *op, int time) {
  if (op->code == OP_LOAD) note_access(p, op_arg(op, 0), MODE_IN, time);
  if (op->code == OP_STORE || op->code == OP_RELEASE) note_access(p, op_arg(op, 0), MODE_OUT, time);
  if (op->code == OP_RELEASE) p->fusion.values[op_arg(op, 0)->id].last_read = time;
  if (op_info(op->code)->rule == RULE_COPY) {
    note_access(p, op_arg(op, 0), MODE_IN, time);
    note_access(p, op_arg(op, 1), MODE_OUT, time);
  }
  if (op->code == OP_WAIT_BYTES || op_info(op->code)->rule == RULE_SEMAPHORE)
    VEC_PUSH(p->arena, p->barriers, time);
}

static Span *open_span(Planner *p, const void *op_or_block) {
  Span *span = NEW(p->arena, Span);
  span->start = span->end = ++p->fusion.end_time;
  map_put_pointer(&p->fusion.spans, op_or_block, span);
  return span;
}

static void number_block(Planner *p, const Block *block);

static void number_op(Planner *p, const Op *op) {
  Span *span = open_span(p, op);
  note_accesses(p, op, span->start);
  VEC_EACH (result, op->results) {
    Facts *facts = &p->facts[(*result)->id];
    facts->loop_depth = p->loop_depth;
    if (is_tile(*result)) facts->weight = weigh(p, op);
  }
  if (!op->regions[0]) return;
  p->loop_depth += is_loop(op);
  if (op->grid) {
    VEC_EACH (window, op->grid->windows) {
      p->facts[window->view->id].is_constant_view = window->mode == MODE_IN;
      number_block(p, window->map);
    }
  }
  for (int i = 0; i < 2 && op->regions[i]; i++) number_block(p, op->regions[i]);
  p->loop_depth -= is_loop(op);
  span->end = ++p->fusion.end_time;
}

static void number_block(Planner *p, const Block *block) {
  Span *span = open_span(p, block);
  VEC_EACH (param, block->params) p->facts[(*param)->id].loop_depth = p->loop_depth;
  VEC_EACH (op, block->ops) number_op(p, *op);
  span->end = ++p->fusion.end_time;
}

static bool any_between(const IntList *times, int after, int before) {
  int low = 0, high = times->count;
  while (low < high) {
    int middle = low + (high - low) / 2;
    if (times->items[middle] > after)
      high = middle;
    else
      low = middle + 1;
  }
  return low < times->count && times->items[low] < before;
}

static bool changes_between(const Planner *p, Value *view, int after, int before) {
  const Facts *root = &p->facts[view_root(view)->id];
  if (root->is_constant_view) return false;
  return any_between(&root->writes, after, before) || any_between(&p->barriers, after, before);
}

// With NULL it is the first of a new nest of loops.
static Reader *new_reader(Planner *p, const Reader *within) {
  Reader *reader = NEW(p->arena, Reader);
  reader->fused_size = within ? within->fused_size : NEW(p->arena, int);
  return reader;
}

// A NULL `reader` evaluates elements several times.
static void note_read(Planner *p, const Value *value, int time, Reader *reader) {
  if (!is_tile(value)) return;
  Facts *facts = &p->facts[value->id];
  Usage *usage = &p->fusion.values[value->id];
  if (facts->loop_depth < p->loop_ends.count) {
    time = (int)p->loop_ends.items[facts->loop_depth];
    reader = NULL;
  }
  if (time > usage->last_read) usage->last_read = time;
  if (!reader || (facts->reader && facts->reader != reader)) facts->many_readers = true;
  facts->reader = facts->many_readers ? NULL : reader;
}

static bool can_defer(const Planner *p, const Op *op, int time) {
  const Value *result = op_result(op);
  const Facts *facts = &p->facts[result->id];
  if (op->code == OP_LOAD)
    return !changes_between(p, op_arg(op, 0), time, p->fusion.values[result->id].last_read);
  if (op->code == OP_IOTA) return true;
  bool in_loops = is_elementwise(op->code) || moves_elements(op);
  if (p->eager[result->id] || (!in_loops && facts->weight < HEAVY_WEIGHT)) return false;
  return facts->weight <= RECOMPUTED_WEIGHT ||
         (facts->reader && *facts->reader->fused_size < MAX_FUSED_SIZE);
}

static bool rereads_arguments(const Op *op) {
  return repeats_elements(op) || op->code == OP_ARGMAX || op->code == OP_ARGMIN ||
         op->code == OP_REPEAT || op->code == OP_REPACK;
}

static void plan_arguments(Planner *p, const Op *op, int time) {
  Reader *reader = NULL;
  bool deferred = false;
  if (op->results.count == 1 && is_tile(op_result(op)) && !op->regions[0]) {
    Usage *usage = &p->fusion.values[op_result(op)->id];
    if (!usage->last_read) return;
    deferred = usage->deferred = can_defer(p, op, time);
    if (deferred) {
      time = usage->last_read;
      reader = p->facts[op_result(op)->id].reader;
    }
  }
  if (!deferred) reader = new_reader(p, NULL);
  if (reader) *reader->fused_size += op->code == OP_DOT ? SIZE_OF_DOT : 1;
  if (rereads_arguments(op)) reader = NULL;
  VEC_EACH (arg, op->args) {
    note_read(p, *arg, time, !reader || is_elementwise(op->code) ? reader : new_reader(p, reader));
  }
}

static void plan_block(Planner *p, const Block *block, int yield_time);

static void plan_regions(Planner *p, const Op *op, Span span) {
  if (is_loop(op)) VEC_PUSH(p->arena, p->loop_ends, span.end);
  for (int i = 1; i >= 0; i--) {
    const Block *region = op->regions[i];
    if (!region) continue;
    // An empty `else` gives its tiles before the branch, so that `then` can update them in place.
    bool early = op->code == OP_IF && i == 1 && !region->ops.count;
    plan_block(p, region, early ? span.start : span_of(&p->fusion, region).end);
  }
  if (op->grid) {
    VEC_EACH (window, op->grid->windows) {
      plan_block(p, window->map, span_of(&p->fusion, window->map).end);
    }
  }
  if (is_loop(op)) p->loop_ends.count--;
}

static void plan_block(Planner *p, const Block *block, int yield_time) {
  VEC_EACH (result, block->results) note_read(p, *result, yield_time, new_reader(p, NULL));
  for (int i = block->ops.count - 1; i >= 0; i--) {
    const Op *op = block->ops.items[i];
    Span span = span_of(&p->fusion, op);
    if (op->regions[0]) plan_regions(p, op, span);
    plan_arguments(p, op, span.start);
  }
}

Fusion plan_fusion(Arena *arena, const Function *kernel, const bool *eager) {
  Planner p = {
      .arena = arena,
      .fusion = {.values = NEW_ARRAY(arena, Usage, kernel->value_count), .spans = {.arena = arena}},
      .eager = eager,
      .facts = NEW_ARRAY(arena, Facts, kernel->value_count),
  };
  number_block(&p, kernel->header);
  number_block(&p, kernel->body);
  plan_block(&p, kernel->body, 0);
  plan_block(&p, kernel->header, 0);
  return p.fusion;
}
