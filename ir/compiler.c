// Starts a compilation.
#include "ir/compiler.h"

Compiler *new_compiler(Arena *arena) {
  Compiler *c = NEW(arena, Compiler);
  c->arena = arena;
  c->diagnostics = NEW(arena, Diagnostics);
  c->diagnostics->arena = arena;
  c->types = NEW(arena, Map);
  c->types->arena = arena;
  return c;
}
