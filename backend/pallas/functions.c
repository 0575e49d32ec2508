// What the module's top-level functions have in common.
#include "backend/pallas/export.h"

Printer new_printer(Export *e, const Function *f, const Block *prelude, bool checks,
                    const Block *main) {
  Arena *arena = e->c->arena;
  return (Printer){.c = e->c,
                   .arena = arena,
                   .f = f,
                   .plan = plan_code(arena, f, prelude, checks, main),
                   .names = new_names(arena, &e->reserved),
                   .lines = {.text = {.arena = arena}}};
}

const char *private_name(Export *e, const char *name, const char *suffix) {
  Arena *arena = e->c->arena;
  const char *taken = take_name(
      &e->names, arena_printf(arena, "_%s%s", identifier(arena, name), suffix), 0, FOREVER);
  map_put_string(&e->reserved, taken, e);
  return taken;
}

Block *prelude_of(Arena *arena, const Function *f, bool with_requires) {
  Block *prelude = NEW(arena, Block);
  VEC_EACH (op, f->header->ops)
    if (with_requires || (*op)->code != OP_REQUIRE) VEC_PUSH(arena, prelude->ops, *op);
  for (int i = 0; f->kind == FUNCTION_KERNEL && i < f->body->ops.count - 1; i++)
    VEC_PUSH(arena, prelude->ops, f->body->ops.items[i]);
  return prelude;
}

const char *name_for_good(Printer *p, const Value *value, const char *name) {
  return use_of(p, value)->text = take_name(&p->names, legible(p->arena, name), 0, FOREVER);
}

const char *axis_index_text(Printer *p, const MeshAxis *axis) {
  return FORMAT(p, "lax.axis_index(\"%s\")", axis->name);
}

void print_device_indices(Printer *p) {
  VEC_EACH (axis, p->f->mesh)
    if (!axis->is_core && is_used(p, axis->index))
      put_line(&p->lines, "%s = %s", name_for_good(p, axis->index, axis->name),
               axis_index_text(p, axis));
}

void open_routine(Printer *p, Routine *routine, const Block *prelude) {
  StringList params = {0};
  VEC_EACH (param, p->f->params)
    PUSH(p, routine->params, name_for_good(p, param->value, param->name));
  VEC_EACH (operand, p->f->operands) {
    if (!(operand->mode & MODE_IN)) continue;
    // A program's `inout` or `var` can then keep the operand's name.
    Use *use = use_of(p, operand->value);
    int last_use = p->f->kind == FUNCTION_KERNEL ? FOREVER : use->last + !use->last;
    use->text = take_name(&p->names, legible(p->arena, operand->name), 0, last_use);
    PUSH(p, params, use->text);
  }
  PUSH(p, params, "*");
  VEC_EACH (name, routine->params) PUSH(p, params, *name);
  PUSH(p, params, "interpret");
  open_def(p, "jax.jit(static_argnames=\"interpret\")", routine->name, params);
  print_device_indices(p);
  print_ops(p, prelude);
}

void add_function(Export *e, Printer *p) {
  end_body(&p->lines);
  text_printf(&e->code, "\n\n%s", text_string(&p->lines.text));
}

const char *routine_call(Printer *p, const Routine *routine, StringList arrays, StringList params) {
  StringList arguments = {0};
  VEC_EACH (array, arrays) PUSH(p, arguments, *array);
  for (int i = 0; i < params.count; i++)
    PUSH(p, arguments, FORMAT(p, "%s=%s", routine->params.items[i], params.items[i]));
  PUSH(p, arguments, "interpret=interpret");
  return FORMAT(p, "%s(%s)", routine->name, comma_list(p->arena, arguments));
}
