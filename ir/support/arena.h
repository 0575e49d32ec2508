// Arenas: memory that is handed out in pieces and freed all at once. Nearly everything in the
// compiler lives in one, so no caller checks an allocation or frees a node.
#pragma once

#include <stdarg.h>
#include <stddef.h>

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

// Called when memory runs out. It must not return: the program reports the failure and exits.
typedef void (*OutOfMemory)(size_t bytes);

typedef struct Arena {
  struct Chunk *chunks;
  char *next, *end;
  OutOfMemory out_of_memory; // NULL aborts, which suits tests
} Arena;

// An empty arena that fails as `parent` does, for work that is thrown away early.
Arena arena_like(const Arena *parent);
void arena_free(Arena *arena);

// Zeroed room for `count` items, aligned for any type.
void *arena_alloc(Arena *arena, size_t count, size_t item_bytes);
void *arena_copy(Arena *arena, const void *items, size_t count, size_t item_bytes);
char *arena_string(Arena *arena, const char *text, size_t length);
char *arena_printf(Arena *arena, const char *format, ...) PRINTF_LIKE(2);
char *arena_vprintf(Arena *arena, const char *format, va_list arguments);

#define NEW(arena, T) ((T *)arena_alloc((arena), 1, sizeof(T)))
#define NEW_ARRAY(arena, T, count) ((T *)arena_alloc((arena), (size_t)(count), sizeof(T)))
