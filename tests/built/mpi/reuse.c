// On four ranks, each kind of failure gives every rank its status, and leaves the devices fit for
// use.
#include "failures.h"
#include "peak.h"

static bool fails_and_recovers(const pk_context *ctx, int rank, int bad) {
  float x[8] = {(float)(rank + bad)}, y[8];
  int status = rank == bad ? PK_ERR_ASSERT : PK_ERR_PEER;
  return in_a_kernel(ctx, bad, x, y) == status && between_kernels(ctx, bad, x, y) == status &&
         while_polling(ctx, bad, x, y) == status && one_stays_out(ctx, x, y) == PK_ERR_SYNC &&
         in_a_kernel(ctx, 4, x, y) == PK_OK && y[0] == (float)((rank + 3) % 4 + bad);
}

int main(int argc, char **argv) {
  pk_context ctx = {0};
  if (pk_mesh_mpi(MPI_COMM_WORLD, &ctx.device) != PK_ERR_ARGUMENT) return 1;
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (pk_mesh_mpi(MPI_COMM_WORLD, &ctx.device) != PK_OK) MPI_Abort(MPI_COMM_WORLD, 1);
  for (int bad = 0; bad < 4; bad++)
    if (!fails_and_recovers(&ctx, rank, bad)) MPI_Abort(MPI_COMM_WORLD, 1);
  pk_device_free(ctx.device);
  return MPI_Finalize();
}
