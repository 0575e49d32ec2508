// The host back end as the driver sees it: it builds entries into products, or loads one into this
// process and calls it. Entries come proved and pruned. Failures are reported as diagnostics.
#pragma once

#include "ir/eval/arguments.h"
#include "ir/query.h"

typedef struct HostOptions {
  const char *cpu;      // NULL for "native"
  const char *triple;   // NULL for this machine's
  const char *prefix;   // goes before each symbol; may be NULL
  StringList libraries; // shared libraries that define extern kernels
} HostOptions;

// Building.

typedef struct HostProduct {
  Text code;
  Text header; // empty for `.s` and `.ll`
} HostProduct;

// Makes the bytes of the product that `path` names; the caller writes them.
bool build_host_product(Compiler *c, const HostOptions *options, FunctionList entries,
                        const char *path, HostProduct *product);

// Running.

typedef struct HostEntry HostEntry;
// This process's place among the ranks of `mpirun`.
typedef struct HostRanks HostRanks;

// Compiles what `build` would, and loads it. NULL on failure.
HostEntry *load_host_entry(Compiler *c, const HostOptions *options, Function *f);
void unload_host_entry(HostEntry *entry);
// Calls it, with 0 threads for the default, and with a thread for each device of a mesh. The
// workspace and the devices are kept, so further calls cost only their own time.
bool call_host_entry(Compiler *c, HostEntry *entry, const Arguments *arguments, int threads);

// Loads libpeak_mpi and starts MPI. NULL on failure. Every rank must then reach the same calls.
HostRanks *join_host_ranks(Compiler *c);
void leave_host_ranks(HostRanks *ranks);
int host_rank(const HostRanks *ranks);
// Whether `ok` holds on every rank. Ask before `call_host_entry_on_ranks`, also on a rank that has
// failed, so that the others do not wait for it.
bool all_host_ranks_ok(Compiler *c, HostRanks *ranks, bool ok);
// Each rank passes the arrays of all devices and runs its own; rank 0 ends with all the outputs. A
// failure anywhere fails every rank.
bool call_host_entry_on_ranks(Compiler *c, HostEntry *entry, HostRanks *ranks,
                              const Arguments *arguments, int threads);

// Questions that generate no code.

// What 0 threads means: PK_THREADS, else the CPUs that the process may use.
int default_host_threads(void);
// What the built NAME_workspace_bytes gives. False, with no diagnostic, when a size that it needs
// is not known; a need past INT64_MAX is given as INT64_MAX.
bool host_workspace_bytes(Compiler *c, const HostOptions *options, Function *entry,
                          const Arguments *arguments, int threads, int64_t *bytes);
// Calls the `query` of an extern kernel for these sizes. A missing symbol, or a need above the
// bound, is [extern].
bool query_extern_workspace(Compiler *c, const HostOptions *options, const Function *kernel,
                            const Arguments *arguments, int64_t *bytes);
