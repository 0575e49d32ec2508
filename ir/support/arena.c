#include "ir/support/arena.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 16, CHUNK_BYTES = 64 * 1024 };

typedef struct Chunk {
  struct Chunk *previous;
  _Alignas(ALIGNMENT) char bytes[];
} Chunk;

Arena arena_like(const Arena *parent) { return (Arena){.out_of_memory = parent->out_of_memory}; }

void arena_free(Arena *arena) {
  while (arena->chunks) {
    Chunk *previous = arena->chunks->previous;
    free(arena->chunks);
    arena->chunks = previous;
  }
  arena->next = arena->end = NULL;
}

static _Noreturn void give_up(const Arena *arena, size_t bytes) {
  if (arena->out_of_memory) arena->out_of_memory(bytes);
  abort();
}

static char *add_chunk(Arena *arena, size_t bytes) {
  Chunk *chunk = calloc(1, sizeof(Chunk) + bytes);
  if (!chunk) give_up(arena, bytes);
  chunk->previous = arena->chunks;
  arena->chunks = chunk;
  return chunk->bytes;
}

void *arena_alloc(Arena *arena, size_t count, size_t item_bytes) {
  size_t bytes = 0;
  if (__builtin_mul_overflow(count, item_bytes, &bytes) || bytes > PTRDIFF_MAX / 2)
    give_up(arena, SIZE_MAX);
#ifdef __SANITIZE_ADDRESS__
  // A chunk for each piece lets the sanitizer see overruns.
  return add_chunk(arena, bytes);
#else
  bytes = (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
  if (bytes > CHUNK_BYTES / 4) return add_chunk(arena, bytes);
  if (!arena->next || bytes > (size_t)(arena->end - arena->next)) {
    arena->next = add_chunk(arena, CHUNK_BYTES);
    arena->end = arena->next + CHUNK_BYTES;
  }
  char *piece = arena->next;
  arena->next += bytes;
  return piece;
#endif
}

void *arena_copy(Arena *arena, const void *items, size_t count, size_t item_bytes) {
  void *copy = arena_alloc(arena, count, item_bytes);
  if (count) memcpy(copy, items, count * item_bytes);
  return copy;
}

char *arena_string(Arena *arena, const char *text, size_t length) {
  char *copy = arena_alloc(arena, length + 1, 1);
  if (length) memcpy(copy, text, length);
  return copy;
}

char *arena_vprintf(Arena *arena, const char *format, va_list arguments) {
  va_list again;
  va_copy(again, arguments);
  int length = vsnprintf(NULL, 0, format, again);
  va_end(again);
  if (length < 0) give_up(arena, SIZE_MAX);
  char *text = arena_alloc(arena, (size_t)length + 1, 1);
  vsnprintf(text, (size_t)length + 1, format, arguments);
  return text;
}

char *arena_printf(Arena *arena, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = arena_vprintf(arena, format, arguments);
  va_end(arguments);
  return text;
}
