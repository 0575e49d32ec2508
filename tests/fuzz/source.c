// Fuzzes `.pk` source, through all that `pkc check` does.
#include "frontend/frontend.h"
#include "ir/analysis/safety/safety.h"
#include "ir/passes/passes.h"
#include "ir/verifier.h"
#include "tests/fuzz/fuzz.h"

bool try_input(Compiler *c, const Source *input) {
  Module *module = load_module_bytes(c, input->path, input->text, input->length, (StringList){0});
  if (!module) return false;
  check_top_level(c, module, (DefineList){0});
  StringList entries = module_entries(module);
  VEC_EACH (name, entries) {
    Function *f = elaborate(c, module, &(Request){.entry = *name, .checking = true}).function;
    if (f) f = prove_safe(c, fold(c, verified(c, f, "elaboration")));
    if (!f) continue;
    bool *live = NEW_ARRAY(c->arena, bool, f->operands.count);
    for (int i = 0; i < f->operands.count; i++) live[i] = input->length >> i % 4 & 1;
    prune_dead_outputs(c, f, live);
  }
  return true;
}
