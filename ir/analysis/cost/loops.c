// Walks loops: in pieces where the trips are independent, and one trip at a time where each decides
// the control of the next.
#include "ir/analysis/cost/walk.h"

// Keeps a long loop's charges as few as its sites, in amortised constant time for each.
typedef struct Merger {
  int mark, merged;
} Merger;

static void merge_when_doubled(Walker *w, Merger *merger) {
  if (tally_mark(&w->tally) - merger->mark < 2 * merger->merged + 32) return;
  merge_charges(&w->tally, merger->mark);
  merger->merged = tally_mark(&w->tally) - merger->mark;
}

static void advance(Domain *d, IndexRange *range, Form done) {
  range->first = form_sum(d, range->first, range->stride, done);
  range->count = form_sum(d, range->count, -1, done);
}

static void sum_round(Walker *w, Form first, void *context) {
  IndexRange round = *(const IndexRange *)context;
  round.first = first;
  sum_range(w, round);
}

// Walks the whole rounds of `period` in the first `count` indices as two loops, so that the outer
// one divides evenly. Gives how many indices that covers.
static Form sum_rounds(Walker *w, IndexRange range, Form count, int64_t period) {
  Domain *d = &w->domain;
  IndexRange rounds = {range.first, form_quotient(d, count, period), 0, sum_round, &range};
  range.count = constant_form(period);
  if (__builtin_mul_overflow(range.stride, period, &rounds.stride)) d->fuel = -1;
  sum_range(w, rounds);
  return form_scaled(d, rounds.count, period);
}

void sum_range(Walker *w, IndexRange range) {
  Domain *d = &w->domain;
  Merger merger = {.mark = tally_mark(&w->tally)};
  while (is_positive(d, range.count) && !is_unwinding(d)) {
    int mark = tally_mark(&w->tally), level = d->levels.count;
    Form variable = push_level(d, range.count);
    range.body(w, form_sum(d, range.first, range.stride, variable), range.context);
    Form done = d->levels.items[level].count;
    if (is_unwinding(d)) {
      d->levels.count--;
      w->tally.charges.count = mark;
      if (d->split_level != level) return;
      d->split_level = NO_LEVEL;
      done = sum_rounds(w, range, done, d->period);
    } else {
      sum_charges(&w->tally, mark);
    }
    advance(d, &range, done);
    merge_when_doubled(w, &merger);
  }
}

void step_through(Walker *w, IndexRange range) {
  Merger merger = {.mark = tally_mark(&w->tally)};
  while (is_positive(&w->domain, range.count) && !is_unwinding(&w->domain)) {
    range.body(w, range.first, range.context);
    advance(&w->domain, &range, constant_form(1));
    merge_when_doubled(w, &merger);
  }
}

Form walked_length(const Symbol *length, Doubt *doubt) {
  *doubt = length->doubt == DOUBT_DATA && length->has_high ? DOUBT_BOUNDED : length->doubt;
  return *doubt <= DOUBT_BOUNDED ? length->high : constant_form(1);
}

// Binds `to` to `from`, all at once, since a loop may swap its values. Gives whether the walk knows
// any of them.
static bool pass_values(Walker *w, Value *const *to, Value *const *from, int count) {
  enum { FEW = 4 };
  Arena spill = arena_like(w->arena);
  Symbol few[FEW], *symbols = count <= FEW ? few : NEW_ARRAY(&spill, Symbol, count);
  bool any_known = false;
  for (int i = 0; i < count; i++)
    if (is_needed(w->frame->outline, to[i])) symbols[i] = symbol_of(w, from[i]);
  for (int i = 0; i < count; i++) {
    if (!is_needed(w->frame->outline, to[i])) continue;
    any_known |= !symbols[i].doubt;
    bind_symbol(w, to[i], symbols[i]);
  }
  arena_free(&spill);
  return any_known;
}

static void forget_values(Walker *w, Value *const *values, int count, Doubt doubt) {
  for (int i = 0; i < count; i++) {
    if (!is_needed(w->frame->outline, values[i])) continue;
    Doubt before = symbol_of(w, values[i]).doubt;
    bind_symbol(w, values[i], unknown_symbol(worse_doubt(worse_doubt(doubt, before), DOUBT_DATA)));
  }
}

typedef struct Loop {
  const Stop *stop;
  Symbol from, to;
  Value *const *carried;
  int carried_count;
  Doubt doubt; // of the trip count
  bool carries_known;
} Loop;

static void walk_trip(Walker *w, Form index, void *context) {
  const Loop *loop = context;
  Symbol counter = known_symbol(index);
  if (loop->from.doubt || loop->doubt > DOUBT_BOUNDED || w->hides_indices) {
    Doubt doubt = worse_doubt(worse_doubt(loop->doubt, loop->from.doubt), DOUBT_DATA);
    counter = bounded_symbol(doubt, loop->from.low, form_plus(loop->to.high, -1));
    counter.has_low = loop->from.has_low;
    counter.has_high = loop->to.has_high;
  }
  bind_symbol(w, loop->stop->op->regions[0]->params.items[0], counter);
  walk_passage(w, loop->stop->regions[0]);
}

static void walk_and_carry(Walker *w, Form index, void *context) {
  Loop *loop = context;
  walk_trip(w, index, loop);
  if (is_unwinding(&w->domain)) return;
  Value *const *results = loop->stop->op->regions[0]->results.items;
  loop->carries_known = pass_values(w, loop->carried, results, loop->carried_count);
}

static Form trip_count(Walker *w, Loop *loop) {
  const Op *op = loop->stop->op;
  const Value *span = loop->from.doubt ? loop_span(op) : NULL;
  Symbol length = span ? symbol_of(w, span) : symbol_difference(&w->domain, &loop->to, &loop->from);
  Form distance = walked_length(&length, &loop->doubt);
  if (!is_positive(&w->domain, distance)) return constant_form(0);
  return form_quotient(&w->domain, form_plus(distance, op_int(op, 0) - 1), op_int(op, 0));
}

// Takes trips one at a time for as long as they carry something that is known, and leaves the rest
// in `range`.
static void walk_dependent_trips(Walker *w, Loop *loop, IndexRange *range) {
  Domain *d = &w->domain;
  IndexRange steps = *range;
  steps.body = walk_and_carry;
  steps.count = form_min(d, range->count, constant_form(1));
  step_through(w, steps);
  advance(d, range, steps.count);
  if ((!loop->carries_known && !loop->stop->writes_cells) || !may_step(d, range->count.constant))
    return;
  steps.first = range->first;
  steps.count = range->count;
  step_through(w, steps);
  range->count = constant_form(0);
}

void walk_for(Walker *w, const Stop *stop) {
  const Op *op = stop->op;
  Loop loop = {.stop = stop,
               .from = symbol_of(w, op_arg(op, 0)),
               .to = symbol_of(w, op_arg(op, 1)),
               .carried = op->regions[0]->params.items + 1,
               .carried_count = op->results.count};
  Form first = loop.from.doubt ? constant_form(0) : loop.from.low;
  IndexRange range = {first, trip_count(w, &loop), op_int(op, 0), walk_trip, &loop};
  loop.carries_known = pass_values(w, loop.carried, op->args.items + 2, loop.carried_count);
  if (!loop.doubt && !w->hides_indices && (loop.carries_known || stop->writes_cells))
    walk_dependent_trips(w, &loop, &range);
  if (is_positive(&w->domain, range.count) && !is_unwinding(&w->domain)) {
    int mark = tally_mark(&w->tally);
    forget_values(w, loop.carried, loop.carried_count, loop.doubt);
    if (stop->writes_cells) forget_all_cells(w);
    w->unsure += stop->writes_cells;
    sum_range(w, range);
    w->unsure -= stop->writes_cells;
    doubt_charges(&w->tally, mark, loop.doubt);
  }
  pass_values(w, op->results.items, loop.carried, loop.carried_count);
}

// Runs the test, and gives its verdict.
static Symbol walk_test(Walker *w, const Stop *stop) {
  const Block *test = stop->op->regions[0];
  walk_passage(w, stop->regions[0]);
  return symbol_of(w, test->results.items[0]);
}

// The trips of a `while` whose end the walk cannot see.
static void walk_endless_trips(Walker *w, const Stop *stop, Doubt doubt) {
  const Op *op = stop->op;
  int mark = tally_mark(&w->tally);
  for (int r = 0; r < 2; r++)
    forget_values(w, op->regions[r]->params.items, op->results.count, doubt);
  forget_values(w, op->results.items, op->results.count, doubt);
  if (stop->writes_cells) forget_all_cells(w);
  w->unsure++;
  walk_passage(w, stop->regions[1]);
  walk_passage(w, stop->regions[0]);
  w->unsure--;
  doubt_charges(&w->tally, mark, worse_doubt(doubt, DOUBT_DATA));
}

void walk_while(Walker *w, const Stop *stop) {
  const Op *op = stop->op;
  const Block *test = op->regions[0], *body = op->regions[1];
  int count = op->results.count;
  Merger merger = {.mark = tally_mark(&w->tally)};
  pass_values(w, test->params.items, op->args.items, count);
  for (int64_t trip = 1;; trip++) {
    Symbol go_on = walk_test(w, stop);
    if (is_unwinding(&w->domain)) return;
    if (!go_on.doubt && !go_on.low.constant) break;
    if (go_on.doubt || trip > w->domain.step_limit) {
      walk_endless_trips(w, stop, go_on.doubt);
      return;
    }
    pass_values(w, body->params.items, test->results.items + 1, count);
    walk_passage(w, stop->regions[1]);
    if (is_unwinding(&w->domain)) return;
    pass_values(w, test->params.items, body->results.items, count);
    merge_when_doubled(w, &merger);
  }
  pass_values(w, op->results.items, test->results.items + 1, count);
}
