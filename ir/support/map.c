#include "ir/support/map.h"

#include <stdint.h>
#include <string.h>

typedef struct MapSlot {
  const void *key;
  size_t key_bytes;
  uint64_t hash;
  void *value;
} MapSlot;

// FNV-1a, with the high half folded in because only the low bits pick a slot.
static uint64_t hash_bytes(const unsigned char *bytes, size_t length) {
  uint64_t hash = 0xcbf29ce484222325U;
  for (size_t i = 0; i < length; i++) hash = (hash ^ bytes[i]) * 0x100000001b3U;
  return hash ^ hash >> 32;
}

static MapSlot *find_slot(const Map *map, const void *key, size_t key_bytes, uint64_t hash) {
  for (size_t at = hash;; at++) {
    MapSlot *slot = &map->slots[at & (map->capacity - 1)];
    if (!slot->key) return slot;
    if (slot->hash == hash && slot->key_bytes == key_bytes &&
        memcmp(slot->key, key, key_bytes) == 0)
      return slot;
  }
}

static void grow(Map *map) {
  Map old = *map;
  map->capacity = old.capacity ? 2 * old.capacity : 8;
  map->slots = NEW_ARRAY(map->arena, MapSlot, map->capacity);
  for (size_t i = 0; i < old.capacity; i++) {
    MapSlot slot = old.slots[i];
    if (slot.key) *find_slot(map, slot.key, slot.key_bytes, slot.hash) = slot;
  }
}

void *map_get(const Map *map, const void *key, size_t key_bytes) {
  return map->count ? find_slot(map, key, key_bytes, hash_bytes(key, key_bytes))->value : NULL;
}

void map_put(Map *map, const void *key, size_t key_bytes, void *value) {
  if (2 * map->count >= map->capacity) grow(map);
  uint64_t hash = hash_bytes(key, key_bytes);
  MapSlot *slot = find_slot(map, key, key_bytes, hash);
  if (!slot->key) {
    *slot = (MapSlot){arena_copy(map->arena, key, key_bytes, 1), key_bytes, hash, NULL};
    map->count++;
  }
  slot->value = value;
}

void *map_get_string(const Map *map, const char *key) { return map_get(map, key, strlen(key)); }

void map_put_string(Map *map, const char *key, void *value) {
  map_put(map, key, strlen(key), value);
}

void *map_get_pointer(const Map *map, const void *key) { return map_get(map, &key, sizeof key); }

void map_put_pointer(Map *map, const void *key, void *value) {
  map_put(map, &key, sizeof key, value);
}
