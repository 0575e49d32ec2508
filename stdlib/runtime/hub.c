// Devices and cores as threads. A remote effect is written straight into the other core's memory.
// The hub counts the cores that can run: when none can, those that wait never will. A failure too
// releases them only then, so that which cores fail does not depend on timing.
#include "hub.h"

#include "cpu.h"

// A few microseconds: about what it costs to sleep and be woken.
enum { SPINS = 400 };

static PkHub *hub_of(const pk_device *device) { return ((const PkHubDevice *)device)->hub; }

static void reach_agreement(PkHub *hub, const PkChip *chip) {
  hub->outcome = hub->outcome_so_far;
  hub->outcome_so_far = PK_OK;
  hub->arrivals = 0;
  hub->cores_that_can_run = hub->cores_not_ended = chip ? chip->core_count * hub->device_count : 0;
  hub->has_failed = hub->is_stuck = false;
  hub->agreements++;
  pthread_cond_broadcast(&hub->changed);
}

static int agree(pk_device *device, uint64_t key, int status, const PkChip *chip) {
  PkHub *hub = hub_of(device);
  pthread_mutex_lock(&hub->lock);
  hub->devices[device->index].chip = chip;
  if (hub->arrivals++ == 0) hub->key = key;
  if (key != hub->key && hub->outcome_so_far == PK_OK) hub->outcome_so_far = PK_MISMATCH;
  if (status != PK_OK) hub->outcome_so_far = PK_ERR_PEER;
  int64_t before = hub->agreements;
  if (hub->arrivals == hub->device_count && hub->owners == hub->device_count)
    reach_agreement(hub, chip);
  pthread_mutex_unlock(&hub->lock);

  for (int i = 0; i < SPINS && hub->agreements == before; i++) pk_pause();
  pthread_mutex_lock(&hub->lock);
  while (hub->agreements == before && hub->owners == hub->device_count)
    pthread_cond_wait(&hub->changed, &hub->lock);
  int outcome = hub->agreements == before ? PK_ERR_PEER : hub->outcome;
  pthread_mutex_unlock(&hub->lock);
  return outcome;
}

static void wake_all(PkHub *hub) {
  for (int64_t i = 0; i < hub->device_count; i++) {
    const PkChip *chip = hub->devices[i].chip;
    for (int64_t j = 0; j < chip->core_count; j++) pthread_cond_broadcast(&chip->cores[j].woken);
  }
}

// With the lock held.
static void set_state(PkHub *hub, PkCore *core, PkCoreState state) {
  bool could_run = core->state <= PK_CORE_RUNNING, can_run = state <= PK_CORE_RUNNING;
  core->state = state;
  pthread_cond_broadcast(&core->woken);
  hub->cores_that_can_run += can_run - could_run;
  if (state == PK_CORE_ENDED && --hub->cores_not_ended == 0) {
    pthread_cond_broadcast(&hub->changed);
  } else if (hub->cores_that_can_run == 0 && !hub->is_stuck) {
    hub->is_stuck = true;
    wake_all(hub);
  }
}

static void enter(PkCore *core) {
  PkHub *hub = hub_of(core->device);
  pthread_mutex_lock(&hub->lock);
  set_state(hub, core, PK_CORE_RUNNING);
  pthread_mutex_unlock(&hub->lock);
}

static void await_entry(PkHub *hub, PkCore *core) {
  for (int i = 0; i < SPINS && core->state == PK_CORE_STARTING; i++) pk_pause();
  if (core->state != PK_CORE_STARTING) return;
  pthread_mutex_lock(&hub->lock);
  while (core->state == PK_CORE_STARTING) pthread_cond_wait(&core->woken, &hub->lock);
  pthread_mutex_unlock(&hub->lock);
}

static void put(PkCore *core, const PkParcel *parcel, const char *from) {
  PkHub *hub = hub_of(core->device);
  int64_t cores = core->chip->core_count;
  PkCore *target = &hub->devices[parcel->core / cores].chip->cores[parcel->core % cores];
  await_entry(hub, target);
  PkShape shape = parcel->shape;
  if (from) pk_copy(pk_resolve(target, parcel->to), from, &shape);
  pthread_mutex_lock(&hub->lock);
  pk_deliver(target, parcel);
  if (pk_can_go_on(target)) set_state(hub, target, PK_CORE_RUNNING);
  pthread_mutex_unlock(&hub->lock);
}

static int await_count(PkCore *core, PkSemaphore *semaphore, int64_t count) {
  for (int i = 0; i < SPINS; i++) {
    if (*semaphore >= count) return PK_OK;
    pk_pause();
  }
  PkHub *hub = hub_of(core->device);
  pthread_mutex_lock(&hub->lock);
  core->awaited = semaphore;
  core->awaited_count = count;
  if (*semaphore < count) set_state(hub, core, PK_CORE_WAITING);
  while (core->state == PK_CORE_WAITING && !hub->is_stuck)
    pthread_cond_wait(&core->woken, &hub->lock);
  int status = core->state != PK_CORE_WAITING ? PK_OK : hub->has_failed ? PK_ERR_PEER : PK_ERR_SYNC;
  pthread_mutex_unlock(&hub->lock);
  return status;
}

static int poll_for_failure(PkCore *core) {
  sched_yield();
  return hub_of(core->device)->has_failed ? PK_ERR_PEER : PK_OK;
}

static void end(PkCore *core, int status) {
  PkHub *hub = hub_of(core->device);
  pthread_mutex_lock(&hub->lock);
  if (status != PK_OK && !hub->is_stuck) hub->has_failed = true;
  set_state(hub, core, PK_CORE_ENDED);
  pthread_mutex_unlock(&hub->lock);
}

static int leave(PkCore *core) {
  PkHub *hub = hub_of(core->device);
  pthread_mutex_lock(&hub->lock);
  while (hub->cores_not_ended) pthread_cond_wait(&hub->changed, &hub->lock);
  int outcome = hub->has_failed ? PK_ERR_PEER : hub->is_stuck ? PK_STUCK : PK_OK;
  pthread_mutex_unlock(&hub->lock);
  return outcome;
}

// Only libpeak_mesh's devices are freed; it allocates them behind their hub.
static void free_device(pk_device *device) {
  PkHub *hub = hub_of(device);
  pthread_mutex_lock(&hub->lock);
  bool is_last = --hub->owners == 0;
  pthread_cond_broadcast(&hub->changed); // no agreement can be reached any more
  pthread_mutex_unlock(&hub->lock);
  if (is_last) free(hub);
}

void pk_open_hub(PkHub *hub, PkHubDevice *devices, int64_t count) {
  static const PkTransport transport = {PK_MESH_VERSION,  agree, enter, put,        await_count,
                                        poll_for_failure, end,   leave, free_device};
  hub->devices = devices;
  hub->owners = hub->device_count = count;
  for (int64_t i = 0; i < count; i++) devices[i] = (PkHubDevice){{&transport, i, count}, hub, NULL};
}
