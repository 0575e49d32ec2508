#include "driver/tuning/tuner.h"

#include "driver/cli/progress.h"
#include "driver/session/arguments.h"
#include "driver/session/costing.h"
#include "driver/session/reach.h"
#include "driver/session/runner.h"
#include "driver/tuning/search.h"
#include "ir/support/process.h"

#include <math.h>

enum { DEFAULT_SEARCH_SECONDS = 60, LEAST_RUNS = 3, FINALISTS = 4, FINAL_ROUNDS = 5 };
enum { MOST_REASONS_LISTED = 8 };
static const double TIMING_SECONDS = 0.05;
static const double SHARE_OF_FINAL = 0.15; // of the time for a search
// A candidate this many times slower than the best is not timed again, or not in the final.
static const double HOPELESS = 3, CLOSE = 1.3;
// Another process may hold a run up by this many seconds, so one run proves no less a gap.
static const double HOLD_UP = 0.25;

typedef struct Tuner {
  Session *s;
  Request request;
  Contest *contest;
  Entry reference; // the first valid candidate, with its outputs; `f` is NULL until there is one
  Arena reference_data;
} Tuner;

const char *choices_text(Arena *arena, ChoiceList choices) {
  Text text = {.arena = arena};
  VEC_EACH (choice, choices)
    text_printf(&text, "%s%s=%s", text.length ? " " : "", choice->key, choice->value);
  return choices.count ? text_string(&text) : "(nothing to choose)";
}

static bool query_need(Session *s, const Reached *call, Arena *arena, ExternNeedList *needs) {
  const Function *kernel = call->f;
  ExternNeed need = {.symbol = arena_printf(arena, "%s", kernel->symbol)};
  for (int i = 0; i < kernel->sizes.count; i++) {
    if (!call->arguments.sizes[i].known) return true; // the bound holds for this call
    VEC_PUSH(arena, need.arguments, scalar_int(call->arguments.sizes[i].value));
  }
  VEC_EACH (setting, kernel->settings)
    if (is_extern_argument(setting)) VEC_PUSH(arena, need.arguments, scalar_int(setting->value));
  if (!query_extern_workspace(s->c, &s->host, kernel, &call->arguments, &need.bytes)) return false;
  VEC_PUSH(arena, *needs, need);
  return true;
}

// Checks each callee's `require`s, since a TPU target runs nothing, and asks the extern ones what
// they need.
static bool inspect_calls(Session *s, const Entry *entry, Arena *arena, ExternNeedList *needs) {
  ReachedList calls = reached_functions(s->c->arena, entry->f, &entry->arguments);
  VEC_EACH (call, calls) {
    Bindings bindings = new_bindings(s->c->arena, call->f, &call->arguments);
    if (call->certain && !check_header(s->c, &bindings)) return false;
    if (call->f->query && !query_need(s, call, arena, needs)) return false;
  }
  return true;
}

static bool compile_candidate(Session *trial, Request request, Candidate *candidate, Entry *entry) {
  request.choices = candidate->choices;
  request.needs = candidate->needs;
  return compile_request(trial, &request, entry) && require_sizes(trial, entry) &&
         check_for_target(trial, entry);
}

static bool agrees_with_reference(Tuner *t, Session *trial, const Entry *entry) {
  const char *difference =
      t->reference.f ? find_differing_output(trial->c->arena, entry, &t->reference) : NULL;
  if (difference)
    report_error(trial->c->diagnostics, CODE_TUNING, entry->f->loc,
                 "it disagrees with the first valid candidate: %s", difference);
  return !difference;
}

// Keeps the outputs of one run on fresh data, apart from the arrays that timing goes on to use.
static void keep_as_reference(Tuner *t, const Entry *entry) {
  int count = entry->f->operands.count;
  t->reference = *entry;
  t->reference.tensors =
      arena_copy(&t->reference_data, entry->tensors, (size_t)count, sizeof(Tensor));
  for (int i = 0; i < count; i++) {
    Tensor *tensor = &t->reference.tensors[i];
    if (entry->f->operands.items[i].mode & MODE_OUT)
      tensor->data = arena_copy(&t->reference_data, tensor->data, (size_t)tensor_bytes(tensor), 1);
  }
}

static double best_seconds(const Contest *contest) {
  return contest->winner < 0 ? INFINITY : contest->candidates.items[contest->winner].seconds;
}

static bool time_candidate(Tuner *t, Session *trial, Entry *entry, Candidate *candidate) {
  Arena data = arena_like(trial->c->arena);
  Runner runner = {0};
  Timing timing = {0};
  bool valid = complete_arguments(trial, entry, &data) && start_runner(trial, entry, &runner) &&
               run_once(&runner) && agrees_with_reference(t, trial, entry);
  if (valid && !t->reference.f) keep_as_reference(t, entry);
  valid = valid && time_runs(&runner, 1, 0, &timing);
  candidate->seconds = timing.least;
  if (valid && timing.least < HOPELESS * best_seconds(t->contest) + HOLD_UP) {
    valid = time_runs(&runner, LEAST_RUNS - 1, TIMING_SECONDS, &timing);
    candidate->seconds = fmin(candidate->seconds, timing.least);
  }
  stop_runner(&runner);
  arena_free(&data);
  return valid;
}

static bool judge_candidate(Tuner *t, Session *trial, Entry *entry, Candidate *candidate) {
  if (!compile_candidate(trial, t->request, candidate, entry) ||
      !inspect_calls(trial, entry, t->s->c->arena, &candidate->needs))
    return false;
  // Again with the exact needs, so that budgets and timing see the code that will be built.
  if (candidate->needs.count && !compile_candidate(trial, t->request, candidate, entry))
    return false;
  const Cost *cost = entry_cost(trial, entry, NULL);
  if (!cost || !check_budgets(trial->c, cost)) return false;
  candidate->workspace_bytes = cost->figures[FIGURE_WORKSPACE_BYTES];
  candidate->seconds = cost->time.seconds;
  return trial->target->kind == TARGET_TPU || time_candidate(t, trial, entry, candidate);
}

static void record_sizes(Tuner *t, const Entry *entry) {
  for (int i = 0; i < entry->f->sizes.count; i++)
    VEC_PUSH(
        t->s->c->arena, t->contest->sizes,
        (SizeHint){entry->f->sizes.items[i].name, scalar_int(entry->arguments.sizes[i].value)});
}

static void adopt_diagnostics(Session *s, const Session *trial) {
  VEC_EACH (listed, trial->c->diagnostics->list) report_again(s->c->diagnostics, *listed);
}

// No other candidate would mend a fault of the command line.
static bool ends_search(const Diagnostic *fault) {
  return fault &&
         (fault->code == CODE_SIZE_NEEDED || fault->code == CODE_USAGE || fault->code == CODE_IO);
}

// Until one is valid, a candidate's diagnostics and code are of further use.
static ChoicePointList try_as_first(Tuner *t, Candidate *candidate) {
  Session trial = trial_session(t->s, t->s->c->arena);
  Entry entry;
  bool valid = judge_candidate(t, &trial, &entry, candidate);
  candidate->fault = first_error(&trial);
  if (valid) record_sizes(t, &entry);
  if (valid || ends_search(candidate->fault)) adopt_diagnostics(t->s, &trial);
  return entry.points;
}

// After that its memory is given back, since a search may try thousands.
static ChoicePointList try_as_rival(Tuner *t, Candidate *candidate) {
  Arena *arena = t->s->c->arena, scratch = arena_like(arena);
  Session trial = trial_session(t->s, &scratch);
  Entry entry;
  // Proofs take ten times as long as the time model, so a long search proves only its leaders.
  trial.skips_proofs =
      trial.target->kind == TARGET_TPU && t->contest->candidates.count >= MAX_EXHAUSTIVE;
  bool valid = judge_candidate(t, &trial, &entry, candidate);
  if (valid && trial.skips_proofs && candidate->seconds < best_seconds(t->contest)) {
    trial.skips_proofs = false;
    compile_candidate(&trial, t->request, candidate, &entry);
  }
  const Diagnostic *fault = first_error(&trial);
  if (fault) {
    candidate->fault = NEW(arena, Diagnostic);
    candidate->fault->code = fault->code;
    candidate->fault->message = arena_printf(arena, "%s", fault->message);
  }
  ChoicePointList points = lasting_points(arena, entry.points);
  arena_free(&scratch);
  return points;
}

static double score_candidate(void *context, ChoiceList choices, double progress,
                              ChoicePointList *points) {
  Tuner *t = context;
  Contest *contest = t->contest;
  Arena *arena = t->s->c->arena;
  show_progress(progress,
                arena_printf(arena, "%s %s", contest->entry, choices_text(arena, choices)));
  Candidate candidate = {.choices = choices, .workspace_bytes = NO_FIGURE};
  *points = contest->winner < 0 ? try_as_first(t, &candidate) : try_as_rival(t, &candidate);
  if (contest->winner < 0 && ends_search(candidate.fault)) return NAN;
  candidate.choices = choices_in_force(arena, *points);
  if (!candidate.fault && candidate.seconds < best_seconds(contest))
    contest->winner = contest->candidates.count;
  VEC_PUSH(arena, contest->candidates, candidate);
  return candidate.fault ? INFINITY : candidate.seconds;
}

typedef struct Finalist {
  Candidate *candidate;
  Entry entry;
  Runner runner;
} Finalist;

// The fastest valid candidate that is slower than `previous`, or as fast and later.
static Candidate *next_fastest(const Contest *contest, const Candidate *previous) {
  Candidate *next = NULL;
  VEC_EACH (other, contest->candidates) {
    bool follows = other->seconds > previous->seconds ||
                   (other->seconds == previous->seconds && other > previous);
    if (!other->fault && follows && (!next || other->seconds < next->seconds)) next = other;
  }
  return next;
}

// A machine's speed drifts from one second to the next, so the closest few are timed again in turn.
static void hold_final(Tuner *t) {
  Contest *contest = t->contest;
  Finalist finalists[FINALISTS] = {{.candidate = &contest->candidates.items[contest->winner]}};
  int count = 1;
  for (; count < FINALISTS; count++) {
    Candidate *next = next_fastest(contest, finalists[count - 1].candidate);
    if (!next || next->seconds > CLOSE * best_seconds(contest)) break;
    finalists[count].candidate = next;
  }
  if (count == 1) return;
  show_progress(1, "timing the closest again");
  Arena data = arena_like(t->s->c->arena);
  Session trial = trial_session(t->s, &data);
  bool sound = true;
  for (Finalist *f = finalists; sound && f < finalists + count; f++)
    sound = compile_candidate(&trial, t->request, f->candidate, &f->entry) &&
            complete_arguments(&trial, &f->entry, &data) &&
            start_runner(&trial, &f->entry, &f->runner);
  for (int turn = 0; sound && turn < FINAL_ROUNDS * count; turn++) {
    Candidate *candidate = finalists[turn % count].candidate;
    Timing timing;
    sound = time_runs(&finalists[turn % count].runner, 1, TIMING_SECONDS / 2, &timing);
    if (sound) candidate->seconds = fmin(candidate->seconds, timing.least);
    if (candidate->seconds < best_seconds(contest))
      contest->winner = (int)(candidate - contest->candidates.items);
  }
  for (int i = 0; i < count; i++) stop_runner(&finalists[i].runner);
  arena_free(&data);
}

static void hold_contest(Tuner *t, double seconds) {
  Contest *contest = t->contest;
  bool is_timed = t->s->target->kind != TARGET_TPU;
  double start = monotonic_seconds();
  contest->exhaustive = search_choices(t->s->c->arena, score_candidate, t,
                                       is_timed ? (1 - SHARE_OF_FINAL) * seconds : seconds);
  if (!is_timed || contest->winner < 0) return;
  double spent = monotonic_seconds() - start;
  double each = spent / contest->candidates.count +
                FINAL_ROUNDS * fmax(best_seconds(contest), TIMING_SECONDS / 2);
  if (contest->exhaustive || spent + FINALISTS * each < seconds) hold_final(t);
}

static void report_no_winner(Session *s, const Contest *contest) {
  Diagnostic *first = contest->candidates.items[0].fault;
  bool all_alike = true;
  VEC_EACH (candidate, contest->candidates)
    all_alike &= same_string(candidate->fault->message, first->message);
  if (all_alike) report_again(s->c->diagnostics, first);
  Diagnostic *error = report_error(s->c->diagnostics, CODE_TUNING, NO_LOC,
                                   "no candidate of `%s` is valid", contest->entry);
  for (int i = 0; !all_alike && i < contest->candidates.count && i < MOST_REASONS_LISTED; i++) {
    const Candidate *candidate = &contest->candidates.items[i];
    add_note(error, candidate->fault->loc, "with %s: [%s] %s",
             choices_text(s->c->arena, candidate->choices), code_name(candidate->fault->code),
             candidate->fault->message);
  }
}

bool tune_entry(Session *s, const char *entry, Contest *contest) {
  *contest = (Contest){.entry = entry, .winner = -1};
  Tuner t = {.s = s, .contest = contest, .reference_data = arena_like(s->c->arena)};
  if (!new_request(s, entry, &t.request)) return false;
  int errors = s->c->diagnostics->error_count;
  hold_contest(&t, s->options->seconds > 0 ? s->options->seconds : DEFAULT_SEARCH_SECONDS);
  bool searched = s->c->diagnostics->error_count == errors;
  clear_progress();
  arena_free(&t.reference_data);
  if (searched && contest->winner < 0) report_no_winner(s, contest);
  return searched && contest->winner >= 0;
}
