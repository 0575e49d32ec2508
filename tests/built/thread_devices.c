// Devices of libpeak_mesh agree on errors before any of them writes, and serve again afterwards.
#include "expect.h"
#include "peak.h"

#include <pthread.h>

enum { DEVICES = 3, LENGTH = 1000 };

static pk_device *devices[DEVICES];

static void *run_device(void *slot) {
  int index = (int)((pk_device **)slot - devices);
  pk_context ctx = {.device = devices[index]};
  float x[LENGTH], y[LENGTH] = {-1};
  for (int i = 0; i < LENGTH; i++) x[i] = (float)(index * i);

  EXPECT(pass_right(&ctx, LENGTH - (index == 2), x, y) == PK_ERR_ARGUMENT);
  EXPECT(pass_right(&ctx, LENGTH, index == 1 ? NULL : x, y) ==
         (index == 1 ? PK_ERR_ARGUMENT : PK_ERR_PEER));
  EXPECT(y[0] == -1);
  for (int round = 0; round < 200; round++) {
    y[1] = -1;
    EXPECT(pass_right(&ctx, LENGTH, x, y) == PK_OK);
    EXPECT(counts_by(y, LENGTH, (float)((index + DEVICES - 1) % DEVICES)));
  }
  // One that leaves for good releases the others.
  for (int round = 0; round < 2 * index; round++)
    EXPECT(pass_right(&ctx, LENGTH, x, y) == PK_ERR_PEER);
  pk_device_free(devices[index]);
  return NULL;
}

int main(void) {
  EXPECT(pk_mesh_threads(0, devices) == PK_ERR_ARGUMENT);
  EXPECT(pk_mesh_threads(DEVICES, devices) == PK_OK);
  pthread_t threads[DEVICES];
  for (int i = 0; i < DEVICES; i++)
    EXPECT(pthread_create(&threads[i], NULL, run_device, (void *)&devices[i]) == 0);
  for (int i = 0; i < DEVICES; i++) pthread_join(threads[i], NULL);
  return 0;
}
