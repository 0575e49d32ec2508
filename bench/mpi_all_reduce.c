// Times the standard library's ring all-reduce of 16 MiB on 2 ranks, and MPI_Allreduce, in
// alternating rounds, after checking that they agree. Prints the best seconds of each.
#include <mpi.h>

#include "clock.h"
#include "collective.h"
#include "peak.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { M = 8192, N = 512, ROUNDS = 30 };

static float x[M * N], ours[M * N], theirs[M * N];

static double start_together(void) {
  MPI_Barrier(MPI_COMM_WORLD);
  return seconds_now();
}

// A round lasts until the slower rank has finished.
static double best_with(double best, double start) {
  double seconds = seconds_now() - start;
  MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return fmin(best, seconds);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int i = 0; i < M * N; i++) x[i] = (float)(i % 1001 * (rank + 1));
  pk_context ctx = {.threads = 1};
  if (pk_mesh_mpi(MPI_COMM_WORLD, &ctx.device) != PK_OK) MPI_Abort(MPI_COMM_WORLD, 1);

  double our_best = INFINITY, their_best = INFINITY;
  for (int round = 0; round < ROUNDS; round++) {
    double start = start_together();
    int status = all_reduce(&ctx, M, N, x, ours);
    our_best = best_with(our_best, start);
    start = start_together();
    MPI_Allreduce(x, theirs, M * N, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    their_best = best_with(their_best, start);
    if (status != PK_OK || (round == 0 && memcmp((char *)ours, (char *)theirs, sizeof ours) != 0)) {
      (void)fprintf(stderr, "the all-reduce failed, or differs from MPI's\n");
      MPI_Abort(MPI_COMM_WORLD, 1);
    }
  }
  if (rank == 0) printf("%g %g\n", our_best, their_best);
  pk_device_free(ctx.device);
  MPI_Finalize();
  return 0;
}
