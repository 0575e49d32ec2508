// What a C or C++ program needs to call kernels built by pkc. Generated headers repeat the first
// part, so this one is needed only for meshes of devices and by extern kernels.
#ifndef PEAK_H
#define PEAK_H

#include <stddef.h>
#include <stdint.h>

// C++ programs include <mpi.h> themselves, first, since it would bring in bindings to link.
#if !defined(__cplusplus) && defined(__has_include)
#if __has_include(<mpi.h>)
#include <mpi.h>
#endif
#endif

#ifdef __cplusplus
extern "C" {
#endif

#ifndef PEAK_CONTEXT_DEFINED
#define PEAK_CONTEXT_DEFINED

// What a call returns. Errors 1 to 4 come before anything is written.
enum {
  PK_OK = 0,
  PK_ERR_ARGUMENT = 1,  // bad sizes, a failed `require`, a NULL operand, or an overlap
  PK_ERR_WORKSPACE = 2, // the workspace is too small
  PK_ERR_CPU = 3,       // this CPU lacks an instruction set that the code uses
  PK_ERR_MEMORY = 4,    // an allocation failed
  PK_ERR_BOUNDS = 5,    // a position outside an array
  PK_ERR_ASSERT = 6,    // a failed `assert`
  PK_ERR_EXTERN = 7,    // an extern kernel failed
  PK_ERR_SYNC = 8,      // a deadlock, or a semaphore left over
  PK_ERR_PEER = 9       // another device failed
};

// Why a call failed. The strings live as long as the kernel's code does.
typedef struct pk_fault {
  const char *code; // as in pkc's diagnostics, such as "out-of-bounds"
  const char *file; // NULL when the fault has no place in the source
  int32_t line, column;
  int32_t site; // tells apart the checks of one product
  char message[484];
} pk_fault;

// Zeros, or a NULL pointer, mean the defaults.
typedef struct pk_context {
  int32_t threads;          // 0: PK_THREADS, else the CPUs that the process may use
  void *workspace;          // at any alignment; without one, the call allocates its own
  size_t workspace_bytes;   // at least NAME_workspace_bytes
  struct pk_device *device; // mesh entries only
  void *reserved[8];        // zeros, but for PK_FAULT
} pk_context;

// `PK_FAULT(ctx) = &fault;` has a failed call fill in that pk_fault.
#define PK_FAULT(ctx) ((ctx).reserved[0])

#endif

typedef struct pk_device pk_device;

// In libpeak_mesh: makes `n` devices, each to be used by a thread of its own. Returns a PK_ status.
int pk_mesh_threads(int n, pk_device **devices);

#ifdef MPI_VERSION
// In libpeak_mpi: makes this rank's device; every rank of `comm` calls it.
int pk_mesh_mpi(MPI_Comm comm, pk_device **device);
#endif

// In both libraries. Free a rank's device on every rank, before MPI_Finalize.
void pk_device_free(pk_device *device);

#ifdef __cplusplus
}
#endif

#endif
