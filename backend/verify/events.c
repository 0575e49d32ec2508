// Turns the tracer's operations on memory and semaphores into events.
#include "backend/verify/tracer.h"

#include "ir/query.h"

#include <inttypes.h>

enum { MAX_OUTCOMES = 256 };

static bool is_replaying(const Tracer *t) { return t->polls_made < t->path.outcomes.count; }

static const char *step_text(Tracer *t) {
  if (t->step) return t->step;
  t->step = "";
  VEC_EACH (index, t->indices)
    t->step =
        arena_printf(t->model->arena, "%s%s%s=%" PRId64, t->step, *t->step ? ", " : "",
                     (*index)->name ? (*index)->name : "_", scalar_int(traced(t, *index).scalar));
  return t->step;
}

Event *add_event(Tracer *t, Event contents) {
  if (is_replaying(t)) return NULL;
  Model *model = t->model;
  Event *event = arena_copy(model->arena, &contents, 1, sizeof contents);
  event->index = model->event_count++;
  event->actor = t->actor;
  event->step = step_text(t);
  event->entries = 1;
  if (!event->loc.source && event->op) event->loc = event->op->loc;
  *t->link = event;
  t->link = &event->next;
  VEC_PUSH(model->arena, t->actor->events, event);
  count_event(model, event);
  return event;
}

Diagnostic *add_fault_event(Tracer *t, Code code, Loc loc, const char *format, ...) {
  Arena *arena = t->model->c->arena;
  va_list arguments;
  va_start(arguments, format);
  Diagnostic *fault =
      report_v(&(Diagnostics){.arena = arena}, SEVERITY_ERROR, code, loc, format, arguments);
  va_end(arguments);
  const Event *event = add_event(t, (Event){.kind = EVENT_FAULT, .loc = loc, .fault = fault});
  const char *where = whereabouts(t->model, event);
  if (*where && code != CODE_NOT_CONSTANT)
    fault->message =
        arena_printf(arena, "%s, %s %s", fault->message, *t->actor->name ? "on" : "at", where);
  return fault;
}

bool fault_of_data(Tracer *t, const Op *op, const char *what, const Value *data) {
  Diagnostic *fault = add_fault_event(t, CODE_NOT_CONSTANT, op->loc,
                                      "data decides %s, and the model has none", what);
  if (data->op) add_note(fault, data->op->loc, "the data is read here");
  add_help(fault, "give the model a constant for it, with `assume(value, constant)`");
  VEC_EACH (param, t->outline->f->params)
    if (param->value == data)
      add_help(fault, "give the param a value, as in `%s=1`, or use `assume(%s, 1)`", param->name,
               param->name);
  return false;
}

// With a semaphore in `flight`, the access lasts until a wait on that.
static void touch_on(Tracer *t, Event event, const View *view, int owner, Flight flight) {
  if (is_replaying(t) || !t->outline->uses[view->root->id].watched) return;
  bool guessed = false;
  for (int axis = 0; axis < view->root->type->rank; axis++) {
    if (view->spans[axis].count < 1) return;
    guessed |= view->guessed[axis];
  }
  Memory *memory = memory_behind(t, view->root, owner);
  event.kind = EVENT_TOUCH;
  flight.region = event.region = intern_region(t->model, memory, view->spans, guessed);
  flight.writes = event.writes;
  if (!flight.semaphore && memory->is_operand && core_count(t->outline->f) > 1)
    flight.actor = t->actor;
  if (flight.semaphore || flight.actor) event.flight = intern_flight(t->model, flight);
  add_event(t, event);
}

void trace_access(Tracer *t, const Op *op, Loc loc, const View *view, bool writes) {
  touch_on(t, (Event){.op = op, .loc = loc, .writes = writes}, view, t->position, (Flight){0});
}

static void touch_arg(Tracer *t, const Op *op, int arg, bool writes) {
  const Value *view = op_arg(op, arg);
  if (t->outline->uses[view_root((Value *)view)->id].watched)
    trace_access(t, op, op->loc, traced(t, view).view, writes);
}

static Semaphore *semaphore_arg(Tracer *t, const Op *op, int arg, int owner) {
  const View *view = traced(t, op_arg(op, arg)).view;
  Memory *memory = memory_behind(t, view->root, owner);
  int64_t element = 0;
  for (int axis = 0; view->root && axis < view->root->type->rank; axis++)
    element = element * memory->dims[axis] + view->spans[axis].start;
  return intern_semaphore(t->model, memory, element);
}

static int64_t int_arg(const Tracer *t, const Op *op, int arg) {
  return scalar_int(traced(t, op_arg(op, arg)).scalar);
}

static int64_t view_bytes(const Tracer *t, const Value *view) {
  Array shape = {.elem = view->type->elem, .rank = view->type->rank};
  for (int axis = 0; axis < shape.rank; axis++)
    shape.dims[axis] = scalar_int(traced(t, view->dims[axis]).scalar);
  return array_bytes(&shape);
}

// The data that an operation's arguments depend on, or NULL. A wait asks only for its view's size.
static const Value *data_in_args(const Tracer *t, const Op *op) {
  const Value *data = NULL;
  for (int i = 0; !data && i < op->args.count; i++) {
    const Value *arg = op_arg(op, i);
    if (op->code != OP_WAIT_BYTES || i == 0) data = traced(t, arg).data;
    for (int axis = 0; !data && axis < arg->type->rank; axis++)
      data = traced(t, arg->dims[axis]).data;
  }
  return data;
}

// The position that the operation's last argument names, or this one's; -1 after a fault.
static int target_of(Tracer *t, const Op *op) {
  if (op_info(op->code)->effects != EFFECTS_TALKS) return t->position;
  const Function *f = t->outline->f;
  int64_t target = int_arg(t, op, op->args.count - 1);
  if (target >= 0 && target < device_count(f) * core_count(f)) return (int)target;
  add_fault_event(t, CODE_OUT_OF_BOUNDS, op->loc, "device %" PRId64 " is outside the mesh", target);
  return -1;
}

static bool same_lengths(Tracer *t, const Op *op) {
  const Value *from = op_arg(op, 0), *to = op_arg(op, 1);
  for (int axis = 0; axis < from->type->rank; axis++) {
    int64_t one = scalar_int(traced(t, from->dims[axis]).scalar);
    int64_t other = scalar_int(traced(t, to->dims[axis]).scalar);
    if (one == other) continue;
    add_fault_event(t, CODE_SHAPE, op->loc,
                    "this copies %" PRId64 " elements along axis %d to %" PRId64, one, axis, other);
    return false;
  }
  return true;
}

static bool run_sync_copy(Tracer *t, const Op *op) {
  const View *from = traced(t, op_arg(op, 0)).view, *to = traced(t, op_arg(op, 1)).view;
  if (from->root == to->root && boxes_meet(from->spans, to->spans, from->root->type->rank)) {
    add_help(add_fault_event(t, CODE_RACE, op->loc, "this copy writes elements that it also reads"),
             "copy through a scratch buffer");
    return false;
  }
  touch_arg(t, op, 0, false);
  touch_arg(t, op, 1, true);
  return true;
}

static bool run_copy(Tracer *t, const Op *op) {
  int target = target_of(t, op);
  if (target < 0 || !same_lengths(t, op)) return false;
  int64_t bytes = view_bytes(t, op_arg(op, 0));
  if (!bytes) return true;
  if (op->code == OP_COPY) return run_sync_copy(t, op);
  bool remote = op->code == OP_REMOTE_START;
  Semaphore *sent = semaphore_arg(t, op, 2, t->position);
  Semaphore *received = remote ? semaphore_arg(t, op, 3, target) : sent;
  touch_on(t, (Event){.op = op}, traced(t, op_arg(op, 0)).view, t->position,
           (Flight){.semaphore = sent, .amount = bytes, .received = remote ? received : NULL});
  touch_on(t, (Event){.op = op, .writes = true}, traced(t, op_arg(op, 1)).view, target,
           (Flight){.semaphore = received, .amount = bytes});
  if (remote)
    add_event(t, (Event){.kind = EVENT_ADD, .op = op, .semaphore = sent, .amount = bytes});
  add_event(t, (Event){.kind = EVENT_ADD, .op = op, .semaphore = received, .amount = bytes});
  return true;
}

static bool run_count(Tracer *t, const Op *op) {
  int target = target_of(t, op);
  if (target < 0) return false;
  int64_t amount = op->code == OP_WAIT_BYTES ? view_bytes(t, op_arg(op, 1)) : int_arg(t, op, 1);
  if (amount < 0) {
    add_fault_event(t, CODE_SEMAPHORE, op->loc, "the count is negative: %" PRId64, amount);
    return false;
  }
  EventKind kind = op->code == OP_WAIT || op->code == OP_WAIT_BYTES ? EVENT_WAIT : EVENT_ADD;
  if (amount)
    add_event(t, (Event){.kind = kind,
                         .op = op,
                         .semaphore = semaphore_arg(t, op, 0, target),
                         .amount = amount});
  return true;
}

// The values that the last attempt at the model showed the semaphore might have. The search itself
// checks that it has no others.
static void plan_outcomes(Tracer *t, Event *poll) {
  Arena *arena = t->model->arena;
  const Semaphore *draft = same_semaphore(t->model->draft, poll->semaphore);
  int64_t count = 1 + (draft && draft->unit ? draft->total / draft->unit : 0);
  if (count > MAX_OUTCOMES || count < 1) count = MAX_OUTCOMES;
  poll->amount = draft && draft->unit ? draft->unit : 1;
  poll->never_read = NEW_ARRAY(arena, bool, count);
  for (int i = 0; i < count; i++) VEC_PUSH(arena, poll->outcomes, NULL);
  for (int i = 0; i < count; i++) {
    Path path = {.link = &poll->outcomes.items[i]};
    VEC_EACH (outcome, t->path.outcomes) VEC_PUSH(arena, path.outcomes, *outcome);
    VEC_PUSH(arena, path.outcomes, i * poll->amount);
    VEC_PUSH(arena, t->paths, path);
    t->model->work += 100L * path.outcomes.count; // for the memory that it takes
  }
}

static bool run_poll(Tracer *t, const Op *op) {
  if (is_replaying(t)) {
    int64_t value = t->path.outcomes.items[t->polls_made++];
    t->slots[op_result(op)->id] = (Slot){.scalar = int_scalar(ELEM_I32, value)};
    return true;
  }
  Semaphore *semaphore = semaphore_arg(t, op, 0, t->position);
  plan_outcomes(t, add_event(t, (Event){.kind = EVENT_POLL, .op = op, .semaphore = semaphore}));
  return false;
}

// Where in the graph this operation is, when reached with these live values; NULL the first time.
static Event **seen_before(Tracer *t, const Part *part) {
  Arena arena = arena_like(t->model->arena);
  Text state = {.arena = &arena};
  text_append(&state, &part->position, sizeof part->position);
  VEC_EACH (value, t->outline->needed) {
    const Use *use = &t->outline->uses[(*value)->id];
    if (use->born >= part->position || !use->dies || *use->dies < part->position) continue;
    const Slot *slot = &t->slots[(*value)->id];
    uint64_t bits[] = {slot->data != NULL, slot->data ? 0 : slot->scalar.bits};
    text_append(&state, bits, sizeof bits);
    if (slot->view) text_append(&state, slot->view->spans, sizeof slot->view->spans);
  }
  t->model->work += t->outline->needed.count;
  Event **earlier = map_get(&t->states, state.bytes, state.length);
  if (!earlier) map_put(&t->states, state.bytes, state.length, t->link);
  arena_free(&arena);
  return earlier;
}

static bool run_synchronising(Tracer *t, const Part *part) {
  const Op *op = part->op;
  TypeRule rule = op_info(op->code)->rule;
  const Value *data = t->undecided ? t->undecided_by : data_in_args(t, op);
  if (data && op->code == OP_SEM_READ) {
    t->slots[op_result(op)->id].data = data;
    return true;
  }
  const char *noun = rule == RULE_COPY                                ? "copy"
                     : op->code == OP_WAIT || rule == RULE_WAIT_BYTES ? "wait"
                                                                      : "signal";
  if (data)
    return fault_of_data(
        t, op,
        arena_printf(t->model->arena, t->undecided ? "whether this %s happens" : "this %s", noun),
        data);
  Event **earlier = t->outline->polls && !is_replaying(t) ? seen_before(t, part) : NULL;
  if (earlier && *earlier) {
    (*t->link = *earlier)->entries++;
    return false;
  }
  return rule == RULE_COPY       ? run_copy(t, op)
         : rule == RULE_SEM_READ ? run_poll(t, op)
                                 : run_count(t, op);
}

bool trace_effect(Tracer *t, const Part *part) {
  const Op *op = part->op;
  if (synchronises(op->code)) return run_synchronising(t, part);
  if (op->code == OP_LOAD || op->code == OP_PRETEND || op->code == OP_STORE)
    touch_arg(t, op, 0, op->code == OP_STORE);
  if (op->code == OP_RELEASE)
    add_event(t, (Event){.kind = EVENT_CLOSE,
                         .op = op,
                         .memory = memory_behind(t, op_arg(op, 0), t->position)});
  return true;
}
