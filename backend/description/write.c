// Puts a description together, and lays it out with one operation or buffer to a line.
#include "backend/description/description.h"
#include "backend/description/lowering.h"
#include "backend/target/estimate.h"
#include "ir/analysis/cost/json.h"

#include <stdlib.h>

// Whether it is a list of objects, or an object that holds one somewhere. Those of an operation's
// arguments and results do not count.
static bool needs_lines(json_t *json) {
  if (json_object_get(json, "op"))
    return json_object_get(json, "regions") || json_object_get(json, "grid");
  if (json_is_array(json)) return json_is_object(json_array_get(json, 0));
  const char *key = NULL;
  json_t *member = NULL;
  json_object_foreach (json, key, member) {
    if (needs_lines(member)) return true;
  }
  return false;
}

static void put_on_one_line(Text *out, const json_t *json) {
  char *text = json_dumps(json, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
  if (text) text_put(out, text);
  free(text);
}

static void put_json(Text *out, json_t *json, int indent) {
  if (!needs_lines(json)) {
    put_on_one_line(out, json);
    return;
  }
  text_put(out, json_is_array(json) ? "[" : "{");
  for (size_t i = 0; i < json_array_size(json); i++) {
    text_printf(out, "%s\n%*s", i ? "," : "", indent + 1, "");
    put_json(out, json_array_get(json, i), indent + 1);
  }
  const char *key = NULL, *comma = "";
  json_t *member = NULL;
  json_object_foreach (json, key, member) {
    text_printf(out, "%s\n%*s\"%s\": ", comma, indent + 1, "", key); // keys are plain names
    put_json(out, member, indent + 1);
    comma = ",";
  }
  text_printf(out, "\n%*s%s", indent, "", json_is_array(json) ? "]" : "}");
}

static json_t *entry_json(Compiler *c, const Target *chip, const Function *f) {
  Arguments arguments = new_arguments(c->arena, f);
  const Cost *cost = estimate_cost(c, chip, f, &arguments, 0, NULL);
  json_t *entry = cost ? lower_entry(c, chip, f) : NULL;
  if (entry) json_object_set_new(entry, "cost", cost_json(cost));
  return entry;
}

bool write_description(Compiler *c, const Target *chip, int count, Function *const *entries,
                       Text *out) {
  json_t *list = json_array();
  json_t *all = json_pack("{si so so}", "format", DESCRIPTION_FORMAT, "target", target_json(chip),
                          "entries", list);
  bool ok = true;
  for (int i = 0; ok && i < count; i++)
    ok = json_array_append_new(list, entry_json(c, chip, entries[i])) == 0;
  if (ok) {
    put_json(out, all, 0);
    text_put(out, "\n");
  }
  json_decref(all);
  return ok;
}
