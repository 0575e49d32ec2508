// Removes moves by giving both sides one home, as a register allocator coalesces copies. Updates in
// place come first, since they save the most; then what blocks hand on; then the rest.
#include "backend/host/place/stages.h"

#include <stdlib.h>

static int by_first_tick(const void *a, const void *b) {
  const Span *x = a, *y = b;
  return (x->first > y->first) - (x->first < y->first);
}

void tidy_spans(SpanList *spans) {
  if (spans->count < 2) return;
  qsort(spans->items, (size_t)spans->count, sizeof(Span), by_first_tick);
  Span *last = spans->items;
  VEC_EACH (span, *spans) {
    if (span->first > last->last + 1)
      *++last = *span;
    else if (span->last > last->last)
      last->last = span->last;
  }
  spans->count = (int)(last - spans->items) + 1;
}

// The first span that does not end before `tick`.
static int first_reaching(const SpanList *spans, int tick) {
  int low = 0, high = spans->count;
  while (low < high) {
    int middle = low + (high - low) / 2;
    if (spans->items[middle].last < tick)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static bool live_together(const Home *a, const Home *b) {
  if (a->live.count > b->live.count) return live_together(b, a);
  VEC_EACH (span, a->live) {
    int at = first_reaching(&b->live, span->first);
    if (at < b->live.count && b->live.items[at].first <= span->last) return true;
  }
  return false;
}

// Only the end of `spans` that the others reach is sorted again, so a chain of merges is linear.
void add_spans(Arena *arena, SpanList *spans, const SpanList *others) {
  if (!others->count) return;
  int unchanged = first_reaching(spans, others->items[0].first - 1);
  VEC_EACH (span, *others) VEC_PUSH(arena, *spans, *span);
  SpanList tail = {spans->items + unchanged, spans->count - unchanged, 0};
  tidy_spans(&tail);
  spans->count = unchanged + tail.count;
}

static void merge(Plan *plan, Home *a, Home *b) {
  if (a == b || a->is_read_only || b->is_read_only) return;
  if ((a->operand >= 0 && b->operand >= 0) || live_together(a, b)) return;
  // The outermost array's size is known whenever any of the others is made.
  Home *kept = b->depth < a->depth ? b : a, *gone = kept == a ? b : a;
  SpanList spans = a->live.count >= b->live.count ? a->live : b->live;
  add_spans(plan->c->arena, &spans, a->live.count >= b->live.count ? &b->live : &a->live);
  kept->live = spans;
  gone->merged_into = kept;
}

typedef enum Urgency { UPDATE, HANDED_ON, ONCE, URGENCIES } Urgency;

static Urgency urgency_of(const Event *event) {
  if (event->op) return event->op->code == OP_FOR ? ONCE : UPDATE;
  return event->scope->outer ? HANDED_ON : ONCE;
}

static bool moves_whole(const Move *move) {
  return !move->into && !is_view_of_array(unreshaped(move->from));
}

void merge_homes(Plan *plan, const Timeline *timeline) {
  for (Urgency urgency = UPDATE; urgency < URGENCIES; urgency++)
    VEC_EACH (event, timeline->moves)
      VEC_EACH (move, event->site->moves)
        if (urgency_of(event) == urgency && moves_whole(move) && !event->site->ends_odd_trips)
          merge(plan, home_of(plan, move->from), home_of(plan, move->to));
  VEC_EACH (event, timeline->moves)
    VEC_EACH (move, event->site->moves)
      move->is_needless = moves_whole(move) && home_of(plan, move->from) == home_of(plan, move->to);
}
