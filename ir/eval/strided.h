// Where the elements of a slice lie in memory, and copying between two such arrangements. Slicing,
// broadcasting, transposing and flipping are all a choice of offset and strides.
#pragma once

#include "ir/types.h"

// All in elements. A stride may be 0 or negative.
typedef struct Strided {
  int rank;
  int64_t offset, dims[MAX_RANK], strides[MAX_RANK];
} Strided;

// Row-major, from offset 0.
Strided dense_strided(int rank, const int64_t *dims);
// INT64_MAX when it is past that.
int64_t strided_count(const Strided *shape);
bool strided_is_dense(const Strided *shape);
bool strided_same_dims(const Strided *a, const Strided *b);
// Keeps `count` positions of an axis, from `start`.
void narrow_strided(Strided *shape, int axis, int64_t start, int64_t count);
void drop_strided_axis(Strided *shape, int axis);
// The coordinates of the element that comes at `position` in row-major order.
void strided_coordinates(const Strided *shape, int64_t position, int64_t *coordinates);

// Walks the rows along the last axis, in row-major order; a shape of rank 0 has one row.
//
//   for (RowWalk row = first_row(&shape); row.valid; next_row(&row))
typedef struct RowWalk {
  const Strided *shape;
  bool valid;
  int64_t offset, length, stride;
  int64_t position; // of the row's first element, in row-major order
  int64_t at[MAX_RANK];
} RowWalk;

RowWalk first_row(const Strided *shape);
void next_row(RowWalk *row);

// The two shapes have the same dimensions, and do not overlap. A NULL `from` gives zeros.
void copy_strided(void *to, const Strided *to_shape, const void *from, const Strided *from_shape,
                  int element_bytes);
void fill_strided(void *to, const Strided *shape, const void *element, int element_bytes);
