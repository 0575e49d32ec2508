// Loads an object file with LLJIT, and binds its undefined symbols as the dynamic linker would.
#include "backend/host/llvm/jit.h"

#include "backend/host/llvm/setup.h"

#include <dlfcn.h>
#include <link.h>
#include <llvm-c/Core.h>
#include <llvm-c/LLJIT.h>
#include <string.h>

struct Jit {
  Compiler *c;
  LLVMOrcLLJITRef engine;
  VEC(void *) libraries; // the user's
  void *openmp, *math;
  const char *link_failure; // more telling than the failed look-up that follows from it
};

// Libraries stay loaded: they may have started threads, as OpenMP does.
static void *open_library(Compiler *c, Code code, const char *path) {
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (!library) report_error(c->diagnostics, code, NO_LOC, "cannot load a library: %s", dlerror());
  return library;
}

static bool open_libraries(Jit *jit, StringList paths) {
  Compiler *c = jit->c;
  VEC_EACH (path, paths) {
    // A name with no slash would be searched for among the system's libraries.
    const char *file = strchr(*path, '/') ? *path : arena_printf(c->arena, "./%s", *path);
    void *library = open_library(c, CODE_IO, file);
    if (!library) return false;
    VEC_PUSH(c->arena, jit->libraries, library);
  }
  jit->openmp = open_library(c, CODE_IO, "libgomp.so.1");
  jit->math = open_library(c, CODE_IO, "libm.so.6");
  return jit->openmp && jit->math;
}

// `dlsym` also searches what a library depends on, and libm's `sincos` is no extern kernel.
static void *own_symbol(void *library, const char *name) {
  void *address = dlsym(library, name), *owner = NULL, *map = NULL;
  Dl_info info;
  if (!address || !dladdr1(address, &info, &owner, RTLD_DL_LINKMAP)) return NULL;
  return dlinfo(library, RTLD_DI_LINKMAP, &map) == 0 && map == owner ? address : NULL;
}

static void *user_symbol(const Jit *jit, const char *name) {
  VEC_EACH (library, jit->libraries) {
    void *address = own_symbol(*library, name);
    if (address) return address;
  }
  return NULL;
}

bool jit_can_resolve(const Jit *jit, const char *name) { return user_symbol(jit, name) != NULL; }

static void *any_symbol(const Jit *jit, const char *name) {
  void *address = user_symbol(jit, name);
  if (!address) address = dlsym(RTLD_DEFAULT, name);
  if (!address) address = dlsym(jit->openmp, name);
  return address ? address : dlsym(jit->math, name);
}

static LLVMErrorRef define_symbols(LLVMOrcDefinitionGeneratorRef generator, void *context,
                                   LLVMOrcLookupStateRef *state, LLVMOrcLookupKind kind,
                                   LLVMOrcJITDylibRef library, LLVMOrcJITDylibLookupFlags flags,
                                   LLVMOrcCLookupSet wanted, size_t count) {
  (void)generator, (void)state, (void)kind, (void)flags;
  for (size_t i = 0; i < count; i++) {
    void *address = any_symbol(context, LLVMOrcSymbolStringPoolEntryStr(wanted[i].Name));
    if (!address) continue;
    LLVMOrcRetainSymbolStringPoolEntry(wanted[i].Name);
    LLVMOrcCSymbolMapPair symbol = {wanted[i].Name,
                                    {(uintptr_t)address, {LLVMJITSymbolGenericFlagsExported, 0}}};
    LLVMErrorRef error = LLVMOrcJITDylibDefine(library, LLVMOrcAbsoluteSymbols(&symbol, 1));
    if (error) return error;
  }
  return NULL;
}

static void keep_link_failure(void *context, LLVMErrorRef error) {
  Jit *jit = context;
  jit->link_failure = llvm_failure(jit->c->arena, error);
}

static bool succeeded(const Jit *jit, LLVMErrorRef error) {
  const char *failure = llvm_failure(jit->c->arena, error);
  if (failure)
    report_error(jit->c->diagnostics, CODE_INTERNAL, NO_LOC, "cannot load the code: %s",
                 jit->link_failure ? jit->link_failure : failure);
  return !failure;
}

static bool start_engine(Jit *jit, const Text *object) {
  register_llvm_targets();
  if (!succeeded(jit, LLVMOrcCreateLLJIT(&jit->engine, NULL))) return false;
  LLVMOrcExecutionSessionSetErrorReporter(LLVMOrcLLJITGetExecutionSession(jit->engine),
                                          keep_link_failure, jit);
  LLVMOrcJITDylibRef library = LLVMOrcLLJITGetMainJITDylib(jit->engine);
  LLVMOrcJITDylibAddGenerator(
      library, LLVMOrcCreateCustomCAPIDefinitionGenerator(define_symbols, jit, NULL));
  LLVMMemoryBufferRef bytes =
      LLVMCreateMemoryBufferWithMemoryRangeCopy(object->bytes, object->length, "peak");
  return succeeded(jit, LLVMOrcLLJITAddObjectFile(jit->engine, library, bytes));
}

Jit *load_object(Compiler *c, const Text *object, StringList libraries) {
  Jit *jit = NEW(c->arena, Jit);
  jit->c = c;
  if (open_libraries(jit, libraries) && start_engine(jit, object)) return jit;
  unload_object(jit);
  return NULL;
}

void *jit_symbol(Jit *jit, const char *name) {
  LLVMOrcExecutorAddress address = 0;
  if (!succeeded(jit, LLVMOrcLLJITLookup(jit->engine, &address, name))) return NULL;
  return (void *)(uintptr_t)address;
}

void unload_object(Jit *jit) {
  if (jit->engine) llvm_failure(jit->c->arena, LLVMOrcDisposeLLJIT(jit->engine));
  VEC_EACH (library, jit->libraries) dlclose(*library);
  if (jit->openmp) dlclose(jit->openmp);
  if (jit->math) dlclose(jit->math);
}
