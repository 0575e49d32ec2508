// The text report: for each entry its time and what limits it, its figures, its calls and its
// dearest lines.
#include "driver/reports/formats.h"

#include "ir/support/utf8.h"

#include <math.h>
#include <string.h>

enum { BAR_WIDTH = 20, DEAREST_LINES = 5, QUOTED_CHARACTERS = 56, MAX_CALL_ROWS = 100 };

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

static void write_call_row(Text *out, CallRow row, int width) {
  Arena *arena = out->arena;
  const Cost *call = row.call;
  const char *removed = removed_text(arena, call);
  text_printf(
      out, "  %*s%-*s %7s %10s %10s %10s %10s   %s%s%s\n", 2 * row.depth, "", width - 2 * row.depth,
      call->name, count_text(arena, call->runs), figure_text(arena, call, FIGURE_FLOPS),
      figure_text(arena, call, FIGURE_BYTES_ACCESSED), figure_text(arena, call, FIGURE_VMEM),
      time_text(arena, call), bound_name(call->time.bound), *removed ? "; " : "", removed);
}

static void write_calls(Text *out, const Cost *cost) {
  CallRows rows = list_calls(out->arena, cost);
  int shown = rows.count < MAX_CALL_ROWS ? rows.count : MAX_CALL_ROWS, width = (int)strlen("calls");
  for (int i = 0; i < shown; i++) {
    int own = 2 * rows.items[i].depth + (int)strlen(rows.items[i].call->name);
    if (own > width) width = own;
  }
  text_printf(out, "\n  %-*s %7s %10s %10s %10s %10s   %s\n", width, "calls", "runs", "flops",
              "bytes", "vmem", "time", "limit");
  for (int i = 0; i < shown; i++) write_call_row(out, rows.items[i], width);
  if (rows.count > shown)
    text_printf(out, "  and %d more, which `--format json` lists\n", rows.count - shown);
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

static void write_line(Text *out, const Cost *cost, const LineCost *line) {
  text_printf(out, "  %4.0f%% %10s %10s   ", 100 * line_share(cost, line),
              line_count_text(out->arena, line->flops),
              line_count_text(out->arena, line->transcendentals));
  const char *path = line->source ? line->source->path : "", *start;
  if (strrchr(path, '/')) path = strrchr(path, '/') + 1;
  write_printable(out, path, strlen(path), QUOTED_CHARACTERS);
  text_printf(out, ":%d", line->line);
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
    shown[best] = true;
    write_line(out, cost, &cost->lines.items[best]);
  }
}

void write_text_report(Text *out, const Report *report) {
  Arena *arena = out->arena;
  VEC_EACH (entry, report->entries) {
    const Cost *cost = *entry;
    const char *bindings = bindings_text(arena, cost);
    text_printf(out, "%s on %s: %s\n", cost->name, report->target->name, time_text(arena, cost));
    if (*bindings) text_printf(out, "  %s\n", bindings);
    text_printf(out, "  %s\n\n", verdict_text(arena, report, cost));
    if (has_time(cost) && cost->time.seconds > 0) write_parts(out, cost);
    write_facts(out, report, cost);
    if (cost->calls.count > 0) write_calls(out, cost);
    if (cost->lines.count > 0) write_dearest_lines(out, cost);
    text_put(out, "\n");
  }
  text_printf(out, "%s\n", rates_text(report));
}
