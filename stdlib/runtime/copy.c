// Moves memory: whole arrays between the kernels of a program, and strided views inside them.
#include "abi.h"
#include "system.h"

PK_OUTLINED void pk_move(char *to, const char *from, int64_t bytes) {
  if (to != from && bytes > 0) memmove(to, from, (size_t)bytes);
}

PK_OUTLINED void pk_zero(char *to, int64_t bytes) {
  if (bytes > 0) memset(to, 0, (size_t)bytes);
}

int64_t pk_simplify(PkShape *shape) {
  for (; shape->rank > 0; shape->rank--) {
    PkAxis inner = shape->axes[shape->rank - 1];
    bool is_dense = inner.to_stride == shape->run_bytes && inner.from_stride == shape->run_bytes;
    if (!is_dense && inner.length != 1) break;
    shape->run_bytes *= inner.length;
  }
  int64_t bytes = shape->run_bytes;
  for (int64_t i = 0; i < shape->rank; i++) bytes = pk_product(bytes, shape->axes[i].length);
  return bytes;
}

// Inlined where `bytes` is a constant, so that single elements move without a call.
static inline void copy_runs(char *to, const char *from, PkAxis axis, size_t bytes) {
  for (int64_t i = 0; i < axis.length; i++)
    __builtin_memmove(to + i * axis.to_stride, from + i * axis.from_stride, bytes);
}

static void copy_from_axis(char *to, const char *from, const PkShape *shape, int64_t depth) {
  PkAxis axis = shape->axes[depth];
  if (depth + 1 < shape->rank) {
    for (int64_t i = 0; i < axis.length; i++)
      copy_from_axis(to + i * axis.to_stride, from + i * axis.from_stride, shape, depth + 1);
    return;
  }
  switch (shape->run_bytes) {
  case 2: copy_runs(to, from, axis, 2); break;
  case 4: copy_runs(to, from, axis, 4); break;
  case 8: copy_runs(to, from, axis, 8); break;
  default: copy_runs(to, from, axis, (size_t)shape->run_bytes);
  }
}

PK_OUTLINED int64_t pk_copy(char *to, const char *from, PkShape *shape) {
  int64_t bytes = pk_simplify(shape);
  if (!shape->rank)
    pk_move(to, from, bytes);
  else if (bytes)
    copy_from_axis(to, from, shape, 0);
  return bytes;
}
