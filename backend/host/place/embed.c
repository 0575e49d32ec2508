// `y[i] = f(x)` should have `f` write into `y`, and `cache[l] = f(cache[l])` should copy nothing.
// So the home of an inserted part becomes that slice of the whole, if nothing can tell: from the
// part's making to its last use, all else that touches the whole keeps clear of the slice.
#include "backend/host/place/stages.h"

// An address is worked out again where it is needed early, so its expression must be small.
enum { DEEPEST_EARLY_EXPRESSION = 5 };

typedef struct Embedding {
  Plan *plan;
  const Timeline *timeline;
  const Event *event; // of the INSERT
  Home *part, *whole;
  Span window;
} Embedding;

static bool is_known_early(const Embedding *e, const Value *value, int depth) {
  if (is_constant(value) || e->timeline->defined_at[value->id] < e->window.first) return true;
  if (!depth || !value->op || !is_elementwise(value->op->code)) return false;
  VEC_EACH (arg, value->op->args)
    if (!is_known_early(e, *arg, depth - 1)) return false;
  return true;
}

static bool address_is_known_early(const Embedding *e) {
  const Op *insert = e->event->op;
  for (int axis = 0; axis < insert->ints.count; axis++)
    if (!is_known_early(e, slice_start(insert, axis), DEEPEST_EARLY_EXPRESSION) ||
        !is_known_early(e, op_arg(insert, 0)->dims[axis], DEEPEST_EARLY_EXPRESSION))
      return false;
  return true;
}

// A position as `base + constant`, where `base` may be NULL.
typedef struct Sum {
  const Value *base;
  int64_t constant;
} Sum;

static Sum as_sum(const Value *value) {
  if (is_constant(value)) return (Sum){NULL, constant_int(value)};
  const Op *op = value->op;
  if (op && op->code == OP_ADD && is_constant(op_arg(op, 1)))
    return (Sum){op_arg(op, 0), constant_int(op_arg(op, 1))};
  return (Sum){value, 0};
}

static bool ends_before(const Op *a, const Op *b) {
  Sum start = as_sum(slice_start(a, 0)), other = as_sum(slice_start(b, 0));
  const Value *count = slice_count(a, 0);
  if (!start.base && !start.constant && same_expression(count, slice_start(b, 0))) return true;
  bool same_base =
      start.base && other.base ? same_expression(start.base, other.base) : start.base == other.base;
  int64_t distance;
  return same_base && is_constant(count) &&
         !__builtin_sub_overflow(other.constant, start.constant, &distance) &&
         distance >= constant_int(count);
}

// Of two slices of arrays that fill one home.
static bool have_same_rows(const Op *a, const Op *b) {
  return same_expression(op_arg(a, 0)->dims[0], op_arg(b, 0)->dims[0]);
}

static bool are_apart(const Op *a, const Op *b) {
  return have_same_rows(a, b) && (ends_before(a, b) || ends_before(b, a));
}

// Whether the access touches `home`. `*slice` is then the part of it, or NULL for all.
static bool touches(const Plan *plan, const Access *access, const Home *home, const Op **slice) {
  *slice = access->into;
  for (const Value *view = access->array; is_view_of_array(view); view = op_arg(view->op, 0))
    if (view->op->code == OP_SLICE) *slice = view->op;
  const Home *at = home_of(plan, access->array);
  for (; at && at != home; at = at->parent) *slice = at->insert;
  return at != NULL;
}

static bool is_harmless(const Embedding *e, const Access *access) {
  const Move *move = access->site ? &access->site->moves.items[access->move] : NULL;
  if (move && (move->is_needless || move->into == e->event->op)) return true;
  bool is_after = access->tick > e->event->tick;
  const Op *slice;
  if (touches(e->plan, access, e->part, &slice)) return !(is_after && access->writes);
  if (!touches(e->plan, access, e->whole, &slice)) return true;
  if (slice && are_apart(slice, e->event->op)) return true;
  if (access->writes) return false;
  // The move that first fills the part may overlap its source.
  return is_after || (move && access->tick == e->window.first && !move->into &&
                      home_of(e->plan, move->to) == e->part);
}

static int first_access_from(const Timeline *timeline, int tick) {
  int low = 0, high = timeline->accesses.count;
  while (low < high) {
    int middle = low + (high - low) / 2;
    if (timeline->accesses.items[middle].tick < tick)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

// Widens the part's life to whole operations of the INSERT's block. False if it leaves that block.
static bool find_window(Embedding *e) {
  const Scope *scope = e->event->scope;
  Span hull = hull_of(e->part);
  if (hull.first < scope->ticks.first || hull.last > scope->ticks.last) return false;
  const IntList *starts = &scope->op_starts;
  int low = e->event->position, high = low + 1;
  while (starts->items[low] > hull.first) low--;
  while (high < starts->count && starts->items[high] <= hull.last) high++;
  e->window = (Span){(int)starts->items[low],
                     high < starts->count ? (int)starts->items[high] - 1 : scope->ticks.last};
  return true;
}

static bool can_embed(Embedding *e) {
  if (e->part->operand >= 0 || e->part->parent || outermost_home(e->whole) == e->part) return false;
  if (!is_contiguous(e->event->op) || !find_window(e) || !address_is_known_early(e)) return false;
  const Timeline *timeline = e->timeline;
  for (int i = first_access_from(timeline, e->window.first);
       i < timeline->accesses.count && timeline->accesses.items[i].tick <= e->window.last; i++)
    if (!is_harmless(e, &timeline->accesses.items[i])) return false;
  return true;
}

static void embed_part(Plan *plan, const Timeline *timeline, const Event *event, Move *move) {
  Embedding e = {plan, timeline, event, home_of(plan, move->from), home_of(plan, move->to), {0}};
  if (is_view_of_array(unreshaped(move->from)) || !can_embed(&e)) return;
  e.part->parent = e.whole;
  e.part->insert = event->op;
  move->is_needless = true;
  for (Home *home = e.whole; home; home = home->parent)
    add_spans(plan->c->arena, &home->live, &(SpanList){&e.window, 1, 1});
}

// Whether the move fills an embedded home from the very slice that this is.
static bool fills_from_itself(const Plan *plan, const Move *move) {
  const Home *home = home_of(plan, move->to);
  const Op *slice = unreshaped(move->from)->op, *insert = home->insert;
  if (move->into || !insert || !slice || slice->code != OP_SLICE || !is_contiguous(slice) ||
      op_arg(slice, 0) != op_arg(insert, 0) || home_of(plan, move->from) != home->parent)
    return false;
  for (int axis = 0; axis < insert->ints.count; axis++)
    if (!same_expression(slice_start(slice, axis), slice_start(insert, axis))) return false;
  return !is_view_of_array(unreshaped(op_arg(slice, 0)));
}

void embed_parts(Plan *plan, const Timeline *timeline) {
  VEC_EACH (event, timeline->moves)
    VEC_EACH (move, event->site->moves)
      if (move->into) embed_part(plan, timeline, event, move);
  VEC_EACH (event, timeline->moves)
    VEC_EACH (move, event->site->moves) move->is_needless |= fills_from_itself(plan, move);
}
