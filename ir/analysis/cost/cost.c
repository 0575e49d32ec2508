// Puts a report together from a ledger and a memory plan: each call's figures are those of its
// busiest device, and a program's are the sums over its calls.
#include "ir/analysis/cost/cost.h"

#include "ir/analysis/cost/claims.h"
#include "ir/analysis/cost/walk.h"

#include <stdlib.h>
#include <string.h>

#define FLOP_PARTS                                                                                 \
  (MEASURE_BIT(FIGURE_DOT_FLOPS) | MEASURE_BIT(FIGURE_VECTOR_FLOPS) |                              \
   MEASURE_BIT(FIGURE_REDUCE_FLOPS) | MEASURE_BIT(FIGURE_FLOPS))

// The counts of one function with its calls, before they are known to fit.
typedef struct Totals {
  Wide amounts[COUNTED_FIGURES];
  Doubts doubts;
} Totals;

typedef struct Ledgers {
  const Ledger *derived, *counted;
  bool has_run;
} Ledgers;

const char *bound_name(Bound bound) {
  static const char *const NAMES[] = {"compute", "memory", "network", "overhead"};
  return NAMES[bound];
}

bool has_time(const Cost *cost) {
  static const Figure NEEDED[] = {FIGURE_STEPS, FIGURE_FLOPS, FIGURE_TRANSCENDENTALS,
                                  FIGURE_BYTES_ACCESSED, FIGURE_REMOTE_BYTES};
  for (int i = 0; i < COUNT_OF(NEEDED); i++)
    if (cost->figures[NEEDED[i]] == NO_FIGURE) return false;
  return true;
}

static void add_doubts(Doubts *to, Doubts from, MeasureSet chosen, int figure) {
  if (from.inexact & chosen) to->inexact |= MEASURE_BIT(figure);
  if (from.unbounded & chosen) to->unbounded |= MEASURE_BIT(figure);
  if (from.unsized & chosen) to->unsized |= MEASURE_BIT(figure);
}

static void add_line(Arena *arena, Cost *cost, Loc loc, Figure figure, int64_t amount) {
  LineCost line = {.source = loc.source, .line = loc.line};
  *(figure == FIGURE_TRANSCENDENTALS ? &line.transcendentals : &line.flops) = amount;
  if (amount != 0) VEC_PUSH(arena, cost->lines, line);
}

static Loc hint_loc(const Function *f, Figure figure) {
  const Claim *hint = find_claim(&f->hints, figure);
  return hint ? hint->loc : f->loc;
}

static Totals own_totals(Arena *arena, Cost *cost, const Ledger *ledger) {
  Totals totals = {0};
  for (Figure figure = 0; figure < (int)COUNTED_FIGURES; figure++) {
    const Account *account = busiest_account(ledger, (int)figure);
    totals.amounts[figure] = account->amounts[figure];
    for (int i = 0; ledger && i < ledger->places.count; i++)
      if (ledger->places.items[i])
        add_doubts(&totals.doubts, ledger->places.items[i]->doubts, MEASURE_BIT(figure),
                   (int)figure);
    VEC_EACH (each, account->lines) {
      const LineAccount *line = *each;
      add_line(arena, cost, (Loc){.source = line->source, .line = line->line}, figure,
               line->unknown & MEASURE_BIT(figure) ? NO_FIGURE : narrowed(line->amounts[figure]));
    }
    if (cost->f->kind == FUNCTION_EXTERN &&
        (figure == FIGURE_FLOPS || figure == FIGURE_TRANSCENDENTALS))
      add_line(arena, cost, hint_loc(cost->f, figure), figure, narrowed(account->amounts[figure]));
  }
  for (Figure part = FIGURE_DOT_FLOPS; part <= FIGURE_REDUCE_FLOPS; part++)
    totals.amounts[FIGURE_FLOPS] = wide_sum(totals.amounts[FIGURE_FLOPS], totals.amounts[part]);
  add_doubts(&totals.doubts, totals.doubts, FLOP_PARTS, FIGURE_FLOPS);
  return totals;
}

static double measure_of(const Ledger *ledger, int measure) {
  return (double)busiest_account(ledger, measure)->amounts[measure];
}

static Load load_of(const Ledger *ledger) {
  Load load = {.busy_seconds = measure_of(ledger, MEASURE_BUSY_TIME) / ATTOSECONDS_PER_SECOND,
               .delay_seconds = measure_of(ledger, MEASURE_DELAY_TIME) / ATTOSECONDS_PER_SECOND,
               .steps = measure_of(ledger, FIGURE_STEPS),
               .chains = measure_of(ledger, MEASURE_CHAINS),
               .exposed_bytes = measure_of(ledger, MEASURE_EXPOSED_BYTES),
               .block_runs = &busiest_account(ledger, MEASURE_TIME + RESOURCE_VECTOR)->block_runs};
  for (Figure part = FIGURE_DOT_FLOPS; part <= FIGURE_REDUCE_FLOPS; part++)
    load.flops += measure_of(ledger, (int)part);
  for (int resource = 0; resource < RESOURCE_COUNT; resource++)
    load.seconds[resource] = measure_of(ledger, MEASURE_TIME + resource) / ATTOSECONDS_PER_SECOND;
  return load;
}

static int compare_lines(const void *left, const void *right) {
  const LineCost *a = left, *b = right;
  int order = strcmp(a->source ? a->source->path : "", b->source ? b->source->path : "");
  return order ? order : a->line - b->line;
}

int64_t figure_sum(int64_t a, int64_t b) {
  return a == NO_FIGURE || b == NO_FIGURE ? NO_FIGURE : narrowed((Wide)a + b);
}

static void merge_lines(Cost *cost) {
  if (cost->lines.count == 0) return;
  LineCost *lines = cost->lines.items;
  qsort(lines, (size_t)cost->lines.count, sizeof *lines, compare_lines);
  int kept = 0;
  for (int i = 0; i < cost->lines.count; i++) {
    if (lines[i].flops == 0 && lines[i].transcendentals == 0) continue;
    if (kept == 0 || compare_lines(&lines[kept - 1], &lines[i]) != 0) {
      lines[kept++] = lines[i];
      continue;
    }
    LineCost *same = &lines[kept - 1];
    same->flops = figure_sum(same->flops, lines[i].flops);
    same->transcendentals = figure_sum(same->transcendentals, lines[i].transcendentals);
  }
  cost->lines.count = kept;
}

// Where data leaves a figure with no bound, its hint stands in, and its line takes the whole.
static void fall_back_on_hint(Arena *arena, Cost *cost, Totals *totals, Figure figure) {
  if (!(totals->doubts.unbounded & MEASURE_BIT(figure)) || cost->hints[figure] == NO_FIGURE) return;
  totals->amounts[figure] = cost->hints[figure];
  totals->doubts.unbounded &= ~MEASURE_BIT(figure);
  if (figure != FIGURE_FLOPS && figure != FIGURE_TRANSCENDENTALS) return;
  VEC_EACH (line, cost->lines)
    *(figure == FIGURE_FLOPS ? &line->flops : &line->transcendentals) = 0;
  add_line(arena, cost, hint_loc(cost->f, figure), figure, cost->hints[figure]);
}

static bool fits(Compiler *c, const Cost *cost, Wide amount, const char *what, Figure figure) {
  if (amount <= INT64_MAX) return true;
  add_help(report_error(c->diagnostics, CODE_COST_OVERFLOW, cost->loc,
                        "%s`%s` of `%s` is past 2^63 - 1", what, figure_name(figure), cost->name),
           "ask at smaller sizes");
  return false;
}

static bool set_hints(Compiler *c, Cost *cost, const Ledger *ledger) {
  for (Figure figure = 0; figure < FIGURE_COUNT; figure++) cost->hints[figure] = NO_FIGURE;
  VEC_EACH (hint, cost->f->hints) {
    int measure = MEASURE_HINT + (int)hint->figure;
    const Account *account = busiest_account(ledger, measure);
    if ((account->doubts.unbounded | account->doubts.unsized) & MEASURE_BIT(measure)) continue;
    if (!fits(c, cost, account->amounts[measure], "the hint for ", hint->figure)) return false;
    cost->hints[hint->figure] = (int64_t)account->amounts[measure];
  }
  return true;
}

static bool set_counts(Compiler *c, Cost *cost, Totals *totals) {
  cost->exact = true;
  for (Figure figure = 0; figure < (int)COUNTED_FIGURES; figure++) {
    if (cost->f->kind == FUNCTION_EXTERN && figure != FIGURE_BYTES_MIN)
      totals->doubts.inexact |= MEASURE_BIT(figure);
    fall_back_on_hint(c->arena, cost, totals, figure);
    bool is_null = (totals->doubts.unbounded | totals->doubts.unsized) & MEASURE_BIT(figure);
    if (!is_null && !fits(c, cost, totals->amounts[figure], "", figure)) return false;
    cost->figures[figure] = is_null ? NO_FIGURE : (int64_t)totals->amounts[figure];
    cost->is_exact[figure] = !(totals->doubts.inexact & MEASURE_BIT(figure));
    cost->exact &= cost->is_exact[figure];
  }
  return true;
}

static bool set_memory(Compiler *c, Cost *cost) {
  static const Space SPACES[] = {SPACE_VMEM, SPACE_SMEM, SPACE_CMEM, SPACE_HBM};
  for (Figure figure = FIGURE_VMEM; figure < FIGURE_COUNT; figure++) {
    Space space = SPACES[figure - FIGURE_VMEM];
    int64_t peak = cost->memory->peak[space];
    // The plan's sums stop at INT64_MAX.
    if (!fits(c, cost, (Wide)peak + 1, "", figure)) return false;
    cost->is_exact[figure] = !cost->memory->incomplete[space];
    cost->figures[figure] = cost->is_exact[figure] ? peak : NO_FIGURE;
  }
  cost->workspace_bound_bytes = cost->figures[FIGURE_WORKSPACE_BYTES];
  if (cost->workspace_bound_bytes != NO_FIGURE)
    cost->workspace_bound_bytes = cost->memory->workspace_bound;
  return true;
}

static void list_dead_operands(Arena *arena, Cost *cost) {
  VEC_EACH (operand, cost->f->operands) {
    if ((operand->declared & MODE_IN) && !(operand->mode & MODE_IN))
      VEC_PUSH(arena, cost->dead_inputs, operand->name);
    if (operand->dead_output) VEC_PUSH(arena, cost->dead_outputs, operand->name);
  }
}

static void add_call(Arena *arena, Cost *cost, Totals *totals, Cost *call, const Totals *its) {
  for (int figure = 0; figure < COUNTED_FIGURES; figure++) {
    if (figure == FIGURE_BYTES_MIN) continue;
    totals->amounts[figure] = wide_sum(totals->amounts[figure], its->amounts[figure]);
    add_doubts(&totals->doubts, its->doubts, MEASURE_BIT(figure), figure);
  }
  VEC_EACH (line, call->lines) VEC_PUSH(arena, cost->lines, *line);
  if (!call->f->stands_in) {
    VEC_PUSH(arena, cost->calls, call);
    return;
  }
  VEC_EACH (inner, call->calls) VEC_PUSH(arena, cost->calls, *inner);
  VEC_EACH (budget, call->budgets) VEC_PUSH(arena, cost->budgets, *budget);
  cost->load.exposed_bytes += call->load.exposed_bytes;
}

static Cost *assemble(Compiler *c, const MemoryPlan *plan, Ledgers ledgers, Totals *totals) {
  const Function *f = plan->f;
  const Account *runs = busiest_account(ledgers.derived, MEASURE_RUNS);
  Cost *cost = NEW(c->arena, Cost);
  *cost = (Cost){.f = f,
                 .name = f->name,
                 .loc = plan->call ? plan->call->loc : f->loc,
                 .sizes = plan->arguments.sizes,
                 .runs = narrowed(runs->amounts[MEASURE_RUNS]),
                 .runs_unknown = runs->doubts.unbounded & MEASURE_BIT(MEASURE_RUNS),
                 .memory = plan,
                 .load = load_of(ledgers.derived)};
  bool was_counted = ledgers.has_run && f->kind != FUNCTION_EXTERN;
  *totals = own_totals(c->arena, cost, was_counted ? ledgers.counted : ledgers.derived);
  totals->amounts[FIGURE_BYTES_MIN] =
      busiest_account(ledgers.derived, FIGURE_BYTES_MIN)->amounts[FIGURE_BYTES_MIN];
  VEC_EACH (callee, plan->calls) {
    Totals its;
    Ledgers inner = {recorded_call(ledgers.derived, (*callee)->call),
                     recorded_call(ledgers.counted, (*callee)->call), ledgers.has_run};
    Cost *call = assemble(c, *callee, inner, &its);
    if (!call) return NULL;
    add_call(c->arena, cost, totals, call, &its);
  }
  if (!set_hints(c, cost, ledgers.derived) || !set_counts(c, cost, totals) || !set_memory(c, cost))
    return NULL;
  merge_lines(cost);
  list_dead_operands(c->arena, cost);
  list_budgets(c->arena, cost);
  return cost;
}

Cost *compute_cost(Compiler *c, const Function *f, const Arguments *arguments,
                   const CostOptions *options) {
  const MemoryPlan *plan = plan_memory(c, f, arguments, options->padded);
  if (!plan) return NULL;
  const Ledger *derived = count_entry(c->arena, plan, arguments, options->prices);
  if (!derived) {
    report_error(c->diagnostics, CODE_LIMIT, f->loc,
                 "the control of `%s` is too intricate to count", f->name);
    return NULL;
  }
  Totals totals;
  return assemble(c, plan, (Ledgers){derived, options->counted, options->counted != NULL}, &totals);
}
