// Builtins for copies, semaphores and the devices of a mesh.
#include "frontend/builtins/builtins.h"

#include "ir/query.h"
#include "ir/support/spelling.h"

static Term need_semaphore(Elaborator *e, const Invocation *call, Term term, Elem elem) {
  const char *what = arena_printf(e->c->arena, "the semaphore of `%s`", call->name);
  if (term.kind != TERM_VIEW || term_elem(term) != elem)
    return refuse_kind(e, term, what, elem == ELEM_SEM ? "a `sem`" : "a `dma_sem`");
  if (term_rank(term) == 0) return is_reachable(e, term) ? term : POISON;
  add_help(refuse(e, CODE_SHAPE, term.span, "%s must be a single one, but this is `%s`", what,
                  type_text(e->c, term)),
           "index it: `%s[0]`", quote(e, term.span));
  return POISON;
}

// Reads the first two arguments into `copy`.
static bool read_ends(Elaborator *e, const Invocation *call, Copy *copy) {
  Term from = copy->from = need_data_view(e, call->args[0], "the source of a copy");
  Term to = copy->to = need_data_view(e, call->args[1], "the destination of a copy");
  if (is_poison(from) || is_poison(to) || !may_write(e, to)) return false;
  bool same_elem = term_elem(from) == term_elem(to);
  if (same_elem && shapes_may_agree(from.value, to.value)) return true;
  add_help(refuse(e, same_elem ? CODE_SHAPE : CODE_TYPE, call->span, "cannot copy `%s` to `%s`",
                  type_text(e->c, from), type_text(e->c, to)),
           "a copy neither converts nor broadcasts: give both views one type and shape");
  return false;
}

static Term descriptor(Elaborator *e, const Copy *copy) {
  return (Term){.kind = TERM_COPY,
                .stage = STAGE_RUN,
                .copy = arena_copy(e->c->arena, copy, 1, sizeof *copy)};
}

static Term apply_copy(Elaborator *e, const Invocation *call) {
  Copy copy = {.sent = need_semaphore(e, call, call->args[2], ELEM_DMA_SEM)};
  return read_ends(e, call, &copy) && !is_poison(copy.sent) ? descriptor(e, &copy) : POISON;
}

static Term apply_sync_copy(Elaborator *e, const Invocation *call) {
  Copy copy = {0};
  if (read_ends(e, call, &copy))
    APPEND(builder_at(e, call->span), OP_COPY, copy.from.value, copy.to.value);
  return no_results();
}

// A position among `count`, as an `int`.
static Term need_position(Elaborator *e, Term term, const char *what, int64_t count) {
  term = need_index(e, term, what);
  if (is_poison(term) || term.stage != STAGE_CONSTANT) return term;
  int64_t position = constant_int(term.value);
  if (position >= 0 && position < count) return term;
  add_help(refuse(e, CODE_OUT_OF_BOUNDS, term.span, "%s is %lld, which is outside the mesh", what,
                  (long long)position),
           "it runs from 0 to %lld", (long long)count - 1);
  return POISON;
}

static Term need_device(Elaborator *e, const Invocation *call, Term to) {
  if (!need_mesh(e, call->span, call->name)) return POISON;
  return need_position(e, to, "the device", device_count(e->b.f) * core_count(e->b.f));
}

static bool is_addressable(Elaborator *e, Term view) {
  if (is_poison(view) || view.memory->addressable) return !is_poison(view);
  add_help(refuse(e, CODE_MEMORY_SPACE, view.span, "another device cannot reach `%s`",
                  view.memory->name),
           "use scratch that the header declares%s",
           elem_is_semaphore(term_elem(view)) ? "" : ", or an operand in `@hbm` or `@any`");
  return false;
}

static Term apply_remote_copy(Elaborator *e, const Invocation *call) {
  Copy copy = {.sent = need_semaphore(e, call, call->args[2], ELEM_DMA_SEM)};
  copy.received = need_semaphore(e, call, call->args[3], ELEM_DMA_SEM);
  Term device = need_device(e, call, call->args[4]);
  copy.device = device.value;
  bool sound =
      read_ends(e, call, &copy) && is_addressable(e, copy.to) && is_addressable(e, copy.received);
  return sound && !is_poison(copy.sent) && !is_poison(device) ? descriptor(e, &copy) : POISON;
}

// NULL after a fault.
static const Copy *need_copy(Elaborator *e, const Invocation *call) {
  Term term = call->args[0];
  if (term.kind != TERM_COPY) {
    refuse_kind(e, term, argument_of(e, call), "a copy descriptor");
    return NULL;
  }
  Term views[] = {term.copy->from, term.copy->to, term.copy->sent};
  for (int n = 0; n < COUNT_OF(views); n++) {
    views[n].span = term.span;
    if (!is_reachable(e, views[n])) return NULL;
  }
  return term.copy;
}

static Term apply_start(Elaborator *e, const Invocation *call) {
  const Copy *copy = need_copy(e, call);
  Builder *b = builder_at(e, call->span);
  if (copy && copy->device)
    APPEND(b, OP_REMOTE_START, copy->from.value, copy->to.value, copy->sent.value,
           copy->received.value, copy->device);
  else if (copy)
    APPEND(b, OP_COPY_START, copy->from.value, copy->to.value, copy->sent.value);
  return no_results();
}

static Term wait_for_copy(Elaborator *e, const Invocation *call, bool for_sending,
                          bool for_receipt) {
  const Copy *copy = need_copy(e, call);
  if (!copy) return POISON;
  Builder *b = builder_at(e, call->span);
  if (copy->device) {
    if (for_sending) APPEND(b, OP_WAIT_BYTES, copy->sent.value, copy->from.value);
    if (for_receipt) APPEND(b, OP_WAIT_BYTES, copy->received.value, copy->to.value);
  } else if (for_sending && for_receipt) {
    APPEND(b, OP_WAIT_BYTES, copy->sent.value, copy->to.value);
  } else {
    add_help(refuse(e, CODE_TYPE, call->span, "`%s` takes a `remote_copy`, but this copy is local",
                    call->name),
             "write `wait(...)`");
  }
  return no_results();
}

static Term apply_wait_send(Elaborator *e, const Invocation *call) {
  return wait_for_copy(e, call, true, false);
}
static Term apply_wait_recv(Elaborator *e, const Invocation *call) {
  return wait_for_copy(e, call, false, true);
}

static Term need_count(Elaborator *e, Term count) {
  return is_given(count) ? need_index(e, count, "the count of a semaphore") : int_term(e->c, 1);
}

static Term wait_for_bytes(Elaborator *e, const Invocation *call) {
  Term semaphore = need_semaphore(e, call, call->args[0], ELEM_DMA_SEM);
  if (call->args[1].kind != TERM_VIEW) {
    add_help(refuse(e, CODE_TYPE, call->span,
                    "a `dma_sem` counts bytes, so `wait` needs the view that was copied"),
             "write `wait(%s, view)`, or wait on the copy descriptor",
             quote(e, call->args[0].span));
    return POISON;
  }
  Term view = need_data_view(e, call->args[1], "what is waited for");
  if (!is_poison(semaphore) && !is_poison(view))
    APPEND(builder_at(e, call->span), OP_WAIT_BYTES, semaphore.value, view.value);
  return no_results();
}

static Term apply_wait(Elaborator *e, const Invocation *call) {
  Term target = call->args[0];
  if (target.kind == TERM_COPY && !is_given(call->args[1]))
    return wait_for_copy(e, call, true, true);
  if (target.kind == TERM_COPY) {
    refuse(e, CODE_CALL, call->span, "`wait` takes a copy descriptor alone");
    return POISON;
  }
  if (target.kind != TERM_VIEW || !elem_is_semaphore(term_elem(target)))
    return refuse_kind(e, target, argument_of(e, call), "a copy descriptor or a semaphore");
  if (term_elem(target) == ELEM_DMA_SEM) return wait_for_bytes(e, call);
  Term semaphore = need_semaphore(e, call, target, ELEM_SEM), count = need_count(e, call->args[1]);
  if (!is_poison(semaphore) && !is_poison(count))
    APPEND(builder_at(e, call->span), OP_WAIT, semaphore.value, count.value);
  return no_results();
}

static Term apply_signal(Elaborator *e, const Invocation *call) {
  Term semaphore = need_semaphore(e, call, call->args[0], ELEM_SEM),
       count = need_count(e, call->args[1]);
  if (is_poison(semaphore) || is_poison(count)) return POISON;
  if (!is_given(call->args[2])) {
    APPEND(builder_at(e, call->span), OP_SIGNAL, semaphore.value, count.value);
    return no_results();
  }
  Term device = need_device(e, call, call->args[2]);
  if (!is_poison(device) && is_addressable(e, semaphore))
    APPEND(builder_at(e, call->span), OP_REMOTE_SIGNAL, semaphore.value, count.value, device.value);
  return no_results();
}

static Term apply_sem_read(Elaborator *e, const Invocation *call) {
  Term given = call->args[0];
  bool counts_bytes = given.kind == TERM_VIEW && term_elem(given) == ELEM_DMA_SEM;
  Term semaphore = need_semaphore(e, call, given, counts_bytes ? ELEM_DMA_SEM : ELEM_SEM);
  if (is_poison(semaphore)) return POISON;
  Builder *b = builder_at(e, call->span);
  return value_term(
      add_result(b, APPEND(b, OP_SEM_READ, semaphore.value), scalar_type(e->c, ELEM_I32)),
      STAGE_RUN);
}

static Term apply_delay(Elaborator *e, const Invocation *call) {
  Term time = need_index(e, call->args[0], "a delay");
  if (!is_poison(time)) APPEND(builder_at(e, call->span), OP_DELAY, time.value);
  return no_results();
}

static Term apply_barrier_sem(Elaborator *e, const Invocation *call) {
  Builder *b = builder_at(e, call->span);
  Op *op = append_op(b, OP_BARRIER_SEM, 0, NULL);
  Memory *memory = NEW(e->c->arena, Memory);
  *memory = (Memory){.name = "barrier_sem()", .space = SPACE_SMEM, .addressable = true};
  return shaped_term(adopt_result(b, op, new_shaped_value(b, ELEM_SEM, SPACE_SMEM, 0, NULL)), NULL,
                     memory);
}

static Term apply_device_id(Elaborator *e, const Invocation *call) {
  Builder *b = builder_at(e, call->span);
  Value *position = index_constant(e->c, 0);
  VEC_EACH (axis, e->b.f->mesh)
    position =
        build_binary(b, OP_ADD, build_with_int(b, OP_MUL, position, axis->length), axis->index);
  return weak_term(position, STAGE_RUN);
}

static bool set_coordinate(Elaborator *e, const Argument *argument, Value **coordinates) {
  StringList names = {0};
  VEC_EACH (axis, e->b.f->mesh) VEC_PUSH(e->c->arena, names, axis->name);
  int axis = argument->name ? index_of_name(names, argument->name) : -1;
  if (axis < 0 || coordinates[axis]) {
    add_help(refuse(e, CODE_CALL, argument->span,
                    "`device` takes each axis of the mesh by name, at most once"),
             "the axes are %s: write `device(%s = ...)`", list_names(e->c->arena, names, "and"),
             e->b.f->mesh.items[0].name);
    return false;
  }
  coordinates[axis] = need_position(e, evaluate_one(e, argument->value), "a coordinate",
                                    e->b.f->mesh.items[axis].length)
                          .value;
  return coordinates[axis];
}

static Term apply_device(Elaborator *e, const Invocation *call) {
  int count = e->b.f->mesh.count;
  Value **coordinates = NEW_ARRAY(e->c->arena, Value *, count);
  VEC_EACH (argument, call->call->arguments)
    if (!set_coordinate(e, argument, coordinates)) return POISON;
  for (int axis = 0; axis < count; axis++)
    if (!coordinates[axis]) coordinates[axis] = e->b.f->mesh.items[axis].index;
  Builder *b = builder_at(e, call->span);
  return weak_term(
      add_result(b, append_op(b, OP_DEVICE, count, coordinates), scalar_type(e->c, ELEM_I64)),
      STAGE_RUN);
}

enum { ACTS_ON_VIEWS = KEEPS_VIEWS | NEEDS_STEP };

const Builtin SYNC_BUILTINS[] = {
    {"copy", "src dst s", apply_copy, .flags = ACTS_ON_VIEWS},
    {"sync_copy", "src dst", apply_sync_copy, .flags = ACTS_ON_VIEWS},
    {"remote_copy", "src dst sent received to", apply_remote_copy, .flags = ACTS_ON_VIEWS},
    {"start", "c", apply_start, .flags = ACTS_ON_VIEWS},
    {"wait", "s n?", apply_wait, .flags = ACTS_ON_VIEWS},
    {"wait_send", "c", apply_wait_send, .flags = ACTS_ON_VIEWS},
    {"wait_recv", "c", apply_wait_recv, .flags = ACTS_ON_VIEWS},
    {"signal", "s n? =to?", apply_signal, .flags = ACTS_ON_VIEWS},
    {"sem_read", "s", apply_sem_read, .flags = ACTS_ON_VIEWS},
    {"delay", "ns", apply_delay, .flags = NEEDS_STEP},
    {"barrier_sem", "", apply_barrier_sem, .flags = NEEDS_STEP | NEEDS_MESH},
    {"device_id", "", apply_device_id, .flags = NEEDS_MESH},
    {"device", "...", apply_device, .flags = NEEDS_MESH | READS_SYNTAX},
    {0},
};
