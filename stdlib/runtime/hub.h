// The transport between threads of one process. It serves the devices of libpeak_mesh, and the
// cores of a kernel that runs with no device.
#pragma once

#include "mesh.h"

typedef struct PkHub PkHub;

typedef struct PkHubDevice {
  pk_device device;
  PkHub *hub;
  const PkChip *chip;
} PkHubDevice;

struct PkHub {
  pthread_mutex_t lock;
  pthread_cond_t changed;
  PkHubDevice *devices;
  int64_t device_count;
  int64_t owners; // devices that have not been freed

  // The agreement that is being reached, and the outcome of the one before.
  int64_t arrivals;
  uint64_t key;
  int outcome_so_far, outcome;
  _Atomic int64_t agreements;

  // The kernel that is running.
  int64_t cores_that_can_run, cores_not_ended;
  atomic_bool has_failed, is_stuck;
};

// Joins the devices to a zeroed hub.
void pk_open_hub(PkHub *hub, PkHubDevice *devices, int64_t count);
