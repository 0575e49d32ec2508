#include "driver/cli/options.h"

#include "driver/cli/numbers.h"
#include "driver/cli/option_table.h"
#include "ir/support/spelling.h"

#include <string.h>

enum { MAX_THREADS = 4096 };

typedef struct Parser {
  Diagnostics *diagnostics;
  Arena *arena;
  Options *options;
  char *const *next, *const *end;
} Parser;

// Always false, to be returned.
PRINTF_LIKE(2) static bool refuse(Parser *p, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  Diagnostic *error =
      report_v(p->diagnostics, SEVERITY_ERROR, CODE_USAGE, NO_LOC, format, arguments);
  va_end(arguments);
  if (p->options->command == COMMAND_NONE)
    add_help(error, "`pkc --help` lists the commands");
  else
    add_help(error, "see `pkc %s --help`", command_specs[p->options->command].name);
  return false;
}

static bool refuse_unknown(Parser *p, const char *kind, const char *name, StringList known) {
  refuse(p, "unknown %s `%s`", kind, name);
  const char *nearest = nearest_name(name, known);
  if (nearest) add_help(VEC_LAST(p->diagnostics->list), "did you mean `%s`?", nearest);
  return false;
}

const char *assigned_value(AssignmentList list, const char *name) {
  VEC_EACH (assignment, list)
    if (same_string(assignment->name, name)) return assignment->value;
  return NULL;
}

bool is_position(const char *name) { return !name[strspn(name, "0123456789")]; }

// The length of the name in NAME=VALUE, or 0 for a word of another form.
static size_t assigned_name_length(const char *word) {
  size_t length = strspn(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
  return word[length] == '=' ? length : 0;
}

static bool add_assignment(Parser *p, AssignmentList *list, const char *word) {
  size_t length = assigned_name_length(word);
  Assignment added = {arena_string(p->arena, word, length), word + length + 1};
  if (!*added.value) return refuse(p, "`%s` has no value", word);
  const char *earlier = assigned_value(*list, added.name);
  if (earlier && !same_string(earlier, added.value))
    return refuse(p, "`%s` is given twice: as `%s` and as `%s`", added.name, earlier, added.value);
  if (!earlier) VEC_PUSH(p->arena, *list, added);
  return true;
}

static void add_once(Parser *p, StringList *list, const char *word) {
  if (index_of_name(*list, word) < 0) VEC_PUSH(p->arena, *list, word);
}

static void add_names(Parser *p, StringList *list, const char *text) {
  do {
    size_t length = strcspn(text, ", ");
    add_once(p, list, arena_string(p->arena, text, length));
    text += length + strspn(text + length, ", ");
  } while (*text);
}

static bool set_format(Parser *p, const char *value) {
  const char *names[] = {[FORMAT_TEXT] = "text", [FORMAT_JSON] = "json", [FORMAT_HTML] = "html"};
  StringList formats = {names, COUNT_OF(names) - (p->options->command != COMMAND_COST), 0};
  int format = index_of_name(formats, value);
  if (format < 0)
    return refuse(p, "`--format` takes %s, not `%s`", list_names(p->arena, formats, "or"), value);
  p->options->format = (Format)format;
  return true;
}

static bool set_number(Parser *p, const OptionSpec *spec, const char *value) {
  Scalar number = {0};
  if (spec->kind == OPTION_SEED) {
    if (!parse_scalar(value, ELEM_U64, &number))
      return refuse(p, "`%s` takes a whole number from 0 up, not `%s`", spec->name, value);
    p->options->random = true;
    p->options->seed = number.bits;
  } else if (spec->kind == OPTION_THREADS) {
    if (!parse_scalar(value, ELEM_U16, &number) || number.bits > MAX_THREADS)
      return refuse(p, "`%s` takes a count up to %d, not `%s`", spec->name, MAX_THREADS, value);
    p->options->threads = (int)number.bits;
  } else {
    if (!parse_scalar(value, ELEM_F64, &number) || !(scalar_float(number) > 0))
      return refuse(p, "`%s` takes a positive number, not `%s`", spec->name, value);
    p->options->seconds = scalar_float(number);
  }
  return true;
}

static bool set_option(Parser *p, const OptionSpec *spec, const char *value) {
  void *field = (char *)p->options + spec->field;
  switch (spec->kind) {
  case OPTION_FLAG: *(bool *)field = true; return true;
  case OPTION_STRING: *(const char **)field = value; return true;
  case OPTION_LIST: add_once(p, field, value); return true;
  case OPTION_NAMES: add_names(p, field, value); return true;
  case OPTION_FORMAT: return set_format(p, value);
  case OPTION_ASSIGNMENT:
    if (assigned_name_length(value)) return add_assignment(p, field, value);
    return refuse(p, "`%s` takes %s, not `%s`", spec->name, spec->value, value);
  default: return set_number(p, spec, value);
  }
}

// Also finds a value that is joined to its option, as in `--cpu=native`, `-k=name` and `-DN=8`.
static const OptionSpec *find_option(const char *word, const char **value) {
  if (same_string(word, "-h")) word = "--help";
  for (const OptionSpec *spec = option_specs; spec < option_specs + option_spec_count; spec++) {
    if (!starts_with(word, spec->name)) continue;
    const char *rest = word + strlen(spec->name);
    if (*rest && *rest != '=' && strlen(spec->name) > 2) continue;
    *value = *rest ? rest + (*rest == '=') : NULL;
    return spec;
  }
  return NULL;
}

static bool refuse_option(Parser *p, const char *word) {
  StringList known = {0};
  for (int i = 0; i < option_spec_count; i++)
    if (command_takes(p->options->command, &option_specs[i]))
      VEC_PUSH(p->arena, known, option_specs[i].name);
  return refuse_unknown(p, "option", arena_string(p->arena, word, strcspn(word, "=")), known);
}

static bool parse_option(Parser *p, const char *word) {
  const char *value = NULL;
  const OptionSpec *spec = find_option(word, &value);
  Command command = p->options->command;
  if (!spec) return refuse_option(p, word);
  if (!command_takes(command, spec)) {
    if (command == COMMAND_NONE) return refuse(p, "a command must come before `%s`", spec->name);
    return refuse(p, "`pkc %s` does not take `%s`", command_specs[command].name, spec->name);
  }
  if (!spec->value && value) return refuse(p, "`%s` takes no value", spec->name);
  if (spec->value && !value && p->next < p->end) value = *p->next++;
  if (spec->value && (!value || (!*value && spec->field != offsetof(Options, prefix))))
    return refuse(p, "`%s` needs a value: `%s %s`", spec->name, spec->name, spec->value);
  return set_option(p, spec, value);
}

static bool parse_command(Parser *p, const char *word) {
  if (same_string(word, "help")) {
    p->options->help = true;
    return true;
  }
  StringList known = {0};
  for (int i = 0; i < COMMAND_NONE; i++) VEC_PUSH(p->arena, known, command_specs[i].name);
  int command = index_of_name(known, word);
  if (command < 0) return refuse_unknown(p, "command", word, known);
  p->options->command = (Command)command;
  return true;
}

static bool parse_operand(Parser *p, const char *word) {
  Options *options = p->options;
  if (options->command == COMMAND_NONE) return parse_command(p, word);
  bool names_source = !options->file && (ends_with(word, ".pk") || ends_with(word, ".json"));
  if (assigned_name_length(word) && !names_source) {
    if (command_takes_values(options->command)) return add_assignment(p, &options->values, word);
    return refuse(p, "`pkc %s` takes no NAME=VALUE; did you mean `-D %s`?",
                  command_specs[options->command].name, word);
  }
  if (options->file && ends_with(word, ".npy"))
    return refuse(p, "`%s` needs the name of its operand, as in `x=%s`", word, word);
  if (options->file) return refuse(p, "unexpected `%s` after `%s`", word, options->file);
  options->file = word;
  return true;
}

static bool check_complete(Parser *p) {
  const Options *options = p->options;
  if (options->help || options->version || options->command == COMMAND_TARGETS) return true;
  if (options->command == COMMAND_NONE) return refuse(p, "no command was given");
  const CommandSpec *command = &command_specs[options->command];
  bool writes = options->command == COMMAND_BUILD || options->command == COMMAND_TUNE;
  if (!options->file || (writes && !options->output))
    return refuse(p, "%s is missing from `pkc %s %s`", options->file ? "-o" : "FILE", command->name,
                  command->operands);
  VEC_EACH (size, options->at) {
    int64_t value = 0;
    if (!parse_count(size->value, &value))
      return refuse(p, "`--at %s=%s`: a size is a whole number from 0 to 2^63 - 1", size->name,
                    size->value);
  }
  return true;
}

bool parse_options(Diagnostics *diagnostics, int argc, char *const *argv, Options *options) {
  *options = (Options){.command = COMMAND_NONE};
  Parser p = {diagnostics, diagnostics->arena, options, argv + 1, argv + argc};
  bool options_ended = false;
  while (p.next < p.end) {
    const char *word = *p.next++;
    bool is_option = !options_ended && word[0] == '-' && word[1];
    if (is_option && same_string(word, "--"))
      options_ended = true;
    else if (!(is_option ? parse_option(&p, word) : parse_operand(&p, word)))
      return false;
  }
  return check_complete(&p);
}
