// Arrivals may land in any order, so a wait is ordered after an event only if the arrivals that do
// not follow that event are too few to satisfy it. What a wait leaves in the semaphore is the
// slack: the event is ordered exactly when the arrivals that follow it add up to more than that.
#include "backend/interp/semaphores.h"

#include "backend/interp/faults.h"
#include "backend/interp/observe.h"
#include "backend/interp/scheduler.h"
#include "backend/interp/scratch.h"
#include "backend/interp/transfers.h"

#include <inttypes.h>
#include <string.h>

View *new_semaphores(const Arena *arena, Elem elem, int rank, const int64_t *dims) {
  Strided shape = dense_strided(rank, dims);
  int64_t count = strided_count(&shape);
  View *view = new_memory(arena, elem, shape, count, heap_alloc(arena, count, sizeof(Semaphore)));
  view->memory->owns_elements = true;
  return view;
}

Semaphore *semaphore_at(const View *view) {
  return (Semaphore *)view->memory->elements + view->shape.offset;
}

int64_t semaphore_value(const View *view) { return semaphore_at(view)->value; }

const char *semaphore_text(Arena *arena, const View *view) {
  const Memory *memory = view->memory;
  return arena_printf(arena, "`%s%s`", memory->name,
                      memory->shape.rank ? element_text(arena, &memory->shape, view->shape.offset)
                                         : "");
}

// What the core does after this is not ordered before whoever learns of the copy.
static int64_t *copy_clock(Core *core) {
  Launch *launch = core->launch;
  int64_t *copy = launch->spare_clocks.count > 0
                      ? launch->spare_clocks.items[--launch->spare_clocks.count]
                      : NEW_ARRAY(&launch->arena, int64_t, launch->core_count);
  memcpy(copy, core->clock, (size_t)launch->core_count * sizeof *copy);
  core->clock[core->index]++;
  return copy;
}

bool add_arrival(Frame *frame, Core *owner, const View *view, Arrival arrival) {
  Semaphore *semaphore = semaphore_at(view);
  if (arrival.amount == 0) return true;
  if (__builtin_add_overflow(semaphore->value, arrival.amount, &semaphore->value)) {
    fault(frame, CODE_SEMAPHORE, arrival.op->loc, "%s overflows",
          semaphore_text(frame->run->arena, view));
    return false;
  }
  semaphore->last_added_by = arrival.op;
  if (arrival.transfer) semaphore->unseen += arrival.amount;
  frame->core->changes++;
  // A core learns nothing from its own signal.
  if (arrival.transfer || owner != frame->core) {
    arrival.sender = frame->core;
    arrival.clock = copy_clock(frame->core);
    VEC_PUSH(&owner->launch->arena, semaphore->arrivals, arrival);
  }
  if (owner != frame->core) wake_core(owner);
  return true;
}

Core *named_peer(Frame *frame, const Op *op) {
  Launch *launch = frame->core->launch;
  int64_t id = 0;
  if (!deciding_int(frame, VEC_LAST(op->args), op->loc, "a device", &id)) return NULL;
  if (id >= 0 && id < launch->core_count) return &launch->cores[id];
  fault(frame, CODE_OUT_OF_BOUNDS, op->loc, "device %" PRId64 " is outside the mesh, which has %d",
        id, launch->core_count);
  return NULL;
}

static bool read_count(Frame *frame, const Op *op, int64_t *count) {
  if (!deciding_int(frame, op_arg(op, 1), op->loc, "a semaphore's count", count)) return false;
  if (*count < 0) fault(frame, CODE_SEMAPHORE, op->loc, "the count is negative: %" PRId64, *count);
  return *count >= 0;
}

bool run_signal(Frame *frame, const Op *op) {
  Arrival arrival = {.op = op, .time = trace_now(frame->core)};
  if (!read_count(frame, op, &arrival.amount)) return false;
  if (op->code == OP_SIGNAL)
    return add_arrival(frame, frame->core, view_of(frame, op_arg(op, 0)), arrival);
  Core *peer = named_peer(frame, op);
  View *semaphore = peer ? view_on_peer(frame, op, op_arg(op, 0), peer) : NULL;
  bool ok = semaphore && add_arrival(frame, peer, semaphore, arrival);
  release_view(semaphore);
  return ok;
}

// The latest time of the core `other` that every way of satisfying the wait comes after.
static int64_t latest_certain(const Semaphore *semaphore, int other, int64_t known) {
  int64_t high = known;
  VEC_EACH (arrival, semaphore->arrivals)
    if (arrival->clock[other] > high) high = arrival->clock[other];
  if (semaphore->value == 0) return high;
  while (known < high) {
    int64_t middle = high - (high - known) / 2;
    Wide after = 0;
    VEC_EACH (arrival, semaphore->arrivals)
      if (arrival->clock[other] >= middle) after += arrival->amount;
    if (after > semaphore->value)
      known = middle;
    else
      high = middle - 1;
  }
  return known;
}

static bool tells_nothing_new(const Core *core, const int64_t *clock) {
  for (int other = 0; other < core->launch->core_count; other++)
    if (clock[other] > core->clock[other]) return false;
  return true;
}

// Learns what the wait that has just taken its amount must have come after.
static bool order_arrivals(Frame *frame, const Op *wait, Semaphore *semaphore) {
  Core *core = frame->core;
  Launch *launch = core->launch;
  for (int other = 0; other < launch->core_count; other++)
    core->clock[other] = latest_certain(semaphore, other, core->clock[other]);
  int kept = 0;
  double time = 0;
  VEC_EACH (arrival, semaphore->arrivals) {
    bool is_ordered = arrival->transfer ? arrival->amount > semaphore->value
                                        : tells_nothing_new(core, arrival->clock);
    if (!is_ordered) {
      semaphore->arrivals.items[kept++] = *arrival;
      continue;
    }
    if (arrival->transfer && !complete_transfer(frame, wait, arrival)) return false;
    if (arrival->time > time) time = arrival->time;
    VEC_PUSH(&launch->arena, launch->spare_clocks, arrival->clock);
  }
  semaphore->arrivals.count = kept;
  trace_wait(core, "wait", time);
  return true;
}

bool run_wait(Frame *frame, const Op *op) {
  Core *core = frame->core;
  core->awaited = view_of(frame, op_arg(op, 0));
  if (op->code == OP_WAIT_BYTES)
    core->needed = view_bytes(view_of(frame, op_arg(op, 1)));
  else if (!read_count(frame, op, &core->needed))
    return false;
  if (core->needed == 0) return true;
  if (!pause_core(core, CORE_WAITING, op)) return false;
  Semaphore *semaphore = semaphore_at(core->awaited);
  semaphore->value -= core->needed;
  semaphore->unseen = 0;
  core->changes++;
  return order_arrivals(frame, op, semaphore);
}

// A copy lands just after the first read that could have seen it, so that a poll ends but one look
// proves nothing.
bool run_sem_read(Frame *frame, const Op *op) {
  const View *view = view_of(frame, op_arg(op, 0));
  if (view->memory->is_shared && !pause_core(frame->core, CORE_READY, op)) return false;
  Semaphore *semaphore = semaphore_at(view);
  set_index(frame, op_result(op), semaphore->value - semaphore->unseen);
  if (semaphore->unseen) frame->core->changes++;
  semaphore->unseen = 0;
  return true;
}

bool check_settled(Frame *frame, const View *semaphores, const char *ending) {
  Memory *memory = semaphores->memory;
  for (View one = {.memory = memory}; one.shape.offset < memory->capacity; one.shape.offset++) {
    const Semaphore *semaphore = semaphore_at(&one);
    if (semaphore->value == 0) continue;
    bool is_copy = memory->elem == ELEM_DMA_SEM;
    Loc adder = semaphore->last_added_by->loc;
    Diagnostic *left =
        fault(frame, CODE_SEMAPHORE, memory->declared_at ? *memory->declared_at : adder,
              "%s is left with %" PRId64 "%s when %s ends", semaphore_text(frame->run->arena, &one),
              semaphore->value, is_copy ? " bytes" : "", ending);
    if (memory->declared_at) add_note(left, adder, "this was the last to add to it");
    add_help(left, "wait for every %s, or the next use of the semaphore would start from that",
             is_copy ? "copy that is started" : "signal");
    return false;
  }
  return true;
}
