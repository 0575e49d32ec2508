// What values are while a function runs. Tiles, views and memory count their references, so that a
// run holds only what is live, and an array that nothing else can see is updated in place.
#pragma once

#include "ir/eval/strided.h"
#include "ir/eval/tile_ops.h"

typedef enum ElementState {
  ELEMENT_DEFINED,
  ELEMENT_UNWRITTEN, // nothing was ever stored there
  ELEMENT_UNDEFINED, // what was stored there came from an undefined element
} ElementState;

// The elements of one array, block or scratch buffer.
typedef struct Memory {
  int references;
  const char *name;
  Elem elem;
  Strided shape; // of the whole; padding makes its strides longer
  int64_t capacity;
  void *elements;  // of a semaphore type, these are Semaphores
  uint8_t *states; // an ElementState for each; NULL when all are defined
  bool owns_elements, owns_states;
  bool read_only;
  const Loc *undefined_store; // the latest store of undefined elements
  const Loc *declared_at;     // of scratch
  bool is_released;           // its scope has ended

  // For races.h.
  bool is_shared;    // other chains, cores or devices may touch it
  bool spans_chains; // it is an operand, which outlasts a chain
  struct Shadow *shadows;
} Memory;

// A view in a kernel, or an array in a program.
typedef struct View {
  int references;
  Memory *memory;
  Strided shape;
} View;

typedef struct Tile {
  int references;
  TileData data;
} Tile;

// A scalar, unless it has a tile or a view.
typedef struct Datum {
  Scalar scalar;
  bool undefined;
  Tile *tile;
  View *view;
} Datum;

// Zeroed room from the C heap; when there is none, it fails as `arena` does.
void *heap_alloc(const Arena *arena, int64_t count, size_t item_bytes);

// The elements are left unset. Marks start at 0.
Tile *new_tile(const Arena *arena, const Type *type, bool with_marks);

// Takes over the tile. One of rank 0 becomes a scalar, and marks that are all 0 are dropped.
Datum datum_from_tile(Tile *tile);

// A view of all of a new Memory that holds `capacity` defined elements. With NULL `elements` it
// allocates them, as zeros.
View *new_memory(const Arena *arena, Elem elem, Strided shape, int64_t capacity, void *elements);
View *new_dense_memory(const Arena *arena, Elem elem, int rank, const int64_t *dims);
View *new_view(const Arena *arena, Memory *memory, Strided shape);
View *retain_view(View *view);
// Takes NULL too.
void release_view(View *view);

Datum retain_datum(Datum datum);
// Leaves it empty.
void release_datum(Datum *datum);

void set_states(const Arena *arena, const View *view, ElementState state);
// The row-major position of the first element in that state, or -1.
int64_t find_state(const View *view, ElementState state);
bool all_defined(const View *view);
// Frees the states of an array that is all of its memory and all defined, to spare later checks.
void forget_states(const View *array);
// Copies elements and their states between views of one shape that do not overlap.
void move_elements(const Arena *arena, const View *to, const View *from);
// As move_elements, but `to` counts as written all over.
void store_elements(const Arena *arena, const View *to, const View *from, const Loc *loc);
// A dense copy that nothing else sees.
View *clone_view(const Arena *arena, const View *view);
// These take over `array`, and give it back if it is dense, or if it is also safe to change in
// place; else they give a copy.
View *dense_array(const Arena *arena, View *array);
View *writable_array(const Arena *arena, View *array);
void *first_element(const View *view);
int64_t view_bytes(const View *view);
