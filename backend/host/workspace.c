// How much workspace an entry needs, worked out by the very code that a built entry runs: the
// planner's expressions, folded here instead of compiled, and then the runtime's layout.
#include "backend/host/build.h"

int default_host_threads(void) { return pk_default_threads(); }

bool planned_bytes(Plan *plan, const Arguments *arguments, int threads, int64_t *bytes) {
  Compiler *c = plan->c;
  const Function *entry = plan->program;
  Function *f = new_function(c, FUNCTION_MACHINE, entry->name, entry->loc);
  Builder b = {c, f, f->body, entry->loc};
  Value **sizes = NEW_ARRAY(c->arena, Value *, entry->sizes.count);
  for (int i = 0; i < entry->sizes.count; i++)
    sizes[i] = arguments->sizes[i].known ? constant(c, arguments->sizes[i].value)
                                         : new_value(&b, scalar_type(c, ELEM_I64), NULL);
  if (!threads) threads = pk_default_threads();
  Needs needs = build_needs(&b, plan, sizes,
                            index_constant(c, threads < PK_MAX_THREADS ? threads : PK_MAX_THREADS));

  int count = plan->buffers.count;
  int64_t *needed = NEW_ARRAY(c->arena, int64_t, count + 1);
  for (int i = 0; i <= count; i++) {
    if (!is_constant(needs.bytes[i])) return false;
    needed[i] = constant_int(needs.bytes[i]);
  }
  *bytes = pk_lay_out(count, buffer_lifetimes(plan).items, needed,
                      NEW_ARRAY(c->arena, int64_t, count + 1));
  return true;
}

bool host_workspace_bytes(Compiler *c, const HostOptions *options, Function *entry,
                          const Arguments *arguments, int threads, int64_t *bytes) {
  const Cpu *cpu = find_cpu(c, options);
  Plan *plan = cpu ? prepare_entry(new_emitter(c, cpu), entry) : NULL;
  return plan && planned_bytes(plan, arguments, threads, bytes);
}
