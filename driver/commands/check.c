// `pkc check`: everything that `build` would refuse, with nothing written.
#include "driver/commands/commands.h"
#include "driver/session/costing.h"

void check_command(Session *s) {
  if (!open_session(s)) return;
  DefineList defines = command_line_defines(s);
  if (!s->options->entries.count) check_top_level(s->c, s->module, defines);
  VEC_EACH (define, defines)
    if (!s->entries.count && !define->used && !first_error(s))
      report_error(s->c->diagnostics, CODE_USAGE, NO_LOC, "`-D %s`: `%s` has no const of that name",
                   define->name, s->options->file);
  VEC_EACH (name, s->entries) {
    Entry entry;
    if (compile_entry(s, *name, &entry) && check_for_target(s, &entry))
      check_entry_budgets(s, &entry);
  }
}
