// `pkc build`: compiles the entries into the product that the suffix of the output names.
#include "backend/description/description.h"
#include "backend/pallas/pallas.h"
#include "driver/commands/commands.h"
#include "driver/commands/report.h"
#include "driver/session/costing.h"
#include "ir/passes/passes.h"
#include "ir/printer.h"
#include "ir/support/spelling.h"

#include <string.h>

typedef VEC(Entry) EntryList;

static FunctionList functions_of(Arena *arena, EntryList entries) {
  FunctionList functions = {0};
  VEC_EACH (entry, entries) VEC_PUSH(arena, functions, entry->f);
  return functions;
}

static void build_ir(Session *s, EntryList entries) {
  NewFile file = {.path = s->options->output, .contents = {.arena = s->c->arena}};
  FunctionList functions = functions_of(s->c->arena, entries);
  print_ir(&file.contents, functions.count, functions.items);
  add_file(s, file);
}

static void build_for_host(Session *s, EntryList entries) {
  Arena *arena = s->c->arena;
  const char *path = s->options->output;
  HostProduct product = {{.arena = arena}, {.arena = arena}};
  if (!build_host_product(s->c, &s->host, functions_of(arena, entries), path, &product)) return;
  add_file(s, (NewFile){path, product.code, .executable = ends_with(path, ".so")});
  if (product.header.length)
    add_file(s, (NewFile){.path = with_suffix(arena, path, ".h"), .contents = product.header});
}

// What is made for a TPU has no run-time sizes, and --at does not fix one.
static bool check_sizes_are_fixed(Session *s, EntryList entries) {
  VEC_EACH (entry, entries) {
    VEC_EACH (size, entry->f->sizes) {
      if (is_constant(size->value)) continue;
      Diagnostic *error = report_error(s->c->diagnostics, CODE_SIZE_NEEDED, size->loc,
                                       "a `%s` product needs every size fixed, and `%s` is not",
                                       path_suffix(s->options->output), size->name);
      add_help(error, "fix it, as with `-D %s=1024`", size->name);
    }
  }
  return !first_error(s);
}

static void build_for_tpu(Session *s, EntryList entries) {
  NewFile file = {.path = s->options->output, .contents = {.arena = s->c->arena}};
  FunctionList functions = functions_of(s->c->arena, entries);
  if (check_sizes_are_fixed(s, entries) &&
      (ends_with(file.path, ".py") ? write_pallas : write_description)(
          s->c, s->target, functions.count, functions.items, &file.contents))
    add_file(s, file);
}

enum { HOST = 1 << TARGET_HOST, TPU = 1 << TARGET_TPU, ANY = HOST | TPU | 1 << TARGET_INTERP };

typedef struct Product {
  const char *suffix;
  unsigned targets;
  void (*build)(Session *s, EntryList entries);
} Product;

static const Product products[] = {
    {".so", HOST, build_for_host}, {".a", HOST, build_for_host},  {".o", HOST, build_for_host},
    {".s", HOST, build_for_host},  {".ll", HOST, build_for_host}, {".json", TPU, build_for_tpu},
    {".py", TPU, build_for_tpu},   {".pkir", ANY, build_ir},
};

static const Product *find_product(Session *s) {
  const char *path = s->options->output;
  const Product *named = NULL;
  StringList fitting = {0};
  for (const Product *product = products; product < products + COUNT_OF(products); product++) {
    if (product->targets & 1U << s->target->kind) VEC_PUSH(s->c->arena, fitting, product->suffix);
    if (same_string(path_suffix(path), product->suffix)) named = product;
  }
  if (named && named->targets & 1U << s->target->kind) return named;
  Diagnostic *error = report_error(s->c->diagnostics, CODE_USAGE, NO_LOC,
                                   "`-o %s`: for the target `%s` the output must end in %s", path,
                                   s->target->name, list_names(s->c->arena, fitting, "or"));
  if (named)
    add_help(error, "`%s` needs `--target %s`", named->suffix,
             named->targets == HOST ? "host" : "tpu-v5e");
  return NULL;
}

// Make and Ninja both read these escapes.
static void put_make_path(Text *out, const char *path) {
  for (; *path; path++) {
    if (strchr(" #:", *path)) text_put(out, "\\");
    if (*path == '$') text_put(out, "$");
    text_append(out, path, 1);
  }
}

static void add_depfile(Session *s) {
  const Options *options = s->options;
  StringList sources = {0}, modules = module_files(s->module);
  VEC_EACH (path, modules) VEC_PUSH(s->c->arena, sources, *path);
  if (options->tuning) VEC_PUSH(s->c->arena, sources, options->tuning);
  if (options->target && !is_builtin_target(options->target))
    VEC_PUSH(s->c->arena, sources, options->target);
  Text text = {.arena = s->c->arena};
  put_make_path(&text, options->output);
  text_put(&text, ":");
  VEC_EACH (path, sources) {
    text_put(&text, " \\\n  ");
    put_make_path(&text, *path);
  }
  text_put(&text, "\n");
  add_file(s, (NewFile){.path = options->depfile, .contents = text});
}

void build_command(Session *s) {
  const Options *options = s->options;
  const Product *product = open_session(s) ? find_product(s) : NULL;
  if (!product) return;
  if (!options->entries.count) check_top_level(s->c, s->module, command_line_defines(s));
  EntryList entries = {0};
  VEC_EACH (name, s->entries) {
    Entry entry;
    if (compile_entry(s, *name, &entry) && check_for_target(s, &entry) &&
        check_entry_budgets(s, &entry) && check_buildable(s->c, entry.f))
      VEC_PUSH(s->c->arena, entries, entry);
  }
  if (first_error(s)) return;
  product->build(s, entries);
  if (options->depfile) add_depfile(s);
  if (!options->cost_report || first_error(s)) return;
  Report report = new_report(s);
  VEC_EACH (entry, entries) add_to_report(s, &report, entry, NULL);
  add_report_file(s, &report, options->cost_report);
}
