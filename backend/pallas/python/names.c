// Python makes a name local to a whole function that assigns it, so a nested function may only take
// a name whose outer holder it never reads.
#include "backend/pallas/python/names.h"

#include "ir/support/text.h"

#include <ctype.h>
#include <string.h>

enum { REUSED_SUFFIXES = 9 };

typedef struct NameScope {
  struct NameScope *outer;
  int start, first_given;
} NameScope;

typedef struct Holder {
  const char *name;
  int last_use;
  const NameScope *scope;
  struct Holder *hidden;
} Holder;

static const char *const RESERVED[] = {
    "False",   "None",     "True",     "and",       "as",   "assert", "async",  "await",
    "break",   "class",    "continue", "def",       "del",  "elif",   "else",   "except",
    "finally", "for",      "from",     "global",    "if",   "import", "in",     "is",
    "lambda",  "nonlocal", "not",      "or",        "pass", "raise",  "return", "try",
    "while",   "with",     "yield",    "interpret", "mesh", "_"};

void reserve_python_names(Map *reserved) {
  for (int i = 0; i < COUNT_OF(RESERVED); i++) map_put_string(reserved, RESERVED[i], reserved);
}

bool looks_like_a_digit(const char *name) { return has_word("l I O", name); }

const char *legible(Arena *arena, const char *name) {
  return looks_like_a_digit(name) ? arena_printf(arena, "%s_", name) : name;
}

Names new_names(Arena *arena, const Map *reserved) {
  return (Names){
      arena, reserved, {.arena = arena}, {.arena = arena}, .scope = NEW(arena, NameScope)};
}

static bool is_free(const Names *names, const char *name, int now) {
  if (map_get_string(names->reserved, name)) return false;
  const Holder *holder = map_get_string(&names->holders, name);
  return !holder || holder->last_use <= (holder->scope == names->scope ? now : names->scope->start);
}

static const char *numbered(Names *names, const char *stem, int now) {
  int *next = map_get_string(&names->next_suffix, stem);
  if (!next) {
    next = NEW(names->arena, int);
    *next = REUSED_SUFFIXES + 1;
    map_put_string(&names->next_suffix, stem, next);
  }
  for (int suffix = 2;; suffix = suffix < REUSED_SUFFIXES ? suffix + 1 : (*next)++) {
    const char *name = arena_printf(names->arena, "%s_%d", stem, suffix);
    if (is_free(names, name, now)) return name;
  }
}

const char *take_name(Names *names, const char *wanted, int now, int last_use) {
  // Python gives names like `__this__` meanings of its own.
  bool is_special = starts_with(wanted, "__") && ends_with(wanted, "__");
  const char *name = is_special || map_get_string(names->reserved, wanted)
                         ? arena_printf(names->arena, "%s_", wanted)
                         : wanted;
  if (!is_free(names, name, now)) name = numbered(names, wanted, now);
  Holder *holder = NEW(names->arena, Holder);
  *holder = (Holder){name, last_use, names->scope, map_get_string(&names->holders, name)};
  map_put_string(&names->holders, name, holder);
  VEC_PUSH(names->arena, names->given, holder);
  return name;
}

void enter_function(Names *names, int now) {
  NameScope *scope = NEW(names->arena, NameScope);
  *scope = (NameScope){names->scope, now, names->given.count};
  names->scope = scope;
}

void leave_function(Names *names) {
  for (; names->given.count > names->scope->first_given; names->given.count--) {
    const Holder *holder = VEC_LAST(names->given);
    map_put_string(&names->holders, holder->name, holder->hidden);
  }
  names->scope = names->scope->outer;
}

const char *identifier(Arena *arena, const char *name) {
  char *copy = arena_string(arena, name, strlen(name));
  for (char *at = copy; *at; at++)
    if (!isalnum((unsigned char)*at)) *at = '_';
  return copy;
}
