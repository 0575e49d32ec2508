#include "driver/tuning/workspace_bound.h"

#include "driver/tuning/search.h"

#include <math.h>
#include <stdlib.h>

typedef struct Widening {
  Session *s;
  Request request;
  int64_t most;
} Widening;

// Between 0 and 1. Two blocks may have to grow before a peak does, so among equal needs the search
// is to prefer the larger candidates.
static double largeness(ChoicePointList points) {
  double sum = 0;
  VEC_EACH (point, points) {
    double value = fabs(strtod(point->candidates.items[point->chosen], NULL));
    if (isfinite(value)) sum += log1p(value);
  }
  return sum / (1 + sum);
}

static int64_t workspace_bound(Session *s, const Entry *entry) {
  int64_t bytes = NO_FIGURE;
  if (s->target->kind != TARGET_HOST) {
    const MemoryPlan *plan = plan_memory(s->c, entry->f, &entry->arguments, false);
    return plan && !plan->incomplete[SPACE_HBM] ? plan->workspace_bound : NO_FIGURE;
  }
  return host_workspace_bytes(s->c, &s->host, entry->f, &entry->arguments, s->threads, &bytes)
             ? bytes
             : NO_FIGURE;
}

static double score_workspace(void *context, ChoiceList choices, double progress,
                              ChoicePointList *points) {
  (void)progress;
  Widening *widening = context;
  Arena scratch = arena_like(widening->s->c->arena);
  Session trial = trial_session(widening->s, &scratch);
  trial.skips_proofs = true;
  widening->request.choices = choices;
  Entry entry;
  bool valid = compile_request(&trial, &widening->request, &entry);
  *points = lasting_points(widening->s->c->arena, entry.points);
  int64_t bytes = valid ? workspace_bound(&trial, &entry) : NO_FIGURE;
  arena_free(&scratch);
  if (bytes > widening->most) widening->most = bytes;
  return bytes == NO_FIGURE ? INFINITY : -(double)bytes - largeness(*points);
}

void widen_workspace_bound(Session *s, const Entry *entry, Cost *cost) {
  if (cost->workspace_bound_bytes == NO_FIGURE) return;
  if (!entry->points.count && !entry->request.needs.count) return;
  Widening widening = {s, entry->request, cost->workspace_bound_bytes};
  widening.request.needs = (ExternNeedList){0};
  widening.request.refuse_stale_choices = false;
  search_choices(s->c->arena, score_workspace, &widening, 0);
  cost->workspace_bound_bytes = widening.most;
}
