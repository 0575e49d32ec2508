// Branches and loops. What is known at compile time is decided here; the rest becomes IF, FOR and
// WHILE, whose results are the variables that they change.
#include "frontend/statements.h"
#include "ir/query.h"

static ValueList current_values(Elaborator *e, SymbolList variables) {
  ValueList values = {0};
  VEC_EACH (variable, variables) VEC_PUSH(e->c->arena, values, (*variable)->term.value);
  return values;
}

// What an arm gives: the value that each variable has at its end, then its own result.
static ValueList values_after(Elaborator *e, Arm arm, SymbolList variables, const Map *places) {
  ValueList values = current_values(e, variables);
  VEC_EACH (change, arm.changes)
    values.items[*(int *)map_get_pointer(places, change->variable)] = change->value;
  if (arm.result) VEC_PUSH(e->c->arena, values, arm.result);
  return values;
}

static void add_changed(Arena *arena, ChangeList changes, SymbolList *variables, Map *places) {
  VEC_EACH (change, changes) {
    if (map_get_pointer(places, change->variable)) continue;
    map_put_pointer(places, change->variable, arena_copy(arena, &variables->count, 1, sizeof(int)));
    VEC_PUSH(arena, *variables, change->variable);
  }
}

Value *join_arms(Elaborator *e, Span span, Value *condition, Arm then, Arm otherwise) {
  SymbolList variables = {0};
  Map places = {.arena = e->c->arena};
  add_changed(e->c->arena, then.changes, &variables, &places);
  add_changed(e->c->arena, otherwise.changes, &variables, &places);
  Op *op = APPEND(builder_at(e, span), OP_IF, condition);
  op->regions[0] = then.block;
  op->regions[1] = otherwise.block;
  then.block->results = values_after(e, then, variables, &places);
  otherwise.block->results = values_after(e, otherwise, variables, &places);
  VEC_EACH (variable, variables) {
    Value *joined = add_result_like(&e->b, op, (*variable)->term.value);
    joined->name = (*variable)->name->name;
    set_variable(e, *variable, joined);
  }
  return then.result ? add_result(&e->b, op, then.result->type) : NULL;
}

static void run_both_ways(Elaborator *e, const Stmt *stmt, int index, Term condition) {
  Arm then = {.block = new_block(e->c)}, otherwise = {.block = new_block(e->c)};
  e->expansions++;
  enter_region(e, then.block, true, false);
  run_block(e, stmt->branches.items[index].body);
  then.changes = leave_region(e);
  enter_region(e, otherwise.block, true, false);
  run_branches(e, stmt, index + 1);
  otherwise.changes = leave_region(e);
  if (!is_poison(condition)) join_arms(e, condition.span, condition.value, then, otherwise);
}

// For a branch or loop that poison keeps from being decided.
static Flow skip(Elaborator *e, const Stmt *stmt) {
  e->skipped = true;
  return stmt->returns ? FLOW_RETURNED : FLOW_NEXT;
}

Flow run_branches(Elaborator *e, const Stmt *stmt, int first) {
  for (int n = first; n < stmt->branches.count; n++) {
    const Branch *branch = &stmt->branches.items[n];
    if (!branch->condition) return run_block(e, branch->body);
    Term condition = need_condition(e, evaluate_one(e, branch->condition), "a condition");
    if (stmt->returns && (condition.stage == STAGE_SIZES || is_poison(condition)))
      condition = need_constant(e, condition, "the condition of a `return`");
    if (condition.stage != STAGE_CONSTANT) {
      run_both_ways(e, stmt, n, condition);
      return FLOW_NEXT;
    }
    if (is_poison(condition)) return skip(e, stmt);
    if (constant_int(condition.value)) return run_block(e, branch->body);
  }
  return FLOW_NEXT;
}

typedef struct Bounds {
  Term from, to;
  int64_t step; // 0 after a fault
} Bounds;

static Bounds read_bounds(Elaborator *e, const Stmt *loop) {
  Bounds bounds = {.step = 1};
  bounds.from = need_index(e, evaluate_one(e, loop->exprs.items[0]), "the start of a loop");
  bounds.to = need_index(e, evaluate_one(e, loop->exprs.items[1]), "the end of a loop");
  if (loop->exprs.count < 3) return bounds;
  Term step = evaluate_one(e, loop->exprs.items[2]);
  if (need_int(e, step, "the step of a loop", &bounds.step) && bounds.step < 1) {
    add_help(refuse(e, CODE_RANGE, step.span, "a step must be at least 1, but this is %lld",
                    (long long)bounds.step),
             "to count down, count up and subtract: `let j = n - 1 - i;`");
    bounds.step = 0;
  }
  return bounds;
}

static Flow run_turn(Elaborator *e, const Stmt *loop, Term counter) {
  open_scope(e);
  declare(e, loop->names.items, SYMBOL_FIXED, "a loop counter", counter);
  Flow flow = run_block(e, loop->body);
  close_scope(e);
  return flow;
}

static int64_t operations_so_far(const Elaborator *e) {
  return e->b.f->value_count + e->expansions;
}

// Whether `turns_left` more turns are bound to pass the limit, going by the cheapest so far. Later
// turns may be cheaper still, so it waits for some evidence, and leaves a wide margin.
static bool is_hopeless(const Elaborator *e, int64_t cheapest, uint64_t turns_left) {
  if (turns_left > MAX_OPERATIONS) return true;
  return operations_so_far(e) > MAX_OPERATIONS / 20 &&
         cheapest * (int64_t)turns_left > 4 * (int64_t)MAX_OPERATIONS;
}

Flow run_unrolled(Elaborator *e, const Stmt *stmt) {
  Bounds bounds = read_bounds(e, stmt);
  int64_t from = 0, to = 0;
  bool known = need_int(e, bounds.from, "a bound of `unroll for`", &from) &&
               need_int(e, bounds.to, "a bound of `unroll for`", &to);
  if (!known || bounds.step == 0) return skip(e, stmt);
  uint64_t step = (uint64_t)bounds.step;
  uint64_t turns = from < to ? ((uint64_t)to - (uint64_t)from - 1) / step + 1 : 0;
  int64_t cheapest = 0;
  int errors_before = e->c->diagnostics->error_count;
  // A fault in one turn would come again in the others, with other numbers in it.
  for (uint64_t turn = 0; turn < turns && e->c->diagnostics->error_count == errors_before; turn++) {
    if (is_hopeless(e, cheapest, turns - turn)) refuse_operations(e, stmt->span);
    int64_t before = operations_so_far(e);
    e->expansions++;
    if (!may_continue(e, stmt->span) ||
        run_turn(e, stmt, int_term(e->c, (int64_t)((uint64_t)from + turn * step))) == FLOW_RETURNED)
      return FLOW_RETURNED;
    int64_t cost = operations_so_far(e) - before;
    if (turn == 0 || cost < cheapest) cheapest = cost;
  }
  return FLOW_NEXT;
}

static void set_variables(Elaborator *e, SymbolList variables, Value *const *values) {
  for (int n = 0; n < variables.count; n++) {
    values[n]->name = variables.items[n]->name->name;
    set_variable(e, variables.items[n], values[n]);
  }
}

// Enters the region of `nest` that the builder is in.
static void enter_loop(Elaborator *e, const Nest *nest, SymbolList variables, bool conditional) {
  enter_region(e, e->b.block, conditional, false);
  set_variables(e, variables, nest->carried);
}

static ValueList leave_loop(Elaborator *e, SymbolList variables) {
  ValueList last = current_values(e, variables);
  leave_region(e);
  return last;
}

void run_for_loop(Elaborator *e, const Stmt *stmt) {
  Bounds bounds = read_bounds(e, stmt);
  // After a fault in the bounds, the body is still checked.
  Value *from = is_poison(bounds.from) ? index_constant(e->c, 0) : bounds.from.value;
  Value *to = is_poison(bounds.to) ? from : bounds.to.value;
  bool certain = later(bounds.from.stage, bounds.to.stage) == STAGE_CONSTANT &&
                 constant_int(from) < constant_int(to);
  SymbolList variables = assigned_in(e, stmt);
  ValueList values = current_values(e, variables);
  Nest nest =
      open_for(builder_at(e, stmt->span), from, to, bounds.step, values.count, values.items);
  enter_loop(e, &nest, variables, !certain);
  run_turn(e, stmt, weak_term(nest.counter, STAGE_RUN));
  values = leave_loop(e, variables);
  set_variables(e, variables, close_nest(&e->b, &nest, values.count, values.items));
}

static void find_array_work(Op *op, void *found) {
  *(bool *)found |= op->code == OP_CALL;
  VEC_EACH (result, op->results) *(bool *)found |= (*result)->type->kind == TYPE_ARRAY;
}

// A program has no `while` of its own, but may call a `fn` that computes a scalar with one.
static void check_only_scalars(Elaborator *e, Op *loop, Span span) {
  bool found = false;
  walk_ops(&(Block){.ops = {&loop, 1, 1}}, find_array_work, &found);
  if (found)
    add_help(refuse(e, CODE_SYNTAX, span, "a `while` cannot call kernels or work on arrays"),
             "count the trips first, then write a `for`");
}

void run_while_loop(Elaborator *e, const Stmt *stmt) {
  SymbolList variables = assigned_in(e, stmt);
  ValueList values = current_values(e, variables);
  Nest nest = open_while(builder_at(e, stmt->span), values.count, values.items);
  enter_loop(e, &nest, variables, false);
  Term go_on = need_condition(e, evaluate_one(e, stmt->value), "a condition");
  values = leave_loop(e, variables);
  open_while_body(&e->b, &nest, is_poison(go_on) ? bool_constant(e->c, false) : go_on.value);
  // The test may assign too, through a `fn`.
  for (int n = 0; n < values.count; n++)
    nest.op->regions[0]->results.items[1 + n] = values.items[n];
  enter_loop(e, &nest, variables, true);
  if (go_on.stage != STAGE_CONSTANT || (!is_poison(go_on) && constant_int(go_on.value)))
    run_block(e, stmt->body);
  values = leave_loop(e, variables);
  set_variables(e, variables, close_nest(&e->b, &nest, values.count, values.items));
  if (e->b.f->kind == FUNCTION_PROGRAM) check_only_scalars(e, nest.op, stmt->span);
}
