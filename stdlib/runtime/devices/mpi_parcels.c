// Remote effects as messages: a parcel, then its bytes. Those go straight from the source to the
// destination, with the strides of each side as an MPI datatype.
#include "stdlib/runtime/devices/mpi_device.h"

enum { PARCEL_TAG = 1, BYTES_TAG = 2 };

typedef struct Layout {
  MPI_Datatype type;
  int count;
} Layout;

static Layout layout_of(const PkShape *shape, bool of_source) {
  Layout layout = {MPI_BYTE, (int)shape->run_bytes};
  for (int64_t i = shape->rank - 1; i >= 0; i--) {
    PkAxis axis = shape->axes[i];
    MPI_Datatype outer = MPI_DATATYPE_NULL;
    MPI_Type_create_hvector((int)axis.length, layout.count,
                            of_source ? axis.from_stride : axis.to_stride, layout.type, &outer);
    if (layout.type != MPI_BYTE) MPI_Type_free(&layout.type);
    layout = (Layout){outer, 1};
  }
  if (layout.type != MPI_BYTE) MPI_Type_commit(&layout.type);
  return layout;
}

static void free_layout(Layout *layout) {
  if (layout->type != MPI_BYTE) MPI_Type_free(&layout->type);
}

static void send_whole(MpiDevice *d, const PkParcel *parcel, const char *from,
                       void (*while_waiting)(MpiDevice *d)) {
  int rank = (int)(parcel->core / d->chip->core_count);
  MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  d->sent++;
  pk_mpi_succeeded(
      d, MPI_Isend(parcel, sizeof *parcel, MPI_BYTE, rank, PARCEL_TAG, d->comm, &requests[0]));
  if (from) {
    Layout layout = layout_of(&parcel->shape, true);
    pk_mpi_succeeded(
        d, MPI_Isend(from, layout.count, layout.type, rank, BYTES_TAG, d->comm, &requests[1]));
    free_layout(&layout);
  }
  int done = 0;
  MPI_Status statuses[2];
  while (pk_mpi_succeeded(d, MPI_Testall(2, requests, &done, statuses)) && !done) while_waiting(d);
}

void pk_mpi_send(MpiDevice *d, PkParcel parcel, const char *from,
                 void (*while_waiting)(MpiDevice *d)) {
  if (pk_simplify(&parcel.shape) <= LARGEST_MESSAGE) {
    send_whole(d, &parcel, from, while_waiting);
    return;
  }
  // In halves along the first axis that has any. Only the second adds to the semaphore.
  PkParcel first = parcel;
  int64_t axis = 0;
  while (axis < parcel.shape.rank && parcel.shape.axes[axis].length == 1) axis++;
  bool is_run = axis == parcel.shape.rank;
  PkAxis along = is_run ? (PkAxis){parcel.shape.run_bytes, 1, 1} : parcel.shape.axes[axis];
  int64_t half = along.length / 2;
  *(is_run ? &first.shape.run_bytes : &first.shape.axes[axis].length) = half;
  *(is_run ? &parcel.shape.run_bytes : &parcel.shape.axes[axis].length) -= half;
  first.count = 0;
  parcel.to.offset += half * along.to_stride;
  pk_mpi_send(d, first, from, while_waiting);
  pk_mpi_send(d, parcel, from + half * along.from_stride, while_waiting);
}

static void land(MpiDevice *d, int rank) {
  PkParcel parcel;
  if (!pk_mpi_succeeded(d, MPI_Recv(&parcel, sizeof parcel, MPI_BYTE, rank, PARCEL_TAG, d->comm,
                                    MPI_STATUS_IGNORE)))
    return;
  PkCore *core = &d->chip->cores[parcel.core % d->chip->core_count];
  if (parcel.shape.run_bytes) {
    Layout layout = layout_of(&parcel.shape, false);
    pk_mpi_succeeded(d, MPI_Recv(pk_resolve(core, parcel.to), layout.count, layout.type, rank,
                                 BYTES_TAG, d->comm, MPI_STATUS_IGNORE));
    free_layout(&layout);
  }
  pk_deliver(core, &parcel);
  d->received++;
}

void pk_mpi_receive(MpiDevice *d) {
  int has_come = 0;
  MPI_Status status;
  while (pk_mpi_succeeded(d, MPI_Iprobe(MPI_ANY_SOURCE, PARCEL_TAG, d->comm, &has_come, &status)) &&
         has_come)
    land(d, status.MPI_SOURCE);
}
