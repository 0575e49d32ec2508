#include "driver/session/costing.h"

static void use_host_workspace(Session *s, const Entry *entry, Cost *cost) {
  int64_t bytes = 0;
  if (!host_workspace_bytes(s->c, &s->host, entry->f, &entry->arguments, s->threads, &bytes))
    bytes = NO_FIGURE;
  cost->figures[FIGURE_WORKSPACE_BYTES] = cost->workspace_bound_bytes = bytes;
}

Cost *entry_cost(Session *s, const Entry *entry, const Ledger *counted) {
  Cost *cost = estimate_cost(s->c, s->target, entry->f, &entry->arguments, s->threads, counted);
  if (cost && s->target->kind == TARGET_HOST) use_host_workspace(s, entry, cost);
  return cost;
}

bool check_entry_budgets(Session *s, const Entry *entry) {
  if (!has_budgets(s->c, entry->f)) return true;
  const Cost *cost = entry_cost(s, entry, NULL);
  return cost && check_budgets(s->c, cost);
}
