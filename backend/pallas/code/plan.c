// A value with a source name is a variable. Another one is written where it is used, if that is one
// place in its own block, or if it is cheap enough to repeat. A load never moves past a write.
#include "backend/pallas/code/plan.h"

// Weights count operations. A heavier expression is split, to keep lines readable.
enum { CHEAP_WEIGHT = 2, HEAVIEST = 12 };

// Who reads a value.
typedef struct Reader {
  Plan *plan;
  const Block *block; // NULL for several
  int position, times;
} Reader;

Span *op_span(const Plan *plan, const Op *op) { return map_get_pointer(&plan->spans, op); }

const Span *block_span(const Plan *plan, const Block *block) {
  return map_get_pointer(&plan->spans, block);
}

bool is_empty_loop(const Op *op) {
  return op->code == OP_FOR && is_constant(op_arg(op, 0)) && is_constant(op_arg(op, 1)) &&
         constant_int(op_arg(op, 0)) >= constant_int(op_arg(op, 1));
}

static bool is_check(const Op *op) {
  return op->code == OP_ASSERT || op->code == OP_REQUIRE || op->code == OP_PRINT;
}

static bool only_computes(const Op *op) {
  return op_info(op->code)->effects <= EFFECTS_READS && op->results.count == 1;
}

static bool is_free(const Op *op) {
  return op->code == OP_BROADCAST ||
         (op->code == OP_SLICE && op_result(op)->type->kind == TYPE_VIEW);
}

static bool is_cheap(const Plan *plan, const Op *op) {
  const Value *value = op_result(op);
  return is_free(op) || (is_elementwise(op->code) && value->type->rank == 0 &&
                         plan->uses[value->id].weight <= CHEAP_WEIGHT);
}

static void count_mention(Value *value, void *context) {
  if (!is_constant(value)) ((Plan *)context)->uses[value->id].mentions++;
}

static void count_mentions(Op *op, void *context) { walk_uses(op, count_mention, context); }

static int next_position(Plan *plan, bool writes) {
  int64_t before = VEC_LAST(plan->writes_before);
  VEC_PUSH(plan->arena, plan->writes_before, before + writes);
  return plan->writes_before.count - 2;
}

// What the argument adds to the weight of an expression.
static int weight_of(const Plan *plan, const Value *arg) {
  const Use *use = is_constant(arg) ? NULL : &plan->uses[arg->id];
  return use && use->is_inline && (use->mentions == 1 || is_cheap(plan, arg->op)) ? use->weight : 0;
}

// Gives the heaviest arguments variables until the rest is light enough.
static int lighten(Plan *plan, const Op *op) {
  for (;;) {
    int weight = is_free(op) ? 0 : op->code == OP_LOAD ? CHEAP_WEIGHT : 1, most = CHEAP_WEIGHT;
    const Value *heaviest = NULL;
    VEC_EACH (arg, op->args) {
      weight += weight_of(plan, *arg);
      if (weight_of(plan, *arg) <= most || (*arg)->type->kind == TYPE_VIEW) continue;
      heaviest = *arg;
      most = weight_of(plan, *arg);
    }
    if (weight <= HEAVIEST || !heaviest || is_free(op)) return weight;
    plan->uses[heaviest->id].is_inline = false;
  }
}

// Sets `is_inline` where the value might be.
static void weigh(Plan *plan, const Op *op, bool has_scopes) {
  const Value *value = op_result(op);
  Use *use = &plan->uses[value->id];
  use->weight = lighten(plan, op);
  // A Ref could not leave the function that scopes scratch.
  use->is_inline = !value->name || (value->type->kind == TYPE_VIEW && has_scopes);
}

static bool number_block(Plan *plan, const Block *block, bool checks);

static bool number_op(Plan *plan, const Op *op, bool checks) {
  Span *span = NEW(plan->arena, Span);
  map_put_pointer(&plan->spans, op, span);
  span->has_effects = is_check(op) ? checks : op->grid || (!op->regions[0] && !only_computes(op));
  span->start = span->end = next_position(plan, span->has_effects && !is_check(op));
  if (op->grid)
    VEC_EACH (window, op->grid->windows) number_block(plan, window->map, checks);
  for (int i = 0; i < 2 && op->regions[i]; i++)
    span->has_effects |= number_block(plan, op->regions[i], checks);
  if (is_empty_loop(op)) span->has_effects = false;
  if (op->regions[0]) span->end = next_position(plan, false);
  return span->has_effects;
}

// Gives whether the block has effects.
static bool number_block(Plan *plan, const Block *block, bool checks) {
  Span *span = NEW(plan->arena, Span);
  map_put_pointer(&plan->spans, block, span);
  span->start = next_position(plan, false);
  bool has_scopes = false;
  VEC_EACH (op, block->ops) has_scopes |= (*op)->code == OP_SCRATCH;
  VEC_EACH (op, block->ops) {
    span->has_effects |= number_op(plan, *op, checks);
    VEC_EACH (result, (*op)->results) plan->uses[(*result)->id].home = block;
    if (only_computes(*op)) weigh(plan, *op, has_scopes);
  }
  span->end = next_position(plan, false);
  return span->has_effects;
}

static void note_use(Value *value, void *context) {
  const Reader *reader = context;
  if (is_constant(value)) return;
  Use *use = &reader->plan->uses[value->id];
  use->count = use->count + reader->times > 1 ? 2 : 1;
  use->is_used_elsewhere |= reader->block != use->home;
  if (reader->position > use->last) use->last = reader->position;
}

static bool stays_inline(const Plan *plan, const Op *op) {
  const Use *use = &plan->uses[op_result(op)->id];
  if (!use->is_inline || is_cheap(plan, op)) return use->is_inline;
  const int64_t *writes = plan->writes_before.items;
  return use->count == 1 && !use->is_used_elsewhere &&
         (op->code != OP_LOAD || writes[use->last] == writes[op_span(plan, op)->start]);
}

static void find_uses(Plan *plan, const Block *block, int results);

static void find_op_uses(Plan *plan, const Op *op, const Block *block) {
  Span *span = op_span(plan, op);
  span->is_needed = span->has_effects;
  VEC_EACH (result, op->results) span->is_needed |= plan->uses[(*result)->id].count > 0;
  if (!span->is_needed) return;
  Reader reader = {plan, block, span->start, 1};
  if (only_computes(op)) {
    Use *use = &plan->uses[op_result(op)->id];
    use->is_inline = stays_inline(plan, op);
    if (use->is_inline)
      reader = (Reader){plan, use->is_used_elsewhere ? NULL : block, use->last, use->count};
  }
  // An `else` with no results tests the condition again.
  if (op->code == OP_IF && !op->results.count && op->regions[1]->ops.count)
    reader = (Reader){plan, block, span->end, 2};
  for (int i = 0; i < 2 && op->regions[i] && !is_empty_loop(op); i++) {
    bool is_test = op->code == OP_WHILE && i == 0;
    find_uses(plan, op->regions[i], is_test ? 1 : op->regions[i]->results.count);
  }
  if (op->grid)
    VEC_EACH (window, op->grid->windows) find_uses(plan, window->map, window->map->results.count);
  walk_uses(op, note_use, &reader);
}

// Only so many of the block's results are read.
static void find_uses(Plan *plan, const Block *block, int results) {
  Reader reader = {plan, block, block_span(plan, block)->end, 1};
  for (int i = 0; i < results; i++) note_use(block->results.items[i], &reader);
  for (int i = block->ops.count - 1; i >= 0; i--) find_op_uses(plan, block->ops.items[i], block);
}

Plan plan_code(Arena *arena, const Function *f, const Block *prelude, bool checks,
               const Block *main) {
  Plan plan = {arena, NEW_ARRAY(arena, Use, f->value_count), .spans = {.arena = arena}};
  VEC_PUSH(arena, plan.writes_before, 0);

  walk_ops(prelude, count_mentions, &plan);
  walk_ops(main, count_mentions, &plan);
  number_block(&plan, prelude, checks);
  number_block(&plan, main, true);

  find_uses(&plan, main, main->results.count);
  find_uses(&plan, prelude, 0);
  return plan;
}

bool is_statement(const Plan *plan, const Op *op) {
  return op_span(plan, op)->is_needed &&
         !(only_computes(op) && plan->uses[op_result(op)->id].is_inline);
}
