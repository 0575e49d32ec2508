// Lets pkc run while some stages are unwritten: the linker takes these only for want of real ones.
#include "backend/host/host.h"
#include "backend/host/llvm/target.h"
#include "backend/tpu/checks.h"
#include "frontend/frontend.h"
#include "ir/analysis/cost/cost.h"
#include "ir/support/text.h"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define WEAK __attribute__((weak))
WEAK bool has_budgets(Compiler *c, Function *f) { return false; }
WEAK int default_host_threads(void) { return 2; }
WEAK StringList header_names(const Module *module, const char *entry) { return (StringList){0}; }
WEAK bool host_workspace_bytes(Compiler *c, const HostOptions *options, Function *entry,
                               const Arguments *arguments, int threads, int64_t *bytes) {
  return false;
}
WEAK const Cpu *describe_cpu(Arena *arena, const char *name, const char *triple,
                             const char **problem) {
  static const Cpu cpu = {.vector_bytes = 32, .has_fma = true};
  return &cpu;
}
WEAK const char *const TARGET_NAMES[] = {NULL};
WEAK bool is_builtin_target(const char *name) { return true; }
WEAK Target *load_target(Compiler *c, const char *name, const HostCpu *cpu) {
  Target *target = NEW(c->arena, Target);
  *target = (Target){.name = name, .kind = same_string(name, "host") ? TARGET_HOST : TARGET_INTERP};
  return target;
}
WEAK bool check_tpu_layout(Compiler *c, const Target *chip, const Function *f,
                           const Arguments *arguments) {
  return true;
}
WEAK bool check_tpu_capacity(Compiler *c, const Target *chip, const Function *f,
                             const Arguments *arguments, Severity severity) {
  return true;
}
