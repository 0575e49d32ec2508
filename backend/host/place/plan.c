// Runs the stages of planning, and makes buffers of the homes that are left.
#include "backend/host/place/stages.h"

#include <stdlib.h>

Site *site_at(Plan *plan, const void *key) {
  Site *site = map_get_pointer(&plan->sites, key);
  if (!site) map_put_pointer(&plan->sites, key, site = NEW(plan->c->arena, Site));
  return site;
}

static bool takes_whole_axis(const Op *slice, int axis) {
  const Value *start = slice_start(slice, axis);
  return op_int(slice, axis) == 1 && is_constant(start) && constant_int(start) == 0 &&
         same_expression(slice_count(slice, axis), op_arg(slice, 0)->dims[axis]);
}

bool is_contiguous(const Op *slice) {
  int axis = 0, rank = slice->ints.count;
  while (axis < rank && op_int(slice, axis) == 0) axis++;
  if (axis < rank && op_int(slice, axis++) != 1) return false;
  while (axis < rank && takes_whole_axis(slice, axis)) axis++;
  return axis == rank;
}

bool is_view_of_array(const Value *array) {
  const Op *op = array->op;
  return op && (op->code == OP_RESHAPE || (op->code == OP_SLICE && is_contiguous(op)));
}

Value *unreshaped(Value *array) {
  while (array->op && array->op->code == OP_RESHAPE) array = op_arg(array->op, 0);
  return array;
}

Home *new_home(Plan *plan, Value *shape, Site *site, int depth) {
  Home *home = NEW(plan->c->arena, Home);
  *home = (Home){.operand = -1, .buffer = -1, .shape = shape, .site = site, .depth = depth};
  return home;
}

static Home *survivor(Home *home) {
  return home->merged_into ? home->merged_into = survivor(home->merged_into) : home;
}

Home *home_of(const Plan *plan, const Value *array) {
  while (is_view_of_array(array)) array = op_arg(array->op, 0);
  return survivor(plan->homes[array->id]);
}

Home *outermost_home(Home *home) {
  while (home->parent) home = home->parent;
  return home;
}

Span hull_of(const Home *home) {
  return home->live.count ? (Span){home->live.items[0].first, VEC_LAST(home->live).last}
                          : (Span){0};
}

static void add_buffer(Plan *plan, Home *home) {
  home->buffer = plan->buffers.count;
  VEC_PUSH(plan->c->arena, plan->buffers, home);
  VEC_PUSH(plan->c->arena, home->site->buffers, home);
}

// A site's moves mean "all at once", but run in turn.
static bool is_overwritten_first(const Plan *plan, const Site *site, const Move *move) {
  const Home *source = outermost_home(home_of(plan, move->from));
  bool can_overlap_itself = !move->into || is_contiguous(move->into);
  for (const Move *other = site->moves.items; other < move + !can_overlap_itself; other++)
    if (!other->is_needless && outermost_home(home_of(plan, other->to)) == source) return true;
  return false;
}

static void stage_moves(Plan *plan, const Event *event) {
  VEC_EACH (move, event->site->moves) {
    if (move->is_needless || !is_overwritten_first(plan, event->site, move)) continue;
    move->stage = new_home(plan, move->from, event->site, 0);
    VEC_PUSH(plan->c->arena, move->stage->live, (Span){event->tick, event->tick});
    add_buffer(plan, move->stage);
  }
}

static int by_birth(const void *a, const void *b) {
  const Home *x = *(Home *const *)a, *y = *(Home *const *)b;
  int later = hull_of(x).first - hull_of(y).first;
  return later ? later : x->buffer - y->buffer;
}

static void number_buffers(Plan *plan) {
  for (int id = 0; id < plan->program->value_count; id++) {
    Home *home = plan->homes[id];
    if (home && !home->merged_into && home->live.count && !home->parent && home->operand < 0 &&
        home->buffer < 0)
      add_buffer(plan, home);
  }
  if (!plan->buffers.count) return;
  qsort(plan->buffers.items, (size_t)plan->buffers.count, sizeof(Home *), by_birth);
  for (int i = 0; i < plan->buffers.count; i++) plan->buffers.items[i]->buffer = i;
}

static Timeline share_memory(Plan *plan) {
  Timeline timeline = trace_lifetimes(plan);
  merge_homes(plan, &timeline);
  embed_parts(plan, &timeline);
  return timeline;
}

static Plan *plan_with(Compiler *c, Function *entry, const Map *kernels, Loops *loops) {
  Plan *plan = NEW(c->arena, Plan);
  *plan = (Plan){.c = c, .sites = {.arena = c->arena}};
  if (!flatten(plan, entry, kernels, loops)) return NULL;
  Timeline timeline = share_memory(plan);
  if (!loops->paired.count) {
    VEC_EACH (event, timeline.moves)
      if (wants_trips_in_pairs(plan, event))
        map_put_pointer(&loops->paired, map_get_pointer(&loops->sources, event->scope->op), plan);
    if (loops->paired.count) return plan_with(c, entry, kernels, loops);
  }
  VEC_EACH (event, timeline.moves) stage_moves(plan, event);
  number_buffers(plan);
  return plan;
}

Plan *plan_entry(Compiler *c, Function *entry, const Map *kernels) {
  return plan_with(c, entry, kernels, &(Loops){{.arena = c->arena}, {.arena = c->arena}});
}

static int by_start(const void *a, const void *b) {
  const PkLifetime *x = a, *y = b;
  return (int)(x->first != y->first ? x->first - y->first : x->buffer - y->buffer);
}

PkLifetimeList buffer_lifetimes(const Plan *plan) {
  Arena *arena = plan->c->arena;
  PkLifetimeList list = {0};
  // A move's two sides meet within one operation, so its two ticks count as one.
  VEC_EACH (home, plan->buffers)
    VEC_EACH (span, (*home)->live)
      VEC_PUSH(arena, list, (PkLifetime){(*home)->buffer, span->first / 2, span->last / 2, 0});
  VEC_PUSH(arena, list, (PkLifetime){.buffer = -1});
  qsort(list.items, (size_t)list.count - 1, sizeof(PkLifetime), by_start);
  int *later = NEW_ARRAY(arena, int, plan->buffers.count);
  for (int i = list.count - 2; i >= 0; i--) {
    list.items[i].next = later[list.items[i].buffer];
    later[list.items[i].buffer] = i;
  }
  return list;
}
