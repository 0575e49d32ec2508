// What `pkc run --mpi` needs of MPI. It loads this from libpeak_mpi, so that pkc links no MPI.
#pragma once

#include "peak.h"

#include <stdbool.h>

#define PK_RANKS_LIBRARY "libpeak_mpi.so.0"
#define PK_RANKS_SYMBOL "pk_ranks"

typedef struct PkRanks {
  // Starts MPI, and gives this rank's device; NULL on failure.
  pk_device *(*join)(void);
  void (*leave)(pk_device *device);
  // `arrays` has `bytes` for each rank. Sends this rank's to the same place on rank 0.
  bool (*collect)(pk_device *device, char *arrays, int64_t bytes);
} PkRanks;
