// A target as JSON, read and written from one table of fields.
#include "backend/target/target.h"

#include "ir/support/spelling.h"
#include "ir/support/text.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

enum { FORMAT = 1, MAX_NAME_BYTES = 100 };

typedef enum Owner { OF_CHIP = 1, OF_CPU = 2, OF_BOTH = 3 } Owner;

typedef struct Field {
  const char *name;
  size_t offset;
  Owner owner;
  bool is_whole; // an int64_t, else a double
  double lowest, highest;
  double fallback; // when a chip's file leaves it out; negative if it may not
} Field;

#define REQUIRED (-1)
#define WHOLE(name, owner, lowest, highest, fallback)                                              \
  { #name, offsetof(Target, name), owner, true, lowest, highest, fallback }
#define BYTES(name, owner, lowest) WHOLE(name, owner, lowest, 4e18, REQUIRED)
#define REAL(name, owner, lowest, highest, fallback)                                               \
  { #name, offsetof(Target, name), owner, false, lowest, highest, fallback }
#define RATE(name, owner, fallback) REAL(name, owner, 1, 1e30, fallback)
#define SECONDS(name, owner, fallback) REAL(name, owner, 0, 1e6, fallback)

// The fallbacks are those of v5e.
static const Field FIELDS[] = {
    WHOLE(cores, OF_BOTH, 1, 65536, REQUIRED),
    BYTES(vmem_bytes, OF_CHIP, 1),
    BYTES(vmem_default_bytes, OF_CHIP, 1),
    BYTES(smem_bytes, OF_CHIP, 0),
    BYTES(cmem_bytes, OF_CHIP, 0),
    BYTES(hbm_bytes, OF_CHIP, 1),
    WHOLE(matrix_units, OF_CHIP, 1, 65536, 4),
    WHOLE(matrix_size, OF_CHIP, 1, 65536, 128),
    RATE(hbm_bytes_per_second, OF_CHIP, REQUIRED),
    RATE(bf16_ops_per_second, OF_BOTH, REQUIRED),
    REAL(int8_ops_per_second, OF_BOTH, 0, 1e30, 0),
    WHOLE(vector_bytes, OF_CPU, 8, 256, REQUIRED),
    REAL(cache_bytes, OF_CPU, 0, 4e18, REQUIRED),
    REAL(core_cache_bytes, OF_CPU, 0, 4e18, REQUIRED),
    RATE(f32_ops_per_second, OF_CPU, REQUIRED),
    RATE(vector_ops_per_second, OF_BOTH, 6.144e12),
    RATE(transcendentals_per_second, OF_BOTH, 1.536e12),
    RATE(scalar_ops_per_second, OF_CPU, REQUIRED),
    RATE(moved_elements_per_second, OF_CPU, REQUIRED),
    RATE(shuffled_elements_per_second, OF_CPU, REQUIRED),
    RATE(packed_elements_per_second, OF_CPU, REQUIRED),
    RATE(reduced_elements_per_second, OF_CPU, REQUIRED),
    RATE(reduced_rows_per_second, OF_CPU, REQUIRED),
    RATE(cache_bytes_per_second, OF_CPU, REQUIRED),
    RATE(core_memory_bytes_per_second, OF_CPU, REQUIRED),
    RATE(memory_bytes_per_second, OF_CPU, REQUIRED),
    RATE(streamed_bytes_per_second, OF_CPU, REQUIRED),
    REAL(streaming_from_bytes, OF_CPU, 0, 4e18, REQUIRED),
    SECONDS(row_seconds, OF_CPU, REQUIRED),
    RATE(link_bytes_per_second, OF_BOTH, 50e9),
    SECONDS(step_seconds, OF_BOTH, 2.7e-7),
    SECONDS(copy_seconds, OF_CPU, REQUIRED),
    SECONDS(launch_seconds, OF_CPU, REQUIRED),
};

static const char *const KIND_NAMES[] = {"tpu", "host", "interp"};

typedef struct Reader {
  Compiler *c;
  const json_t *json;
  const char *origin;
} Reader;

static bool has_field(const Target *target, const Field *field) {
  return field->owner & (target->kind == TARGET_TPU ? OF_CHIP : OF_CPU);
}

static bool refuse(const Reader *r, const char *fault) {
  add_help(
      report_error(r->c->diagnostics, CODE_INPUT, NO_LOC, "the target in %s %s", r->origin, fault),
      "start from what `pkc targets tpu-v5e` or `pkc targets host` prints");
  return false;
}

static bool read_field(const Reader *r, const Field *field, Target *target) {
  const json_t *json = json_object_get(r->json, field->name);
  if (!json && (field->fallback < 0 || target->kind != TARGET_TPU))
    return refuse(r, arena_printf(r->c->arena, "has no `%s`", field->name));
  double value = json ? json_number_value(json) : field->fallback;
  bool in_range = value >= field->lowest && value <= field->highest;
  if ((json && !json_is_number(json)) || !in_range || (field->is_whole && value != floor(value)))
    return refuse(r, arena_printf(r->c->arena, "needs `%s` to be a %snumber from %g to %g",
                                  field->name, field->is_whole ? "whole " : "", field->lowest,
                                  field->highest));
  char *place = (char *)target + field->offset;
  int64_t whole = json_is_integer(json) ? json_integer_value(json) : (int64_t)fmin(value, 4e18);
  if (field->is_whole)
    memcpy(place, &whole, sizeof whole);
  else
    memcpy(place, &value, sizeof value);
  return true;
}

static bool is_printable(const char *name) {
  for (const char *at = name; *at; at++)
    if ((unsigned char)*at < ' ' || *at == '\x7f') return false;
  return *name && strlen(name) <= MAX_NAME_BYTES;
}

static bool read_identity(const Reader *r, Target *target) {
  if (!json_is_object(r->json)) return refuse(r, "is not a JSON object");
  if (json_number_value(json_object_get(r->json, "format")) != FORMAT)
    return refuse(r, "needs `format` to be 1");
  const char *name = json_string_value(json_object_get(r->json, "name"));
  if (!name || !is_printable(name)) return refuse(r, "needs `name` to be a short line of text");
  target->name = arena_string(r->c->arena, name, strlen(name));
  target->measured = json_is_true(json_object_get(r->json, "measured"));
  const json_t *kind = json_object_get(r->json, "kind");
  for (int i = 0; i < COUNT_OF(KIND_NAMES); i++) {
    target->kind = (TargetKind)i;
    if (!kind || (json_is_string(kind) && same_string(json_string_value(kind), KIND_NAMES[i])))
      return true;
  }
  return refuse(r, "needs `kind` to be \"tpu\", \"host\" or \"interp\"");
}

// Other fields are let through, since later releases may add some.
static bool check_spelling(const Reader *r, const Target *target) {
  StringList absent = {0};
  for (int i = 0; i < COUNT_OF(FIELDS); i++)
    if (has_field(target, &FIELDS[i]) && !json_object_get(r->json, FIELDS[i].name))
      VEC_PUSH(r->c->arena, absent, FIELDS[i].name);
  const char *key;
  json_t *value;
  json_object_foreach ((json_t *)r->json, key, value) {
    bool is_known = false;
    for (int i = 0; i < COUNT_OF(FIELDS); i++) is_known |= same_string(key, FIELDS[i].name);
    const char *meant = is_known ? NULL : nearest_name(key, absent);
    if (meant) return refuse(r, arena_printf(r->c->arena, "has `%s`, but no `%s`", key, meant));
  }
  return true;
}

Target *target_from_json(Compiler *c, const json_t *json, const char *origin) {
  Reader r = {c, json, origin};
  Target *target = NEW(c->arena, Target);
  if (!read_identity(&r, target) || !check_spelling(&r, target)) return NULL;
  bool sound = true;
  for (int i = 0; i < COUNT_OF(FIELDS); i++)
    if (has_field(target, &FIELDS[i])) sound = read_field(&r, &FIELDS[i], target) && sound;
  return sound ? target : NULL;
}

static json_t *field_json(const Target *target, const Field *field) {
  const char *place = (const char *)target + field->offset;
  int64_t whole;
  double value;
  memcpy(&whole, place, sizeof whole);
  memcpy(&value, place, sizeof value);
  if (field->is_whole) return json_integer(whole);
  return value == floor(value) && value < 1e18 ? json_integer((int64_t)value) : json_real(value);
}

json_t *target_json(const Target *target) {
  json_t *json = json_pack("{s:i, s:s, s:s}", "format", FORMAT, "name", target->name, "kind",
                           KIND_NAMES[target->kind]);
  if (target->kind != TARGET_TPU)
    json_object_set_new(json, "measured", json_boolean(target->measured));
  for (int i = 0; i < COUNT_OF(FIELDS); i++)
    if (has_field(target, &FIELDS[i]))
      json_object_set_new(json, FIELDS[i].name, field_json(target, &FIELDS[i]));
  return json;
}
