// Cost reports: text for a glance, JSON for tools, and one self-contained HTML page.
#pragma once

#include "backend/target/estimate.h"

typedef enum ReportFormat { REPORT_TEXT, REPORT_JSON, REPORT_HTML } ReportFormat;

typedef struct Report {
  const Target *target;
  int threads; // as given to estimate_cost
  VEC(Cost *) entries;
} Report;

// By suffix: .json, .html, else text.
ReportFormat report_format_of(const char *path);
void write_report(Text *out, const Report *report, ReportFormat format);
