// Cores take turns in an order that depends on nothing but the kernel and its data.
#include "backend/interp/scheduler.h"

#include "backend/interp/faults.h"
#include "backend/interp/semaphores.h"

#include <inttypes.h>

enum { MAX_DEADLOCK_NOTES = 4 };

Fiber *start_fiber(Run *run, void (*body)(void *context), void *context) {
  Fiber *fiber = new_fiber(body, context, run->fiber_stack_bytes);
  if (fiber) return fiber;
  report_error(run->c->diagnostics, CODE_LIMIT, run->entry->loc,
               "the system has too few threads to give one to each device");
  run->failed = true;
  return NULL;
}

static bool can_run(const Core *core) {
  if (core->state == CORE_WAITING) return semaphore_value(core->awaited) >= core->needed;
  return core->state == CORE_READY;
}

void wake_core(Core *core) {
  core->changes++;
  if (core->state == CORE_SPINNING) core->state = CORE_READY;
  if (!core->ready_since && can_run(core)) core->ready_since = ++core->launch->turns;
}

// Whether a core that has added to the awaited semaphore can run, and so may add to it again.
static bool may_get_more(const Core *core) {
  if (core->state != CORE_WAITING) return false;
  VEC_EACH (arrival, semaphore_at(core->awaited)->arrivals)
    if (arrival->sender != core && arrival->sender->ready_since) return true;
  return false;
}

// Of those that can run, the one that has been able to for longest; but one that may yet get more
// goes last.
static Core *next_core(Launch *launch) {
  Core *oldest = NULL, *oldest_settled = NULL;
  for (Core *core = launch->cores; core < launch->cores + launch->core_count; core++) {
    if (!core->ready_since) continue;
    if (!oldest || core->ready_since < oldest->ready_since) oldest = core;
    if ((!oldest_settled || core->ready_since < oldest_settled->ready_since) && !may_get_more(core))
      oldest_settled = core;
  }
  return oldest_settled ? oldest_settled : oldest;
}

static const char *stop_text(const Core *core) {
  if (core->state == CORE_SPINNING) return "this loop repeats with nothing changing";
  Arena *arena = core->launch->run->arena;
  return arena_printf(arena, "this wait needs %" PRId64 "%s of %s, which holds %" PRId64,
                      core->needed, core->awaited->memory->elem == ELEM_DMA_SEM ? " bytes" : "",
                      semaphore_text(arena, core->awaited), semaphore_value(core->awaited));
}

static void report_deadlock(Core *first) {
  Launch *launch = first->launch;
  Diagnostic *deadlock = fault(&first->frame, CODE_DEADLOCK, first->stopped_at->loc,
                               "nothing can go on: %s", stop_text(first));
  int notes = 0;
  for (Core *core = first + 1; core < launch->cores + launch->core_count; core++)
    if (core->state != CORE_ENDED && notes++ < MAX_DEADLOCK_NOTES)
      add_note(deadlock, core->stopped_at->loc, "on %s, %s", core_text(core), stop_text(core));
  add_help(deadlock, "each wait needs signals or copies that add up to what it takes, and that "
                     "start without waiting for it");
}

bool pause_core(Core *core, CoreState state, const Op *at) {
  core->state = state;
  core->stopped_at = at;
  // No other core can add to a semaphore that it cannot name, so waiting on would show nothing.
  bool is_private = state == CORE_WAITING && !core->awaited->memory->is_shared;
  if (core->fiber && !(is_private && can_run(core))) {
    if (can_run(core)) core->ready_since = ++core->launch->turns;
    suspend_fiber(core->fiber);
  } else if (state != CORE_ENDED && !can_run(core)) {
    report_deadlock(core);
  }
  core->state = CORE_READY;
  core->ready_since = 0;
  return !core->launch->run->failed;
}

static void core_main(void *context) {
  Core *core = context;
  if (!core->launch->run->failed) run_sequence(&core->frame, core->frame.routine->body, NULL);
  core->state = CORE_ENDED;
}

bool run_cores(Launch *launch) {
  Run *run = launch->run;
  Core *end = launch->cores + launch->core_count;
  if (launch->core_count == 1) {
    core_main(launch->cores);
    return !run->failed;
  }
  for (Core *core = launch->cores; core < end && !run->failed; core++) {
    core->fiber = start_fiber(run, core_main, core);
    core->ready_since = ++launch->turns;
  }
  for (Core *core; !run->failed && (core = next_core(launch));) {
    core->ready_since = 0;
    resume_fiber(core->fiber);
  }
  for (Core *core = launch->cores; core < end && !run->failed; core++)
    if (core->state != CORE_ENDED) report_deadlock(core);
  for (Core *core = launch->cores; core < end; core++) finish_fiber(core->fiber);
  return !run->failed;
}
