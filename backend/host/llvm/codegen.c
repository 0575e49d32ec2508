// From a module of the loop level to bytes: expand, translate, link the runtime, tidy, emit.
#include "backend/host/llvm/codegen.h"

#include "backend/host/llvm/setup.h"
#include "backend/host/llvm/translate.h"
#include "backend/host/math/expand.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <string.h>

// The loops come vectorised and unrolled, so LLVM only tidies. Its usual pipeline takes several
// times as long.
static const char PASSES[] =
    "globaldce,cgscc(inline),"
    "function(sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm),"
    "early-cse<memssa>,adce),"
    "constmerge,globaldce";

typedef struct Generator {
  Compiler *c;
  LLVMContextRef context;
  LLVMTargetMachineRef machine;
  LLVMModuleRef module;
} Generator;

static bool fail(const Generator *g, const char *message) {
  report_error(g->c->diagnostics, CODE_INTERNAL, NO_LOC, "LLVM failed: %s", message);
  return false;
}

// Ends a call that gives a flag and a message.
static bool succeeded(const Generator *g, bool failed, char *message) {
  if (failed) fail(g, message);
  LLVMDisposeMessage(message);
  return !failed;
}

// Without a handler, LLVM prints an error and exits.
static void on_diagnostic(LLVMDiagnosticInfoRef info, void *generator) {
  if (LLVMGetDiagInfoSeverity(info) == LLVMDSError)
    succeeded(generator, true, LLVMGetDiagInfoDescription(info));
}

static bool choose_target(Generator *g, const Cpu *cpu) {
  LLVMTargetRef target = NULL;
  char *message = NULL;
  bool failed = LLVMGetTargetFromTriple(cpu->triple, &target, &message);
  if (!succeeded(g, failed, message)) return false;
  g->machine =
      LLVMCreateTargetMachine(target, cpu->triple, baseline_cpu_name(cpu->architecture), "",
                              LLVMCodeGenLevelDefault, LLVMRelocPIC, LLVMCodeModelSmall);
  LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(g->machine);
  LLVMSetModuleDataLayout(g->module, layout);
  LLVMDisposeTargetData(layout);
  LLVMSetTarget(g->module, cpu->triple);
  return true;
}

static void relink(LLVMValueRef global, LLVMLinkage from, LLVMLinkage to) {
  if (!LLVMIsDeclaration(global) && LLVMGetLinkage(global) == from) LLVMSetLinkage(global, to);
}

static void relink_all(LLVMModuleRef module, LLVMLinkage from, LLVMLinkage to) {
  for (LLVMValueRef f = LLVMGetFirstFunction(module); f; f = LLVMGetNextFunction(f))
    relink(f, from, to);
  for (LLVMValueRef g = LLVMGetFirstGlobal(module); g; g = LLVMGetNextGlobal(g))
    relink(g, from, to);
}

// The linker would take such an entry for the runtime's function of that name.
static void refuse_runtime_names(const Module *module, LLVMModuleRef runtime) {
  VEC_EACH (definition, module->definitions) {
    const Function *f = definition->f;
    LLVMValueRef same = LLVMGetNamedFunction(runtime, f->name);
    if (!is_exported(definition->linkage) || !same || LLVMGetLinkage(same) != LLVMExternalLinkage)
      continue;
    add_help(report_error(module->c->diagnostics, CODE_DUPLICATE_NAME, f->loc,
                          "the symbol `%s` is a name of the runtime", f->name),
             "rename the entry, or choose another `--prefix`");
  }
}

static bool link_runtime(const Generator *g, const Module *module, Bitcode runtime) {
  if (!runtime.size) return true;
  LLVMMemoryBufferRef bytes = LLVMCreateMemoryBufferWithMemoryRange((const char *)runtime.bytes,
                                                                    runtime.size, "runtime", false);
  LLVMModuleRef library = NULL;
  if (LLVMGetBitcodeModuleInContext2(g->context, bytes, &library)) return false;
  refuse_runtime_names(module, library);
  // The linker reads and takes a `linkonce` definition only when something uses it.
  relink_all(library, LLVMExternalLinkage, LLVMLinkOnceODRLinkage);
  if (LLVMLinkModules2(g->module, library)) return false;
  relink_all(g->module, LLVMLinkOnceODRLinkage, LLVMInternalLinkage);
  return true;
}

static bool verify(const Generator *g) {
  char *message = NULL;
  bool failed = LLVMVerifyModule(g->module, LLVMReturnStatusAction, &message);
  return succeeded(g, failed, message);
}

static bool optimize(const Generator *g) {
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  const char *failure =
      llvm_failure(g->c->arena, LLVMRunPasses(g->module, PASSES, g->machine, options));
  LLVMDisposePassBuilderOptions(options);
  return !failure || fail(g, failure);
}

static bool emit(const Generator *g, CodeFormat format, Text *out) {
  if (format == FORMAT_LLVM_IR) {
    char *text = LLVMPrintModuleToString(g->module);
    text_put(out, text);
    LLVMDisposeMessage(text);
    return true;
  }
  LLVMCodeGenFileType type = format == FORMAT_OBJECT ? LLVMObjectFile : LLVMAssemblyFile;
  LLVMMemoryBufferRef code = NULL;
  char *message = NULL;
  bool failed = LLVMTargetMachineEmitToMemoryBuffer(g->machine, g->module, type, &message, &code);
  if (!failed) text_append(out, LLVMGetBufferStart(code), LLVMGetBufferSize(code));
  LLVMDisposeMemoryBuffer(code);
  return succeeded(g, failed, message);
}

bool generate_code(const Module *module, Bitcode runtime, CodeFormat format, Text *out) {
  Compiler *c = module->c;
  int errors = c->diagnostics->error_count;
  const Module *simple = expand_module(module);
  if (c->diagnostics->error_count != errors) return false;

  register_llvm_targets();
  Generator g = {.c = c, .context = LLVMContextCreate()};
  LLVMContextSetDiagnosticHandler(g.context, on_diagnostic, &g);
  LLVMContextSetDiscardValueNames(g.context, format != FORMAT_LLVM_IR);
  g.module = translate_module(g.context, simple);
  bool ok = choose_target(&g, module->cpu) && verify(&g) && link_runtime(&g, module, runtime) &&
            optimize(&g) && emit(&g, format, out);
  LLVMDisposeModule(g.module);
  LLVMDisposeTargetMachine(g.machine);
  LLVMContextDispose(g.context);
  return ok && c->diagnostics->error_count == errors;
}
