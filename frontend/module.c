// Finds, reads and parses a file and all that it imports, each once.
#include "frontend/module.h"

#include "frontend/decode.h"
#include "grammar/parse.h"
#include "ir/support/files.h"
#include "ir/support/spelling.h"
#include "stdlib/embedded.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_SOURCE_BYTES = 16 << 20 };

static const char STANDARD_PREFIX[] = "std:";

typedef struct Loader {
  Compiler *c;
  StringList folders, files;
  Map modules; // by device and inode, or by name in the standard library
  int depth;
} Loader;

StringList module_files(const Module *module) { return module->files; }
StringList module_entries(const Module *module) { return module->entries; }

StringList standard_modules(Arena *arena) {
  StringList names = {0};
  for (const EmbeddedModule *module = embedded_modules; module->name; module++)
    VEC_PUSH(arena, names, module->name);
  return names;
}

const Item *find_item(const Module *module, const char *name) {
  return map_get_string(&module->by_name, name);
}

Loc item_loc(const Item *item) { return span_loc(item->module->source, item->name->span); }

bool is_routine(const Item *item) {
  return item->stmt->kind >= STMT_KERNEL && item->stmt->kind <= STMT_DERIVED_PROGRAM;
}

bool is_derived(const Item *item) {
  return item->stmt->kind == STMT_DERIVED_KERNEL || item->stmt->kind == STMT_DERIVED_PROGRAM;
}

const Stmt *header_declaration(const Item *routine, const char *name) {
  return map_get_string(&routine->declarations, name);
}

static void index_header(Arena *arena, Item *item) {
  item->declarations.arena = arena;
  for (int n = 0; n < item->stmt->header_length; n++) {
    Stmt *stmt = item->stmt->body.items[n];
    if (stmt->kind == STMT_COST || stmt->kind == STMT_BUDGET || stmt->kind == STMT_WORKSPACE)
      continue;
    VEC_EACH (declared, stmt->names)
      if (declared->name && !header_declaration(item, declared->name))
        map_put_string(&item->declarations, declared->name, stmt);
  }
}

static Module *import_module(Loader *loader, const Module *from, const Declarator *name);

static void enter_item(Loader *loader, Module *module, const Stmt *stmt, const Declarator *name) {
  Arena *arena = loader->c->arena;
  const Item *earlier = find_item(module, name->name);
  if (earlier) {
    Diagnostic *error =
        report_error(loader->c->diagnostics, CODE_DUPLICATE_NAME,
                     span_loc(module->source, name->span), "`%s` is declared twice", name->name);
    add_help(error, "rename one of them; the first is on line %d", earlier->name->span.line);
    return;
  }
  Item *item = NEW(arena, Item);
  *item = (Item){.module = module, .stmt = stmt, .name = name, .order = module->constants.count};
  index_header(arena, item);
  map_put_string(&module->by_name, name->name, item);
  VEC_PUSH(arena, module->items, item);
  if (stmt->kind == STMT_CONST) VEC_PUSH(arena, module->constants, item);
  if (stmt->kind == STMT_IMPORT) item->imported = import_module(loader, module, name);
  if (is_routine(item) && stmt->kind != STMT_EXTERN) VEC_PUSH(arena, module->entries, name->name);
}

static void enter_items(Loader *loader, Module *module) {
  VEC_EACH (stmt, module->stmts) {
    if ((*stmt)->kind == STMT_CONST) {
      VEC_EACH (name, (*stmt)->names) enter_item(loader, module, *stmt, name);
    } else if ((*stmt)->kind != STMT_DCE) {
      enter_item(loader, module, *stmt, (*stmt)->own);
    }
  }
  VEC_EACH (stmt, module->stmts) {
    Item *owner =
        (*stmt)->kind == STMT_DCE ? map_get_string(&module->by_name, (*stmt)->own->name) : NULL;
    if (owner) VEC_PUSH(loader->c->arena, owner->rules, *stmt);
  }
}

static void refuse_size(Compiler *c, const char *path) {
  Source *source = NEW(c->arena, Source);
  source->path = path;
  add_help(report_error(c->diagnostics, CODE_LIMIT, (Loc){.source = source, .line = 1, .column = 1},
                        "the source is longer than %d MiB", MAX_SOURCE_BYTES >> 20),
           "split it into modules");
}

static Module *new_module(Loader *loader) {
  Module *module = NEW(loader->c->arena, Module);
  module->by_name.arena = loader->c->arena;
  return module;
}

static void parse_module(Loader *loader, Module *module, const char *path, const char *bytes,
                         size_t length) {
  Compiler *c = loader->c;
  module->source = decode_source(c->arena, path, bytes, length);
  module->loading = true;
  loader->depth++;
  if (parse_source(c->arena, c->diagnostics, module->source, &module->stmts))
    enter_items(loader, module);
  loader->depth--;
  module->loading = false;
}

// NULL when there is none of that name.
static Module *load_standard(Loader *loader, const char *name) {
  const char *path = arena_printf(loader->c->arena, "%s%s", STANDARD_PREFIX, name);
  Module *module = map_get_string(&loader->modules, path);
  for (const EmbeddedModule *known = embedded_modules; known->name && !module; known++) {
    if (!same_string(known->name, name)) continue;
    module = new_module(loader);
    map_put_string(&loader->modules, path, module);
    parse_module(loader, module, path, known->text, strlen(known->text));
  }
  return module;
}

static Module *load_file(Loader *loader, const char *path, Loc wanted_at) {
  Compiler *c = loader->c;
  bool is_input = same_string(path, "-");
  struct stat facts = {0};
  bool exists = !is_input && stat(path, &facts) == 0;
  uint64_t identity[2] = {facts.st_dev, facts.st_ino};
  Module *module = exists ? map_get(&loader->modules, identity, sizeof identity) : NULL;
  if (module) return module;

  module = new_module(loader);
  map_put(&loader->modules, identity, sizeof identity, module);
  if (exists) VEC_PUSH(c->arena, loader->files, path);
  Arena passing = arena_like(c->arena);
  Text bytes = {.arena = &passing};
  int failure = read_file(path, MAX_SOURCE_BYTES, &bytes);
  const char *shown = is_input ? "<stdin>" : path;
  if (failure == EFBIG)
    refuse_size(c, shown);
  else if (failure)
    report_error(c->diagnostics, CODE_IO, wanted_at, "cannot read `%s`: %s", shown,
                 strerror(failure));
  else
    parse_module(loader, module, shown, bytes.bytes, bytes.length);
  arena_free(&passing);
  return module;
}

static const char *list_standard(Arena *arena) {
  return list_names(arena, standard_modules(arena), "and");
}

static Module *find_module(Loader *loader, const Module *from, const char *name, Loc loc) {
  Arena *arena = loader->c->arena;
  const char *path = from->source->path, *slash = strrchr(path, '/');
  // The standard library imports only itself, whatever files a user has.
  if (map_get_string(&loader->modules, path) == from) return load_standard(loader, name);
  for (int n = -1; n < loader->folders.count; n++) {
    const char *candidate =
        n < 0 ? arena_printf(arena, "%.*s%s.pk", slash ? (int)(slash + 1 - path) : 0, path, name)
              : arena_printf(arena, "%s/%s.pk", loader->folders.items[n], name);
    struct stat facts;
    if (stat(candidate, &facts) == 0 && !S_ISDIR(facts.st_mode))
      return load_file(loader, candidate, loc);
  }
  return load_standard(loader, name);
}

static Module *import_module(Loader *loader, const Module *from, const Declarator *name) {
  Compiler *c = loader->c;
  Loc loc = span_loc(from->source, name->span);
  if (loader->depth > MAX_NESTING) {
    report_error(c->diagnostics, CODE_LIMIT, loc, "imports nest more than %d deep", MAX_NESTING);
    return NULL;
  }
  Module *module = find_module(loader, from, name->name, loc);
  if (!module)
    add_help(
        report_error(c->diagnostics, CODE_IMPORT, loc, "cannot find the module `%s`", name->name),
        "put `%s.pk` beside this file, or name its folder with -I; the standard library has %s",
        name->name, list_standard(c->arena));
  else if (module == from)
    add_help(report_error(c->diagnostics, CODE_IMPORT, loc, "this file imports itself"),
             "a file hides the standard module of the same name: rename this one");
  else if (module->loading)
    add_help(report_error(c->diagnostics, CODE_IMPORT, loc,
                          "`%s` imports this file, directly or not, so this makes a cycle",
                          name->name),
             "move what they share into a module of its own");
  return module;
}

static Loader new_loader(Compiler *c, StringList folders) {
  return (Loader){.c = c, .folders = folders, .modules = {.arena = c->arena}};
}

static Module *finish_loading(Loader *loader, Module *module, int errors_before) {
  if (loader->c->diagnostics->error_count > errors_before) return NULL;
  module->files = loader->files;
  return module;
}

Module *load_module(Compiler *c, const char *path, StringList folders) {
  Loader loader = new_loader(c, folders);
  int errors_before = c->diagnostics->error_count;
  Module *module = starts_with(path, STANDARD_PREFIX)
                       ? load_standard(&loader, path + strlen(STANDARD_PREFIX))
                       : load_file(&loader, path, NO_LOC);
  if (module) return finish_loading(&loader, module, errors_before);
  add_help(report_error(c->diagnostics, CODE_IMPORT, NO_LOC, "there is no module `%s`", path),
           "the standard library has %s", list_standard(c->arena));
  return NULL;
}

Module *load_module_bytes(Compiler *c, const char *path, const char *bytes, size_t length,
                          StringList folders) {
  Loader loader = new_loader(c, folders);
  int errors_before = c->diagnostics->error_count;
  Module *module = new_module(&loader);
  if (length > MAX_SOURCE_BYTES)
    refuse_size(c, path);
  else
    parse_module(&loader, module, path, bytes, length);
  return finish_loading(&loader, module, errors_before);
}
