// The text report: for each entry its time and what limits it, its figures, its calls and its
// dearest lines.
#include "driver/reports/formats.h"

#include "ir/support/utf8.h"

#include <math.h>
#include <string.h>

enum {
  PAGE_WIDTH = 100,
  BAR_WIDTH = 20,
  DEAREST_LINES = 5,
  QUOTED_CHARACTERS = 56,
  MAX_CALL_ROWS = 100
};

// Breaks the lines after a comma or the end of a sentence.
static void write_wrapped(Text *out, const char *words) {
  while (*words) {
    size_t length = strlen(words), end = length;
    for (size_t i = 1; length > PAGE_WIDTH - 2 && i < PAGE_WIDTH - 2; i++)
      if (words[i] == ' ' && strchr(",.", words[i - 1])) end = i;
    text_printf(out, "  %.*s\n", (int)end, words);
    words += end + (end < length);
  }
}

static void write_parts(Text *out, const Cost *cost) {
  const Time *time = &cost->time;
  for (Bound part = 0; part < BOUND_COUNT; part++) {
    if (time->parts[part] <= 0) continue;
    int marks = (int)lround(BAR_WIDTH * time->parts[part] / time->parts[time->bound]);
    text_printf(out, "  %-16s%11s%s%.*s\n", bound_name(part),
                seconds_text(out->arena, time->parts[part]), marks ? "   " : "", marks,
                "####################");
  }
  text_put(out, "\n");
}

static void write_facts(Text *out, const Report *report, const Cost *cost) {
  FactList facts = list_facts(out->arena, report, cost);
  VEC_EACH (fact, facts)
    text_printf(out, "  %-16s%11s%s%s\n", fact->label, fact->value, *fact->remark ? "   " : "",
                fact->remark);
}

// With nothing that a terminal would take as a command.
static void write_printable(Text *out, const char *start, size_t length, int most) {
  const char *end = start + length;
  while (start < end && (*start == ' ' || *start == '\t')) start++;
  for (const char *at = start; at < end; start = at) {
    uint32_t character = next_character(&at, end);
    if (most-- == 0) {
      text_put(out, "...");
      return;
    }
    bool is_control = character < ' ' || (character >= 0x7F && character < 0xA0);
    if (is_control || character == REPLACEMENT_CHARACTER)
      text_put(out, " ");
    else
      text_append(out, start, (size_t)(at - start));
  }
}

static void write_call_row(Text *out, const Cost *entry, CallRow row, int width) {
  Arena *arena = out->arena;
  const Cost *call = row.call;
  const char *removed = removed_text(arena, call),
             *place = place_text(arena, call->loc.source, call->loc.line);
  text_printf(out, "  %*s%-*s %6s %9s %10s %10s %9s %6s  %-8s  ", 2 * row.depth, "",
              width - 2 * row.depth, call->name, runs_text(arena, call),
              figure_text(arena, call, FIGURE_FLOPS),
              figure_text(arena, call, FIGURE_BYTES_ACCESSED),
              figure_text(arena, call, FIGURE_VMEM), time_text(arena, call),
              has_time(entry) ? arena_printf(arena, "%.0f%%", 100 * time_share(entry, call)) : "?",
              bound_text(call));
  write_printable(out, place, strlen(place), QUOTED_CHARACTERS);
  text_printf(out, "%s%s\n", *removed ? ", " : "", removed);
}

static void write_calls(Text *out, const Cost *cost) {
  CallRows rows = list_calls(out->arena, cost);
  int shown = rows.count < MAX_CALL_ROWS ? rows.count : MAX_CALL_ROWS, width = (int)strlen("calls");
  for (int i = 0; i < shown; i++) {
    int own = 2 * rows.items[i].depth + (int)strlen(rows.items[i].call->name);
    if (own > width) width = own;
  }
  text_printf(out, "\n  %-*s %6s %9s %10s %10s %9s %6s  %-8s  %s\n", width, "calls", "runs",
              "flops", "bytes", "vmem", "time", "share", "limit", "at");
  for (int i = 0; i < shown; i++) write_call_row(out, cost, rows.items[i], width);
  if (rows.count > shown)
    text_printf(out, "  and %d more, which `--format json` lists\n", rows.count - shown);
}

static void write_line(Text *out, const Cost *cost, const LineCost *line) {
  text_printf(out, "  %5s %10s %10s   ",
              cost->figures[FIGURE_FLOPS] == NO_FIGURE
                  ? "?"
                  : arena_printf(out->arena, "%.0f%%", 100 * line_share(cost, line)),
              line_count_text(out->arena, line->flops),
              line_count_text(out->arena, line->transcendentals));
  const char *place = place_text(out->arena, line->source, line->line), *start;
  write_printable(out, place, strlen(place), QUOTED_CHARACTERS);
  size_t length;
  if (line->source && source_line(line->source, line->line, &start, &length)) {
    text_put(out, "  ");
    write_printable(out, start, length, QUOTED_CHARACTERS);
  }
  text_put(out, "\n");
}

static void write_dearest_lines(Text *out, const Cost *cost) {
  bool *shown = NEW_ARRAY(out->arena, bool, cost->lines.count);
  text_printf(out, "\n  %5s %10s %10s   %s\n", "work", "flops", "transc.", "dearest lines");
  for (int rank = 0; rank < DEAREST_LINES && rank < cost->lines.count; rank++) {
    int best = -1;
    for (int i = 0; i < cost->lines.count; i++)
      if (!shown[i] && (best < 0 || line_share(cost, &cost->lines.items[i]) >
                                        line_share(cost, &cost->lines.items[best])))
        best = i;
    if (rank > 0 && line_share(cost, &cost->lines.items[best]) < 0.005) break;
    shown[best] = true;
    write_line(out, cost, &cost->lines.items[best]);
  }
}

void write_text_report(Text *out, const Report *report) {
  Arena *arena = out->arena;
  VEC_EACH (entry, report->entries) {
    const Cost *cost = *entry;
    text_printf(out, "%s on %s: %s\n", cost->name, report->target->name, time_text(arena, cost));
    write_wrapped(out, bindings_text(arena, cost));
    write_wrapped(out, verdict_text(arena, report, cost));
    text_put(out, "\n");
    if (has_time(cost) && cost->time.seconds > 0) write_parts(out, cost);
    write_facts(out, report, cost);
    if (cost->calls.count > 0) write_calls(out, cost);
    if (cost->lines.count > 0) write_dearest_lines(out, cost);
    text_put(out, "\n");
  }
  text_printf(out, "%s\n", rates_text(report));
}
