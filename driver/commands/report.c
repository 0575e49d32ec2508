#include "driver/commands/report.h"

#include "driver/session/arguments.h"
#include "driver/session/costing.h"
#include "driver/tuning/workspace_bound.h"

Report new_report(const Session *s) { return (Report){.target = s->target, .threads = s->threads}; }

const Cost *add_to_report(Session *s, Report *report, const Entry *entry, const Ledger *counted) {
  Cost *cost = require_sizes(s, entry) ? entry_cost(s, entry, counted) : NULL;
  if (!cost) return NULL;
  widen_workspace_bound(s, entry, cost);
  if (!counted) check_hints(s->c, cost);
  VEC_PUSH(s->c->arena, report->entries, cost);
  return cost;
}

void add_report_file(Session *s, const Report *report, const char *path) {
  if (first_error(s)) return;
  NewFile file = {.path = path, .contents = {.arena = s->c->arena}};
  write_report(&file.contents, report, report_format_of(path));
  add_file(s, file);
}
