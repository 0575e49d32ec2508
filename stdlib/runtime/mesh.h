// How a kernel reaches other devices: through a table of functions that the device carries, so that
// kernels link neither libpeak_mesh nor MPI. A kernel and the library may come from different
// releases, so `version` must change with anything here.
#pragma once

#include "abi.h"
#include "system.h"

enum { PK_MESH_VERSION = 1 };

// Outcomes beside the PK_ statuses.
enum {
  PK_MISMATCH = 100, // devices came with different keys
  PK_STUCK,          // this core has ended, but others wait for what cannot come
};

typedef struct PkSpan {
  char *start;
  int64_t bytes;
} PkSpan;

// One device, while it runs one kernel.
typedef struct PkChip {
  PkCore *cores;
  int64_t core_count;
  const PkSlot *operands; // their pointers, then their byte counts
  int64_t operand_count;
} PkChip;

typedef enum PkCoreState {
  PK_CORE_STARTING, // its semaphores may not be set to 0 yet, so nothing may land on it
  PK_CORE_RUNNING,
  PK_CORE_WAITING,
  PK_CORE_ENDED,
} PkCoreState;

struct PkCore {
  _Alignas(PK_ALIGNMENT) PkSemaphore barrier;
  PkSemaphore arrivals; // counts the parcels that have landed
  int64_t arrivals_seen;
  pk_device *device;
  const PkChip *chip;
  PkSpan memory;
  bool has_entered, has_left;
  int status;
  PkFailure failure;

  // These belong to the transport.
  _Atomic PkCoreState state;
  PkSemaphore *awaited;
  int64_t awaited_count;
  pthread_cond_t woken;
};

// Names the same place on every core.
typedef struct PkAddress {
  int64_t region; // an operand, or one of those below
  int64_t offset;
} PkAddress;

enum { PK_IN_MEMORY = -1, PK_IN_BARRIER = -2 };

// A remote effect: bytes to write, if `shape` covers any, and then a count to add.
typedef struct PkParcel {
  int64_t core; // its position in the mesh
  PkAddress to, semaphore;
  int64_t count;
  PkShape shape;
} PkParcel;

typedef struct PkTransport {
  int64_t version;
  // Returns when all devices have called it: PK_ERR_PEER if one had a `status`, else PK_MISMATCH if
  // their keys differ. With a `chip`, its kernel starts, and each of its cores must end and leave.
  int (*agree)(pk_device *device, uint64_t key, int status, const PkChip *chip);
  void (*enter)(PkCore *core);
  // Returns when `from` may be used again.
  void (*put)(PkCore *core, const PkParcel *parcel, const char *from);
  // Returns when the semaphore holds `count`, or when no core can go on: PK_ERR_PEER if one has
  // failed, else PK_ERR_SYNC.
  int (*wait)(PkCore *core, PkSemaphore *semaphore, int64_t count);
  // Lets effects land, for a core that watches a semaphore. PK_ERR_PEER once another has failed.
  int (*poll)(PkCore *core);
  void (*end)(PkCore *core, int status);
  // After `end`: returns when no core can go on and nothing is in flight. PK_OK, PK_ERR_PEER or
  // PK_STUCK.
  int (*leave)(PkCore *core);
  void (*free)(pk_device *device);
} PkTransport;

struct pk_device {
  const PkTransport *transport;
  int64_t index, count;
};

static inline PkSpan pk_region(PkCore *core, int64_t region) {
  if (region == PK_IN_MEMORY) return core->memory;
  if (region == PK_IN_BARRIER) return (PkSpan){(char *)&core->barrier, sizeof core->barrier};
  const PkSlot *operands = core->chip->operands;
  return (PkSpan){operands[region].pointer, operands[core->chip->operand_count + region].integer};
}

static inline void *pk_resolve(PkCore *core, PkAddress address) {
  return pk_region(core, address.region).start + address.offset;
}

// After the parcel's bytes have landed.
static inline void pk_deliver(PkCore *core, const PkParcel *parcel) {
  *(PkSemaphore *)pk_resolve(core, parcel->semaphore) += parcel->count;
  core->arrivals++;
}

static inline bool pk_can_go_on(const PkCore *core) {
  return core->state == PK_CORE_WAITING && *core->awaited >= core->awaited_count;
}

// Has the call's devices agree, unless it has none or they know of a failure already. Gives
// `status`, or why the call must fail; `mismatch` is the fault of keys that differ.
int pk_agree(PkCall *call, uint64_t key, int status, PkEntrySite mismatch, const PkChip *chip);
// Ends the kernel on the core, once, and gives its status or what it hears of the others.
int pk_end_core(PkCore *core, int status);
