// Builds entries into products.
#include "backend/host/build.h"

#include "backend/host/llvm/target.h"
#include "backend/host/products/header.h"
#include "backend/host/products/library.h"
#include "stdlib/runtime/embedded.h"

#include <string.h>

const Cpu *find_cpu(Compiler *c, const HostOptions *options) {
  const char *problem = NULL;
  const Cpu *cpu = describe_cpu(c->arena, options->cpu, options->triple, &problem);
  if (!cpu) report_error(c->diagnostics, CODE_USAGE, NO_LOC, "%s", problem);
  return cpu;
}

static Bitcode runtime_for(const Cpu *cpu) {
  if (cpu->architecture == ARCHITECTURE_X86_64)
    return (Bitcode){peak_runtime_x86_64, peak_runtime_x86_64_size};
  return (Bitcode){peak_runtime_aarch64, peak_runtime_aarch64_size};
}

bool compile_entries(Emitter *emitter, FunctionList entries, const char *prefix, CodeFormat format,
                     Compiled *compiled) {
  Compiler *c = emitter->c;
  *compiled = (Compiled){.emitter = emitter, .code = {.arena = c->arena}};
  if (!check_extern_symbols(c, entries, prefix)) return false;
  VEC_EACH (entry, entries) {
    Plan *plan = prepare_entry(emitter, *entry);
    if (!plan) return false;
    VEC_PUSH(c->arena, compiled->plans, plan);
    const char *symbol = arena_printf(c->arena, "%s%s", prefix, (*entry)->name);
    emit_entry(emitter, plan, symbol, &compiled->symbols);
  }
  finish_module(emitter);
  return generate_code(emitter->module, runtime_for(emitter->module->cpu), format, &compiled->code);
}

bool is_linked(Compiler *c, const Jit *jit, ExternSymbol symbol) {
  if (jit_can_resolve(jit, symbol.name)) return true;
  add_help(report_error(c->diagnostics, CODE_EXTERN, symbol.loc,
                        "no linked library defines the symbol `%s`", symbol.name),
           "name the shared library that does with `--link`");
  return false;
}

// A shared library may leave an extern kernel for its program to define. But for one such as
// `sincos`, the linker would silently take the C library's function.
static bool shadows_are_linked(Compiler *c, const HostOptions *options, FunctionList entries,
                               const Text *object) {
  ExternSymbolList symbols = extern_symbols(c->arena, entries);
  Jit *jit = NULL;
  bool ok = true;
  VEC_EACH (symbol, symbols) {
    if (!ok || !is_in_c_library(symbol->name)) continue;
    if (!jit) jit = load_object(c, object, options->libraries);
    ok = jit && is_linked(c, jit, *symbol);
  }
  if (jit) unload_object(jit);
  return ok;
}

// The part of peak.h that every generated header repeats.
static const char *common_declarations(Arena *arena) {
  const char *start = strstr((const char *)peak_header, "#ifndef PEAK_CONTEXT_DEFINED");
  const char *end = strstr(start, "#endif\n") + strlen("#endif\n");
  return arena_string(arena, start, (size_t)(end - start));
}

bool build_host_product(Compiler *c, const HostOptions *options, FunctionList entries,
                        const char *path, HostProduct *product) {
  const char *prefix = options->prefix ? options->prefix : "";
  CodeFormat format = ends_with(path, ".s")    ? FORMAT_ASSEMBLY
                      : ends_with(path, ".ll") ? FORMAT_LLVM_IR
                                               : FORMAT_OBJECT;
  const Cpu *cpu = find_cpu(c, options);
  Compiled compiled;
  if (!cpu || !check_symbols(c, entries, prefix) ||
      !compile_entries(new_emitter(c, cpu), entries, prefix, format, &compiled))
    return false;

  *product = (HostProduct){{.arena = c->arena}, {.arena = c->arena}};
  if (format == FORMAT_OBJECT)
    write_header(&product->header, entries, prefix, common_declarations(c->arena));
  if (ends_with(path, ".so"))
    return (cpu->is_cross || shadows_are_linked(c, options, entries, &compiled.code)) &&
           link_shared_library(c, cpu, &compiled.code, options->libraries, &product->code);
  if (ends_with(path, ".a"))
    make_archive(&product->code, &compiled.code, compiled.symbols);
  else
    product->code = compiled.code;
  return true;
}
