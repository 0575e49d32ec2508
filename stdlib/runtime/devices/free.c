// Both mesh libraries have this, and either frees a device of the other.
#include "stdlib/runtime/mesh.h"

void pk_device_free(pk_device *device) {
  if (device) device->transport->free(device);
}
