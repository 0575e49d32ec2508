// Compares the regions of each memory. A flight that nothing else overlaps leaves the model, which
// is what keeps it small. Chains cannot wait for each other, so their races need no search.
#include "backend/verify/model.h"

#include <stdlib.h>

static const int64_t MAX_COMPARISONS = 500000000;

static int64_t last_of(Span span) { return span.start + (span.count - 1) * span.step; }

static bool spans_meet(Span x, Span y) {
  int64_t skipped = x.start < y.start ? (y.start - x.start + x.step - 1) / x.step : 0;
  // The remainders by y's step repeat after that many positions.
  for (int64_t i = skipped; i < x.count && i - skipped < y.step; i++) {
    int64_t position = x.start + i * x.step;
    if (position > last_of(y)) return false;
    if ((position - y.start) % y.step == 0) return true;
  }
  return false;
}

bool boxes_meet(const Span *x, const Span *y, int rank) {
  for (int axis = 0; axis < rank; axis++)
    if (!spans_meet(x[axis], y[axis])) return false;
  return true;
}

bool region_within(const Region *inner, const Region *outer) {
  for (int axis = 0; axis < inner->memory->root->type->rank; axis++) {
    Span x = inner->spans[axis], y = outer->spans[axis];
    if (x.start < y.start || last_of(x) > last_of(y) || (x.start - y.start) % y.step) return false;
    if (x.count > 1 && x.step % y.step) return false;
  }
  return true;
}

static const Event *user_besides(const Users *users, const Actor *actor) {
  return users->first && users->first->actor != actor ? users->first : users->other;
}

static bool is_threat(const Model *model, const Flight *flight, const Region *region) {
  if (!flight->semaphore)
    return user_besides(&region->writers, flight->actor) ||
           (flight->writes && user_besides(&region->readers, flight->actor));
  int uses = region->writers.count + (flight->writes ? region->readers.count : 0);
  // One start cannot meet itself, unless a polling loop repeats it.
  return uses > (flight->writes && flight->region == region && !model->has_polls);
}

static void add_threats(Model *model, const Region *flown, Region *region) {
  VEC_EACH (flight, flown->flights) {
    if (!is_threat(model, *flight, region)) continue;
    (*flight)->matters = true;
    VEC_PUSH(model->arena, region->threats, *flight);
  }
}

static bool chains_race(const Model *model, const Region *written, const Region *region) {
  if (has_mesh(model) || !region->memory->is_operand || written->guessed || region->guessed)
    return false;
  const Event *writers[] = {written->writers.first, written->writers.other};
  for (int i = 0; i < 2 && writers[i]; i++) {
    const Event *other = user_besides(&region->writers, writers[i]->actor);
    if (!other) other = user_besides(&region->readers, writers[i]->actor);
    if (!other) continue;
    Diagnostic *error =
        report_error(model->c->diagnostics, CODE_RACE, writers[i]->loc,
                     "%s writes %s, which another chain touches", whereabouts(model, writers[i]),
                     describe_region(model, written, NULL));
    add_note(error, other->loc, "%s %s %s", whereabouts(model, other),
             other->writes ? "writes" : "reads", describe_region(model, region, NULL));
    add_help(error, "chains run at once: give each its own part, or mark the axis as `seq`");
    return true;
  }
  return false;
}

// Orders regions by the row-major position of the first element of `x` and the first or last of
// `y`.
static int compare_ends(const Region *x, const Region *y, bool last) {
  for (int axis = 0; axis < x->memory->root->type->rank; axis++) {
    int64_t one = x->spans[axis].start,
            other = last ? last_of(y->spans[axis]) : y->spans[axis].start;
    if (one != other) return one < other ? -1 : 1;
  }
  return 0;
}

static int first_use(const Region *region) {
  return (region->writers.first ? region->writers.first : region->readers.first)->index;
}

static int by_start(const void *x, const void *y) {
  const Region *one = *(Region *const *)x, *other = *(Region *const *)y;
  int order = compare_ends(one, other, false);
  return order ? order : first_use(one) - first_use(other);
}

static bool compare_regions(Model *model, Memory *memory, int64_t *comparisons) {
  Region **regions = memory->regions.items;
  int count = memory->regions.count;
  if (count) qsort(regions, count, sizeof(Region *), by_start);
  for (int i = 0; i < count; i++) {
    for (int j = i; j < count && compare_ends(regions[j], regions[i], true) <= 0; j++) {
      Region *x = regions[i], *y = regions[j];
      *comparisons += 1 + x->flights.count + y->flights.count;
      if (*comparisons > MAX_COMPARISONS) {
        report_cut_short(model, "it touches too many parts of one buffer");
        return false;
      }
      if (!boxes_meet(x->spans, y->spans, memory->root->type->rank)) continue;
      if (chains_race(model, x, y) || chains_race(model, y, x)) return false;
      add_threats(model, x, y);
      if (x != y) add_threats(model, y, x);
    }
  }
  return true;
}

static int by_amount(const void *x, const void *y) {
  const Flight *one = *(Flight *const *)x, *other = *(Flight *const *)y;
  if (one->amount != other->amount) return one->amount < other->amount ? -1 : 1;
  return one->index - other->index;
}

// The flights that one wait ends get neighbouring numbers.
static void number_flights(Model *model) {
  int found = 0;
  VEC_EACH (memory, model->memories)
    VEC_EACH (region, (*memory)->regions)
      VEC_EACH (each, (*region)->flights) {
        Flight *flight = *each;
        flight->matters |= (*memory)->is_scoped;
        if (!flight->matters) continue;
        if (!flight->semaphore) flight->index = model->flight_count++;
        for (; flight && flight->semaphore; flight = flight->twin) {
          flight->index = found++;
          VEC_PUSH(model->arena, flight->semaphore->flights, flight);
        }
      }
  VEC_EACH (each, model->semaphores) {
    Semaphore *semaphore = *each;
    if (semaphore->flights.count)
      qsort(semaphore->flights.items, semaphore->flights.count, sizeof(Flight *), by_amount);
    VEC_EACH (flight, semaphore->flights) (*flight)->index = model->flight_count++;
  }
}

bool find_threats(Model *model) {
  int64_t comparisons = 0;
  VEC_EACH (memory, model->memories)
    if (!compare_regions(model, *memory, &comparisons)) return false;
  number_flights(model);
  return true;
}
