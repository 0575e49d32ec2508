// The part of libpeak_mpi that only `pkc run --mpi` uses.
#include "stdlib/runtime/devices/mpi_device.h"

#include "stdlib/runtime/ranks.h"

static pk_device *join(void) {
  int provided = 0;
  pk_device *device = NULL;
  if (MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided) != MPI_SUCCESS) return NULL;
  if (pk_mesh_mpi(MPI_COMM_WORLD, &device) != PK_OK) MPI_Finalize();
  return device;
}

static void leave(pk_device *device) {
  pk_device_free(device);
  MPI_Finalize();
}

static bool move_to_first_rank(MpiDevice *d, int rank, char *bytes, int count) {
  if (d->device.index == 0)
    return pk_mpi_succeeded(d,
                            MPI_Recv(bytes, count, MPI_BYTE, rank, 0, d->comm, MPI_STATUS_IGNORE));
  return d->device.index != rank ||
         pk_mpi_succeeded(d, MPI_Send(bytes, count, MPI_BYTE, 0, 0, d->comm));
}

static bool collect(pk_device *device, char *arrays, int64_t bytes) {
  for (int rank = 1; rank < device->count; rank++)
    for (int64_t at = 0; at < bytes; at += LARGEST_MESSAGE)
      if (!move_to_first_rank((MpiDevice *)device, rank, arrays + rank * bytes + at,
                              (int)pk_min(bytes - at, LARGEST_MESSAGE)))
        return false;
  return true;
}

const PkRanks pk_ranks = {join, leave, collect};
