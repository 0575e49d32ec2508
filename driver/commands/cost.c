// `pkc cost`: the cost report. It makes no proofs and no code, so any size is answered at once.
#include "backend/tpu/checks.h"
#include "driver/commands/commands.h"
#include "driver/commands/report.h"

void cost_command(Session *s) {
  static const ReportFormat formats[] = {
      [FORMAT_TEXT] = REPORT_TEXT, [FORMAT_JSON] = REPORT_JSON, [FORMAT_HTML] = REPORT_HTML};
  s->skips_proofs = true;
  if (!open_session(s)) return;
  Report report = new_report(s);
  VEC_EACH (name, s->entries) {
    Entry entry;
    const Cost *cost =
        compile_entry(s, *name, &entry) ? add_to_report(s, &report, &entry, NULL) : NULL;
    if (!cost) continue;
    check_budgets(s->c, cost);
    if (s->target->kind != TARGET_TPU) continue;
    note_tpu_layout(s->c, s->target, cost->memory);
    check_tpu_capacity(s->c, s->target, entry.f, &entry.arguments, SEVERITY_NOTE);
  }
  // A broken budget still leaves a report, which shows what broke it.
  if (report.entries.count == s->entries.count)
    write_report(&s->result, &report, formats[s->options->format]);
}
