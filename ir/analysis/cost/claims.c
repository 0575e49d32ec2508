// Holds hints and budgets against the derived figures.
#include "ir/analysis/cost/claims.h"

#include "ir/analysis/cost/units.h"
#include "ir/eval/bindings.h"
#include "ir/query.h"

const Claim *find_claim(const ClaimList *claims, Figure figure) {
  VEC_EACH (claim, *claims)
    if (claim->figure == figure) return claim;
  return NULL;
}

int64_t budget_amount(const MemoryPlan *plan, const Claim *budget) {
  Arena scratch = arena_like(plan->found.arena);
  Bindings bindings = new_bindings(&scratch, plan->f, &plan->arguments);
  int64_t amount;
  bool known = evaluate_int(&bindings, budget->value, &amount);
  arena_free(&scratch);
  if (!known) return NO_FIGURE;
  return bindings.overflowed ? INT64_MAX : amount < 0 ? 0 : amount;
}

void list_budgets(Arena *arena, Cost *cost) {
  VEC_EACH (claim, cost->f->budgets) {
    int64_t allowed = budget_amount(cost->memory, claim);
    if (allowed == NO_FIGURE || cost->runs == 0) continue;
    if (claim->figure < FIGURE_VMEM) allowed = narrowed((Wide)allowed * cost->runs);
    VEC_PUSH(arena, cost->budgets, (Budget){claim->figure, claim->loc, allowed, cost});
  }
}

bool has_budgets(Compiler *c, Function *f) {
  FunctionList all = reachable_functions(c->arena, f);
  VEC_EACH (each, all)
    if ((*each)->budgets.count > 0) return true;
  return false;
}

bool counts_bytes(Figure figure) { return figure >= FIGURE_BYTES_MIN; }

static const char *amount_text(Arena *arena, Figure figure, int64_t amount) {
  const char *count = count_text(arena, amount);
  if (!counts_bytes(figure)) return count;
  if (amount < 1024) return arena_printf(arena, "%s bytes", count);
  return arena_printf(arena, "%s bytes (%s)", count, bytes_text(arena, amount));
}

static void explain_excess(Arena *arena, Diagnostic *error, const Cost *cost, Figure figure) {
  if (cost->memory->call)
    add_note(error, cost->loc, "in this call, which runs %s",
             cost->runs == 1 ? "once"
                             : arena_printf(arena, "%s times", count_text(arena, cost->runs)));
  if (figure >= FIGURE_VMEM && figure <= FIGURE_CMEM)
    note_buffers(arena, error, cost->memory, space_named(figure_name(figure)));
  if (cost->is_exact[figure])
    add_help(error, "`pkc cost` shows where it goes");
  else
    add_help(error, "that figure is an upper bound or a hint, since data decides the true one");
}

bool check_budgets(Compiler *c, const Cost *cost) {
  bool within = true;
  VEC_EACH (budget, cost->budgets) {
    Figure figure = budget->figure;
    int64_t used = budget->spender->figures[figure];
    if (used <= budget->allowed) continue;
    Diagnostic *error = report_error(
        c->diagnostics, CODE_BUDGET, budget->loc, "`%s` of `%s` is %s, over its budget of %s",
        figure_name(figure), budget->spender->name, amount_text(c->arena, figure, used),
        amount_text(c->arena, figure, budget->allowed));
    explain_excess(c->arena, error, budget->spender, figure);
    within = false;
  }
  VEC_EACH (call, cost->calls) within = check_budgets(c, *call) && within;
  return within;
}

void check_hints(Compiler *c, const Cost *cost) {
  VEC_EACH (claim, cost->f->hints) {
    Figure figure = claim->figure;
    int64_t hint = cost->hints[figure], derived = cost->figures[figure];
    if (!cost->is_exact[figure] || hint == NO_FIGURE || derived == NO_FIGURE) continue;
    if (hint <= 2 * (Wide)derived && 2 * (Wide)hint >= derived) continue;
    Diagnostic *warning = report_warning(c->diagnostics, CODE_COST_HINT, claim->loc,
                                         "the hint for `%s` is %s, but `%s` counts %s",
                                         figure_name(figure), amount_text(c->arena, figure, hint),
                                         cost->name, amount_text(c->arena, figure, derived));
    add_help(warning, "correct the hint, or remove it: the derived figure is exact");
  }
  VEC_EACH (call, cost->calls) check_hints(c, *call);
}
