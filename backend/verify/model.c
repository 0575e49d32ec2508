// Interns the parts of a model, and names them for messages.
#include "backend/verify/model.h"

#include "ir/query.h"

#include <inttypes.h>
#include <string.h>

enum { KEY_WORDS = 4 + 3 * MAX_RANK };

typedef enum KeyKind { KEY_MEMORY, KEY_SEMAPHORE, KEY_REGION, KEY_FLIGHT } KeyKind;

// Gives zeroed room for a key that is new.
static void *intern(Model *model, const int64_t *key, int words, size_t bytes, bool *is_new) {
  void *object = map_get(&model->interned, key, words * sizeof *key);
  *is_new = !object;
  if (object) return object;
  object = arena_alloc(model->arena, 1, bytes);
  map_put(&model->interned, key, words * sizeof *key, object);
  return object;
}

// The barrier semaphore has no root.
static int64_t root_key(const Value *root) { return root ? root->id : -1; }

Memory *intern_memory(Model *model, const Value *root, int owner) {
  int64_t key[] = {KEY_MEMORY, root_key(root), owner};
  bool is_new;
  Memory *memory = intern(model, key, COUNT_OF(key), sizeof *memory, &is_new);
  if (!is_new) return memory;
  *memory = (Memory){.root = root, .owner = owner};
  VEC_PUSH(model->arena, model->memories, memory);
  return memory;
}

Semaphore *intern_semaphore(Model *model, Memory *memory, int64_t element) {
  int64_t key[] = {KEY_SEMAPHORE, root_key(memory->root), memory->owner, element};
  bool is_new;
  Semaphore *semaphore = intern(model, key, COUNT_OF(key), sizeof *semaphore, &is_new);
  if (!is_new) return semaphore;
  *semaphore = (Semaphore){.index = model->semaphores.count, .memory = memory, .element = element};
  VEC_PUSH(model->arena, model->semaphores, semaphore);
  VEC_PUSH(model->arena, memory->semaphores, semaphore);
  return semaphore;
}

const Semaphore *same_semaphore(const Model *model, const Semaphore *semaphore) {
  const Memory *memory = semaphore->memory;
  int64_t key[] = {KEY_SEMAPHORE, root_key(memory->root), memory->owner, semaphore->element};
  return model ? map_get(&model->interned, key, sizeof key) : NULL;
}

Region *intern_region(Model *model, Memory *memory, const Span *spans, bool guessed) {
  int rank = memory->root->type->rank;
  int64_t key[KEY_WORDS] = {KEY_REGION, memory->root->id, memory->owner, guessed};
  memcpy(key + 4, spans, rank * sizeof *spans);
  bool is_new;
  Region *region = intern(model, key, 4 + 3 * rank, sizeof *region, &is_new);
  if (!is_new) return region;
  *region = (Region){.memory = memory, .guessed = guessed};
  memcpy(region->spans, spans, rank * sizeof *spans);
  VEC_PUSH(model->arena, memory->regions, region);
  return region;
}

Flight *intern_flight(Model *model, Flight flight) {
  int64_t key[] = {KEY_FLIGHT,
                   (intptr_t)flight.region,
                   flight.writes,
                   (intptr_t)flight.semaphore,
                   flight.amount,
                   (intptr_t)flight.actor,
                   (intptr_t)flight.received};
  bool is_new;
  Flight *interned = intern(model, key, COUNT_OF(key), sizeof flight, &is_new);
  if (!is_new) return interned;
  *interned = flight;
  if (flight.received) {
    interned->twin = NEW(model->arena, Flight);
    *interned->twin = (Flight){.semaphore = flight.received, .amount = flight.amount};
  }
  VEC_PUSH(model->arena, flight.region->flights, interned);
  return interned;
}

static int64_t common_divisor(int64_t a, int64_t b) { return b ? common_divisor(b, a % b) : a; }

void count_event(Model *model, Event *event) {
  if (event->kind == EVENT_TOUCH) {
    Users *users = event->writes ? &event->region->writers : &event->region->readers;
    if (!users->count++) users->first = event;
    if (!users->other && users->first->actor != event->actor) users->other = event;
    return;
  }
  Semaphore *semaphore = event->semaphore;
  if (event->kind == EVENT_POLL) model->has_polls = semaphore->polled = true;
  if (event->kind != EVENT_ADD && event->kind != EVENT_WAIT) return;
  semaphore->unit = common_divisor(semaphore->unit, event->amount);
  if (event->kind == EVENT_WAIT) return;
  if (__builtin_add_overflow(semaphore->total, event->amount, &semaphore->total))
    semaphore->total = INT64_MAX;
  VEC_EACH (arrival, semaphore->arrivals)
    if (arrival->amount == event->amount) return;
  VEC_PUSH(model->arena, semaphore->arrivals, (Arrival){model->arrival_count++, event->amount});
}

const char *coordinates_text(Arena *arena, const Function *f, int position) {
  Text text = {.arena = arena};
  int64_t stride = device_count(f) * core_count(f);
  VEC_EACH (axis, f->mesh) {
    stride /= axis->length;
    text_printf(&text, "%s%s=%" PRId64, text.length ? ", " : "(", axis->name,
                position / stride % axis->length);
  }
  text_put(&text, ")");
  return text_string(&text);
}

static const char *owned(const Model *model, const Memory *memory, const char *indices,
                         const Actor *viewer) {
  const char *name = !memory->root        ? "barrier_sem()"
                     : memory->root->name ? memory->root->name
                                          : "?";
  bool is_common = !has_mesh(model) || (memory->is_operand && core_count(model->kernel) > 1);
  if (is_common || (viewer && viewer->index == memory->owner))
    return arena_printf(model->arena, "`%s%s`", name, indices);
  return arena_printf(model->arena, "`%s%s` of %s", name, indices,
                      model->actors.items[memory->owner]->name);
}

const char *describe_region(const Model *model, const Region *region, const Actor *viewer) {
  const Memory *memory = region->memory;
  int rank = memory->root->type->rank;
  while (rank && region->spans[rank - 1].count == memory->dims[rank - 1]) rank--;
  Text text = {.arena = model->arena};
  for (const Span *span = region->spans; span < region->spans + rank; span++) {
    text_printf(&text, "%s%" PRId64, text.length ? ", " : "[", span->start);
    if (span->count > 1)
      text_printf(&text, ":%" PRId64, span->start + (span->count - 1) * span->step + 1);
    if (span->count > 1 && span->step > 1) text_printf(&text, ":%" PRId64, span->step);
  }
  text_put(&text, rank ? "]" : "");
  return owned(model, memory, text_string(&text), viewer);
}

const char *describe_semaphore(const Model *model, const Semaphore *semaphore,
                               const Actor *viewer) {
  const Memory *memory = semaphore->memory;
  const char *indices = "";
  int64_t rest = semaphore->element;
  for (int axis = memory->root ? memory->root->type->rank - 1 : -1; axis >= 0; axis--) {
    indices = arena_printf(model->arena, "%s%" PRId64 "%s", axis ? ", " : "[",
                           rest % memory->dims[axis], *indices ? indices : "]");
    rest /= memory->dims[axis];
  }
  return owned(model, memory, indices, viewer);
}

const char *whereabouts(const Model *model, const Event *event) {
  const char *name = event->actor->name;
  if (!*event->step) return name;
  return arena_printf(model->arena, "%s%sstep (%s)", name, *name ? " at " : "", event->step);
}

void report_cut_short(const Model *model, const char *reason) {
  Diagnostic *error = report_error(model->c->diagnostics, CODE_LIMIT, model->kernel->loc,
                                   "`%s` is not verified: %s", model->kernel->name, reason);
  add_help(error, "verify it with fewer devices or smaller sizes, or skip code under `verifying`");
}
