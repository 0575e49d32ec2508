// `pkc targets`: lists the targets, or prints one as a file that --target accepts.
#include "backend/target/measure.h"
#include "driver/commands/commands.h"
#include "driver/session/arguments.h"
#include "driver/session/runner.h"
#include "ir/support/json.h"

#include <string.h>

// Each probe is timed several times, on fresh data but with the same code.
typedef struct Probes {
  Session *s;
  Map by_source;
  VEC(Runner *) runners;
} Probes;

static Runner *probe_runner(Probes *probes, Session *s, const Entry *entry, const char *source) {
  Runner *runner = map_get_string(&probes->by_source, source);
  if (!runner) {
    runner = NEW(s->c->arena, Runner);
    if (!start_runner(s, entry, runner)) return NULL;
    map_put_string(&probes->by_source, source, runner);
    VEC_PUSH(s->c->arena, probes->runners, runner);
  }
  runner->s = s;
  runner->entry = entry;
  return runner;
}

static double time_kernel(void *context, const char *source, int threads, double seconds,
                          const Function **kernel) {
  enum { LEAST_RUNS = 3 };
  Session s = *((Probes *)context)->s;
  Arena data = arena_like(s.c->arena);
  s.threads = threads;
  s.module = load_module_bytes(s.c, "<measure>", source, strlen(source), (StringList){0});
  Entry entry;
  Timing timing;
  bool ready = s.module && compile_entry(&s, module_entries(s.module).items[0], &entry) &&
               complete_arguments(&s, &entry, &data);
  Runner *runner = ready ? probe_runner(context, &s, &entry, source) : NULL;
  bool timed = runner && run_once(runner) && time_runs(runner, LEAST_RUNS, seconds, &timing);
  arena_free(&data);
  if (timed) *kernel = entry.f;
  return timed ? timing.least : -1;
}

static bool measure(Session *s) {
  Probes probes = {.s = s, .by_source = {.arena = s->c->arena}};
  bool measured = measure_host(s->c, s->target, time_kernel, &probes);
  VEC_EACH (runner, probes.runners) stop_runner(*runner);
  return measured;
}

static void list_targets(Session *s) {
  bool as_json = s->options->format == FORMAT_JSON;
  json_t *targets = json_array();
  for (int i = 0; TARGET_NAMES[i] && open_target(s, TARGET_NAMES[i]); i++) {
    json_array_append_new(targets, target_json(s->target));
    if (!as_json)
      text_printf(&s->result, "%-8s  %s\n", s->target->name,
                  target_summary(s->c->arena, s->target));
  }
  if (as_json) print_json(&s->result, json_pack("{si sO}", "format", 1, "targets", targets));
  json_decref(targets);
}

void targets_command(Session *s) {
  const Options *options = s->options;
  if (!options->file && !options->measure) {
    list_targets(s);
    return;
  }
  if (!open_target(s, options->file)) return;
  if (options->measure && s->target->kind != TARGET_HOST) {
    report_error(s->c->diagnostics, CODE_USAGE, NO_LOC, "only the host can be measured, not `%s`",
                 s->target->name);
    return;
  }
  if (options->measure && !measure(s)) return;
  print_json(&s->result, target_json(s->target));
}
