// A hash map in an arena, from byte strings to pointers. It cannot be walked, so that no output
// depends on the order of hashes or addresses.
#pragma once

#include "ir/support/arena.h"

// Start one as `Map map = {.arena = arena};`.
typedef struct Map {
  Arena *arena;
  struct MapSlot *slots;
  size_t count, capacity;
} Map;

// NULL when the key is absent.
void *map_get(const Map *map, const void *key, size_t key_bytes);
// Copies the key, and replaces any value that it had.
void map_put(Map *map, const void *key, size_t key_bytes, void *value);

void *map_get_string(const Map *map, const char *key);
void map_put_string(Map *map, const char *key, void *value);
void *map_get_pointer(const Map *map, const void *key);
void map_put_pointer(Map *map, const void *key, void *value);
