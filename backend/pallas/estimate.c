// The CostEstimate of a kernel: each figure as it is derived, or its hint where that is not exact.
#include "backend/pallas/export.h"

#include <inttypes.h>

static const struct {
  const char *keyword;
  Figure figure;
} FIELDS[] = {{"flops", FIGURE_FLOPS},
              {"transcendentals", FIGURE_TRANSCENDENTALS},
              {"bytes_accessed", FIGURE_BYTES_ACCESSED},
              {"remote_bytes_transferred", FIGURE_REMOTE_BYTES}};

const Cost *try_cost(Compiler *c, const Function *f) {
  Compiler trial = *c;
  trial.diagnostics = &(Diagnostics){.arena = c->arena};
  Arguments arguments = new_arguments(c->arena, f);
  return compute_cost(&trial, f, &arguments, &(CostOptions){.padded = true});
}

static const Cost *find_call(const Cost *cost, const MemoryPlan *memory) {
  if (!cost || cost->memory == memory) return cost;
  VEC_EACH (call, cost->calls) {
    const Cost *found = find_call(*call, memory);
    if (found) return found;
  }
  return NULL;
}

static int64_t figure_of(const Cost *cost, Figure figure) {
  if (!cost) return 0;
  bool trusts_hint = !cost->is_exact[figure] && cost->hints[figure] != NO_FIGURE;
  int64_t total = trusts_hint ? cost->hints[figure] : cost->figures[figure];
  return total == NO_FIGURE || cost->runs < 1 ? 0 : total / cost->runs;
}

const char *cost_estimate_text(Export *e, const Routine *kernel) {
  Arena *arena = e->c->arena;
  // Only the call knows the pins, but other calls of the routine may give it other params.
  const Cost *cost = find_call(e->cost, kernel->memory);
  bool is_pinned = false;
  for (int i = 0; i < kernel->f->operands.count; i++) is_pinned |= kernel->pins[i] != SPACE_NONE;
  if (!kernel->is_entry && (!is_pinned || !cost || !cost->exact || cost->runs < 1))
    cost = try_cost(e->c, kernel->f);
  StringList fields = {0};
  for (int i = 0; i < COUNT_OF(FIELDS); i++) {
    int64_t figure = figure_of(cost, FIELDS[i].figure);
    if (figure || FIELDS[i].figure != FIGURE_REMOTE_BYTES)
      VEC_PUSH(arena, fields, arena_printf(arena, "%s=%" PRId64, FIELDS[i].keyword, figure));
  }
  return arena_printf(arena, "pl.CostEstimate(%s)", comma_list(arena, fields));
}
