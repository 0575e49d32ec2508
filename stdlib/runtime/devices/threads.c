// libpeak_mesh: devices that are threads of one process.
#include "stdlib/runtime/hub.h"

int pk_mesh_threads(int n, pk_device **devices) {
  if (n < 1 || !devices) return PK_ERR_ARGUMENT;
  PkHub *hub = calloc(1, sizeof(PkHub) + (size_t)n * sizeof(PkHubDevice));
  if (!hub) return PK_ERR_MEMORY;
  pk_open_hub(hub, (PkHubDevice *)(hub + 1), n);
  for (int i = 0; i < n; i++) devices[i] = &hub->devices[i].device;
  return PK_OK;
}
