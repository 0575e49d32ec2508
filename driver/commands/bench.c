// `pkc bench`: times each entry, and shows the cost model's estimate beside the time.
#include "driver/cli/progress.h"
#include "driver/commands/commands.h"
#include "driver/session/arguments.h"
#include "driver/session/costing.h"
#include "driver/session/runner.h"
#include "ir/analysis/cost/units.h"
#include "ir/support/json.h"

#include <string.h>

enum { LEAST_RUNS = 5 };
static const double DEFAULT_SECONDS = 0.5;

typedef struct Measurement {
  const Cost *cost;
  Timing timing;
} Measurement;

typedef VEC(Measurement) MeasurementList;

static bool measure_entry(Session *s, const char *name, Measurement *measurement) {
  double seconds = s->options->seconds > 0 ? s->options->seconds : DEFAULT_SECONDS;
  Arena data = arena_like(s->c->arena);
  Entry entry;
  Runner runner = {0};
  // The first run starts the threads and touches the pages, and is not counted.
  bool timed = compile_entry(s, name, &entry) && check_for_target(s, &entry) &&
               complete_arguments(s, &entry, &data) && start_runner(s, &entry, &runner) &&
               run_once(&runner) && time_runs(&runner, LEAST_RUNS, seconds, &measurement->timing);
  stop_runner(&runner);
  measurement->cost = timed ? entry_cost(s, &entry, NULL) : NULL;
  arena_free(&data);
  return measurement->cost;
}

static const char *rate_text(Arena *arena, const Measurement *m, Figure figure, const char *unit) {
  int64_t amount = m->cost->figures[figure];
  return amount > 0 ? metric_text(arena, (double)amount / m->timing.median, unit) : "-";
}

static const char *estimate_text(Arena *arena, const Cost *cost) {
  return has_time(cost) ? seconds_text(arena, cost->time.seconds) : "unknown";
}

static void print_table(Session *s, MeasurementList measurements) {
  static const char row[] = "%-*s %9s %9s %9s  %-8s %13s %11s %7s\n";
  Text *out = &s->result;
  Arena *arena = out->arena;
  int width = (int)strlen("entry");
  VEC_EACH (m, measurements)
    if ((int)strlen(m->cost->name) > width) width = (int)strlen(m->cost->name);
  text_printf(out, "%s, %d thread%s\n", s->target->name, s->threads, s->threads == 1 ? "" : "s");
  text_printf(out, row, width, "entry", "median", "fastest", "estimate", "bound", "compute",
              "traffic", "runs");
  VEC_EACH (m, measurements)
    text_printf(out, row, width, m->cost->name, seconds_text(arena, m->timing.median),
                seconds_text(arena, m->timing.least), estimate_text(arena, m->cost),
                has_time(m->cost) ? bound_name(m->cost->time.bound) : "-",
                rate_text(arena, m, FIGURE_FLOPS, "flop/s"),
                rate_text(arena, m, FIGURE_BYTES_ACCESSED, "B/s"),
                count_text(arena, m->timing.runs));
}

static void print_as_json(Session *s, MeasurementList measurements) {
  json_t *entries = json_array();
  VEC_EACH (m, measurements)
    json_array_append_new(entries,
                          json_pack("{ss sf sf si si so?}", "name", m->cost->name, "seconds",
                                    m->timing.median, "min_seconds", m->timing.least, "runs",
                                    m->timing.runs, "threads", s->threads, "estimated_seconds",
                                    has_time(m->cost) ? json_real(m->cost->time.seconds) : NULL));
  print_json(&s->result, json_pack("{si so}", "format", 1, "entries", entries));
}

void bench_command(Session *s) {
  if (!open_session(s)) return;
  if (s->target->kind != TARGET_HOST)
    report_note(s->c->diagnostics, CODE_UNSUPPORTED, NO_LOC,
                "for `%s` the measured times are those of the interpreter", s->target->name);
  MeasurementList measurements = {0};
  for (int i = 0; i < s->entries.count; i++) {
    show_progress((double)i / s->entries.count, s->entries.items[i]);
    Measurement measurement;
    if (measure_entry(s, s->entries.items[i], &measurement))
      VEC_PUSH(s->c->arena, measurements, measurement);
  }
  clear_progress();
  if (s->options->format == FORMAT_JSON)
    print_as_json(s, measurements);
  else if (measurements.count)
    print_table(s, measurements);
}
