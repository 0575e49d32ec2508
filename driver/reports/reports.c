// Picks a report's format, and writes the JSON one.
#include "driver/reports/formats.h"

#include "ir/analysis/cost/json.h"
#include "ir/support/json.h"

ReportFormat report_format_of(const char *path) {
  return ends_with(path, ".json")   ? REPORT_JSON
         : ends_with(path, ".html") ? REPORT_HTML
                                    : REPORT_TEXT;
}

static void write_json_report(Text *out, const Report *report) {
  json_t *entries = json_array();
  VEC_EACH (cost, report->entries) json_array_append_new(entries, cost_json(*cost));
  print_json(out, json_pack("{s:i, s:s, s:o}", "format", 1, "target", report->target->name,
                            "entries", entries));
}

void write_report(Text *out, const Report *report, ReportFormat format) {
  switch (format) {
  case REPORT_TEXT: write_text_report(out, report); break;
  case REPORT_JSON: write_json_report(out, report); break;
  case REPORT_HTML: write_html_report(out, report); break;
  }
}
