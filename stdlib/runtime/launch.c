// Runs the chains of a kernel on the threads of a call. Each thread owns a contiguous share, since
// neighbouring chains use the same blocks, and takes it half of what is left at a time. One that
// has finished takes from the others' shares in the same way, which evens out uneven chains.
#include "call.h"

#include "cpu.h"
#include "threads.h"

// Less work than this is done before a second thread could have started on it.
enum { CYCLES_WORTH_A_TEAM = 8000 };

typedef struct Share {
  _Alignas(PK_ALIGNMENT) _Atomic int64_t next;
  int64_t end;
} Share;

typedef struct Work {
  _Alignas(PK_ALIGNMENT) PkRunChains run;
  const PkSlot *frame;
  char *memory;
  int64_t memory_stride, workers;
  Share *shares;
  // The fault that counts is that of the earliest chain, whichever thread meets it when.
  _Atomic int64_t failed_at;
  atomic_bool is_locked;
  int status;
  PkFailure *failure;
} Work;

static void record_failure(Work *work, int64_t first, int status, const PkFailure *failure) {
  while (atomic_exchange(&work->is_locked, true)) pk_pause();
  if (first < work->failed_at) {
    work->failed_at = first;
    work->status = status;
    *work->failure = *failure;
  }
  work->is_locked = false;
}

static void run_share(Work *work, Share *share, char *memory, bool *resumes) {
  int64_t first = atomic_load_explicit(&share->next, memory_order_relaxed);
  while (first < share->end && first < work->failed_at) {
    int64_t end = first + pk_max((share->end - first) / 2, 1);
    if (!atomic_compare_exchange_weak(&share->next, &first, end)) continue;
    PkFailure failure;
    int status = work->run(work->frame, memory, first, end, &failure, *resumes);
    *resumes = status == PK_OK;
    if (status != PK_OK) record_failure(work, first, status, &failure);
    first = end;
  }
}

static void run_worker(void *argument, int64_t worker) {
  Work *work = argument;
  if (worker >= work->workers) return;
  char *memory = work->memory + worker * work->memory_stride;
  bool resumes = false;
  for (int64_t i = 0; i < work->workers; i++)
    run_share(work, &work->shares[(worker + i) % work->workers], memory, &resumes);
}

static int run_on_team(PkCall *call, const PkLaunch *launch, const PkSlot *frame, int64_t chains,
                       int64_t workers, int64_t cycles) {
  Share shares[workers];
  for (int64_t i = 0, first = 0; i < workers; i++) {
    atomic_init(&shares[i].next, first);
    shares[i].end = first += chains / workers + (i < chains % workers);
  }
  // The same stride for every kernel leaves each thread the memory that is in its cache.
  Work work = {.run = launch->run,
               .frame = frame,
               .memory = call->thread_memory,
               .memory_stride = call->thread_memory_bytes / workers & -(int64_t)PK_ALIGNMENT,
               .workers = workers,
               .shares = shares,
               .failed_at = INT64_MAX,
               .failure = &call->failure};
  // Always the whole team: libgomp ends the threads that a smaller one leaves out.
  pk_run_team(call->context.threads, cycles, run_worker, &work);
  return work.status;
}

static int run_grid(PkCall *call, const PkLaunch *launch, const PkSlot *frame, PkGridSize size) {
  int64_t steps = pk_product(size.chains, size.steps_per_chain);
  int64_t cycles = pk_product(steps, launch->kernel->step_work);
  int64_t workers = cycles < CYCLES_WORTH_A_TEAM ? 1 : pk_min(call->context.threads, size.chains);
  if (workers > 1 && launch->memory_bytes)
    workers = pk_min(workers, call->thread_memory_bytes / launch->memory_bytes);
  if (workers > 1) return run_on_team(call, launch, frame, size.chains, workers, cycles);
  return launch->run(frame, call->thread_memory, 0, size.chains, &call->failure, false);
}

void pk_zero_outputs(const PkKernel *kernel, const PkSlot *frame) {
  const PkSlot *operands = frame + kernel->operand_slot, *bytes = operands + kernel->operand_count;
  for (int64_t i = 0; i < kernel->operand_count; i++)
    if (kernel->is_out[i]) pk_zero(operands[i].pointer, bytes[i].integer);
}

PK_OUTLINED int pk_launch(PkCall *call, const PkLaunch *launch, const PkSlot *frame) {
  PkGridSize size;
  int status = launch->measure(frame, &size, &call->failure);
  if (status == PK_OK && pk_has_steps(size))
    status = run_grid(call, launch, frame, size);
  else if (status == PK_OK)
    pk_zero_outputs(launch->kernel, frame);
  if (status != PK_OK) call->failure.site += launch->kernel->first_site;
  return status;
}
