// Puts the module together: the imports, the entries, and the helpers that those need.
#include "backend/pallas/export.h"
#include "backend/pallas/pallas.h"

#include <string.h>

extern const char peak_pallas_helpers[];

typedef struct Helper {
  const char *name, *code;
  bool is_needed;
} Helper;

typedef VEC(Helper) HelperList;

static const struct {
  const char *name, *statement;
} IMPORTS[] = {{"jax", "import jax"},
               {"jnp", "import jax.numpy as jnp"},
               {"lax", "from jax import lax"},
               {"pl", "from jax.experimental import pallas as pl"},
               {"pltpu", "from jax.experimental.pallas import tpu as pltpu"},
               {"threefry2x32_p", "from jax.extend.random import threefry2x32_p"}};

// Those that the helpers use, and so an entry must not hide.
static const char BUILTINS[] =
    "TypeError ValueError enumerate isinstance len print range slice str tuple zip";

static const char DEFINITION[] = "\n\n\ndef ";

static HelperList read_helpers(Arena *arena) {
  HelperList helpers = {0};
  for (const char *start = strstr(peak_pallas_helpers, DEFINITION); start;) {
    const char *name = start + strlen(DEFINITION), *next = strstr(name, DEFINITION);
    size_t length = next ? (size_t)(next - start) : strlen(start) - 1;
    VEC_PUSH(arena, helpers,
             (Helper){arena_string(arena, name, strcspn(name, "(")),
                      arena_string(arena, start + 1, length), false});
    start = next;
  }
  return helpers;
}

static void find_needed(HelperList helpers, const char *code) {
  VEC_EACH (helper, helpers) {
    if (helper->is_needed || !mentions(code, helper->name)) continue;
    helper->is_needed = true;
    find_needed(helpers, helper->code);
  }
}

// Callers spell the names of entries and params, so those stay even where a linter objects.
static void put_waivers(Text *out, int count, Function *const *entries) {
  bool for_param = false, for_entry = false;
  for (int i = 0; i < count; i++) {
    for_entry |= looks_like_a_digit(entries[i]->name);
    VEC_EACH (param, entries[i]->params) for_param |= looks_like_a_digit(param->name);
  }
  if (for_param) text_put(out, "# ruff: noqa: E741\n");
  if (for_entry) text_put(out, "# ruff: noqa: E743\n");
}

static void put_preamble(Text *out, const Target *chip, const char *code) {
  text_printf(out,
              "\"\"\"Pallas kernels for %s, exported by pkc.\n\n"
              "With `interpret=True` they run on a CPU.\n\"\"\"\n\n",
              escaped_string(out->arena, chip->name));

  for (int i = 0; i < COUNT_OF(IMPORTS); i++)
    if (mentions(code, IMPORTS[i].name)) text_printf(out, "%s\n", IMPORTS[i].statement);
}

static const char *public_name(Export *e, const Function *entry) {
  const char *name = identifier(e->c->arena, entry->name);
  if (has_word(BUILTINS, name)) name = arena_printf(e->c->arena, "%s_", name);
  return take_name(&e->names, name, 0, FOREVER);
}

bool write_pallas(Compiler *c, const Target *chip, int count, Function *const *entries, Text *out) {
  Arena *arena = c->arena;
  int errors_before = c->diagnostics->error_count;
  Export e = {c, chip, {.arena = arena}, {.arena = arena}, .routines = {.arena = arena}};
  HelperList helpers = read_helpers(arena);
  reserve_python_names(&e.reserved);
  for (int i = 0; i < COUNT_OF(IMPORTS); i++) map_put_string(&e.reserved, IMPORTS[i].name, &e);
  VEC_EACH (helper, helpers) map_put_string(&e.reserved, helper->name, &e);
  e.names = new_names(arena, &e.reserved);

  StringList names = {0};
  for (int i = 0; i < count; i++) VEC_PUSH(arena, names, public_name(&e, entries[i]));
  for (int i = 0; i < count; i++) export_entry(&e, entries[i], names.items[i]);
  if (c->diagnostics->error_count > errors_before) return false;
  find_needed(helpers, text_string(&e.code));
  VEC_EACH (helper, helpers)
    if (helper->is_needed) text_put(&e.code, helper->code);
  put_waivers(out, count, entries);
  put_preamble(out, chip, text_string(&e.code));
  text_put(out, text_string(&e.code));
  return true;
}
