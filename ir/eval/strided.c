// Arithmetic on strided shapes, and the one copying loop that all shaping goes through.
#include "ir/eval/strided.h"

#include <string.h>

Strided dense_strided(int rank, const int64_t *dims) {
  Strided shape = {.rank = rank};
  uint64_t stride = 1; // may wrap only in a shape that has no elements, or too many to exist
  for (int axis = rank - 1; axis >= 0; axis--) {
    shape.dims[axis] = dims[axis];
    shape.strides[axis] = (int64_t)stride;
    stride *= (uint64_t)dims[axis];
  }
  if (strided_count(&shape) == 0) memset(shape.strides, 0, sizeof shape.strides);
  return shape;
}

int64_t strided_count(const Strided *shape) {
  int64_t count = 1;
  for (int axis = 0; axis < shape->rank; axis++)
    if (__builtin_mul_overflow(count, shape->dims[axis], &count)) count = INT64_MAX;
  return count;
}

bool strided_is_dense(const Strided *shape) {
  Strided dense = dense_strided(shape->rank, shape->dims);
  for (int axis = 0; axis < shape->rank; axis++)
    if (shape->dims[axis] > 1 && shape->strides[axis] != dense.strides[axis]) return false;
  return true;
}

bool strided_same_dims(const Strided *a, const Strided *b) {
  return a->rank == b->rank && !memcmp(a->dims, b->dims, (size_t)a->rank * sizeof *a->dims);
}

void narrow_strided(Strided *shape, int axis, int64_t start, int64_t count) {
  if (count > 0) shape->offset += start * shape->strides[axis];
  shape->dims[axis] = count;
}

void drop_strided_axis(Strided *shape, int axis) {
  shape->rank--;
  for (; axis < shape->rank; axis++) {
    shape->dims[axis] = shape->dims[axis + 1];
    shape->strides[axis] = shape->strides[axis + 1];
  }
}

void strided_coordinates(const Strided *shape, int64_t position, int64_t *coordinates) {
  for (int axis = shape->rank - 1; axis >= 0; axis--) {
    coordinates[axis] = position % shape->dims[axis];
    position /= shape->dims[axis];
  }
}

RowWalk first_row(const Strided *shape) {
  int last = shape->rank - 1;
  return (RowWalk){.shape = shape,
                   .valid = strided_count(shape) > 0,
                   .offset = shape->offset,
                   .length = last < 0 ? 1 : shape->dims[last],
                   .stride = last < 0 ? 1 : shape->strides[last]};
}

void next_row(RowWalk *row) {
  const Strided *shape = row->shape;
  row->position += row->length;
  for (int axis = shape->rank - 2; axis >= 0; axis--) {
    if (++row->at[axis] < shape->dims[axis]) {
      row->offset += shape->strides[axis];
      return;
    }
    row->offset -= (shape->dims[axis] - 1) * shape->strides[axis];
    row->at[axis] = 0;
  }
  row->valid = false;
}

// Inlined with a constant `bytes`, the copy of each element is one move.
static inline void copy_each(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                             int64_t length, int bytes) {
  for (int64_t i = 0; i < length; i++)
    memcpy(to + i * to_stride * bytes, from + i * from_stride * bytes, (size_t)bytes);
}

static void copy_row(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                     int64_t length, int bytes) {
  if (to_stride == 1 && from_stride == 1)
    memcpy(to, from, (size_t)(length * bytes));
  else if (to_stride == 1 && from_stride == 0 && bytes == 1)
    memset(to, *from, (size_t)length);
  else if (bytes == 1)
    copy_each(to, to_stride, from, from_stride, length, 1);
  else if (bytes == 2)
    copy_each(to, to_stride, from, from_stride, length, 2);
  else if (bytes == 4)
    copy_each(to, to_stride, from, from_stride, length, 4);
  else
    copy_each(to, to_stride, from, from_stride, length, 8);
}

void copy_strided(void *to, const Strided *to_shape, const void *from, const Strided *from_shape,
                  int element_bytes) {
  if (!from) {
    fill_strided(to, to_shape, &(uint64_t){0}, element_bytes);
    return;
  }
  RowWalk source = first_row(from_shape);
  for (RowWalk row = first_row(to_shape); row.valid; next_row(&row), next_row(&source))
    copy_row((char *)to + row.offset * element_bytes, row.stride,
             (const char *)from + source.offset * element_bytes, source.stride, row.length,
             element_bytes);
}

void fill_strided(void *to, const Strided *shape, const void *element, int element_bytes) {
  for (RowWalk row = first_row(shape); row.valid; next_row(&row))
    copy_row((char *)to + row.offset * element_bytes, row.stride, element, 0, row.length,
             element_bytes);
}
