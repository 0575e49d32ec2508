// Growable arrays in an arena. A zeroed vector is empty. The macros read `vec` more than once.
#pragma once

#include "ir/support/arena.h"

#include <stdint.h>

#define VEC(T)                                                                                     \
  struct {                                                                                         \
    T *items;                                                                                      \
    int count, capacity;                                                                           \
  }

// Appends the last argument, which may be a compound literal. It must not itself push onto `vec`.
#define VEC_PUSH(arena, vec, ...)                                                                  \
  do {                                                                                             \
    if ((vec).count >= (vec).capacity)                                                             \
      (vec).items =                                                                                \
          vec_grow((arena), (vec).items, (vec).count, &(vec).capacity, sizeof(*(vec).items));      \
    (vec).items[(vec).count] = (__VA_ARGS__);                                                      \
    (vec).count++;                                                                                 \
  } while (0)

// Loops with `item` pointing at each element in turn.
#define VEC_EACH(item, vec)                                                                        \
  for (__typeof__(*(vec).items) *item = (vec).items; item && item < (vec).items + (vec).count;     \
       item++)

#define VEC_LAST(vec) ((vec).items[(vec).count - 1])

typedef VEC(const char *) StringList;
typedef VEC(int64_t) IntList;

void *vec_grow(Arena *arena, const void *items, int count, int *capacity, size_t item_bytes);
