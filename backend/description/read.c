// Reads a description, trusting none of it. The code must pass the verifier and fit the chip, and
// lowering it again must give the very same JSON, so the simulator's buffers and schedule are those
// that the file states.
#include "backend/description/description.h"
#include "backend/description/lowering.h"
#include "backend/description/read_code.h"
#include "backend/tpu/checks.h"
#include "ir/eval/bindings.h"
#include "ir/passes/passes.h"
#include "ir/verifier.h"

static bool refuse(Compiler *c, const Source *file, const char *why) {
  add_help(report_error(c->diagnostics, CODE_INPUT, NO_LOC,
                        "%s is not a sound target description: %s", file->path, why),
           "if it is damaged or from another release, rebuild it with `pkc build --target`");
  return false;
}

// The path to the first place where they differ, such as `.buffers[2].offset`; or NULL.
static const char *find_difference(Arena *arena, json_t *given, json_t *expected) {
  if (json_is_array(given) && json_is_array(expected)) {
    for (size_t i = 0; i < json_array_size(given) || i < json_array_size(expected); i++) {
      const char *rest =
          find_difference(arena, json_array_get(given, i), json_array_get(expected, i));
      if (rest) return arena_printf(arena, "[%zu]%s", i, rest);
    }
    return NULL;
  }
  if (!json_is_object(given) || !json_is_object(expected))
    return json_equal(given, expected) ? NULL : "";
  const char *key = NULL;
  json_t *member = NULL;
  json_object_foreach (expected, key, member) {
    const char *rest = find_difference(arena, json_object_get(given, key), member);
    if (rest) return arena_printf(arena, ".%s%s", key, rest);
  }
  json_object_foreach (given, key, member) {
    if (!json_object_get(expected, key)) return arena_printf(arena, ".%s", key);
  }
  return NULL;
}

static bool fits_chip(Compiler *c, const Target *chip, Function *f) {
  Arguments arguments = new_arguments(c->arena, f);
  Bindings bindings = new_bindings(c->arena, f, &arguments);
  return check_header(c, &bindings) && check_buildable(c, f) &&
         check_tpu_layout(c, chip, f, &arguments) &&
         check_tpu_capacity(c, chip, f, &arguments, SEVERITY_ERROR);
}

// What is wrong with an entry, or NULL.
static const char *find_flaw(Compiler *c, const Target *chip, json_t *json, Function **f) {
  const char *flaw = NULL;
  *f = entry_from_json(c, json, &flaw);
  if (!flaw) flaw = find_ir_fault(c, *f, &(Loc){0});
  if (flaw) return flaw;
  VEC_EACH (size, (*f)->sizes)
    if (!is_constant(size->value)) return "a size is not fixed";

  Diagnostics errors = {.arena = c->arena};
  Compiler trial = *c;
  trial.diagnostics = &errors;
  json_t *expected = fits_chip(&trial, chip, *f) ? lower_entry(&trial, chip, *f) : NULL;
  if (!expected)
    return errors.list.count ? errors.list.items[0]->message : "it does not fit the chip";
  json_t *cost = json_object_get(json, "cost"); // a report, which no run depends on
  json_object_set_new(expected, "cost", json_is_object(cost) ? json_incref(cost) : json_object());
  const char *path = find_difference(c->arena, json, expected);
  json_decref(expected);
  return path ? arena_printf(c->arena, "`%s` is not what its code lowers to", path + 1) : NULL;
}

static bool read_parts(Compiler *c, const Source *file, json_t *json, Target **chip,
                       FunctionList *entries) {
  json_t *list = json_object_get(json, "entries");
  if (json_integer_value(json_object_get(json, "format")) != DESCRIPTION_FORMAT)
    return refuse(c, file, "its `format` is not 1");
  if (!json_is_object(json_object_get(json, "target")))
    return refuse(c, file, "it has no `target`");
  *chip = target_from_json(c, json_object_get(json, "target"), file->path);
  if (!*chip) return false;
  if ((*chip)->kind != TARGET_TPU) return refuse(c, file, "its target is not a TPU");
  if (json_array_size(list) == 0) return refuse(c, file, "it has no `entries`");
  for (size_t i = 0; i < json_array_size(list); i++) {
    Function *f = NULL;
    const char *flaw = find_flaw(c, *chip, json_array_get(list, i), &f);
    if (flaw) return refuse(c, file, arena_printf(c->arena, "in entries[%zu], %s", i, flaw));
    VEC_PUSH(c->arena, *entries, f);
  }
  return true;
}

bool read_description(Compiler *c, const Source *file, Target **chip, FunctionList *entries) {
  json_error_t error;
  json_t *json = json_loadb(file->text, file->length, JSON_REJECT_DUPLICATES, &error);
  if (!json) return refuse(c, file, arena_printf(c->arena, "line %d: %s", error.line, error.text));
  bool ok = read_parts(c, file, json, chip, entries);
  json_decref(json);
  return ok;
}
