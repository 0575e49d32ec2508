// Interns types, and holds the facts about each element type and memory space.
#include "ir/types.h"

#include <inttypes.h>
#include <string.h>

static const struct {
  const char *name;
  int bytes;
} elems[ELEM_COUNT] = {
    [ELEM_BOOL] = {"bool", 1}, [ELEM_I8] = {"i8", 1},           [ELEM_I16] = {"i16", 2},
    [ELEM_I32] = {"i32", 4},   [ELEM_I64] = {"i64", 8},         [ELEM_U8] = {"u8", 1},
    [ELEM_U16] = {"u16", 2},   [ELEM_U32] = {"u32", 4},         [ELEM_U64] = {"u64", 8},
    [ELEM_F16] = {"f16", 2},   [ELEM_BF16] = {"bf16", 2},       [ELEM_F32] = {"f32", 4},
    [ELEM_F64] = {"f64", 8},   [ELEM_DMA_SEM] = {"dma_sem", 8}, [ELEM_POINTER] = {"ptr", 8},
    [ELEM_SEM] = {"sem", 8},
};

static const char *const spaces[SPACE_COUNT] = {"none", "vmem", "smem", "cmem", "hbm", "any"};

static const Type *intern_type(Compiler *c, Type type) {
  size_t used_bytes = offsetof(Type, dims) + (size_t)type.rank * sizeof(int64_t);
  Type *interned = map_get(c->types, &type, used_bytes);
  if (interned) return interned;
  interned = NEW(c->arena, Type);
  memcpy(interned, &type, used_bytes);
  map_put(c->types, interned, used_bytes, interned);
  return interned;
}

static const Type *with_dims(Compiler *c, Type type, int rank, const int64_t *dims) {
  type.rank = rank;
  for (int axis = 0; axis < rank; axis++) type.dims[axis] = dims[axis];
  return intern_type(c, type);
}

const Type *scalar_type(Compiler *c, Elem elem) { return tile_type(c, elem, 0, NULL); }

const Type *tile_type(Compiler *c, Elem elem, int rank, const int64_t *dims) {
  return with_dims(c, (Type){.kind = rank ? TYPE_TILE : TYPE_SCALAR, .elem = elem}, rank, dims);
}

const Type *view_type(Compiler *c, Elem elem, Space space, int rank, const int64_t *dims) {
  return with_dims(c, (Type){.kind = TYPE_VIEW, .elem = elem, .space = space}, rank, dims);
}

const Type *array_type(Compiler *c, Elem elem, int rank, const int64_t *dims) {
  return with_dims(c, (Type){.kind = TYPE_ARRAY, .elem = elem}, rank, dims);
}

const Type *vector_type(Compiler *c, Elem elem, int64_t lanes) {
  return with_dims(c, (Type){.kind = TYPE_VECTOR, .elem = elem}, 1, &lanes);
}

const Type *with_elem(Compiler *c, const Type *type, Elem elem) {
  if (type->elem == elem) return type;
  Type changed = *type;
  changed.elem = elem;
  return intern_type(c, changed);
}

bool same_but_along(const Type *a, const Type *b, int64_t except) {
  for (int axis = 0; axis < a->rank; axis++)
    if (axis != except && a->dims[axis] != b->dims[axis]) return false;
  return a->rank == b->rank;
}

bool same_shape(const Type *a, const Type *b) {
  return a->rank == b->rank && memcmp(a->dims, b->dims, (size_t)a->rank * sizeof(int64_t)) == 0;
}

int64_t saturated_product(int count, const int64_t *factors) {
  int64_t product = 1;
  for (int i = 0; i < count; i++)
    if (__builtin_mul_overflow(product, factors[i], &product)) product = INT64_MAX;
  return product;
}

int64_t element_count(const Type *type) {
  for (int axis = 0; axis < type->rank; axis++)
    if (type->dims[axis] == DYNAMIC) return DYNAMIC;
  return saturated_product(type->rank, type->dims);
}

const char *type_name(Arena *arena, const Type *type) {
  Text text = {.arena = arena};
  text_put(&text, elem_name(type->elem));
  for (int axis = 0; axis < type->rank; axis++) {
    text_put(&text, axis ? ", " : "[");
    if (type->dims[axis] == DYNAMIC)
      text_put(&text, "?");
    else
      text_printf(&text, "%" PRId64, type->dims[axis]);
  }
  if (type->rank) text_put(&text, "]");
  if (type->space != SPACE_NONE) text_printf(&text, " @%s", space_name(type->space));
  return text_string(&text);
}

const char *elem_name(Elem elem) { return elems[elem].name; }

Elem elem_named(const char *name) {
  Elem elem = 0;
  while (elem < ELEM_COUNT && !same_string(elems[elem].name, name)) elem++;
  return elem;
}

int elem_bytes(Elem elem) { return elems[elem].bytes; }
bool elem_is_float(Elem elem) { return elem >= ELEM_F16 && elem <= ELEM_F64; }
bool elem_is_integer(Elem elem) { return elem >= ELEM_I8 && elem <= ELEM_U64; }
bool elem_is_signed(Elem elem) { return elem >= ELEM_I8 && elem <= ELEM_I64; }
bool elem_is_semaphore(Elem elem) { return elem == ELEM_SEM || elem == ELEM_DMA_SEM; }

Elem dot_result_elem(Elem elem) {
  if (elem == ELEM_F64) return ELEM_F64;
  return elem_is_float(elem) ? ELEM_F32 : ELEM_I32;
}

const char *space_name(Space space) { return spaces[space]; }

Space space_named(const char *name) {
  for (Space space = SPACE_VMEM; space < SPACE_COUNT; space++)
    if (same_string(spaces[space], name)) return space;
  return SPACE_NONE;
}
