#include "driver/session/session.h"

#include "backend/host/llvm/target.h"
#include "ir/support/spelling.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void refuse_name(Session *s, const char *message, const char *name, StringList known,
                        const char *what) {
  Diagnostic *error = report_error(s->c->diagnostics, CODE_USAGE, NO_LOC, "%s", message);
  const char *nearest = nearest_name(name, known);
  if (nearest)
    add_help(error, "did you mean `%s`?", nearest);
  else if (known.count)
    add_help(error, "the %s are %s", what, list_names(s->c->arena, known, "and"));
}

// A word that is no file, and does not look like the name of one, is a misspelt target.
static bool check_target_name(Session *s, const char *name) {
  bool is_path = path_name(name) != name || *path_suffix(name) || access(name, F_OK) == 0;
  if (is_builtin_target(name) || is_path) return true;
  StringList known = {0};
  for (int i = 0; TARGET_NAMES[i]; i++) VEC_PUSH(s->c->arena, known, TARGET_NAMES[i]);
  refuse_name(s, arena_printf(s->c->arena, "unknown target `%s`", name), name, known, "targets");
  return false;
}

bool open_target(Session *s, const char *name) {
  const Options *options = s->options;
  s->host = (HostOptions){options->cpu, options->triple, options->prefix, options->libraries};
  s->threads = options->threads ? options->threads : default_host_threads();
  if (!name) name = "host";
  if (!check_target_name(s, name)) return false;
  const char *problem = NULL;
  const Cpu *cpu = describe_cpu(s->c->arena, options->cpu, options->triple, &problem);
  if (!cpu) {
    report_error(s->c->diagnostics, CODE_USAGE, NO_LOC, "%s", problem);
    return false;
  }
  HostCpu rates = {.cores = default_host_threads(),
                   .vector_bytes = cpu->vector_bytes,
                   .has_fma = cpu->has_fma,
                   .has_bf16_dot = cpu->has_bf16_dot,
                   .has_i8_dot = cpu->has_i8_dot,
                   .cache_bytes = cpu->l3_bytes};
  s->target = load_target(s->c, name, &rates);
  return s->target;
}

bool select_entries(Session *s, StringList all) {
  VEC_EACH (name, s->options->entries) {
    if (index_of_name(all, *name) >= 0) continue;
    refuse_name(s, arena_printf(s->c->arena, "`%s` has no entry `%s`", s->options->file, *name),
                *name, all, "entries");
    return false;
  }
  VEC_EACH (name, all)
    if (!s->options->entries.count || index_of_name(s->options->entries, *name) >= 0)
      VEC_PUSH(s->c->arena, s->entries, *name);
  return true;
}

// Names that an option, or NAME=VALUE, may give.
typedef struct NameKind {
  const char *option, *singular, *plural;
  unsigned roles;
} NameKind;

static const NameKind DEFINABLE = {"-D ", "size, const, tune or type", "names that -D can fix",
                                   1 << ROLE_SIZE | 1 << ROLE_SETTING};
static const NameKind SIZES = {"--at ", "size", "sizes", 1 << ROLE_SIZE};
static const NameKind OUTPUTS = {"--keep ", "output", "outputs", 1 << ROLE_OUT | 1 << ROLE_INOUT};
static const NameKind INPUTS = {"--shape ", "input", "inputs", 1 << ROLE_IN | 1 << ROLE_INOUT};
static const NameKind BINDABLE = {"", "operand or param", "operands and params",
                                  1 << ROLE_PARAM | 1 << ROLE_IN | 1 << ROLE_OUT | 1 << ROLE_INOUT};

static bool declares(const Session *s, const char *entry, const NameKind *kind, const char *name) {
  return kind->roles & 1U << role_of_name(s->module, entry, name);
}

static bool is_of_kind(const Session *s, const NameKind *kind, const char *name) {
  VEC_EACH (entry, s->entries)
    if (declares(s, *entry, kind, name)) return true;
  return false;
}

static void check_name(Session *s, const NameKind *kind, const char *name) {
  if (is_of_kind(s, kind, name)) return;
  Arena *arena = s->c->arena;
  StringList known = {0};
  VEC_EACH (entry, s->entries) {
    StringList names = header_names(s->module, *entry);
    VEC_EACH (other, names)
      if (declares(s, *entry, kind, *other) && index_of_name(known, *other) < 0)
        VEC_PUSH(arena, known, *other);
  }
  const char *owner = s->entries.count == 1 ? s->entries.items[0] : s->options->file;
  const char *message = arena_printf(arena, "`%s%s`: `%s` has no %s of that name", kind->option,
                                     name, owner, kind->singular);
  refuse_name(s, message, name, known, kind->plural);
  Diagnostic *error = VEC_LAST(s->c->diagnostics->list);
  if (is_of_kind(s, &DEFINABLE, name) && kind != &OUTPUTS)
    add_help(error, "write `-D %s=...`", name);
  else if (is_of_kind(s, &BINDABLE, name) && (kind == &DEFINABLE || kind == &SIZES))
    add_help(error, "operands and params are given to `pkc run` as `%s=...`, with no option", name);
}

static bool check_names(Session *s) {
  const Options *options = s->options;
  if (!s->entries.count || options->skip_unknown) return true;
  VEC_EACH (given, options->defines) check_name(s, &DEFINABLE, given->name);
  VEC_EACH (given, options->at) check_name(s, &SIZES, given->name);
  VEC_EACH (given, options->shapes)
    if (!is_position(given->name)) check_name(s, &INPUTS, given->name);
  VEC_EACH (given, options->values) check_name(s, &BINDABLE, given->name);
  VEC_EACH (name, options->keep) check_name(s, &OUTPUTS, *name);
  return !first_error(s);
}

bool open_session(Session *s) {
  const Options *options = s->options;
  if (!open_target(s, options->target)) return false;
  s->module = load_module(s->c, options->file, options->folders);
  if (!s->module || !select_entries(s, module_entries(s->module)) || !check_names(s)) return false;
  if (!s->entries.count && options->command != COMMAND_CHECK) {
    report_error(s->c->diagnostics, CODE_USAGE, NO_LOC, "`%s` has no kernel or program",
                 options->file);
    return false;
  }
  return !options->tuning || read_choices(s->c, options->tuning, s->target->name,
                                          module_entries(s->module), &s->tunings);
}

Session trial_session(const Session *s, Arena *arena) {
  Session trial = *s;
  trial.c = new_compiler(arena);
  trial.c->verify_each_pass = s->c->verify_each_pass;
  return trial;
}

Diagnostic *first_error(const Session *s) {
  VEC_EACH (listed, s->c->diagnostics->list)
    if ((*listed)->severity == SEVERITY_ERROR) return *listed;
  return NULL;
}

static bool is_source_file(const Session *s, const char *path) {
  StringList sources = s->module ? module_files(s->module) : (StringList){0};
  struct stat output, source;
  if (stat(path, &output) != 0 || !S_ISREG(output.st_mode)) return false;
  VEC_EACH (name, sources)
    if (stat(*name, &source) == 0 && source.st_dev == output.st_dev &&
        source.st_ino == output.st_ino)
      return true;
  return false;
}

void add_file(Session *s, NewFile file) {
  if (same_string(file.path, "-")) file.path = "/dev/stdout";
  const char *fault = is_source_file(s, file.path) ? "an output would replace the source" : NULL;
  VEC_EACH (other, s->files)
    if (same_string(other->path, file.path) && !starts_with(file.path, "/dev/"))
      fault = "two outputs would be written to";
  if (fault) report_error(s->c->diagnostics, CODE_USAGE, NO_LOC, "%s `%s`", fault, file.path);
  VEC_PUSH(s->c->arena, s->files, file);
}

void report_unwritable(Session *s, const char *path, int failure) {
  report_error(s->c->diagnostics, CODE_IO, NO_LOC, "cannot write `%s`: %s", path,
               strerror(failure));
}
