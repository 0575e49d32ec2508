// A value with a source name is a variable. Another one is written where it is used, if that is one
// place in its own block, or if it is cheap enough to repeat. A load never moves past a write.
#include "backend/pallas/code/plan.h"

// Weights count operations. A heavier expression gets a variable, to keep lines readable.
enum { CHEAP_WEIGHT = 2, HEAVIEST = 12 };

// Who reads a value.
typedef struct Reader {
  Plan *plan;
  const Block *block; // NULL for several
  int position, times;
} Reader;

Span *op_span(const Plan *plan, const Op *op) { return map_get_pointer(&plan->spans, op); }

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

// Sets `is_inline` where the value might be.
static void weigh(Plan *plan, const Op *op, bool has_scopes) {
  const Value *value = op_result(op);
  Use *use = &plan->uses[value->id];
  use->weight = is_free(op) ? 0 : op->code == OP_LOAD ? CHEAP_WEIGHT : 1;
  VEC_EACH (arg, op->args) {
    const Use *part = is_constant(*arg) ? NULL : &plan->uses[(*arg)->id];
    if (part && part->is_inline && (part->mentions == 1 || is_cheap(plan, (*arg)->op)))
      use->weight += part->weight;
  }
  // A Ref can neither leave the function that scopes scratch, nor be strided.
  use->is_inline = value->type->kind == TYPE_VIEW ? !value->name || has_scopes
                                                  : !value->name && use->weight <= HEAVIEST;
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
  if (op->regions[0]) span->end = next_position(plan, false);
  return span->has_effects;
}

// Gives whether the block has effects.
static bool number_block(Plan *plan, const Block *block, bool checks) {
  bool has_effects = false, has_scopes = false;
  VEC_EACH (op, block->ops) has_scopes |= (*op)->code == OP_SCRATCH;
  VEC_EACH (op, block->ops) {
    has_effects |= number_op(plan, *op, checks);
    VEC_EACH (result, (*op)->results) plan->uses[(*result)->id].home = block;
    if (only_computes(*op)) weigh(plan, *op, has_scopes);
  }
  next_position(plan, false);
  return has_effects;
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

static void find_uses(Plan *plan, const Block *block, int end);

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
  for (int i = 1; i >= 0; i--)
    if (op->regions[i]) find_uses(plan, op->regions[i], span->start + 1);
  if (op->grid)
    VEC_EACH (window, op->grid->windows) find_uses(plan, window->map, span->end - 1);
  walk_uses(op, note_use, &reader);
}

// `end` is the position of the results of a block with no operations.
static void find_uses(Plan *plan, const Block *block, int end) {
  if (block->ops.count) end = op_span(plan, VEC_LAST(block->ops))->end + 1;
  VEC_EACH (result, block->results) note_use(*result, &(Reader){plan, block, end, 1});
  for (int i = block->ops.count - 1; i >= 0; i--) find_op_uses(plan, block->ops.items[i], block);
}

Plan plan_code(Arena *arena, const Function *f, const Block *prelude, bool checks,
               const Block *main) {
  Plan plan = {arena, NEW_ARRAY(arena, Use, f->value_count), .spans = {.arena = arena}};
  VEC_PUSH(arena, plan.writes_before, 0);
  next_position(&plan, false); // the function's own start
  walk_ops(prelude, count_mentions, &plan);
  walk_ops(main, count_mentions, &plan);
  number_block(&plan, prelude, checks);
  number_block(&plan, main, true);
  plan.end = plan.writes_before.count - 2;
  find_uses(&plan, main, plan.end);
  find_uses(&plan, prelude, 0);
  return plan;
}

bool is_statement(const Plan *plan, const Op *op) {
  return op_span(plan, op)->is_needed &&
         !(only_computes(op) && plan->uses[op_result(op)->id].is_inline);
}
