// Puts cost reports together, for `cost`, `build --cost-report` and `run --stats`.
#pragma once

#include "driver/reports/reports.h"
#include "driver/session/pipeline.h"

Report new_report(const Session *s);
// Needs every size, and warns of hints that are far off. `counted` is what a run counted, or NULL.
// Gives the entry's cost, or NULL after an error.
const Cost *add_to_report(Session *s, Report *report, const Entry *entry, const Ledger *counted);
// In the format that its suffix names.
void add_report_file(Session *s, const Report *report, const char *path);
