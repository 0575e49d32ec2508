// In `for ... { h = f(h); }` the new `h` is made while the old one is read, so it would have to be
// copied back after each trip. With two trips in one, the second writes where the first one read.
// That also frees the layout where `h` is dead for part of a trip: along a chain of calls, arrays
// take turns at the two ends of the workspace, and after an odd number `h` is at the other end.
#include "backend/host/place/stages.h"

// Beside more calls than this, one array's copy or bytes count for little.
enum { MOST_CALLS = 16 };

static void count_call(Op *op, void *calls) { *(int *)calls += op->code == OP_CALL; }

static bool pauses_within(const Home *home, Span ticks) {
  for (int i = 1; i < home->live.count; i++)
    if (home->live.items[i - 1].last >= ticks.first && home->live.items[i].first <= ticks.last)
      return true;
  return false;
}

static bool gains_from_pairs(const Plan *plan, const Move *move, const Scope *trip) {
  const Home *source = home_of(plan, move->from);
  if (!move->is_needless) return hull_of(source).first >= trip->ticks.first;
  return trip->block->results.count == 1 && source->operand < 0 &&
         pauses_within(source, trip->ticks);
}

bool wants_trips_in_pairs(const Plan *plan, const Event *event) {
  const Op *loop = event->scope->op;
  if (event->op || !loop || loop->code != OP_FOR || op_int(loop, 0) > INT32_MAX) return false;
  VEC_EACH (move, event->site->moves) {
    if (!gains_from_pairs(plan, move, event->scope)) continue;
    int calls = 0;
    walk_ops(loop->regions[0], count_call, &calls);
    return calls <= MOST_CALLS && !contains_op(loop->regions[0], OP_FOR);
  }
  return false;
}

static Value **rewrite_trip(Rewriter *r, const Block *body, Value *counter, Value **carried) {
  map_value(r, body->params.items[0], counter);
  for (int i = 1; i < body->params.count; i++) map_value(r, body->params.items[i], carried[i - 1]);
  rewrite_ops(r, body);
  Value **results = NEW_ARRAY(r->b.c->arena, Value *, body->results.count);
  for (int i = 0; i < body->results.count; i++) results[i] = mapped(r, body->results.items[i]);
  return results;
}

void rewrite_trips_in_pairs(Plan *plan, Rewriter *r, const Op *loop) {
  Builder *b = &r->b;
  int count = loop->results.count;
  int64_t step = op_int(loop, 0);
  Value **carried = NEW_ARRAY(b->c->arena, Value *, count), *end = mapped(r, op_arg(loop, 1));
  for (int i = 0; i < count; i++) carried[i] = mapped(r, op_arg(loop, 2 + i));

  Nest pairs = open_for(b, mapped(r, op_arg(loop, 0)), end, 2 * step, count, carried);
  Value **first = rewrite_trip(r, loop->regions[0], pairs.counter, pairs.carried);
  Value *left = build_convert(b, build_binary(b, OP_SUB, end, pairs.counter), ELEM_U64);
  Nest has_second = open_if(b, build_with_int(b, OP_GT, left, step));
  Value *next = build_with_int(b, OP_ADD, pairs.counter, step);
  open_else(b, &has_second, count, rewrite_trip(r, loop->regions[0], next, first));
  site_at(plan, b->block)->ends_odd_trips = true;
  Value **results = close_nest(b, &pairs, count, close_nest(b, &has_second, count, first));
  for (int i = 0; i < count; i++) map_value(r, loop->results.items[i], results[i]);
}
