// The devices of a call meet before its first write, before each mesh kernel, and at its end. One
// that has failed goes straight to its last meeting, so the others learn of it at their next.
#include "call.h"
#include "mesh.h"

int pk_agree(PkCall *call, uint64_t key, int status, PkEntrySite mismatch, const PkChip *chip) {
  pk_device *device = call->context.device;
  if (!device || call->is_released) return status;
  if (device->transport->version != PK_MESH_VERSION)
    return pk_fail(call, PK_ERR_ARGUMENT, PK_SITE_OTHER_RELEASE, 0, 0);
  int outcome = device->transport->agree(device, key, status, chip);
  call->is_released = outcome != PK_OK;
  if (status != PK_OK || outcome == PK_OK) return status;
  if (outcome != PK_MISMATCH) return pk_fail(call, PK_ERR_PEER, PK_SITE_PEER, 0, 0);
  return pk_fail(call, mismatch == PK_SITE_OTHER_SIZES ? PK_ERR_ARGUMENT : PK_ERR_SYNC, mismatch, 0,
                 0);
}
