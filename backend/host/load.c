// Compiles an entry as `build` does, loads it into this process, and finds its extern kernels.
#include "backend/host/load.h"

#include "backend/host/machine/emit.h"
#include "ir/eval/bindings.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// With it, an entry may have any name, such as that of a function of the C library.
#define LOADED_PREFIX "loaded."

static const Cpu *find_own_cpu(Compiler *c, const HostOptions *options) {
  const Cpu *cpu = find_cpu(c, options);
  if (!cpu || !cpu->is_cross) return cpu;
  add_help(report_error(c->diagnostics, CODE_USAGE, NO_LOC, "this machine cannot run code for %s",
                        cpu->triple),
           "`pkc build` can compile for it");
  return NULL;
}

static bool externs_are_linked(Compiler *c, const Jit *jit, Function *entry) {
  ExternSymbolList symbols = extern_symbols(c->arena, (FunctionList){&entry, 1, 1});
  VEC_EACH (symbol, symbols)
    if (!is_linked(c, jit, *symbol)) return false;
  return true;
}

// ISO C has no conversion from an object's address to a function's.
static bool find_function(Jit *jit, const char *name, void *function) {
  void *address = jit_symbol(jit, name);
  memcpy(function, (void *)&address, sizeof address);
  return address != NULL;
}

HostEntry *load_host_entry(Compiler *c, const HostOptions *options, Function *f) {
  const Cpu *cpu = find_own_cpu(c, options);
  if (!cpu) return NULL;
  HostEntry *entry = NEW(c->arena, HostEntry);
  *entry = (HostEntry){.f = f,
                       .signature = signature_of(c->arena, f),
                       .callers = NEW_ARRAY(c->arena, Caller, device_count(f)),
                       .thread_devices = NEW_ARRAY(c->arena, pk_device *, device_count(f)),
                       .sizes = NEW_ARRAY(c->arena, Given, f->sizes.count)};
  for (int64_t i = 0; i < device_count(f); i++)
    entry->callers[i].slots = NEW_ARRAY(c->arena, PkSlot, entry->signature.count + 1);
  Emitter *emitter = new_emitter(c, cpu);
  emitter->is_for_loading = true;
  if (!compile_entries(emitter, (FunctionList){&f, 1, 1}, LOADED_PREFIX, FORMAT_OBJECT,
                       &entry->compiled))
    return NULL;
  entry->jit = load_object(c, &entry->compiled.code, options->libraries);
  if (!entry->jit) return NULL;
  const char *symbol = entry->compiled.symbols.items[0];
  if (externs_are_linked(c, entry->jit, f) &&
      find_function(entry->jit, symbol, (void *)&entry->call))
    return entry;
  unload_object(entry->jit);
  return NULL;
}

void unload_host_entry(HostEntry *entry) {
  for (int64_t i = 0; i < device_count(entry->f); i++) {
    free(entry->callers[i].context.workspace);
    pk_device_free(entry->thread_devices[i]);
  }
  unload_object(entry->jit);
}

// Compiles a function that makes the call, which C cannot do with a count of arguments that varies.
static bool ask_query(Compiler *c, const HostOptions *options, const Function *kernel,
                      const Arguments *arguments, uint64_t *need) {
  const Cpu *cpu = find_own_cpu(c, options);
  if (!cpu) return false;
  Module *module = new_module(c, cpu);
  Builder b = define_function(module, LOADED_PREFIX "query", LINKAGE_PORTABLE, kernel->loc);
  Value **sizes = NEW_ARRAY(c->arena, Value *, kernel->sizes.count);
  for (int i = 0; i < kernel->sizes.count; i++) sizes[i] = constant(c, arguments->sizes[i].value);
  set_function_result(&b, emit_query(&b, kernel, sizes));
  Text code = {.arena = c->arena};
  if (!generate_code(module, (Bitcode){0}, FORMAT_OBJECT, &code)) return false;
  Jit *jit = load_object(c, &code, options->libraries);
  if (!jit) return false;
  uint64_t (*query)(void) = NULL;
  bool found = is_linked(c, jit, (ExternSymbol){kernel->query, kernel->loc}) &&
               find_function(jit, b.f->name, (void *)&query);
  if (found) *need = query();
  unload_object(jit);
  return found;
}

bool query_extern_workspace(Compiler *c, const HostOptions *options, const Function *kernel,
                            const Arguments *arguments, int64_t *bytes) {
  uint64_t need = 0;
  if (!ask_query(c, options, kernel, arguments, &need)) return false;
  Bindings bindings = new_bindings(c->arena, kernel, arguments);
  int64_t bound = 0;
  if (!evaluate_int(&bindings, kernel->workspace_bound, &bound) || bound < 0) bound = 0;
  *bytes = (int64_t)need;
  if (need <= (uint64_t)bound) return true;
  report_error(c->diagnostics, CODE_EXTERN, kernel->loc,
               "`%s` asks for %" PRIu64 " bytes of workspace, but the declared bound is %" PRId64,
               kernel->query, need, bound);
  return false;
}
