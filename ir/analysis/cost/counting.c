// Counts an entry on each device and core that may differ. When an exact walk would take too long,
// it tries again for upper bounds, each time with less effort.
#include "ir/analysis/cost/walk.h"

#include "ir/query.h"

#include <string.h>

typedef struct Effort {
  int64_t step_limit, fuel; // a unit of fuel is about one scalar operation
  bool hides_indices;
} Effort;

static const Effort EFFORTS[] = {
    {1 << 21, 40000000, false}, {64, 10000000, false}, {0, 1000000000, true}};

static const Work *unit_works(Arena *arena, const Prices *prices) {
  Work *units = NEW_ARRAY(arena, Work, MEASURE_COUNT);
  for (int measure = 0; measure < MEASURE_COUNT; measure++) add_amount(&units[measure], measure, 1);
  add_amount(&units[MEASURE_EXPOSED_BYTES], FIGURE_BYTES_ACCESSED, 1);
  if (!prices) return units;
  add_amount(&units[FIGURE_BYTES_ACCESSED], MEASURE_TIME + RESOURCE_MEMORY,
             attoseconds(prices->seconds_per_byte));
  add_amount(&units[FIGURE_REMOTE_BYTES], MEASURE_TIME + RESOURCE_NETWORK,
             attoseconds(prices->seconds_per_remote_byte));
  return units;
}

static Symbol given_symbol(Given given, Doubt otherwise) {
  return given.known ? scalar_symbol(given.value) : unknown_symbol(otherwise);
}

// Gives whether any table is given, since each device then has its own.
static bool bind_arguments(Walker *w, const Arguments *arguments) {
  const Function *f = w->frame->outline->f;
  for (int i = 0; i < f->sizes.count; i++)
    bind_symbol(w, f->sizes.items[i].value, given_symbol(arguments->sizes[i], DOUBT_SIZE));
  for (int i = 0; i < f->params.count; i++)
    bind_symbol(w, f->params.items[i].value, given_symbol(arguments->params[i], DOUBT_DATA));
  bool has_tables = false;
  for (int i = 0; i < f->operands.count; i++) {
    const Array *array = &arguments->operands[i];
    if (!array->data || !is_needed(w->frame->outline, f->operands.items[i].value)) continue;
    Part *part = array_part(w, w->frame, f->operands.items[i].value);
    *part = (Part){.data = array->data, .offset = w->device * array_elements(array)};
    memcpy(part->dims, array->dims, sizeof part->dims);
    if (!lay_out_densely(part, array->rank)) part->data = NULL;
    has_tables = true;
  }
  return has_tables;
}

static int64_t most_cores(const MemoryPlan *plan) {
  int64_t most = core_count(plan->f);
  VEC_EACH (call, plan->calls) {
    int64_t cores = most_cores(*call);
    if (cores > most) most = cores;
  }
  return most;
}

static bool count_places(Walker *w, const Arguments *arguments) {
  const MemoryPlan *plan = w->frame->plan;
  int cores = (int)most_cores(plan), places = (int)device_count(plan->f) * cores;
  for (int place = 0; place < places; place++) {
    w->device = place / cores;
    w->core = place % cores;
    bool has_tables = bind_arguments(w, arguments);
    walk_function(w, w->frame);
    if (is_unwinding(&w->domain)) return false;
    settle(&w->tally, place);
    if (!has_tables && !w->outlines->varies_by_place) break;
  }
  return true;
}

Ledger *count_entry(Arena *arena, const MemoryPlan *plan, const Arguments *arguments,
                    const Prices *prices) {
  Arena shared = arena_like(arena);
  Outlines outlines = {
      .arena = &shared, .prices = prices, .by_function = {{.arena = &shared}, {.arena = &shared}}};
  const Outline *outline = outline_of(&outlines, plan->f, false);
  Ledger *ledger = NULL;
  for (int i = 0; i < COUNT_OF(EFFORTS) && !ledger; i++) {
    Arena attempt = arena_like(arena);
    Walker w = {.arena = &attempt,
                .outlines = &outlines,
                .units = unit_works(&attempt, prices),
                .domain = {.arena = &attempt,
                           .split_level = NO_LEVEL,
                           .step_limit = EFFORTS[i].step_limit,
                           .fuel = EFFORTS[i].fuel},
                .tally = {.domain = &w.domain, .sums = arena_like(arena)},
                .hides_indices = EFFORTS[i].hides_indices};
    w.frame = new_frame(&w, outline, plan, new_ledger(arena, plan->f));
    if (count_places(&w, arguments)) ledger = w.frame->ledger;
    arena_free(&w.tally.sums);
    arena_free(&attempt);
  }
  arena_free(&shared);
  return ledger;
}
