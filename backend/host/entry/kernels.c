// Lowers each kernel of a module once, however many entries and calls reach it.
#include "backend/host/entry/parts.h"

Emitter *new_emitter(Compiler *c, const Cpu *cpu) {
  Emitter *e = NEW(c->arena, Emitter);
  *e = (Emitter){.c = c, .module = new_module(c, cpu), .kernels = {.arena = c->arena}};
  e->site_table = define_function(e->module, "sites", LINKAGE_LOCAL_PORTABLE, NO_LOC);
  return e;
}

static bool runs_on_mesh(const Function *kernel) {
  return kernel->mesh.count || contains_op(kernel->body, OP_BARRIER_SEM) ||
         contains_op(kernel->body, OP_REMOTE_START) || contains_op(kernel->body, OP_REMOTE_SIGNAL);
}

int launch_slot_count(const Function *kernel) {
  return frame_slot_count(kernel) + kernel->operands.count;
}

static bool add_kernel(Emitter *e, const Function *f) {
  Arena *arena = e->c->arena;
  HostKernel *kernel = NEW(arena, HostKernel);
  const char *name = arena_printf(arena, "%s.%d", f->name, e->module->definitions.count);
  RuntimeHooks hooks = runtime_hooks();
  if (!lower_kernel(e->c, f, name, e->module->cpu, &hooks, &kernel->code)) return false;
  VEC_PUSH(arena, e->module->definitions, (Definition){kernel->code.measure, LINKAGE_OUTLINED});
  VEC_PUSH(arena, e->module->definitions, (Definition){kernel->code.run, LINKAGE_OUTLINED});
  kernel->first_site = e->sites.count;
  VEC_EACH (site, kernel->code.faults) add_site(e, *site);
  kernel->is_on_mesh = runs_on_mesh(f);
  if (kernel->is_on_mesh)
    kernel->barrier_site =
        add_site(e, (FaultSite){CODE_SEMAPHORE, f->loc,
                                "`barrier_sem()` is {}, not 0, when the kernel ends", 1});
  map_put_pointer(&e->kernels, f, kernel);
  return true;
}

Plan *prepare_entry(Emitter *e, Function *entry) {
  FunctionList reached = reachable_functions(e->c->arena, entry);
  VEC_EACH (f, reached)
    if ((*f)->kind == FUNCTION_KERNEL && !map_get_pointer(&e->kernels, *f) && !add_kernel(e, *f))
      return NULL;
  return plan_entry(e->c, entry, &e->kernels);
}
