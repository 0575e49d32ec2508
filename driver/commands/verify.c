// `pkc verify`: model-checks copies and semaphores, and tests rules and alternatives by value.
#include "backend/verify/verify.h"
#include "driver/cli/progress.h"
#include "driver/commands/commands.h"
#include "driver/tuning/equivalence.h"
#include "ir/analysis/cost/units.h"
#include "ir/support/json.h"

// The model is made of the entry as it reads when `verifying` is true.
static bool check_model(Session *s, const Entry *entry, Verdict *verdict) {
  Session unproved = *s;
  unproved.skips_proofs = true;
  Request request = entry->request;
  request.verifying = true;
  Entry modelled;
  if (!compile_request(&unproved, &request, &modelled)) return false;
  return !needs_model(s->c, modelled.whole) ||
         verify_model(s->c, modelled.whole, &modelled.arguments, verdict);
}

static void print_verdict(Text *out, const char *name, Verdict verdict, Compared compared) {
  text_printf(out, "%s: ", name);
  if (verdict.models)
    text_printf(out, "no fault in any interleaving (%s states)",
                count_text(out->arena, verdict.states));
  else
    text_put(out, "nothing to interleave");
  if (compared.rules) text_printf(out, "; dce rules agree (%d run)", compared.rules);
  if (compared.alternatives)
    text_printf(out, "; alternatives agree (%d run)", compared.alternatives);
  text_put(out, "\n");
}

void verify_command(Session *s) {
  if (!open_session(s)) return;
  // Values are the same on every target, and a TPU's would refuse the extern kernels.
  if (s->target->kind == TARGET_TPU && !open_target(s, "interp")) return;
  bool as_json = s->options->format == FORMAT_JSON;
  json_t *entries = json_array();
  for (int i = 0; i < s->entries.count; i++) {
    const char *name = s->entries.items[i];
    show_progress((double)i / s->entries.count, name);
    Entry entry;
    Verdict verdict = {0};
    Compared compared;
    if (!compile_entry(s, name, &entry) || !check_model(s, &entry, &verdict) ||
        !check_equivalences(s, &entry, &compared))
      continue;
    if (!as_json) print_verdict(&s->result, name, verdict, compared);
    json_array_append_new(entries,
                          json_pack("{ss si sI si si}", "name", name, "models", verdict.models,
                                    "states", (json_int_t)verdict.states, "rules", compared.rules,
                                    "alternatives", compared.alternatives));
  }
  clear_progress();
  if (as_json) print_json(&s->result, json_pack("{si sO}", "format", 1, "entries", entries));
  json_decref(entries);
}
