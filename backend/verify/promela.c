// A wait or a plain access is most likely to race when it is late, and a copy or signal when it is
// early. So an actor's waits and accesses up to its next effect on another actor are one atomic
// step, along with the copies and signals that directly follow, and few states remain.
#include "backend/verify/promela.h"

#include "ir/query.h"

#include <inttypes.h>

enum { MAX_LINES = 40000, MAX_PROCESSES = 250 };

// What a step takes from a semaphore: so far, and at the most.
typedef struct Balance {
  int64_t taken, needed;
} Balance;

typedef struct Writer {
  Model *model;
  Promela *out;
  bool *written;     // by event
  bool *open;        // by event: on the way to the one being written
  int *checked;      // by flight: the last stretch that tested it
  Balance *balances; // by semaphore
  bool in_step, is_guarded;
  bool has_sent; // in this step, to another actor
  int stretch;   // no flight starts or ends within one
} Writer;

PRINTF_LIKE(3) static void put_line(Writer *w, Line line, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  text_vprintf(&w->out->text, format, arguments);
  va_end(arguments);
  text_put(&w->out->text, "\n");
  VEC_PUSH(w->model->arena, w->out->lines, line);
}

// What to put before a statement that belongs in an atomic step.
static const char *in_step(Writer *w) {
  bool was_open = w->in_step;
  w->in_step = true;
  return was_open ? "    " : "  atomic { ";
}

static void end_step(Writer *w) {
  if (w->in_step) put_line(w, (Line){0}, "  };");
  w->in_step = w->is_guarded = w->has_sent = false;
  w->stretch++;
}

static int64_t units(const Semaphore *semaphore, int64_t amount) {
  return amount / semaphore->unit;
}

// Whether other actors can tell that it has happened.
static bool is_visible(const Model *model, const Event *event) {
  if (event->kind == EVENT_ADD)
    return has_mesh(model) && event->semaphore->memory->owner != event->actor->index;
  return event->kind == EVENT_TOUCH && event->flight && event->flight->matters &&
         event->region->memory->is_operand && core_count(model->kernel) > 1;
}

// Whether it may race with a flight that another actor's wait ends, and so must be tried early too.
static bool overwrites_a_source(const Event *event) {
  if (event->kind != EVENT_TOUCH || !event->writes) return false;
  VEC_EACH (threat, event->region->threats)
    if ((*threat)->twin) return true;
  return false;
}

// A step begins only when all its waits can pass, which spares the states in between. When nothing
// else can move, it runs up to the wait that is stuck.
static void write_guard(Writer *w, const Event *first) {
  const Event *end = first;
  while (end->next && !is_visible(w->model, end) && !overwrites_a_source(end)) end = end->next;
  Text guard = {.arena = w->model->arena};
  for (const Event *event = first; event != end; event = event->next) {
    if (!event->semaphore) continue;
    Balance *balance = &w->balances[event->semaphore->index];
    int64_t amount = units(event->semaphore, event->amount);
    balance->taken += event->kind == EVENT_WAIT ? amount : -amount;
    if (balance->taken > balance->needed) balance->needed = balance->taken;
  }
  for (const Event *event = first; event != end; event = event->next) {
    if (!event->semaphore) continue;
    Balance *balance = &w->balances[event->semaphore->index];
    if (balance->needed)
      text_printf(&guard, "%ssem%d >= %" PRId64, guard.length ? " && " : "",
                  event->semaphore->index, balance->needed);
    *balance = (Balance){0};
  }
  if (guard.length) put_line(w, (Line){0}, "%s(%s) || timeout;", in_step(w), text_string(&guard));
  w->is_guarded = true;
}

static void assert_over(Writer *w, const Event *event, const Flight *flight) {
  const char *twin =
      flight->twin ? arena_printf(w->model->arena, " || !flying[%d]", flight->twin->index) : "";
  put_line(w, (Line){.event = event, .threat = flight}, "%sassert(!flying[%d]%s);", in_step(w),
           flight->index, twin);
}

static void write_touch(Writer *w, const Event *event) {
  VEC_EACH (each, event->region->threats) {
    const Flight *threat = *each;
    if ((!threat->writes && !event->writes) || threat->actor == event->actor) continue;
    if (w->checked[threat->index] == w->stretch) continue;
    w->checked[threat->index] = w->stretch;
    assert_over(w, event, threat);
  }
  const Flight *flight = event->flight;
  if (!flight || !flight->matters) return;
  put_line(w, (Line){.event = event}, "%sflying[%d] = 1;", in_step(w), flight->index);
  if (flight->twin) put_line(w, (Line){0}, "    flying[%d] = 1;", flight->twin->index);
  w->checked[flight->index] = 0;
  if (is_visible(w->model, event)) end_step(w);
  if (!flight->semaphore) put_line(w, (Line){0}, "%sflying[%d] = 0;", in_step(w), flight->index);
}

static void write_add(Writer *w, const Event *event) {
  const Semaphore *semaphore = event->semaphore;
  put_line(w, (Line){.event = event}, "%ssem%d = sem%d + %" PRId64 ";", in_step(w),
           semaphore->index, semaphore->index, units(semaphore, event->amount));
  VEC_EACH (arrival, semaphore->arrivals)
    if (semaphore->polled && arrival->amount == event->amount)
      put_line(w, (Line){0}, "    late%d++;", arrival->index);
  w->has_sent |= is_visible(w->model, event);
  if (w->has_sent && w->model->has_polls) end_step(w);
}

// What has really landed on a polled semaphore.
static const char *landed(Writer *w, const Semaphore *semaphore) {
  Text text = {.arena = w->model->arena};
  text_printf(&text, "sem%d", semaphore->index);
  VEC_EACH (arrival, semaphore->arrivals)
    text_printf(&text, " - %" PRId64 " * late%d", units(semaphore, arrival->amount),
                arrival->index);
  return text_string(&text);
}

// Any number of late arrivals land, and at least those that a wait has taken.
static void write_landings(Writer *w, const Semaphore *semaphore) {
  put_line(w, (Line){0}, "%sskip; do", in_step(w));
  VEC_EACH (arrival, semaphore->arrivals)
    put_line(w, (Line){0}, "    :: late%d > 0 -> late%d--", arrival->index, arrival->index);
  put_line(w, (Line){0}, "    :: %s >= 0 -> break", landed(w, semaphore));
  put_line(w, (Line){0}, "    od; skip;");
}

static void write_wait(Writer *w, const Event *event) {
  const Semaphore *semaphore = event->semaphore;
  int index = semaphore->index;
  int64_t amount = units(semaphore, event->amount);
  put_line(w, (Line){.event = event}, "%ssem%d >= %" PRId64 "; sem%d = sem%d - %" PRId64 ";",
           in_step(w), index, amount, index, index, amount);
  w->stretch++; // others run while it is blocked
  Flight *const *flights = semaphore->flights.items;
  for (int first = 0, end = 0; first < semaphore->flights.count; first = end) {
    while (end < semaphore->flights.count && flights[end]->amount == flights[first]->amount) end++;
    int64_t limit = units(semaphore, flights[first]->amount);
    int from = flights[first]->index, last = flights[end - 1]->index;
    if (from == last)
      put_line(w, (Line){0}, "    flying[%d] = flying[%d] && sem%d >= %" PRId64 ";", from, from,
               index, limit);
    else
      put_line(w, (Line){0}, "    order(sem%d >= %" PRId64 ", %d, %d);", index, limit, from, last);
  }
  if (semaphore->polled) write_landings(w, semaphore);
}

static void write_close(Writer *w, const Event *event) {
  VEC_EACH (semaphore, event->memory->semaphores)
    put_line(w, (Line){.event = event, .left_over = *semaphore}, "%sassert(sem%d == 0);",
             in_step(w), (*semaphore)->index);
  VEC_EACH (region, event->memory->regions)
    VEC_EACH (flight, (*region)->flights) assert_over(w, event, *flight);
}

static void write_path(Writer *w, const Event *first);

// Polling while something is still to land is no sign of being stuck.
static void write_poll(Writer *w, const Event *event) {
  const Semaphore *semaphore = event->semaphore;
  write_landings(w, semaphore);
  put_line(w, (Line){.event = event}, "    seen = %s; hopeful = seen != sem%d;",
           landed(w, semaphore), semaphore->index);
  end_step(w);
  put_line(w, (Line){0}, "  if :: hopeful -> progress%d: hopeful = 0 :: else fi;", event->index);
  put_line(w, (Line){0}, "  if");
  for (int i = 0; i < event->outcomes.count; i++)
    put_line(w, (Line){.event = event, .is_outcome = true, .value = i * event->amount},
             "  :: seen %s %" PRId64 " -> seen = 0; goto at%d",
             w->out->reads_ahead && !event->never_read[i] ? "<=" : "==",
             i ? units(semaphore, i * event->amount) : 0, event->outcomes.items[i]->index);
  if (!w->out->reads_ahead)
    put_line(w, (Line){.event = event, .is_unforeseen = true},
             "  :: else -> assert(false); goto end");
  put_line(w, (Line){0}, "  fi;");
  VEC_EACH (outcome, event->outcomes) {
    w->out->has_cycles |= w->open[(*outcome)->index];
    if (w->written[(*outcome)->index]) continue;
    put_line(w, (Line){0}, "at%d:", (*outcome)->index);
    write_path(w, *outcome);
  }
}

static bool is_best_early(const Event *event) {
  if (event->kind != EVENT_TOUCH) return event->kind == EVENT_ADD || event->kind == EVENT_END;
  return event->flight ? event->flight->semaphore != NULL : !event->region->threats.count;
}

static void write_event(Writer *w, const Event *event) {
  if (w->has_sent && !is_best_early(event)) end_step(w);
  if (has_mesh(w->model) && !w->model->has_polls && !w->in_step && !w->is_guarded)
    write_guard(w, event);
  switch (event->kind) {
  case EVENT_TOUCH: write_touch(w, event); break;
  case EVENT_ADD: write_add(w, event); break;
  case EVENT_WAIT: write_wait(w, event); break;
  case EVENT_CLOSE:
    if (!w->out->reads_ahead) write_close(w, event);
    break;
  case EVENT_POLL: write_poll(w, event); break;
  case EVENT_FAULT:
  case EVENT_END:
    if (event->fault && !w->out->reads_ahead)
      put_line(w, (Line){.event = event}, "%sassert(false);", in_step(w));
    put_line(w, (Line){0}, "%sended++; goto end;", in_step(w));
    end_step(w);
    break;
  }
}

// Writes from an event, which has its label if it needs one, to an end or a jump.
static void write_path(Writer *w, const Event *first) {
  const Event *event = first;
  int count = 0;
  for (; event && w->out->lines.count <= MAX_LINES; event = event->next, count++) {
    if (event != first && event->entries > 1) {
      end_step(w);
      w->out->has_cycles |= w->open[event->index];
      put_line(w, (Line){0}, w->written[event->index] ? "  goto at%d;" : "at%d:", event->index);
      if (w->written[event->index]) break;
    }
    if (w->model->has_polls && (event == first || event->entries > 1))
      put_line(w, (Line){0}, "%sskip;", in_step(w));
    w->written[event->index] = w->open[event->index] = true;
    write_event(w, event);
  }
  for (event = first; count--; event = event->next) w->open[event->index] = false;
}

static void open_process(Writer *w) {
  put_line(w, (Line){0}, "active proctype actor%d() {", w->out->processes++);
  if (w->model->has_polls) put_line(w, (Line){0}, "  int seen; bool hopeful;");
}

static void close_process(Writer *w) {
  put_line(w, (Line){0}, "end: false");
  put_line(w, (Line){0}, "}");
}

// Chains share nothing that is in the model, so any one runs, and those that are alike count once.
static void write_chains(Writer *w) {
  Map seen = {.arena = w->model->arena};
  Promela *out = w->out;
  open_process(w);
  put_line(w, (Line){0}, "  if");
  VEC_EACH (actor, w->model->actors) {
    size_t start = out->text.length;
    int lines = out->lines.count;
    put_line(w, (Line){0}, "  :: skip;");
    write_path(w, (*actor)->first);
    if (!map_get(&seen, out->text.bytes + start, out->text.length - start)) {
      map_put(&seen, out->text.bytes + start, out->text.length - start, w);
    } else if (out->lines.count <= MAX_LINES) {
      out->text.length = start;
      out->lines.count = lines;
    }
    if (out->lines.count > MAX_LINES) return;
  }
  put_line(w, (Line){0}, "  fi;");
  close_process(w);
}

static void write_declarations(Writer *w) {
  const Model *model = w->model;
  put_line(w, (Line){0}, "byte ended, flying[%d];", model->flight_count + 1);
  VEC_EACH (semaphore, model->semaphores) {
    put_line(w, (Line){0}, "int sem%d;", (*semaphore)->index);
    VEC_EACH (arrival, (*semaphore)->arrivals)
      if ((*semaphore)->polled) put_line(w, (Line){0}, "int late%d;", arrival->index);
  }
  put_line(w, (Line){0}, "hidden int each;");
  put_line(w, (Line){0},
           "inline order(stays, from, last) { d_step { each = from; do :: each <= last -> "
           "flying[each] = flying[each] && stays; each++ :: else -> break od; skip } }");
}

static void write_ending(Writer *w) {
  put_line(w, (Line){0}, "active proctype ending() {");
  put_line(w, (Line){0}, "%sended == %d;", in_step(w), w->out->processes);
  VEC_EACH (semaphore, w->model->semaphores)
    put_line(w, (Line){.left_over = *semaphore}, "    assert(sem%d == 0);", (*semaphore)->index);
  end_step(w);
  put_line(w, (Line){0}, "}");
}

// Promela's integers have 32 bits.
static bool counts_fit(const Model *model) {
  VEC_EACH (actor, model->actors)
    VEC_EACH (event, (*actor)->events) {
      const Semaphore *semaphore = (*event)->semaphore;
      if (semaphore && semaphore->unit &&
          (units(semaphore, semaphore->total) >= INT32_MAX ||
           units(semaphore, (*event)->amount) >= INT32_MAX))
        return false;
    }
  return true;
}

bool write_promela(Model *model, bool reads_ahead, Promela *promela) {
  *promela = (Promela){.text = {.arena = model->arena}, .reads_ahead = reads_ahead};
  Writer w = {.model = model, .out = promela, .stretch = 1};
  w.written = NEW_ARRAY(model->arena, bool, model->event_count);
  w.open = NEW_ARRAY(model->arena, bool, model->event_count);
  w.checked = NEW_ARRAY(model->arena, int, model->flight_count);
  w.balances = NEW_ARRAY(model->arena, Balance, model->semaphores.count);
  write_declarations(&w);
  if (!has_mesh(model)) write_chains(&w);
  for (int i = 0; has_mesh(model) && i < model->actors.count; i++) {
    open_process(&w);
    write_path(&w, model->actors.items[i]->first);
    close_process(&w);
  }
  if (!reads_ahead) write_ending(&w);
  const char *excess = promela->lines.count > MAX_LINES     ? "its model has too many steps"
                       : promela->processes > MAX_PROCESSES ? "Spin cannot run so many devices"
                       : !counts_fit(model)                 ? "a semaphore counts past 2^31"
                                                            : NULL;
  if (excess) report_cut_short(model, excess);
  return !excess;
}
