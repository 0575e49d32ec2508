#include "driver/session/pipeline.h"

#include "backend/tpu/checks.h"
#include "driver/cli/numbers.h"
#include "driver/session/arguments.h"
#include "driver/session/inputs.h"
#include "ir/analysis/safety/safety.h"
#include "ir/passes/passes.h"
#include "ir/support/spelling.h"

DefineList command_line_defines(Session *s) {
  DefineList defines = {0};
  VEC_EACH (given, s->options->defines)
    VEC_PUSH(s->c->arena, defines, (Define){.name = given->name, .value = given->value});
  return defines;
}

bool new_request(Session *s, const char *name, Request *request) {
  const Options *options = s->options;
  *request = (Request){.entry = name,
                       .defines = command_line_defines(s),
                       .checking = options->command == COMMAND_CHECK};
  // Code that is built must not depend on --at.
  if (options->command != COMMAND_BUILD) {
    VEC_EACH (given, options->at) {
      SizeHint hint = {.name = given->name};
      parse_count(given->value, &hint.value);
      VEC_PUSH(s->c->arena, request->at, hint);
    }
  }
  const Tuning *tuning = find_tuning(s->tunings, name);
  if (tuning && options->command != COMMAND_TUNE) {
    request->choices = tuning->choices;
    request->needs = tuning->needs;
    request->refuse_stale_choices = true;
  }
  return find_input_shapes(s, name, &request->inputs);
}

// By operand; NULL keeps them all, as for an entry that has none of the outputs of --keep.
static const bool *live_outputs(Session *s, const Function *f) {
  bool *live = NEW_ARRAY(s->c->arena, bool, f->operands.count), any = false;
  for (int i = 0; i < f->operands.count; i++) {
    const Operand *operand = &f->operands.items[i];
    live[i] = (operand->declared & MODE_OUT) && index_of_name(s->options->keep, operand->name) >= 0;
    any |= live[i];
  }
  return any ? live : NULL;
}

bool compile_request(Session *s, const Request *request, Entry *entry) {
  Compiler *c = s->c;
  int errors = c->diagnostics->error_count;
  Elaboration elaborated = elaborate(c, s->module, request);
  *entry = (Entry){.request = *request, .points = elaborated.points};
  if (!elaborated.function) return false;
  entry->whole = fold(c, elaborated.function);
  if (!s->skips_proofs) entry->whole = prove_safe(c, entry->whole);
  if (c->diagnostics->error_count > errors) return false;
  entry->f = prune_dead_outputs(c, entry->whole, live_outputs(s, entry->whole));
  return c->diagnostics->error_count == errors && bind_arguments(s, entry);
}

static bool has_room_for_errors(const Diagnostics *diagnostics) {
  int errors = 0;
  VEC_EACH (listed, diagnostics->list) errors += (*listed)->severity == SEVERITY_ERROR;
  return errors < MAX_ERRORS;
}

bool compile_entry(Session *s, const char *name, Entry *entry) {
  Request request;
  return has_room_for_errors(s->c->diagnostics) && new_request(s, name, &request) &&
         compile_request(s, &request, entry);
}

bool check_for_target(Session *s, const Entry *entry) {
  return s->target->kind != TARGET_TPU ||
         (check_tpu_layout(s->c, s->target, entry->f, &entry->arguments) &&
          check_tpu_capacity(s->c, s->target, entry->f, &entry->arguments, SEVERITY_ERROR));
}
