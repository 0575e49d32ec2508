// Writes a cost as JSON. Later releases only add fields.
#include "ir/analysis/cost/json.h"

#include "ir/support/json.h"

#include <math.h>

static json_t *figure_json(int64_t figure) {
  return figure == NO_FIGURE ? json_null() : json_integer(figure);
}

json_t *number_json(Scalar scalar) {
  if (scalar.elem == ELEM_BOOL) return json_boolean(scalar.bits);
  bool is_plain_integer =
      elem_is_integer(scalar.elem) && (scalar.elem != ELEM_U64 || scalar.bits <= INT64_MAX);
  if (is_plain_integer) return json_integer(scalar_int(scalar));
  double value = scalar_float(scalar);
  if (isfinite(value)) return json_real(value);
  return json_string(isnan(value) ? "nan" : value < 0 ? "-inf" : "inf");
}

static void put_bindings(json_t *entry, const Cost *cost) {
  json_t *sizes = json_object(), *consts = json_object(), *types = json_object();
  for (int i = 0; i < cost->f->sizes.count; i++)
    json_object_set_new(sizes, cost->f->sizes.items[i].name,
                        cost->sizes[i].known ? number_json(cost->sizes[i].value) : json_null());
  VEC_EACH (setting, cost->f->settings) {
    if (setting->kind == SETTING_TYPE)
      json_object_set_new(types, setting->name, json_string(elem_name(setting->value.elem)));
    else
      json_object_set_new(consts, setting->name, number_json(setting->value));
  }
  json_object_set_new(entry, "sizes", sizes);
  json_object_set_new(entry, "consts", consts);
  json_object_set_new(entry, "types", types);
}

static json_t *hint_json(const Cost *cost) {
  if (cost->f->hints.count == 0) return json_null();
  json_t *hints = json_object();
  VEC_EACH (hint, cost->f->hints)
    json_object_set_new(hints, figure_name(hint->figure), figure_json(cost->hints[hint->figure]));
  return hints;
}

static json_t *memory_json(const Cost *cost) {
  json_t *memory = json_object();
  for (Figure figure = FIGURE_VMEM; figure <= FIGURE_CMEM; figure++)
    json_object_set_new(memory, figure_name(figure), figure_json(cost->figures[figure]));
  json_object_set_new(memory, "vmem_temporaries", json_integer(cost->memory->temporaries));
  return memory;
}

static json_t *names_json(const StringList *names) {
  json_t *list = json_array();
  VEC_EACH (name, *names) json_array_append_new(list, json_string(*name));
  return list;
}

static json_t *lines_json(const Cost *cost) {
  Arena scratch = arena_like(cost->memory->found.arena);
  json_t *list = json_array();
  VEC_EACH (line, cost->lines) {
    const char *path = line->source ? line->source->path : "";
    json_array_append_new(list, json_pack("{s:o, s:i, s:o, s:o}", "file", json_text(&scratch, path),
                                          "line", line->line, "flops", figure_json(line->flops),
                                          "transcendentals", figure_json(line->transcendentals)));
  }
  arena_free(&scratch);
  return list;
}

json_t *cost_json(const Cost *cost) {
  json_t *entry = json_pack("{s:s}", "name", cost->name), *calls = json_array();
  put_bindings(entry, cost);
  json_object_set_new(entry, "exact", json_boolean(cost->exact));
  for (Figure figure = 0; figure < FIGURE_VMEM; figure++)
    json_object_set_new(entry, figure_name(figure), figure_json(cost->figures[figure]));
  json_object_set_new(entry, "hint", hint_json(cost));
  json_object_set_new(entry, "memory", memory_json(cost));
  json_object_set_new(entry, "workspace_bytes", figure_json(cost->figures[FIGURE_WORKSPACE_BYTES]));
  json_object_set_new(entry, "workspace_bound_bytes", figure_json(cost->workspace_bound_bytes));
  json_object_set_new(entry, "seconds",
                      has_time(cost) ? json_real(cost->time.seconds) : json_null());
  json_object_set_new(entry, "bound", json_string(bound_name(cost->time.bound)));
  json_object_set_new(entry, "dead_inputs", names_json(&cost->dead_inputs));
  json_object_set_new(entry, "dead_outputs", names_json(&cost->dead_outputs));
  json_object_set_new(entry, "lines", lines_json(cost));
  VEC_EACH (call, cost->calls) json_array_append_new(calls, cost_json(*call));
  json_object_set_new(entry, "calls", calls);
  return entry;
}
