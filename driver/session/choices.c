#include "driver/session/choices.h"

#include "ir/support/files.h"
#include "ir/support/json.h"
#include "ir/support/spelling.h"

#include <string.h>

enum { FORMAT = 1, MAX_FILE_BYTES = 16 << 20 };

typedef struct Reader {
  Compiler *c;
  const char *path;
} Reader;

// Always false, to be returned.
PRINTF_LIKE(2) static bool refuse(Reader *r, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *fault = arena_vprintf(r->c->arena, format, arguments);
  va_end(arguments);
  Diagnostic *error = report_error(r->c->diagnostics, CODE_TUNING, NO_LOC,
                                   "the choices file `%s` %s", r->path, fault);
  add_help(error, "write it anew with `pkc tune`");
  return false;
}

static const char *kept(Reader *r, const char *text) {
  return arena_string(r->c->arena, text, strlen(text));
}

// People who edit the file write numbers and truth values without quotes.
static const char *choice_value(Reader *r, const json_t *value) {
  Arena *arena = r->c->arena;
  if (json_is_string(value)) return kept(r, json_string_value(value));
  if (json_is_boolean(value)) return scalar_text(arena, bool_scalar(json_is_true(value)));
  if (json_is_integer(value))
    return scalar_text(arena, int_scalar(ELEM_I64, json_integer_value(value)));
  if (json_is_real(value))
    return scalar_text(arena, float_scalar(ELEM_F64, json_real_value(value)));
  return NULL;
}

static bool read_need(Reader *r, json_t *json, Tuning *tuning) {
  ExternNeed need = {0};
  json_t *arguments = NULL;
  json_int_t bytes = 0;
  bool sound = json_unpack(json, "{ss so sI}", "symbol", &need.symbol, "arguments", &arguments,
                           "bytes", &bytes) == 0 &&
               json_is_array(arguments) && bytes >= 0;
  for (size_t i = 0; sound && i < json_array_size(arguments); i++) {
    sound = json_is_integer(json_array_get(arguments, i));
    VEC_PUSH(r->c->arena, need.arguments, json_integer_value(json_array_get(arguments, i)));
  }
  if (!sound) return refuse(r, "has a malformed workspace for `%s`", tuning->entry);
  need.symbol = kept(r, need.symbol);
  need.bytes = bytes;
  VEC_PUSH(r->c->arena, tuning->needs, need);
  return true;
}

static bool read_tuning(Reader *r, json_t *json, Tuning *tuning) {
  json_t *sizes = NULL, *choices = NULL, *needs = NULL, *value = NULL;
  json_error_t error;
  if (json_unpack_ex(json, &error, 0, "{ss s?o so s?o}", "name", &tuning->entry, "sizes", &sizes,
                     "choices", &choices, "workspaces", &needs) != 0)
    return refuse(r, "has a malformed entry: %s", error.text);
  tuning->entry = kept(r, tuning->entry);
  if (!json_is_object(choices) || (sizes && !json_is_object(sizes)) ||
      (needs && !json_is_array(needs)))
    return refuse(r, "has a malformed entry for `%s`", tuning->entry);
  const char *key = NULL;
  json_object_foreach (sizes, key, value) {
    if (!json_is_integer(value)) return refuse(r, "has a size `%s` that is no integer", key);
    VEC_PUSH(r->c->arena, tuning->sizes, (SizeHint){kept(r, key), json_integer_value(value)});
  }
  json_object_foreach (choices, key, value) {
    Choice choice = {kept(r, key), choice_value(r, value)};
    if (!choice.value) return refuse(r, "has no name or number for `%s`", key);
    VEC_PUSH(r->c->arena, tuning->choices, choice);
  }
  for (size_t i = 0; i < json_array_size(needs); i++)
    if (!read_need(r, json_array_get(needs, i), tuning)) return false;
  return true;
}

static bool read_root(Reader *r, json_t *root, const char *target, StringList entries,
                      TuningList *tunings) {
  json_int_t format = 0;
  const char *tuned_for = NULL;
  json_t *listed = NULL;
  json_error_t error;
  if (json_unpack_ex(root, &error, 0, "{sI ss so}", "format", &format, "target", &tuned_for,
                     "entries", &listed) != 0)
    return refuse(r, "is malformed: %s", error.text);
  if (format != FORMAT) return refuse(r, "has format %lld, and this pkc reads %d", format, FORMAT);
  if (!json_is_array(listed)) return refuse(r, "is malformed: `entries` is not a list");
  if (!same_string(tuned_for, target))
    return refuse(r, "is for the target `%s`, not `%s`", tuned_for, target);
  for (size_t i = 0; i < json_array_size(listed); i++) {
    Tuning tuning = {0};
    if (!read_tuning(r, json_array_get(listed, i), &tuning)) return false;
    if (index_of_name(entries, tuning.entry) < 0)
      return refuse(r, "names the entry `%s`, which the source does not have", tuning.entry);
    if (find_tuning(*tunings, tuning.entry)) return refuse(r, "names `%s` twice", tuning.entry);
    VEC_PUSH(r->c->arena, *tunings, tuning);
  }
  return true;
}

bool parse_choices(Compiler *c, const char *path, const Text *file, const char *target,
                   StringList entries, TuningList *tunings) {
  Reader r = {c, path};
  size_t mark = starts_with(text_string(file), "\xEF\xBB\xBF") ? 3 : 0;
  json_error_t error;
  json_t *root =
      json_loadb(text_string(file) + mark, file->length - mark, JSON_REJECT_DUPLICATES, &error);
  if (!root) return refuse(&r, "is not JSON: %s, on line %d", error.text, error.line);
  bool sound = read_root(&r, root, target, entries, tunings);
  json_decref(root);
  return sound;
}

bool read_choices(Compiler *c, const char *path, const char *target, StringList entries,
                  TuningList *tunings) {
  Text file = {.arena = c->arena};
  return read_file_or_report(c->diagnostics, path, MAX_FILE_BYTES, &file) &&
         parse_choices(c, path, &file, target, entries, tunings);
}

static json_t *tuning_json(const Tuning *tuning) {
  json_t *sizes = json_object(), *choices = json_object(), *needs = json_array();
  VEC_EACH (size, tuning->sizes) json_object_set_new(sizes, size->name, json_integer(size->value));
  VEC_EACH (choice, tuning->choices)
    json_object_set_new(choices, choice->key, json_string(choice->value));
  VEC_EACH (need, tuning->needs) {
    json_t *arguments = json_array();
    VEC_EACH (argument, need->arguments) json_array_append_new(arguments, json_integer(*argument));
    json_array_append_new(needs, json_pack("{ss so sI}", "symbol", need->symbol, "arguments",
                                           arguments, "bytes", (json_int_t)need->bytes));
  }
  return json_pack("{ss so so so}", "name", tuning->entry, "sizes", sizes, "choices", choices,
                   "workspaces", needs);
}

void print_choices(Text *out, const char *target, TuningList tunings) {
  json_t *entries = json_array();
  VEC_EACH (tuning, tunings) json_array_append_new(entries, tuning_json(tuning));
  print_json(out, json_pack("{si ss so}", "format", FORMAT, "target", target, "entries", entries));
}

Tuning *find_tuning(TuningList tunings, const char *entry) {
  VEC_EACH (tuning, tunings)
    if (same_string(tuning->entry, entry)) return tuning;
  return NULL;
}
