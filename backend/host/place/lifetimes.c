// Walks a flat program once, to find when each array is live, which moves would carry arrays into
// calls, loops and outputs if none shared memory, and who touches what when. An array is not live
// in a branch that has no use for it, so each branch of an `if` may update it in place.
#include "backend/host/place/stages.h"
#include "ir/calls.h"

typedef struct Use {
  const Value *owner;
  Scope *scope;
  int tick;
} Use;

typedef struct Tracer {
  Plan *plan;
  Arena *arena;
  Timeline timeline;
  Scope **defined_in; // by id
  VEC(Use) uses;
  Scope *scope;
  int clock;
} Tracer;

static const Value *owner_of(const Value *array) {
  while (is_view_of_array(array)) array = op_arg(array->op, 0);
  return array;
}

static bool is_undefined(const Value *array) {
  const Op *op = owner_of(array)->op;
  return op && op->code == OP_UNDEFINED;
}

static void add_span(Tracer *t, const Value *owner, int first, int last) {
  VEC_PUSH(t->arena, t->plan->homes[owner->id]->live, (Span){first, last});
}

static void define(Tracer *t, const Value *value, int tick) {
  t->timeline.defined_at[value->id] = tick;
  t->defined_in[value->id] = t->scope;
}

static void use(Tracer *t, const Value *array, int tick) {
  VEC_PUSH(t->arena, t->uses, (Use){owner_of(array), t->scope, tick});
}

static void add_access(Tracer *t, Access access) {
  VEC_PUSH(t->arena, t->timeline.accesses, access);
}

// Results are written while the inputs are still being read.
static void read_throughout(Tracer *t, Value *array, int start) {
  use(t, array, start + 1);
  add_access(t, (Access){.tick = start, .array = array});
}

static void add_move(Tracer *t, const Op *op, Move move, int tick) {
  if (move.to->type->kind != TYPE_ARRAY) return;
  add_span(t, move.to, tick + 1, tick + 1);
  if (is_undefined(move.from)) return;
  Site *site = site_at(t->plan, op ? (const void *)op : t->scope->block);
  int index = site->moves.count;
  if (index == 0)
    VEC_PUSH(t->arena, t->timeline.moves,
             (Event){site, op, t->scope, t->scope->op_starts.count - 1, tick});
  VEC_PUSH(t->arena, site->moves, move);
  use(t, move.from, tick);
  add_access(t, (Access){tick, move.from, NULL, false, site, index});
  add_access(t, (Access){tick, move.to, move.into, true, site, index});
}

static void write_results(Tracer *t, const Op *op, int start) {
  VEC_EACH (result, op->results) {
    add_span(t, *result, start + 1, start + 1);
    add_access(t, (Access){.tick = start, .array = *result, .writes = true});
  }
}

static void trace_call(Tracer *t, const Op *call, int start) {
  for (int i = 0; i < call->callee->operands.count; i++) {
    Value *input = call_input(call, i), *output = call_output(call, i);
    if (input && output)
      add_move(t, call, (Move){.from = input, .to = output}, start);
    else if (input)
      read_throughout(t, input, start);
  }
  const Site *site = site_at(t->plan, call);
  if (site->extern_part) use(t, site->extern_part, start + 1);
  write_results(t, call, start);
}

static void trace_ops(Tracer *t, const Block *block, const ValueList *targets);

static void trace_regions(Tracer *t, const Op *op, int start) {
  Scope *outer = t->scope, *scopes[2] = {0};
  for (int i = 0; i < 2 && op->regions[i]; i++) {
    const Block *block = op->regions[i];
    scopes[i] = t->scope = NEW(t->arena, Scope);
    *t->scope = (Scope){.outer = outer, .op = op, .block = block, .depth = outer->depth + 1};
    // What a loop carries lives in the home of its result, from before the first trip.
    for (int p = 0; p < block->params.count; p++) {
      define(t, block->params.items[p], start + 1);
      if (block->params.items[p]->type->kind == TYPE_ARRAY)
        t->plan->homes[block->params.items[p]->id] = t->plan->homes[op->results.items[p - 1]->id];
    }
    trace_ops(t, block, &op->results);
  }
  for (int i = 0; i < 2 && scopes[i]; i++) scopes[i]->op_ticks = (Span){start, t->clock - 1};
  t->scope = outer;
}

static void trace_op(Tracer *t, const Op *op) {
  int start = t->clock;
  t->clock += 2;
  VEC_PUSH(t->arena, t->scope->op_starts, start);
  bool makes_arrays = false;
  VEC_EACH (result, op->results) {
    if ((*result)->type->kind != TYPE_ARRAY || is_view_of_array(*result)) continue;
    t->plan->homes[(*result)->id] =
        new_home(t->plan, *result, site_at(t->plan, op), t->scope->depth);
    makes_arrays = true;
  }
  if (op->code == OP_CALL) trace_call(t, op, start);
  if (op->code == OP_SLICE && makes_arrays) read_throughout(t, op_arg(op, 0), start);
  if ((op->code == OP_SLICE && makes_arrays) || op->code == OP_ZEROS) write_results(t, op, start);
  if (op->code == OP_INSERT) {
    add_move(t, op, (Move){.from = op_arg(op, 0), .to = op_result(op)}, start);
    add_move(t, op, (Move){.from = VEC_LAST(op->args), .to = op_result(op), .into = op}, start);
  }
  for (int i = 0; op->code == OP_FOR && i < op->results.count; i++)
    add_move(t, op, (Move){.from = op_arg(op, 2 + i), .to = op->results.items[i]}, start);
  if (op->code == OP_FOR || op->code == OP_IF) trace_regions(t, op, start);
  VEC_EACH (result, op->results) define(t, *result, t->clock - 1);
}

static void trace_ops(Tracer *t, const Block *block, const ValueList *targets) {
  t->scope->ticks.first = t->clock;
  VEC_EACH (op, block->ops) trace_op(t, *op);
  VEC_PUSH(t->arena, t->scope->op_starts, t->clock);
  // A lone move may overlap its source. On an odd tick, its two sides fall in different operations.
  int shift = block->results.count == 1 && site_at(t->plan, block)->ends_odd_trips;
  int tick = t->clock + shift;
  for (int i = 0; i < block->results.count; i++)
    add_move(t, NULL, (Move){.from = block->results.items[i], .to = targets->items[i]}, tick);
  t->scope->ticks.last = tick + 1;
  t->clock = tick + 2 + shift;
}

// Makes the array live on every path from its making to the use.
static void reach_use(Tracer *t, Use use) {
  if (is_undefined(use.owner)) {
    add_span(t, use.owner, use.tick, use.tick);
    return;
  }
  int tick = use.tick;
  for (Scope *scope = use.scope; scope != t->defined_in[use.owner->id]; scope = scope->outer) {
    add_span(t, use.owner, scope->ticks.first,
             scope->op->code == OP_FOR ? scope->ticks.last : tick);
    tick = scope->op_ticks.first + 1;
  }
  add_span(t, use.owner, t->timeline.defined_at[use.owner->id], tick);
}

// Gives the outputs.
static ValueList define_operands(Tracer *t) {
  ValueList outputs = {0};
  const Function *program = t->plan->program;
  for (int i = 0; i < program->operands.count; i++) {
    const Operand *operand = &program->operands.items[i];
    Home *home = t->plan->homes[operand->value->id] = new_home(t->plan, operand->value, NULL, -1);
    home->operand = i;
    home->is_read_only = !(operand->mode & MODE_OUT);
    define(t, operand->value, 0);
    if (operand->mode & MODE_OUT) VEC_PUSH(t->arena, outputs, operand->value);
  }
  return outputs;
}

Timeline trace_lifetimes(Plan *plan) {
  Arena *arena = plan->c->arena;
  int values = plan->program->value_count;
  plan->homes = NEW_ARRAY(arena, Home *, values);
  Tracer t = {.plan = plan,
              .arena = arena,
              .timeline = {.defined_at = NEW_ARRAY(arena, int, values)},
              .defined_in = NEW_ARRAY(arena, Scope *, values),
              .scope = NEW(arena, Scope),
              .clock = 2};
  t.scope->block = plan->program->body;
  ValueList outputs = define_operands(&t);
  trace_ops(&t, plan->program->body, &outputs);
  VEC_EACH (use, t.uses) reach_use(&t, *use);
  for (int id = 0; id < values; id++)
    if (plan->homes[id]) tidy_spans(&plan->homes[id]->live);
  return t.timeline;
}
