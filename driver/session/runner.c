#include "driver/session/runner.h"

#include "driver/data/values.h"
#include "driver/session/arguments.h"
#include "ir/passes/passes.h"
#include "ir/support/process.h"

#include <stdlib.h>

enum { MAX_TIMED_RUNS = 100000 };

bool start_runner(Session *s, const Entry *entry, Runner *runner) {
  *runner = (Runner){.s = s, .entry = entry};
  runner->interpreting =
      (RunOptions){.libraries = s->options->libraries, .print_to = stderr, .target = s->target};
  if (!check_buildable(s->c, entry->f)) return false;
  if (s->target->kind != TARGET_HOST) return true;
  runner->code = load_host_entry(s->c, &s->host, entry->f);
  return runner->code;
}

void stop_runner(Runner *runner) {
  if (runner->code) unload_host_entry(runner->code);
  runner->code = NULL;
}

bool run_once(Runner *runner) {
  Session *s = runner->s;
  const Entry *entry = runner->entry;
  if (runner->code) return call_host_entry(s->c, runner->code, &entry->arguments, s->threads);
  return interpret(s->c, entry->f, &entry->arguments, &runner->interpreting);
}

bool run_entry(Session *s, const Entry *entry) {
  Runner runner;
  bool ran = start_runner(s, entry, &runner) && run_once(&runner);
  stop_runner(&runner);
  return ran;
}

static int compare_seconds(const void *a, const void *b) {
  double x = *(const double *)a, y = *(const double *)b;
  return (x > y) - (x < y);
}

bool time_runs(Runner *runner, int least_runs, double seconds, Timing *timing) {
  Arena scratch = arena_like(runner->s->c->arena);
  double *times = NEW_ARRAY(&scratch, double, MAX_TIMED_RUNS);
  double deadline = monotonic_seconds() + seconds;
  int runs = 0;
  bool ran = true;
  do {
    restore_inouts(runner->entry);
    double start = monotonic_seconds();
    ran = run_once(runner);
    times[runs++] = monotonic_seconds() - start;
  } while (ran && runs < MAX_TIMED_RUNS && (runs < least_runs || monotonic_seconds() < deadline));
  qsort(times, (size_t)runs, sizeof *times, compare_seconds);
  *timing = (Timing){(times[(runs - 1) / 2] + times[runs / 2]) / 2, times[0], runs};
  arena_free(&scratch);
  return ran;
}

const char *find_differing_output(Arena *arena, const Entry *got, const Entry *wanted) {
  for (int i = 0; i < got->f->operands.count; i++) {
    const Operand *operand = &got->f->operands.items[i];
    if (!(operand->mode & MODE_OUT) || operand->dead_output) continue;
    int other = find_operand(wanted->f, operand->name);
    const char *type = tensor_type_name(arena, &got->tensors[i]);
    if (other < 0 || !same_string(type, tensor_type_name(arena, &wanted->tensors[other])))
      return arena_printf(arena, "`%s` has another type, %s", operand->name, type);
    const char *where = find_disagreement(arena, &got->tensors[i], &wanted->tensors[other]);
    if (where) return arena_printf(arena, "%s%s", operand->name, where);
  }
  return NULL;
}
