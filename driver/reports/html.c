// The HTML report: one page with a section for each entry.
#include "driver/reports/html.h"

#include "ir/support/utf8.h"

#include <string.h>

enum { MAX_CALL_ROWS = 1000 };

extern const unsigned char peak_report_style[];

const char *escaped_bytes(Arena *arena, const char *bytes, size_t length) {
  Text text = {.arena = arena};
  for (const char *at = valid_utf8(arena, bytes, length); *at; at++) {
    if (strchr("<>&\"'", *at))
      text_printf(&text, "&#%d;", *at);
    else
      text_append(&text, (unsigned char)*at < ' ' && *at != '\t' ? " " : at, 1);
  }
  return text_string(&text);
}

const char *escaped(Arena *arena, const char *text) {
  return escaped_bytes(arena, text, strlen(text));
}

static void write_parts(Text *out, const Cost *cost) {
  const Time *time = &cost->time;
  text_put(out, "<table class=\"parts\">\n");
  for (Bound part = 0; part < BOUND_COUNT; part++)
    if (time->parts[part] > 0)
      text_printf(out,
                  "<tr><th>%s</th><td class=\"number\">%s</td><td class=\"track\"><div "
                  "class=\"bar%s\" style=\"width:%.1f%%\"></div></td></tr>\n",
                  bound_name(part), seconds_text(out->arena, time->parts[part]),
                  part == time->bound ? " limit" : "",
                  100 * time->parts[part] / time->parts[time->bound]);
  text_put(out, "</table>\n");
}

static void write_figures(Text *out, const Report *report, const Cost *cost) {
  Arena *arena = out->arena;
  text_put(out, "<div class=\"card\">\n");
  if (has_time(cost) && cost->time.seconds > 0) {
    text_put(out, "<h3>Time</h3>\n");
    write_parts(out, cost);
  }
  text_put(out, "<h3>Figures</h3>\n<table class=\"facts\">\n");
  FactList facts = list_facts(arena, report, cost);
  VEC_EACH (fact, facts)
    text_printf(out, "<tr><th>%s</th><td class=\"number\">%s</td><td class=\"soft\">%s</td></tr>\n",
                fact->label, escaped(arena, fact->value), escaped(arena, fact->remark));
  text_put(out, "</table>\n</div>\n");
}

static void write_call_row(Text *out, const Cost *entry, const Cost *call, int depth) {
  Arena *arena = out->arena;
  text_printf(
      out,
      "<tr><th style=\"padding-left:%dem\" title=\"%s\">%s <span class=\"soft\">%s %s</span></th>",
      depth, escaped(arena, bindings_text(arena, call)), escaped(arena, call->name),
      escaped(arena, place_text(arena, call->loc.source, call->loc.line)),
      escaped(arena, removed_text(arena, call)));
  const char *cells[] = {runs_text(arena, call), figure_text(arena, call, FIGURE_FLOPS),
                         figure_text(arena, call, FIGURE_BYTES_ACCESSED),
                         figure_text(arena, call, FIGURE_VMEM), time_text(arena, call)};
  for (int i = 0; i < COUNT_OF(cells); i++)
    text_printf(out, "<td class=\"number\">%s</td>", cells[i]);
  text_printf(
      out,
      "<td>%s</td><td class=\"track\"><div class=\"bar\" style=\"width:%.1f%%\"></div></td></tr>\n",
      bound_text(call), 100 * time_share(entry, call));
}

static void write_calls(Text *out, const Cost *cost) {
  CallRows rows = list_calls(out->arena, cost);
  text_put(out, "<div class=\"card wide\">\n<h3>Calls</h3>\n<div class=\"scroll\"><table "
                "class=\"calls\">\n<tr class=\"head\"><th>callee</th>"
                "<td class=\"number\">runs</td><td class=\"number\">flops</td><td "
                "class=\"number\">bytes</td><td class=\"number\">vmem</td>"
                "<td class=\"number\">time</td><td>limit</td><td>share of the time</td></tr>\n");
  for (int i = 0; i < rows.count && i < MAX_CALL_ROWS; i++)
    write_call_row(out, cost, rows.items[i].call, rows.items[i].depth);
  text_put(out, "</table></div>\n");
  if (rows.count > MAX_CALL_ROWS)
    text_printf(out, "<p class=\"soft\">The JSON report lists %d more.</p>\n",
                rows.count - MAX_CALL_ROWS);
  text_put(out, "</div>\n");
}

static void write_entry(Text *out, const Report *report, const Cost *cost, int number) {
  Arena *arena = out->arena;
  text_printf(out,
              "<section id=\"entry-%d\">\n<h2><span>%s</span> <span class=\"time\">%s</span></h2>\n"
              "<p class=\"soft\">%s</p>\n<p class=\"verdict\">%s</p>\n<div class=\"cards\">\n",
              number, escaped(arena, cost->name), time_text(arena, cost),
              escaped(arena, bindings_text(arena, cost)),
              escaped(arena, verdict_text(arena, report, cost)));
  write_figures(out, report, cost);
  write_roofline(out, report, cost);
  write_memory_map(out, report, cost);
  if (cost->calls.count > 0) write_calls(out, cost);
  write_listing(out, cost);
  text_put(out, "</div>\n</section>\n");
}

void write_html_report(Text *out, const Report *report) {
  Arena *arena = out->arena;
  const char *target = escaped(arena, report->target->name);
  const char *subject =
      report->entries.count == 1 ? escaped(arena, report->entries.items[0]->name) : "Costs";
  text_printf(out,
              "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
              "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
              "<title>%s on %s</title>\n<style>\n%s</style>\n</head>\n<body>\n<header>\n<h1>Peak "
              "cost report: %s</h1>\n"
              "<p class=\"soft\">%s</p>\n",
              subject, target, (const char *)peak_report_style, target,
              escaped(arena, rates_text(report)));
  if (report->entries.count > 1) {
    text_put(out, "<nav>\n");
    for (int i = 0; i < report->entries.count; i++)
      text_printf(out, "<a href=\"#entry-%d\">%s</a>\n", i,
                  escaped(arena, report->entries.items[i]->name));
    text_put(out, "</nav>\n");
  }
  text_put(out, "</header>\n");
  for (int i = 0; i < report->entries.count; i++)
    write_entry(out, report, report->entries.items[i], i);
  text_put(out, "</body>\n</html>\n");
}
