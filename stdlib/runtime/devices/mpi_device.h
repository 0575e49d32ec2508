// A device that is an MPI rank. Its cores take turns at MPI, under `lock`.
#pragma once

#include <mpi.h>

#include "stdlib/runtime/mesh.h"

// MPI counts in `int`.
enum { LARGEST_MESSAGE = 1 << 30 };

// What each rank adds to a census.
typedef struct Census {
  int64_t sent, received;
  int64_t running, not_ended, failed;
} Census;

typedef struct MpiDevice {
  pk_device device;
  MPI_Comm comm;
  bool is_broken; // MPI has reported an error
  pthread_mutex_t lock;

  // Of the kernel that is running.
  const PkChip *chip;
  int64_t sent, received, polls;
  bool has_failed, is_over, is_stuck;
  MPI_Request census;
  Census mine, total, total_before;
} MpiDevice;

// Gives up the kernel, and every later call, unless `result` is MPI_SUCCESS.
bool pk_mpi_succeeded(MpiDevice *d, int result);

// mpi_parcels.c. Both are called with the lock held.

// Calls `while_waiting` until `from` may be used again.
void pk_mpi_send(MpiDevice *d, PkParcel parcel, const char *from,
                 void (*while_waiting)(MpiDevice *d));
// Lands the parcels that have come.
void pk_mpi_receive(MpiDevice *d);
