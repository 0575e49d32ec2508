// libpeak_mpi: a device for each rank. Parcels land whenever a core of their device is in here.
//
// No rank can see the others' state, so a rank with nothing to do joins a census of the messages
// sent and received. When two in a row find nobody running and the same balanced counts, nothing
// more can happen: the kernel has ended, or those that wait never will go on.
#include "stdlib/runtime/devices/mpi_device.h"

// Most waits are over before this many polls, and should not pay for a census.
enum { PATIENT_POLLS = 200 };

bool pk_mpi_succeeded(MpiDevice *d, int result) {
  if (result != MPI_SUCCESS) d->is_broken = d->has_failed = d->is_over = d->is_stuck = true;
  return !d->is_broken;
}

static int agree(pk_device *device, uint64_t key, int status, const PkChip *chip) {
  MpiDevice *d = (MpiDevice *)device;
  uint64_t most[] = {key, ~key, status != PK_OK};
  if (d->is_broken ||
      !pk_mpi_succeeded(d, MPI_Allreduce(MPI_IN_PLACE, most, 3, MPI_UINT64_T, MPI_MAX, d->comm)))
    return PK_ERR_PEER;
  d->chip = chip;
  d->sent = d->received = 0;
  d->has_failed = d->is_over = d->is_stuck = false;
  d->total_before = (Census){.running = 1};
  return most[2] ? PK_ERR_PEER : most[0] != ~most[1] ? PK_MISMATCH : PK_OK;
}

static int64_t cores_in(const MpiDevice *d, PkCoreState state) {
  int64_t count = 0;
  for (int64_t i = 0; i < d->chip->core_count; i++) count += d->chip->cores[i].state == state;
  return count;
}

static Census count_here(const MpiDevice *d) {
  Census here = {d->sent, d->received, 0, d->chip->core_count - cores_in(d, PK_CORE_ENDED),
                 d->has_failed};
  for (const PkCore *core = d->chip->cores; core < d->chip->cores + d->chip->core_count; core++)
    here.running += core->state <= PK_CORE_RUNNING || pk_can_go_on(core);
  return here;
}

static void read_census(MpiDevice *d) {
  Census now = d->total, before = d->total_before;
  bool is_calm = !now.running && now.sent == now.received;
  bool was_calm = !before.running && before.received == now.sent;
  d->has_failed |= now.failed > 0;
  d->is_over = is_calm && (!now.not_ended || was_calm);
  d->is_stuck = d->is_over && now.not_ended;
  d->total_before = now;
}

static void take_part_in_census(MpiDevice *d) {
  if (d->is_over) return;
  if (d->census == MPI_REQUEST_NULL) {
    d->mine = count_here(d);
    pk_mpi_succeeded(d, MPI_Iallreduce(&d->mine, &d->total, sizeof(Census) / sizeof(int64_t),
                                       MPI_INT64_T, MPI_SUM, d->comm, &d->census));
  }
  int done = 0;
  if (pk_mpi_succeeded(d, MPI_Test(&d->census, &done, MPI_STATUS_IGNORE)) && done) read_census(d);
}

// With the lock held, which it lets the other cores have meanwhile.
static void make_progress(MpiDevice *d) {
  pthread_mutex_unlock(&d->lock);
  if (d->chip->core_count > 1) sched_yield();
  pthread_mutex_lock(&d->lock);
  if (!d->is_over && !cores_in(d, PK_CORE_STARTING)) pk_mpi_receive(d);
}

static MpiDevice *lock_device(const PkCore *core) {
  MpiDevice *d = (MpiDevice *)core->device;
  pthread_mutex_lock(&d->lock);
  return d;
}

static void enter(PkCore *core) { core->state = PK_CORE_RUNNING; }

static void put(PkCore *core, const PkParcel *parcel, const char *from) {
  MpiDevice *d = lock_device(core);
  pk_mpi_send(d, *parcel, from, make_progress);
  pthread_mutex_unlock(&d->lock);
}

static int await_count(PkCore *core, PkSemaphore *semaphore, int64_t count) {
  MpiDevice *d = lock_device(core);
  core->awaited = semaphore;
  core->awaited_count = count;
  core->state = PK_CORE_WAITING;
  for (int64_t polls = 0; *semaphore < count && !d->is_over; polls++) {
    make_progress(d);
    if (polls > PATIENT_POLLS) take_part_in_census(d);
  }
  core->state = PK_CORE_RUNNING;
  int status = *semaphore >= count ? PK_OK : d->has_failed ? PK_ERR_PEER : PK_ERR_SYNC;
  pthread_mutex_unlock(&d->lock);
  return status;
}

static int poll_for_parcels(PkCore *core) {
  MpiDevice *d = lock_device(core);
  make_progress(d);
  if (++d->polls % PATIENT_POLLS == 0) take_part_in_census(d);
  int status = d->has_failed ? PK_ERR_PEER : PK_OK;
  pthread_mutex_unlock(&d->lock);
  return status;
}

static void end(PkCore *core, int status) {
  MpiDevice *d = lock_device(core);
  if (status != PK_OK && !d->is_stuck) d->has_failed = true;
  core->state = PK_CORE_ENDED;
  pthread_mutex_unlock(&d->lock);
}

static int leave(PkCore *core) {
  MpiDevice *d = lock_device(core);
  while (!d->is_over || cores_in(d, PK_CORE_ENDED) < d->chip->core_count) {
    make_progress(d);
    take_part_in_census(d);
  }
  int outcome = d->has_failed ? PK_ERR_PEER : d->is_stuck ? PK_STUCK : PK_OK;
  pthread_mutex_unlock(&d->lock);
  return outcome;
}

static void free_device(pk_device *device) {
  MpiDevice *d = (MpiDevice *)device;
  int is_finalized = 0;
  MPI_Finalized(&is_finalized);
  if (!is_finalized) MPI_Comm_free(&d->comm);
  free(d);
}

// MPI would abort at a call before its start or after its end.
static bool can_hold_a_mesh(MPI_Comm comm) {
  int is_started = 0, is_finalized = 0, joins_two_groups = 0;
  MPI_Initialized(&is_started);
  MPI_Finalized(&is_finalized);
  return is_started && !is_finalized && comm != MPI_COMM_NULL &&
         MPI_Comm_test_inter(comm, &joins_two_groups) == MPI_SUCCESS && !joins_two_groups;
}

int pk_mesh_mpi(MPI_Comm comm, pk_device **device) {
  static const PkTransport transport = {PK_MESH_VERSION,  agree, enter, put,        await_count,
                                        poll_for_parcels, end,   leave, free_device};
  if (!device || !can_hold_a_mesh(comm)) return PK_ERR_ARGUMENT;
  // A communicator of its own keeps the kernels' messages from the program's.
  MPI_Comm own;
  if (MPI_Comm_dup(comm, &own) != MPI_SUCCESS) return PK_ERR_PEER;
  MPI_Comm_set_errhandler(own, MPI_ERRORS_RETURN);
  int rank = 0, count = 0;
  MPI_Comm_rank(own, &rank);
  MPI_Comm_size(own, &count);
  MpiDevice made = {.device = {&transport, rank, count}, .comm = own, .census = MPI_REQUEST_NULL};
  MpiDevice *d = malloc(sizeof made);
  int status = d ? PK_OK : PK_ERR_MEMORY, outcome = agree(&made.device, 0, status, NULL);
  if (!d || outcome != PK_OK) {
    free(d);
    MPI_Comm_free(&own);
    return status != PK_OK ? status : outcome;
  }
  *d = made;
  *device = &d->device;
  return PK_OK;
}
