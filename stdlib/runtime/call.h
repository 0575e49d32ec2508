// The parts of a call that the runtime's files share.
#pragma once

#include "abi.h"
#include "system.h"

// Records the failure of one of the runtime's own checks, and gives `status`.
static inline int pk_fail(PkCall *call, int status, PkEntrySite site, int64_t first,
                          int64_t second) {
  call->failure = (PkFailure){call->entry->first_site + site, {first, second}};
  return status;
}

void pk_describe_failure(const PkSite *sites, const PkFailure *failure, pk_fault *fault);

static inline bool pk_has_steps(PkGridSize size) { return size.chains && size.steps_per_chain; }
// What a kernel whose grid has no steps does.
void pk_zero_outputs(const PkKernel *kernel, const PkSlot *frame);

static inline uint64_t pk_mix_sizes(uint64_t key, const PkSlot *sizes, int64_t count) {
  for (int64_t i = 0; i < count; i++) key = pk_mix(key, (uint64_t)sizes[i].integer);
  return key;
}
