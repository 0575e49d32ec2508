// Builds wrapper programs.
#include "ir/passes/wrap.h"

#include "ir/calls.h"

Rewriter start_wrapper(Compiler *c, const Function *f) {
  Rewriter r = start_rewrite(c, f, NULL, NULL);
  r.b.f->kind = FUNCTION_PROGRAM;
  return r;
}

void wrap_operands(Rewriter *r) {
  VEC_EACH (operand, r->from->operands) {
    const Type *type = operand->value->type;
    if (mapped(r, operand->value)) continue;
    Value *array =
        new_shaped_value(&r->b, type->elem, SPACE_NONE, type->rank, mapped_dims(r, operand->value));
    array->name = operand->name;
    map_value(r, operand->value, array);
  }
  rewrite_operands(r);
  Function *wrapper = r->b.f;
  wrapper->rules.count = 0; // they apply at the call
  if (wrapper->mesh.count && VEC_LAST(wrapper->mesh).is_core) wrapper->mesh.count--;
}

Op *call_wrapped(Rewriter *r, Function *f, Value **arrays) {
  Arena *arena = r->b.c->arena;
  CallArguments arguments = {.sizes = NEW_ARRAY(arena, Value *, f->sizes.count),
                             .params = NEW_ARRAY(arena, Value *, f->params.count),
                             .arrays = arrays};
  for (int i = 0; i < f->sizes.count; i++) arguments.sizes[i] = mapped(r, f->sizes.items[i].value);
  for (int i = 0; i < f->params.count; i++)
    arguments.params[i] = mapped(r, f->params.items[i].value);
  arguments.dims = NEW_ARRAY(arena, Value **, f->operands.count);
  for (int i = 0; i < f->operands.count; i++)
    arguments.dims[i] = mapped_dims(r, f->operands.items[i].value);
  r->b.loc = f->loc;
  return build_call(&r->b, f, &arguments);
}

Function *hide_dead_outputs(Compiler *c, Function *f) {
  Rewriter r = start_wrapper(c, f);
  rewrite_header(&r);
  wrap_operands(&r);
  Function *wrapper = r.b.f;
  wrapper->stands_in = true;
  Value **arrays = NEW_ARRAY(c->arena, Value *, f->operands.count);
  for (int i = 0; i < f->operands.count; i++) arrays[i] = wrapper->operands.items[i].value;
  const Op *call = call_wrapped(&r, f, arrays);
  for (int i = 0; i < f->operands.count; i++) {
    Operand *operand = &wrapper->operands.items[i];
    if (operand->dead_output) operand->mode &= MODE_IN;
    if (operand->mode & MODE_OUT) VEC_PUSH(c->arena, wrapper->body->results, call_output(call, i));
  }
  return wrapper;
}
