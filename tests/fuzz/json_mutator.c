// Most changes to the bytes of JSON only break its syntax, which is Jansson's to check. This
// changes the tree instead, so that inputs reach our own readers.
#include "ir/compiler.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t length, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t length, size_t room, unsigned seed);

// A member of an object if it has a key, else an item of an array.
typedef struct Place {
  json_t *owner, *value;
  const char *key;
  size_t index;
} Place;

typedef VEC(Place) PlaceList;

static void list_places(Arena *arena, json_t *owner, PlaceList *places) {
  const char *key = NULL;
  size_t index = 0;
  json_t *value = NULL;
  json_object_foreach (owner, key, value) {
    VEC_PUSH(arena, *places, (Place){owner, value, key, 0});
    list_places(arena, value, places);
  }
  json_array_foreach(owner, index, value) {
    VEC_PUSH(arena, *places, (Place){owner, value, NULL, index});
    list_places(arena, value, places);
  }
}

static Place any_place(const PlaceList *places, unsigned *seed) {
  return places->items[rand_r(seed) % places->count];
}

// Most often one under the same key, which is then likely to make sense where it lands.
static json_t *borrowed_value(const PlaceList *places, Place place, unsigned *seed) {
  Place other = any_place(places, seed);
  for (int tries = rand_r(seed) % 400; tries > 0; tries--) {
    bool is_alike = place.key ? other.key && !strcmp(place.key, other.key)
                              : !other.key && json_typeof(other.value) == json_typeof(place.value);
    if (is_alike && other.value != place.value) break;
    other = any_place(places, seed);
  }
  return json_deep_copy(other.value);
}

// NULL when a string comes out as no UTF-8.
static json_t *changed_value(const json_t *value, unsigned *seed) {
  static const int64_t edges[] = {0, 1, -1, 2, 9, 1025, INT32_MAX, 1LL << 32, INT64_MAX, INT64_MIN};
  int64_t edge = edges[(size_t)rand_r(seed) % (sizeof edges / sizeof *edges)];
  if (json_is_boolean(value)) return json_boolean(json_is_false(value));
  if (json_is_real(value)) return json_real((double)edge * (rand_r(seed) % 2 ? 1e280 : 1e-310));
  if (!json_is_string(value)) return json_integer(edge);
  char text[256] = {0};
  strncpy(text, json_string_value(value), sizeof text / 2);
  return json_stringn(text, LLVMFuzzerMutate((uint8_t *)text, strlen(text), sizeof text));
}

static void mutate(const PlaceList *places, unsigned *seed) {
  Place place = any_place(places, seed);
  int way = rand_r(seed) % 8;
  if (way == 0 && place.key) {
    json_object_del(place.owner, place.key);
  } else if (way == 0) {
    json_array_remove(place.owner, place.index);
  } else {
    json_t *value =
        way < 5 ? borrowed_value(places, place, seed) : changed_value(place.value, seed);
    if (place.key)
      json_object_set_new(place.owner, place.key, value);
    else if (way == 1)
      json_array_insert_new(place.owner, place.index, value);
    else
      json_array_set_new(place.owner, place.index, value);
  }
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t length, size_t room, unsigned seed) {
  json_t *json = rand_r(&seed) % 8 ? json_loadb((const char *)bytes, length, 0, NULL) : NULL;
  Arena arena = {0};
  PlaceList places = {0};
  list_places(&arena, json, &places);
  if (places.count > 0) mutate(&places, &seed);
  size_t written = places.count > 0 ? json_dumpb(json, (char *)bytes, room, JSON_COMPACT) : 0;
  json_decref(json);
  arena_free(&arena);
  return written == 0 ? LLVMFuzzerMutate(bytes, length, room) : written < room ? written : room;
}
