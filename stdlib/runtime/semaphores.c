// Semaphores and remote copies, as kernels call them. A copy lands before its start returns, which
// is one of the orders that the language allows. So with no mesh, a wait that cannot be met at once
// never can.
#include "mesh.h"

void pk_enter(PkCore *core) {
  if (core->has_entered) return;
  core->has_entered = true;
  core->device->transport->enter(core);
}

int pk_end_core(PkCore *core, int status) {
  if (core->has_left) return status;
  core->has_left = true;
  core->device->transport->end(core, status);
  int outcome = core->device->transport->leave(core);
  return status != PK_OK ? status : outcome;
}

PK_OUTLINED int pk_leave(PkCore *core) { return pk_end_core(core, PK_OK); }

void pk_signal(PkSemaphore *semaphore, int64_t count) { *semaphore += count; }

PK_OUTLINED int pk_wait(PkCore *core, PkSemaphore *semaphore, int64_t count, int64_t *held) {
  int status = *semaphore >= count ? PK_OK : PK_ERR_SYNC;
  if (status != PK_OK && core) {
    pk_enter(core);
    status = core->device->transport->wait(core, semaphore, count);
  }
  *held = atomic_fetch_sub(semaphore, status == PK_OK ? count : 0);
  return status;
}

PK_OUTLINED int pk_read_semaphore(PkCore *core, PkSemaphore *semaphore, int64_t *value) {
  int status = PK_OK;
  if (core) {
    pk_enter(core);
    status = core->device->transport->poll(core);
  }
  *value = *semaphore;
  return status;
}

PK_OUTLINED int pk_await_arrival(PkCore *core) {
  if (!core) return PK_ERR_SYNC;
  pk_enter(core);
  int status = core->device->transport->wait(core, &core->arrivals, core->arrivals_seen + 1);
  core->arrivals_seen = core->arrivals;
  return status;
}

PkSemaphore *pk_barrier_semaphore(PkCore *core) { return &core->barrier; }

PK_OUTLINED int64_t pk_left_over(PkSemaphore *semaphores, int64_t count) {
  for (int64_t i = 0; i < count; i++)
    if (semaphores[i]) return semaphores[i];
  return 0;
}

// The frontend lets remote effects name only what lies in these regions.
static PkAddress address_of(PkCore *core, const void *pointer) {
  for (int64_t region = PK_IN_BARRIER; region < core->chip->operand_count; region++) {
    PkSpan span = pk_region(core, region);
    uintptr_t offset = (uintptr_t)pointer - (uintptr_t)span.start;
    if (offset < (uintptr_t)span.bytes) return (PkAddress){region, (int64_t)offset};
  }
  return (PkAddress){PK_IN_MEMORY, 0}; // an empty view at the end of an array
}

PK_OUTLINED void pk_signal_remote(PkCore *core, PkSemaphore *semaphore, int64_t count, int64_t to) {
  PkParcel parcel = {.core = to, .semaphore = address_of(core, semaphore), .count = count};
  pk_enter(core);
  core->device->transport->put(core, &parcel, NULL);
}

PK_OUTLINED void pk_copy_remote(PkCore *core, char *to, const char *from, PkShape *shape,
                                PkSemaphore *sent, PkSemaphore *received, int64_t device) {
  int64_t bytes = pk_simplify(shape);
  if (!bytes) return;
  PkParcel parcel = {device, address_of(core, to), address_of(core, received), bytes, {0}};
  parcel.shape.run_bytes = shape->run_bytes;
  parcel.shape.rank = shape->rank;
  memcpy(parcel.shape.axes, shape->axes, (size_t)shape->rank * sizeof(PkAxis));
  pk_enter(core);
  *sent += bytes;
  core->device->transport->put(core, &parcel, from);
}
