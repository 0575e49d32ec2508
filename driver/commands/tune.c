// `pkc tune`: tries each entry's choices, prints how they fared, and writes the winners' file.
#include "driver/commands/commands.h"
#include "driver/tuning/tuner.h"
#include "ir/analysis/cost/cost.h"
#include "ir/analysis/cost/units.h"
#include "ir/support/json.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_ROWS = 64 };

// The fastest first and the skipped last; equals stay in the order that they were tried.
static int compare_candidates(const void *a, const void *b) {
  const Candidate *x = *(const Candidate *const *)a, *y = *(const Candidate *const *)b;
  if (!x->fault != !y->fault) return x->fault ? 1 : -1;
  if (!x->fault && x->seconds != y->seconds) return x->seconds < y->seconds ? -1 : 1;
  return (x > y) - (x < y);
}

// A program has many choices, so a row shows only those in which it differs from the winner.
static ChoiceList differing_choices(Arena *arena, const Candidate *row, const Candidate *winner) {
  enum { ALWAYS_SHOWN = 6 };
  if (row == winner || row->choices.count <= ALWAYS_SHOWN) return row->choices;
  ChoiceList differing = {0};
  VEC_EACH (choice, row->choices) {
    bool shared = false;
    VEC_EACH (best, winner->choices)
      shared |= same_string(best->key, choice->key) && same_string(best->value, choice->value);
    if (!shared) VEC_PUSH(arena, differing, *choice);
  }
  return differing;
}

static void print_row(Text *out, const Candidate *row, const Candidate *winner) {
  Arena *arena = out->arena;
  const char *choices = choices_text(arena, differing_choices(arena, row, winner));
  if (row->fault) {
    const char *reason = row->fault->message;
    text_printf(out, "  %9s %7s %10s  %s: [%s] %.*s\n", "skipped", "", "", choices,
                code_name(row->fault->code), (int)strcspn(reason, "\n"), reason);
    return;
  }
  text_printf(
      out, "%c %9s %6.2fx %10s  %s\n", row == winner ? '*' : ' ', seconds_text(arena, row->seconds),
      winner->seconds > 0 ? row->seconds / winner->seconds : 1,
      row->workspace_bytes == NO_FIGURE ? "?" : bytes_text(arena, row->workspace_bytes), choices);
}

static void print_table(Session *s, const Contest *contest) {
  Text *out = &s->result;
  int count = contest->candidates.count;
  const Candidate **rows = NEW_ARRAY(out->arena, const Candidate *, count);
  for (int i = 0; i < count; i++) rows[i] = &contest->candidates.items[i];
  qsort(rows, (size_t)count, sizeof *rows, compare_candidates);
  text_printf(out, "%s%s on %s", out->length ? "\n" : "", contest->entry, s->target->name);
  VEC_EACH (size, contest->sizes) text_printf(out, ", %s=%lld", size->name, (long long)size->value);
  text_printf(out, ": %s %d combination%s\n", contest->exhaustive ? "tried" : "searched", count,
              count == 1 ? "" : "s");
  text_printf(out, "  %9s %7s %10s  %s\n", s->target->kind == TARGET_TPU ? "estimate" : "time",
              "ratio", "workspace", "choices");
  for (int i = 0; i < count && i < MOST_ROWS; i++)
    print_row(out, rows[i], &contest->candidates.items[contest->winner]);
  if (count > MOST_ROWS) text_printf(out, "  and %d more\n", count - MOST_ROWS);
}

static json_t *candidate_json(Arena *arena, const Candidate *candidate, bool chosen) {
  json_t *choices = json_object();
  VEC_EACH (choice, candidate->choices)
    json_object_set_new(choices, choice->key, json_string(choice->value));
  const Diagnostic *fault = candidate->fault;
  if (fault)
    return json_pack("{so sb s{ss so}}", "choices", choices, "chosen", false, "skipped", "code",
                     code_name(fault->code), "message", json_text(arena, fault->message));
  int64_t bytes = candidate->workspace_bytes;
  return json_pack("{so sb sf so}", "choices", choices, "chosen", chosen, "seconds",
                   candidate->seconds, "workspace_bytes",
                   bytes == NO_FIGURE ? json_null() : json_integer(bytes));
}

static json_t *contest_json(Arena *arena, const Contest *contest) {
  json_t *candidates = json_array();
  for (int i = 0; i < contest->candidates.count; i++)
    json_array_append_new(
        candidates, candidate_json(arena, &contest->candidates.items[i], i == contest->winner));
  return json_pack("{ss sb so}", "name", contest->entry, "exhaustive", contest->exhaustive,
                   "candidates", candidates);
}

// What --tuning says of other entries is kept, so that one file can be tuned entry by entry.
static void record_winner(Session *s, const Contest *contest) {
  const Candidate *winner = &contest->candidates.items[contest->winner];
  Tuning tuning = {contest->entry, contest->sizes, winner->choices, winner->needs};
  Tuning *earlier = find_tuning(s->tunings, contest->entry);
  if (earlier)
    *earlier = tuning;
  else
    VEC_PUSH(s->c->arena, s->tunings, tuning);
}

// A search may take minutes, which a misspelt folder should not waste.
static bool check_output_folder(Session *s) {
  const char *path = s->options->output;
  const char *folder = arena_printf(s->c->arena, "%.*s.", (int)(path_name(path) - path), path);
  if (access(path, F_OK) == 0 || access(folder, W_OK) == 0) return true;
  report_unwritable(s, path, errno);
  return false;
}

void tune_command(Session *s) {
  if (!open_session(s) || !check_output_folder(s)) return;
  bool as_json = s->options->format == FORMAT_JSON;
  json_t *entries = json_array();
  VEC_EACH (name, s->entries) {
    Contest contest;
    if (!tune_entry(s, *name, &contest)) break;
    record_winner(s, &contest);
    if (as_json)
      json_array_append_new(entries, contest_json(s->c->arena, &contest));
    else
      print_table(s, &contest);
  }
  if (as_json) print_json(&s->result, json_pack("{si sO}", "format", 1, "entries", entries));
  json_decref(entries);
  NewFile file = {.path = s->options->output, .contents = {.arena = s->c->arena}};
  print_choices(&file.contents, s->target->name, s->tunings);
  add_file(s, file);
}
