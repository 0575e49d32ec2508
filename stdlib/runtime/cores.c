// Runs a mesh kernel on this device: its one chain on each core, each on a thread of its own.
#include "call.h"
#include "hub.h"
#include "threads.h"

typedef struct MeshWork {
  const PkLaunch *launch;
  const PkSlot *frame;
  PkCore *cores;
} MeshWork;

static int run_chain(const MeshWork *work, PkCore *core, int64_t index) {
  const PkKernel *kernel = work->launch->kernel;
  PkSlot frame[kernel->operand_slot + 2 * kernel->operand_count];
  memcpy(frame, work->frame, sizeof frame);
  frame[0].pointer = core;
  if (kernel->core_slot) frame[kernel->core_slot].integer = index;

  PkGridSize size;
  int status = work->launch->measure(frame, &size, &core->failure);
  if (status != PK_OK) return status;
  if (pk_has_steps(size))
    return work->launch->run(frame, core->memory.start, 0, size.chains, &core->failure, false);
  if (index == 0) pk_zero_outputs(kernel, frame);
  return PK_OK;
}

static void run_core(void *argument, int64_t index) {
  const MeshWork *work = argument;
  PkCore *core = &work->cores[index];
  core->status = pk_end_core(core, run_chain(work, core, index));
  core->failure.site += work->launch->kernel->first_site;
  if (core->status == PK_OK && core->barrier) {
    core->status = PK_ERR_SYNC;
    core->failure = (PkFailure){work->launch->kernel->barrier_site, {core->barrier}};
  }
}

// The first core's own fault, else what the cores heard of the others.
static int chip_status(PkCall *call, const PkChip *chip) {
  int heard = PK_OK;
  for (const PkCore *core = chip->cores; core < chip->cores + chip->core_count; core++) {
    if (core->status == PK_ERR_PEER || core->status == PK_STUCK) {
      heard = core->status;
    } else if (core->status != PK_OK) {
      call->failure = core->failure;
      return core->status;
    }
  }
  if (heard == PK_STUCK) return pk_fail(call, PK_ERR_SYNC, PK_SITE_PEER_STUCK, 0, 0);
  return heard == PK_OK ? PK_OK : pk_fail(call, PK_ERR_PEER, PK_SITE_PEER, 0, 0);
}

static int run_chip(PkCall *call, const PkChip *chip, MeshWork *work) {
  if (pk_run_together(chip->core_count, call->context.threads, run_core, work))
    return chip_status(call, chip);
  const PkTransport *transport = chip->cores->device->transport;
  for (int64_t i = 0; i < chip->core_count; i++) transport->end(&chip->cores[i], PK_ERR_MEMORY);
  transport->leave(chip->cores);
  return pk_fail(call, PK_ERR_MEMORY, PK_SITE_NO_THREADS, chip->core_count, 0);
}

PK_OUTLINED int pk_launch_on_mesh(PkCall *call, const PkLaunch *launch, const PkSlot *frame) {
  const PkKernel *kernel = launch->kernel;
  PkHub own_hub = {0};
  PkHubDevice own;
  pk_open_hub(&own_hub, &own, 1);
  pk_device *device = kernel->devices > 1 ? call->context.device : &own.device;

  PkCore cores[kernel->cores];
  PkChip chip = {cores, kernel->cores, frame + kernel->operand_slot, kernel->operand_count};
  for (int64_t i = 0; i < kernel->cores; i++) {
    PkSpan memory = {call->thread_memory + i * launch->memory_bytes, launch->memory_bytes};
    cores[i] = (PkCore){.device = device, .chip = &chip, .memory = memory};
  }
  // Equal sizes and equal memory make an address on one device valid on the others.
  uint64_t key = pk_mix_sizes(kernel->key, frame + 1, kernel->size_count);
  key = pk_mix(key, (uint64_t)launch->memory_bytes);
  int status = device == &own.device ? device->transport->agree(device, key, PK_OK, &chip)
                                     : pk_agree(call, key, PK_OK, PK_SITE_OTHER_KERNEL, &chip);
  return status == PK_OK ? run_chip(call, &chip, &(MeshWork){launch, frame, cores}) : status;
}
