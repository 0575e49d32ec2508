// Modules of the loop level.
#include "backend/host/machine/module.h"

Module *new_module(Compiler *c, const Cpu *cpu) {
  Module *module = NEW(c->arena, Module);
  *module = (Module){.c = c, .cpu = cpu};
  return module;
}

Builder define_function(Module *module, const char *name, Linkage linkage, Loc loc) {
  Compiler *c = module->c;
  // No C function has a dot in its name, so a local one never hides an extern kernel.
  if (!is_exported(linkage))
    name = arena_printf(c->arena, "%s.%d", name, module->definitions.count);
  Function *f = new_function(c, FUNCTION_MACHINE, name, loc);
  VEC_PUSH(c->arena, module->definitions, (Definition){f, linkage});
  return (Builder){.c = c, .f = f, .block = f->body, .loc = loc};
}

Value *add_function_param(Builder *b, Elem elem, const char *name) {
  Value *param = new_value(b, scalar_type(b->c, elem), name);
  VEC_PUSH(b->c->arena, b->f->body->params, param);
  return param;
}

void set_function_result(Builder *b, Value *result) {
  VEC_PUSH(b->c->arena, b->f->body->results, result);
}
