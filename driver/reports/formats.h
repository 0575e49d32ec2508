// The reports for people, and the wording that they share.
#pragma once

#include "driver/reports/reports.h"
#include "ir/analysis/cost/units.h"

void write_text_report(Text *out, const Report *report);
void write_html_report(Text *out, const Report *report);

// One row of a table of figures.
typedef struct Fact {
  const char *label, *value, *remark; // the remark may be empty
} Fact;

typedef VEC(Fact) FactList;

typedef struct CallRow {
  const Cost *call;
  int depth;
} CallRow;

typedef VEC(CallRow) CallRows;

// Every call at any depth, each before its own.
CallRows list_calls(Arena *arena, const Cost *cost);
// `M = 1024, BM = 128, T = f32`
const char *bindings_text(Arena *arena, const Cost *cost);
// `model.pk:12`, with no folders.
const char *place_text(Arena *arena, const Source *source, int line);
// `1.2 ms`, or that data decides.
const char *time_text(Arena *arena, const Cost *cost);
// What limits the entry, and what would help.
const char *verdict_text(Arena *arena, const Report *report, const Cost *cost);
// With a unit, and marked if it is only a bound.
const char *figure_text(Arena *arena, const Cost *cost, Figure figure);
// The counts, the memory, and what was removed.
FactList list_facts(Arena *arena, const Report *report, const Cost *cost);
// `without mean, rstd`, or nothing when a call has no dead operands.
const char *removed_text(Arena *arena, const Cost *call);
// Where the target's rates come from.
const char *rates_text(const Report *report);
const char *runs_text(Arena *arena, const Cost *call);
// The name of its bound, or `?`.
const char *bound_text(const Cost *call);
// A call's part of the entry's time, from 0 to 1.
double time_share(const Cost *entry, const Cost *call);
// A line's part of the entry's work, from 0 to 1.
double line_share(const Cost *cost, const LineCost *line);
// `-` for nothing and `?` for null.
const char *line_count_text(Arena *arena, int64_t count);
// What an entry may use of a space; 0 when the target sets no limit.
int64_t space_limit(const Report *report, const Cost *cost, Space space);
