// Keeps the accounts of a ledger, and says what each operation counts.
#include "ir/analysis/cost/accounts.h"

static Wide saturated(Wide amount) {
  return amount > WIDE_MAX ? WIDE_MAX : amount < -WIDE_MAX ? -WIDE_MAX : amount;
}

Wide wide_sum(Wide a, Wide b) { return saturated(a + b); }

Wide wide_product(Wide a, Wide b) {
  Wide product;
  if (!__builtin_mul_overflow(a, b, &product)) return saturated(product);
  return (a < 0) == (b < 0) ? WIDE_MAX : -WIDE_MAX;
}

int64_t narrowed(Wide amount) { return amount < INT64_MAX ? (int64_t)amount : INT64_MAX; }

Wide attoseconds(double seconds) {
  double amount = seconds * ATTOSECONDS_PER_SECOND;
  return amount < (double)WIDE_MAX ? (Wide)(amount + 0.5) : WIDE_MAX;
}

Wide tile_elements(const Type *type) {
  Wide count = 1;
  for (int axis = 0; axis < type->rank; axis++) count = wide_product(count, type->dims[axis]);
  return count;
}

// Gives 0 for an operation that is free.
static Wide op_amount(const Op *op, Figure *figure) {
  CostClass class = op_info(op->code)->cost;
  if (class == COST_FREE) return 0;
  const Type *tile = (class == COST_REDUCE ? op_arg(op, 0) : op_result(op))->type;
  if (tile->kind != TYPE_TILE) return 0;
  static const Figure FIGURES[] = {[COST_VECTOR] = FIGURE_VECTOR_FLOPS,
                                   [COST_TRANSCENDENTAL] = FIGURE_TRANSCENDENTALS,
                                   [COST_REDUCE] = FIGURE_REDUCE_FLOPS,
                                   [COST_DOT] = FIGURE_DOT_FLOPS};
  *figure = FIGURES[class];
  if (class != COST_DOT) return tile_elements(tile);
  const Type *left = op_arg(op, 0)->type;
  return wide_product(tile_elements(tile), 2 * (Wide)left->dims[left->rank - 1]);
}

const Type *largest_tile(const Op *op) {
  const Type *largest = NULL;
  const ValueList *lists[] = {&op->results, &op->args};
  // A slice touches only what it picks.
  for (int i = 0; i < (op->code == OP_SLICE ? 1 : 2); i++)
    VEC_EACH (value, *lists[i]) {
      const Type *type = (*value)->type;
      if (type->kind == TYPE_TILE && (!largest || tile_elements(type) > tile_elements(largest)))
        largest = type;
    }
  return op->regions[0] ? NULL : largest;
}

bool is_priced(const Op *op) { return largest_tile(op) || op_info(op->code)->rule == RULE_COPY; }

void add_amount(Work *work, int measure, Wide amount) {
  work->amounts[measure] = wide_sum(work->amounts[measure], amount);
  if (amount > 0) work->measures |= MEASURE_BIT(measure);
}

void add_op_work(Arena *arena, Work *work, const Op *op, const Prices *prices) {
  Figure figure;
  Wide amount = op_amount(op, &figure);
  if (amount > 0) {
    add_amount(work, (int)figure, amount);
    VEC_PUSH(arena, work->ops, op);
  }
  if (!prices || !is_priced(op)) return;
  double seconds[RESOURCE_COUNT] = {0};
  prices->add_op_seconds(prices->target, op, seconds);
  for (int resource = 0; resource < RESOURCE_COUNT; resource++)
    add_amount(work, MEASURE_TIME + resource, attoseconds(seconds[resource]));
}

Ledger *new_ledger(Arena *arena, const Function *f) {
  Ledger *ledger = NEW(arena, Ledger);
  *ledger = (Ledger){.arena = arena, .f = f, .calls = {.arena = arena}};
  return ledger;
}

Ledger *call_ledger(Ledger *caller, const Op *call) {
  Ledger *ledger = map_get_pointer(&caller->calls, call);
  if (!ledger) {
    ledger = new_ledger(caller->arena, call->callee);
    map_put_pointer(&caller->calls, call, ledger);
  }
  return ledger;
}

const Ledger *recorded_call(const Ledger *caller, const Op *call) {
  return caller ? map_get_pointer(&caller->calls, call) : NULL;
}

static Account *account_at(Ledger *ledger, int place) {
  while (ledger->places.count <= place) VEC_PUSH(ledger->arena, ledger->places, NULL);
  Account **account = &ledger->places.items[place];
  if (!*account) {
    *account = NEW(ledger->arena, Account);
    (*account)->line_index.arena = (*account)->block_runs.arena = ledger->arena;
  }
  return *account;
}

static LineAccount *line_account(Arena *arena, Account *account, Loc loc) {
  const uintptr_t key[] = {(uintptr_t)loc.source, (uintptr_t)loc.line};
  LineAccount *line = map_get(&account->line_index, key, sizeof key);
  if (!line) {
    line = NEW(arena, LineAccount);
    *line = (LineAccount){.source = loc.source, .line = loc.line};
    map_put(&account->line_index, key, sizeof key, line);
    VEC_PUSH(arena, account->lines, line);
  }
  return line;
}

static void accumulate(Wide *total, Wide amount, Wide times) {
  *total = wide_sum(*total, wide_product(amount, times));
}

void record_op(Ledger *ledger, int place, const Op *op, Wide times) {
  Figure figure;
  Wide amount = op_amount(op, &figure);
  if (amount == 0) return;
  Account *account = account_at(ledger, place);
  accumulate(&account->amounts[figure], amount, times);
  accumulate(&line_account(ledger->arena, account, op->loc)->amounts[figure], amount, times);
}

void record_figure(Ledger *ledger, int place, Figure figure, Wide amount) {
  accumulate(&account_at(ledger, place)->amounts[figure], amount, 1);
}

static void record_runs(Account *account, const Block *block, MeasureSet chosen, Wide times) {
  double *runs = map_get_pointer(&account->block_runs, block);
  if (!runs) {
    runs = NEW_ARRAY(account->block_runs.arena, double, RESOURCE_COUNT);
    map_put_pointer(&account->block_runs, block, runs);
  }
  for (int resource = 0; resource < RESOURCE_COUNT; resource++)
    if (chosen & MEASURE_BIT(MEASURE_TIME + resource)) runs[resource] += (double)times;
}

double block_runs(const Load *load, const Block *block, Resource resource) {
  const double *runs = map_get_pointer(load->block_runs, block);
  return runs ? runs[resource] : 0;
}

void record_work(Ledger *ledger, int place, const Work *work, MeasureSet chosen, Wide times,
                 Doubts doubts) {
  Account *account = account_at(ledger, place);
  for (int measure = 0; measure < MEASURE_COUNT; measure++)
    if (chosen & MEASURE_BIT(measure))
      accumulate(&account->amounts[measure], work->amounts[measure], times);
  if (work->block) record_runs(account, work->block, chosen, times);
  account->doubts.inexact |= doubts.inexact;
  account->doubts.unbounded |= doubts.unbounded & chosen;
  account->doubts.unsized |= doubts.unsized & chosen;
  VEC_EACH (op, work->ops) {
    Figure figure;
    Wide amount = op_amount(*op, &figure);
    if (amount == 0 || !(chosen & MEASURE_BIT(figure))) continue;
    LineAccount *line = line_account(ledger->arena, account, (*op)->loc);
    accumulate(&line->amounts[figure], amount, times);
    line->unknown |= (doubts.unbounded | doubts.unsized) & MEASURE_BIT(figure);
  }
}

static Wide rank_of(const Account *account, int measure) {
  if ((account->doubts.unbounded | account->doubts.unsized) & MEASURE_BIT(measure))
    return WIDE_MAX + account->amounts[measure] + 1;
  return account->amounts[measure];
}

const Account *busiest_account(const Ledger *ledger, int measure) {
  static const Account EMPTY;
  const Account *busiest = &EMPTY;
  if (!ledger) return busiest;
  VEC_EACH (account, ledger->places)
    if (*account && rank_of(*account, measure) > rank_of(busiest, measure)) busiest = *account;
  return busiest;
}
