// `pkc run --mpi`: each rank of `mpirun` runs one device of the mesh.
#include "stdlib/runtime/ranks.h"

#include "backend/host/load.h"
#include "stdlib/runtime/mesh.h"

#include <dlfcn.h>

struct HostRanks {
  const PkRanks *mpi;
  pk_device *device;
};

HostRanks *join_host_ranks(Compiler *c) {
  // Open MPI's own plugins look for its symbols among the global ones.
  void *library = dlopen(PK_RANKS_LIBRARY, RTLD_NOW | RTLD_GLOBAL);
  const PkRanks *mpi = library ? dlsym(library, PK_RANKS_SYMBOL) : NULL;
  if (!mpi) {
    add_help(report_error(c->diagnostics, CODE_IO, NO_LOC, "cannot load MPI: %s", dlerror()),
             "Peak must be built with Open MPI installed; without --mpi, devices are threads");
    return NULL;
  }
  pk_device *device = mpi->join();
  if (!device) {
    report_error(c->diagnostics, CODE_IO, NO_LOC, "MPI failed to start");
    return NULL;
  }
  HostRanks *ranks = NEW(c->arena, HostRanks);
  *ranks = (HostRanks){mpi, device};
  return ranks;
}

void leave_host_ranks(HostRanks *ranks) { ranks->mpi->leave(ranks->device); }

int host_rank(const HostRanks *ranks) { return (int)ranks->device->index; }

bool all_host_ranks_ok(Compiler *c, HostRanks *ranks, bool ok) {
  pk_device *device = ranks->device;
  if (device->transport->agree(device, 0, ok ? PK_OK : PK_ERR_PEER, NULL) == PK_OK) return true;
  if (ok)
    report_error(c->diagnostics, CODE_INPUT, NO_LOC, "rank %d stops because another rank failed",
                 host_rank(ranks));
  return false;
}

static bool has_a_rank_for_each_device(Compiler *c, const Function *f, const HostRanks *ranks) {
  long long devices = device_count(f), count = ranks->device->count;
  if (devices == count) return true;
  add_help(report_error(c->diagnostics, CODE_INPUT, f->mesh.count ? f->mesh.items[0].loc : f->loc,
                        "`%s` runs on %lld device%s, but the number of ranks is %lld", f->name,
                        devices, devices == 1 ? "" : "s", count),
           "start it with `mpirun -np %lld`", devices);
  return false;
}

static bool collect_outputs(Compiler *c, const Function *f, const HostRanks *ranks,
                            const Arguments *arguments) {
  for (int i = 0; i < f->operands.count; i++) {
    const Array *array = &arguments->operands[i];
    if (!(f->operands.items[i].mode & MODE_OUT) ||
        ranks->mpi->collect(ranks->device, array->data, array_bytes(array)))
      continue;
    report_error(c->diagnostics, CODE_IO, f->operands.items[i].loc, "MPI failed to gather `%s`",
                 f->operands.items[i].name);
    return false;
  }
  return true;
}

bool call_host_entry_on_ranks(Compiler *c, HostEntry *entry, HostRanks *ranks,
                              const Arguments *arguments, int threads) {
  if (!all_host_ranks_ok(c, ranks, has_a_rank_for_each_device(c, entry->f, ranks))) return false;
  int rank = host_rank(ranks);
  prepare_callers(entry, arguments, threads ? threads : pk_default_threads(), rank, rank + 1);
  entry->callers[rank].context.device = ranks->device;
  run_caller(entry, &entry->callers[rank]);
  return report_outcome(c, entry, rank) && collect_outputs(c, entry->f, ranks, arguments);
}
