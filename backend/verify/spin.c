// Spin turns the model into a C program, `pan`, that searches it. When that finds a fault, Spin
// replays the trail that it leaves.
#include "backend/verify/spin.h"

#include "ir/support/files.h"
#include "ir/support/process.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
  MAX_SECONDS = 600,
  MAX_MEGABYTES = 1900,
  OPTIMISE_FROM = 10, // processes; below that, compiling takes longer than the search
};

typedef struct Job {
  const Model *model;
  const Promela *promela;
  const char *folder;
  const char *output; // of the last program
} Job;

static bool run_tool(Job *job, const char *const *argv) {
  const Model *model = job->model;
  ProcessResult result;
  bool succeeded = run_process(model->arena, (Process){argv, job->folder, MAX_SECONDS}, &result);
  job->output = text_string(&result.output);
  if (succeeded) return true;
  if (result.timed_out) {
    report_cut_short(model,
                     arena_printf(model->arena, "the search took over %d seconds", MAX_SECONDS));
    return false;
  }
  Diagnostic *error =
      report_error(model->c->diagnostics, CODE_IO, NO_LOC, "`%s` is not verified: `%s` %s",
                   model->kernel->name, argv[0], process_failure(model->arena, &result));
  if (result.start_failure == ENOENT)
    add_help(
        error,
        "`pkc verify` needs Spin and a C compiler on the PATH; on Debian: apt install spin gcc");
  return false;
}

// The model has no macros, so `cat` serves as Spin's preprocessor.
static bool generate(Job *job) {
  const Model *model = job->model;
  const Text *text = &job->promela->text;
  const char *path = arena_printf(model->arena, "%s/model.pml", job->folder);
  int failure = write_file(model->arena, path, text->bytes, text->length);
  if (failure)
    report_error(model->c->diagnostics, CODE_IO, NO_LOC, "cannot write %s: %s", path,
                 strerror(failure));
  return !failure && run_tool(job, (const char *[]){"spin", "-Pcat", "-a", "model.pml", NULL});
}

static bool run_pan(Job *job, bool for_cycles) {
  const Model *model = job->model;
  Arena *arena = model->arena;
  int processes = job->promela->processes + 2;
  int state_bytes = 256 + 32 * processes + model->flight_count +
                    4 * (model->semaphores.count + model->arrival_count);
  const char *compile[] = {"cc",
                           job->promela->processes >= OPTIMISE_FROM ? "-O1" : "-O0",
                           "-w",
                           for_cycles ? "-DNP" : "-DSAFETY",
                           arena_printf(arena, "-DNFAIR=%d", processes / 4 + 2),
                           arena_printf(arena, "-DMEMLIM=%d", MAX_MEGABYTES),
                           arena_printf(arena, "-DVECTORSZ=%d", state_bytes),
                           "-o",
                           "pan",
                           "pan.c",
                           NULL};
  int depth = (model->has_polls ? 500000 : 1000) + 4 * job->promela->lines.count;
  const char *search[] = {arena_printf(arena, "%s/pan", job->folder),
                          job->promela->reads_ahead ? "-E"
                          : model->has_polls        ? "-c1"
                                                    : "-n",
                          "-b",
                          "-w20",
                          arena_printf(arena, "-m%d", depth),
                          for_cycles ? "-l" : NULL,
                          "-f",
                          NULL};
  return run_tool(job, compile) && run_tool(job, search);
}

// Success is only what `pan` states outright.
static Outcome read_outcome(const Job *job, int64_t *states) {
  const char *output = job->output, *stored = strstr(output, " states, stored");
  while (stored && stored > output && stored[-1] != '\n') stored--;
  if (stored) *states += (int64_t)strtod(stored, NULL);
  if (strstr(output, "pan:1: assertion violated")) return SEARCH_ASSERTION;
  if (strstr(output, "pan:1: invalid end state")) return SEARCH_BLOCKED;
  if (strstr(output, "pan:1: non-progress cycle")) return SEARCH_SPINNING;
  bool too_deep = strstr(output, "depth too small") || strstr(output, "depth limit");
  bool too_large = strstr(output, "MEMLIM") || strstr(output, "out of memory");
  if (stored && strstr(output, "errors: 0\n") && !too_deep && !too_large &&
      !strstr(output, "not completed"))
    return SEARCH_CLEAN;
  report_cut_short(job->model, too_deep    ? "an interleaving goes on for too long"
                               : too_large ? "the search ran out of its 2 GB of memory"
                                           : "the search did not finish");
  return SEARCH_FAILED;
}

// The line of the model that a line of Spin's output names, or -1.
static int line_named(const Job *job, const char *line) {
  const char *mention = strstr(line, "model.pml:");
  long number = mention ? strtol(mention + strlen("model.pml:"), NULL, 10) : 0;
  return number >= 1 && number <= job->promela->lines.count ? (int)number - 1 : -1;
}

static void read_count(const Job *job, Search *search, const char *line) {
  line += strspn(line, "\t ");
  if (!starts_with(line, "sem")) return;
  char *rest;
  long index = strtol(line + strlen("sem"), &rest, 10);
  if (index >= 0 && index < job->model->semaphores.count && starts_with(rest, " = "))
    search->counts[index] = strtoll(rest + strlen(" = "), NULL, 10);
}

// Spin prints a line for each statement that it replays, then the variables and the processes.
static void read_trail(const Job *job, Search *search) {
  Arena *arena = job->model->arena;
  search->counts = NEW_ARRAY(arena, int64_t, job->model->semaphores.count);
  char *rest = arena_string(arena, job->output, strlen(job->output));
  bool has_ended = false, has_failed = false;
  for (const char *line; (line = strsep(&rest, "\n"));) {
    int named = line_named(job, line);
    has_ended |= starts_with(line, "#processes");
    if (strstr(line, "START OF CYCLE")) search->cycle = search->trail.count;
    if (has_ended) read_count(job, search, line);
    if (named >= 0 && has_ended) VEC_PUSH(arena, search->stopped, named);
    if (named >= 0 && !has_ended && !has_failed) VEC_PUSH(arena, search->trail, named);
    has_failed |= strstr(line, "assertion violated") != NULL;
  }
}

// `pan` lists the statements that it never reached.
static void note_unread_outcomes(const Job *job) {
  char *rest = arena_string(job->model->arena, job->output, strlen(job->output));
  for (const char *text; (text = strsep(&rest, "\n"));) {
    int named = strstr(text, "\"seen = 0\"") ? line_named(job, text) : -1;
    const Line *line = named < 0 ? NULL : &job->promela->lines.items[named];
    if (line && line->is_outcome) line->event->never_read[line->value / line->event->amount] = true;
  }
}

static Search run_search(Job *job) {
  Search search = {0};
  if (generate(job) && run_pan(job, false)) search.outcome = read_outcome(job, &search.states);
  bool is_exact = !job->promela->reads_ahead;
  if (search.outcome == SEARCH_CLEAN && is_exact) note_unread_outcomes(job);
  if (search.outcome == SEARCH_CLEAN && is_exact && job->promela->has_cycles)
    search.outcome = run_pan(job, true) ? read_outcome(job, &search.states) : SEARCH_FAILED;
  if (search.outcome == SEARCH_CLEAN || search.outcome == SEARCH_FAILED) return search;
  if (!run_tool(job, (const char *[]){"spin", "-Pcat", "-t", "-p", "model.pml", NULL}))
    return (Search){0};
  read_trail(job, &search);
  return search;
}

Search search_model(const Model *model, const Promela *promela) {
  Job job = {.model = model, .promela = promela};
  int failure = make_temp_folder(model->arena, &job.folder);
  if (failure) {
    report_error(model->c->diagnostics, CODE_IO, NO_LOC, "cannot make a temporary folder: %s",
                 strerror(failure));
    return (Search){0};
  }
  Search search = run_search(&job);
  remove_folder(job.folder);
  return search;
}
