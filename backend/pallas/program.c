// Programs: plain JAX over whole arrays, which calls the functions of its callees.
#include "backend/pallas/export.h"
#include "ir/calls.h"

typedef struct Program {
  Export *export;
  const MemoryPlan *memory;
  Map callees; // from each CALL
} Program;

static bool check_call(Compiler *c, const Op *call) {
  VEC_EACH (size, call->callee->sizes) {
    if (is_constant(size->value)) continue;
    add_help(report_error(c->diagnostics, CODE_UNSUPPORTED, call->loc,
                          "JAX needs every shape at build time, and the size `%s` of this call is "
                          "a run-time value",
                          size->name),
             "make it a `size` or `const` of the program");
    return false;
  }
  return true;
}

static void prepare_op(Op *op, void *context) {
  Program *program = context;
  Compiler *c = program->export->c;
  if (c->diagnostics->error_count > program->export->errors_before) return;
  VEC_EACH (result, op->results)
    if (!check_fixed_shape(c, *result, op->loc)) return;
  if (op->code != OP_CALL || !check_call(c, op)) return;
  const Routine *callee = export_routine(program->export, call_plan(program->memory, op), op);
  map_put_pointer(&program->callees, op, (void *)callee);
}

static const char *call_text(Printer *p, const Op *call) {
  const Program *program = p->context;
  StringList arrays = {0}, params = {0};
  for (int i = 0; i < call->callee->operands.count; i++)
    if (call_input(call, i)) PUSH(p, arrays, exact(p, call_input(call, i)).text);
  for (int i = 0; i < call->callee->params.count; i++)
    PUSH(p, params, exact(p, call_param(call, i)).text);
  return routine_call(p, map_get_pointer(&program->callees, call), arrays, params);
}

static void export_program(Export *e, Routine *routine) {
  const Function *f = routine->f;
  Program program = {e, routine->memory, {.arena = e->c->arena}};
  walk_ops(f->body, prepare_op, &program);
  if (e->c->diagnostics->error_count > e->errors_before) return;
  const Block *prelude = prelude_of(e->c->arena, f, !routine->is_entry);
  Printer p = new_printer(e, f, prelude, true, f->body);
  p.call_text = call_text;
  p.context = &program;
  open_routine(&p, routine, prelude);
  print_ops(&p, f->body);
  print_return(&p, f->body->results.count, f->body->results.items);
  add_function(e, &p);
}

const Routine *export_routine(Export *e, const MemoryPlan *memory, const Op *call) {
  Arena *arena = e->c->arena;
  const Function *f = memory->f;
  Space *pins = NEW_ARRAY(arena, Space, f->operands.count);
  Text key = {.arena = arena};
  text_printf(&key, "%p %lld ", (const void *)f, (long long)e->vmem_limit);
  for (int i = 0; call && i < f->operands.count; i++) {
    Space home = memory->operands[i].given;
    pins[i] = home == SPACE_HBM ? call_pin(call, i) : home;
    text_printf(&key, "%d", pins[i]);
  }
  Routine *routine = map_get_string(&e->routines, text_string(&key));
  if (routine) return routine;
  routine = NEW(arena, Routine);
  *routine = (Routine){f, memory, pins, .is_entry = !call, .name = private_name(e, f->name, "")};
  map_put_string(&e->routines, text_string(&key), routine);
  if (f->kind == FUNCTION_KERNEL)
    export_kernel(e, routine);
  else
    export_program(e, routine);
  return routine;
}
