// Fuzzes target files, past their JSON syntax, which is Jansson's to check.
#include "backend/target/target.h"
#include "tests/fuzz/fuzz.h"

bool try_input(Compiler *c, const Source *input) {
  json_t *json = json_loadb(input->text, input->length, 0, NULL);
  if (!json) return true;
  const Target *target = target_from_json(c, json, input->path);
  json_decref(json);
  if (!target) return false;
  target_summary(c->arena, target);
  json_decref(target_json(target));
  return true;
}
