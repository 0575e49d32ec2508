// Adds up an array over two ranks with the standard library's ring all-reduce.
#include <mpi.h>
#include <stdio.h>

#include "collective.h"
#include "peak.h"

enum { M = 64, N = 128 };

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  static float x[M * N], y[M * N];
  for (int i = 0; i < M * N; i++) x[i] = (float)rank + 1;

  pk_context ctx = {0};
  int status = pk_mesh_mpi(MPI_COMM_WORLD, &ctx.device);
  if (status == PK_OK) status = all_reduce(&ctx, M, N, x, y);
  printf("rank %d: status %d, sum %g\n", rank, status, y[0]);

  pk_device_free(ctx.device);
  MPI_Finalize();
  return status;
}
