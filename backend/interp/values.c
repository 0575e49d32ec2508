// Making, sharing and copying the interpreter's values.
#include "backend/interp/values.h"

#include <stdlib.h>
#include <string.h>

static void *or_give_up(const Arena *arena, void *room, size_t bytes) {
  if (room) return room;
  if (arena->out_of_memory) arena->out_of_memory(bytes);
  abort();
}

static size_t room_for(const Arena *arena, int64_t count, size_t item_bytes) {
  size_t bytes = 0;
  if (__builtin_mul_overflow(count, item_bytes, &bytes) || bytes > PTRDIFF_MAX / 2)
    or_give_up(arena, NULL, SIZE_MAX);
  return bytes ? bytes : 1;
}

void *heap_alloc(const Arena *arena, int64_t count, size_t item_bytes) {
  size_t bytes = room_for(arena, count, item_bytes);
  return or_give_up(arena, calloc(1, bytes), bytes);
}

Tile *new_tile(const Arena *arena, const Type *type, bool with_marks) {
  int64_t count = element_count(type);
  size_t bytes = room_for(arena, count, (size_t)elem_bytes(type->elem));
  Tile *tile = heap_alloc(arena, 1, sizeof *tile);
  tile->references = 1;
  tile->data = (TileData){.type = type,
                          .elements = or_give_up(arena, malloc(bytes), bytes),
                          .undefined = with_marks ? heap_alloc(arena, count, 1) : NULL};
  return tile;
}

Datum datum_from_tile(Tile *tile) {
  TileData *data = &tile->data;
  if (data->undefined && !memchr(data->undefined, 1, (size_t)element_count(data->type))) {
    free(data->undefined);
    data->undefined = NULL;
  }
  Datum whole = {.tile = tile};
  if (data->type->rank > 0) return whole;
  Datum scalar = {.scalar = load_scalar(data->type->elem, data->elements, 0),
                  .undefined = data->undefined != NULL};
  release_datum(&whole);
  return scalar;
}

View *new_memory(const Arena *arena, Elem elem, Strided shape, int64_t capacity, void *elements) {
  Memory *memory = heap_alloc(arena, 1, sizeof *memory);
  *memory = (Memory){.name = "array", .elem = elem, .shape = shape, .capacity = capacity};
  memory->owns_elements = !elements;
  memory->elements = elements ? elements : heap_alloc(arena, capacity, (size_t)elem_bytes(elem));
  return new_view(arena, memory, shape);
}

View *new_dense_memory(const Arena *arena, Elem elem, int rank, const int64_t *dims) {
  Strided shape = dense_strided(rank, dims);
  return new_memory(arena, elem, shape, strided_count(&shape), NULL);
}

View *new_view(const Arena *arena, Memory *memory, Strided shape) {
  View *view = heap_alloc(arena, 1, sizeof *view);
  *view = (View){.references = 1, .memory = memory, .shape = shape};
  memory->references++;
  return view;
}

View *retain_view(View *view) {
  view->references++;
  return view;
}

void release_view(View *view) {
  if (!view || --view->references > 0) return;
  Memory *memory = view->memory;
  free(view);
  if (--memory->references > 0) return;
  if (memory->owns_elements) free(memory->elements);
  if (memory->owns_states) free(memory->states);
  free(memory->shadows);
  free(memory);
}

Datum retain_datum(Datum datum) {
  if (datum.tile) datum.tile->references++;
  if (datum.view) retain_view(datum.view);
  return datum;
}

void release_datum(Datum *datum) {
  if (datum->tile && --datum->tile->references == 0) {
    free(datum->tile->data.elements);
    free(datum->tile->data.undefined);
    free(datum->tile);
  }
  release_view(datum->view);
  datum->tile = NULL;
  datum->view = NULL;
}

static void need_states(const Arena *arena, Memory *memory) {
  if (memory->states) return;
  memory->states = heap_alloc(arena, memory->capacity, 1);
  memory->owns_states = true;
}

void set_states(const Arena *arena, const View *view, ElementState state) {
  if (state != ELEMENT_DEFINED) need_states(arena, view->memory);
  if (view->memory->states) fill_strided(view->memory->states, &view->shape, &(uint8_t){state}, 1);
}

int64_t find_state(const View *view, ElementState state) {
  if (!view->memory->states) return -1;
  for (RowWalk row = first_row(&view->shape); row.valid; next_row(&row)) {
    const uint8_t *states = view->memory->states + row.offset;
    if (row.stride == 1 && !memchr(states, (int)state, (size_t)row.length)) continue;
    for (int64_t i = 0; i < row.length; i++)
      if (states[i * row.stride] == state) return row.position + i;
  }
  return -1;
}

bool all_defined(const View *view) {
  return find_state(view, ELEMENT_UNWRITTEN) < 0 && find_state(view, ELEMENT_UNDEFINED) < 0;
}

void forget_states(const View *array) {
  Memory *memory = array->memory;
  if (!memory->owns_states || strided_count(&array->shape) != memory->capacity ||
      !all_defined(array))
    return;
  free(memory->states);
  memory->states = NULL;
  memory->owns_states = false;
}

void move_elements(const Arena *arena, const View *to, const View *from) {
  Memory *target = to->memory;
  copy_strided(target->elements, &to->shape, from->memory->elements, &from->shape,
               elem_bytes(target->elem));
  if (all_defined(from)) {
    set_states(arena, to, ELEMENT_DEFINED);
    return;
  }
  need_states(arena, target);
  copy_strided(target->states, &to->shape, from->memory->states, &from->shape, 1);
  if (from->memory->undefined_store) target->undefined_store = from->memory->undefined_store;
}

void store_elements(const Arena *arena, const View *to, const View *from, const Loc *loc) {
  move_elements(arena, to, from);
  if (all_defined(to)) return;
  to->memory->undefined_store = loc;
  for (RowWalk row = first_row(&to->shape); row.valid; next_row(&row))
    for (int64_t i = 0; i < row.length; i++) {
      uint8_t *state = &to->memory->states[row.offset + i * row.stride];
      if (*state == ELEMENT_UNWRITTEN) *state = ELEMENT_UNDEFINED;
    }
}

View *clone_view(const Arena *arena, const View *view) {
  View *clone = new_dense_memory(arena, view->memory->elem, view->shape.rank, view->shape.dims);
  move_elements(arena, clone, view);
  return clone;
}

static View *replace_by_clone(const Arena *arena, View *array) {
  View *clone = clone_view(arena, array);
  release_view(array);
  return clone;
}

View *dense_array(const Arena *arena, View *array) {
  return strided_is_dense(&array->shape) ? array : replace_by_clone(arena, array);
}

View *writable_array(const Arena *arena, View *array) {
  const Memory *memory = array->memory;
  bool is_unseen = array->references == 1 && memory->references == 1 && !memory->read_only;
  return is_unseen ? dense_array(arena, array) : replace_by_clone(arena, array);
}

int64_t view_bytes(const View *view) {
  return strided_count(&view->shape) * elem_bytes(view->memory->elem);
}

void *first_element(const View *view) {
  return (char *)view->memory->elements + view->shape.offset * elem_bytes(view->memory->elem);
}
