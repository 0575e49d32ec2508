// Tells the fault that a search found, and the interleaving that leads to it, in source lines.
#include "backend/verify/spin.h"

#include <inttypes.h>

enum { MAX_TOLD = 16 }; // events of the interleaving

typedef struct Story {
  const Model *model;
  const Promela *promela;
  const Search *search;
} Story;

static const Line *line_at(const Story *s, int turn) {
  return &s->promela->lines.items[s->search->trail.items[turn]];
}

static const char *subject(const Story *s, const Event *event) {
  const char *where = whereabouts(s->model, event);
  return *where ? where : "the kernel";
}

static const char *amount_text(const Story *s, const Semaphore *semaphore, int64_t amount) {
  const Value *root = semaphore->memory->root;
  return arena_printf(s->model->arena, "%" PRId64 "%s", amount,
                      root && root->type->elem == ELEM_DMA_SEM ? " bytes" : "");
}

static const char *held_text(const Story *s, const Semaphore *semaphore) {
  return amount_text(s, semaphore, s->search->counts[semaphore->index] * semaphore->unit);
}

// NULL for a line that a reader need not hear of.
static const char *deed(const Story *s, const Line *line) {
  const Event *event = line->event;
  if (!event || !event->semaphore || line->is_unforeseen) return NULL;
  Arena *arena = s->model->arena;
  const char *name = describe_semaphore(s->model, event->semaphore, event->actor);
  const char *amount =
      amount_text(s, event->semaphore, line->is_outcome ? line->value : event->amount);
  if (event->kind == EVENT_POLL)
    return line->is_outcome ? arena_printf(arena, "reads %s from %s", amount, name) : NULL;
  if (event->kind == EVENT_WAIT) return arena_printf(arena, "takes %s from %s", amount, name);
  if (op_info(event->op->code)->rule != RULE_COPY)
    return arena_printf(arena, "signals %s to %s", amount, name);
  bool only_sent = event->op->code == OP_REMOTE_START && event->next->op == event->op &&
                   event->next->kind == EVENT_ADD && event->next->step == event->step;
  return only_sent ? NULL : arena_printf(arena, "starts a copy that adds %s to %s", amount, name);
}

static void tell_interleaving(const Story *s, Diagnostic *error) {
  VEC(const Line *) deeds = {0};
  for (int turn = 0; turn < s->search->trail.count; turn++) {
    const Line *line = line_at(s, turn);
    if ((!turn || line != line_at(s, turn - 1)) && deed(s, line))
      VEC_PUSH(s->model->arena, deeds, line);
  }
  for (int i = deeds.count > MAX_TOLD ? deeds.count - MAX_TOLD : 0; i < deeds.count; i++)
    add_note(error, deeds.items[i]->event->loc, "event %d of %d: %s %s", i + 1, deeds.count,
             subject(s, deeds.items[i]->event), deed(s, deeds.items[i]));
}

// The last event of the trail that started the flight, or else added to the semaphore.
static const Event *culprit(const Story *s, const Flight *flight, const Semaphore *semaphore) {
  for (int turn = s->search->trail.count - 1; turn >= 0; turn--) {
    const Line *line = line_at(s, turn);
    const Event *event = line->event;
    if (!event || line->threat) continue;
    if (flight ? event->flight == flight
               : event->kind == EVENT_ADD && event->semaphore == semaphore)
      return event;
  }
  return NULL;
}

static const char *race_help(const Story *s, const Flight *threat, const Event *access,
                             const Event *start) {
  if (s->promela->reads_ahead)
    return "`sem_read` orders nothing, even when it sees the signal: `wait` for that first";
  if (!threat->semaphore) return "give each core its own part, or order them with a semaphore";
  if (start->actor != access->actor ||
      (has_mesh(s->model) && threat->semaphore->memory->owner != access->actor->index))
    return "make the sender wait for a signal that the buffer is free, and wait for each copy "
           "before its buffer is used";
  return "wait for the copy first; a wait orders it only if no other copy on its semaphore could "
         "supply the bytes";
}

static Diagnostic *report_race(const Story *s, const Event *access, const Flight *threat) {
  const Model *model = s->model;
  const Event *start = culprit(s, threat, NULL);
  const char *region = describe_region(model, access->region, access->actor),
             *flown = describe_region(model, threat->region, access->actor);
  const char *verb = threat->writes ? "writing" : "reading";
  bool is_guess = (access->region->guessed && !region_within(access->region, threat->region)) ||
                  (threat->region->guessed && !region_within(threat->region, access->region));
  Diagnostic *error = report_error(
      model->c->diagnostics, is_guess ? CODE_NOT_CONSTANT : CODE_RACE, access->loc,
      "%s %s %s%s%s while %s may be %s %s", subject(s, access), access->writes ? "writes" : "reads",
      is_guess ? "a part that data picks of " : "", region,
      access->op->grid ? ", to move a block," : "", threat->semaphore ? "a copy" : "another core",
      verb, same_string(region, flown) ? "it" : flown);
  add_note(error, start->loc, "%s starts %s %s here", subject(s, start), verb,
           describe_region(model, threat->region, start->actor));
  add_help(error, "%s",
           is_guess ? "give the model a constant for the index, with `assume(value, constant)`"
                    : race_help(s, threat, access, start));
  return error;
}

// As in a run, a copy that outlasts only its buffer races with the next use of that memory.
static Code left_in_flight_code(const Line *line) {
  const Semaphore *semaphore = line->threat->semaphore;
  for (const Event *event = line->event; semaphore && event; event = event->next) {
    if (event->kind == EVENT_WAIT && event->semaphore == semaphore) return CODE_RACE;
    if (event->kind == EVENT_POLL ||
        (event->kind == EVENT_CLOSE && event->memory == semaphore->memory))
      break;
  }
  return CODE_SEMAPHORE;
}

static Diagnostic *report_left_over(const Story *s, const Line *line) {
  const Model *model = s->model;
  const Event *last = culprit(s, line->threat, line->left_over);
  const char *ending = line->event       ? "its scope ends"
                       : has_mesh(model) ? "all devices have ended"
                                         : "the chain ends";
  Diagnostic *error = line->threat
                          ? report_error(model->c->diagnostics, left_in_flight_code(line),
                                         last->loc, "this copy may still be using %s when %s",
                                         describe_region(model, line->threat->region, NULL), ending)
                          : report_error(model->c->diagnostics, CODE_SEMAPHORE, last->loc,
                                         "%s is left at %s when %s",
                                         describe_semaphore(model, line->left_over, NULL),
                                         held_text(s, line->left_over), ending);
  add_help(error, "match each signal and each side of a copy with a wait, on every path");
  return error;
}

// One wait or poll is the error, and the others that are stuck are its notes.
static Diagnostic *add_stuck(const Story *s, Diagnostic *error, const Event *event) {
  const Model *model = s->model;
  const Semaphore *semaphore = event->semaphore;
  const char *doing = "polls";
  if (event->kind == EVENT_WAIT)
    doing = arena_printf(model->arena, "waits to take %s from",
                         amount_text(s, semaphore, event->amount));
  const char *what =
      arena_printf(model->arena, "%s %s %s, which stays at %s", subject(s, event), doing,
                   describe_semaphore(model, semaphore, event->actor), held_text(s, semaphore));
  if (error) {
    add_note(error, event->loc, "meanwhile %s", what);
    return error;
  }
  error = report_error(model->c->diagnostics, CODE_DEADLOCK, event->loc, "%s", what);
  add_help(error, "each wait needs signals or copies that add up to its count, and that do not "
                  "themselves wait for it");
  return error;
}

static Diagnostic *report_deadlock(const Story *s) {
  const Search *search = s->search;
  Diagnostic *error = NULL;
  bool *told = NEW_ARRAY(s->model->arena, bool, s->model->actors.count);
  for (int turn = search->cycle; search->outcome == SEARCH_SPINNING && turn < search->trail.count;
       turn++) {
    const Event *event = line_at(s, turn)->event;
    if (!event || event->kind != EVENT_POLL || told[event->actor->index]) continue;
    told[event->actor->index] = true;
    error = add_stuck(s, error, event);
  }
  for (int i = search->stopped.count - 1; i >= 0; i--) {
    const Event *event = s->promela->lines.items[search->stopped.items[i]].event;
    if (event && event->kind == EVENT_WAIT && !told[event->actor->index] &&
        (!error || error->notes.count < MAX_TOLD))
      error = add_stuck(s, error, event);
  }
  if (error) return error;
  return report_error(s->model->c->diagnostics, CODE_DEADLOCK, s->model->kernel->loc,
                      "`%s` never ends", s->model->kernel->name);
}

// NULL when there is no story to tell.
static Diagnostic *report_assertion(const Story *s) {
  const Line *line = s->search->trail.count ? line_at(s, s->search->trail.count - 1) : &(Line){0};
  if (line->left_over || (line->threat && line->event->kind == EVENT_CLOSE))
    return report_left_over(s, line);
  if (line->threat) return report_race(s, line->event, line->threat);
  if (line->event && line->event->fault) {
    report_again(s->model->c->diagnostics, line->event->fault);
    return line->event->fault->code == CODE_NOT_CONSTANT ? NULL : line->event->fault;
  }
  report_cut_short(s->model, line->is_unforeseen ? "a `sem_read` can give too many values"
                                                 : "Spin found a fault, but could not replay it");
  return NULL;
}

void report_counterexample(const Model *model, const Promela *promela, const Search *search) {
  Story story = {model, promela, search};
  Diagnostic *error =
      search->outcome == SEARCH_ASSERTION ? report_assertion(&story) : report_deadlock(&story);
  if (error) tell_interleaving(&story, error);
}
