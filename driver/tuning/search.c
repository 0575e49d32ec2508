// Past the exhaustive limit this is coordinate descent, then random changes to the best so far,
// which get it out of corners where two choices must move together.
#include "driver/tuning/search.h"

#include "driver/data/values.h"
#include "ir/support/process.h"

#include <math.h>

// Random changes end after this many in a row that gain nothing, or that were all seen before.
enum { PATIENCE = 100, MAX_REPEATS = 2000 };

typedef struct Search {
  Arena *arena;
  Scorer scorer;
  void *context;
  double start, seconds;
  double combinations; // as far as the first attempt tells
  int attempts;
  bool ended;
  Map seen;
  ChoicePointList best; // the first attempt, until one is valid
  double best_score;
} Search;

ChoicePointList lasting_points(Arena *arena, ChoicePointList points) {
  ChoicePointList copies = {0};
  VEC_EACH (point, points) {
    ChoicePoint copy = *point;
    copy.key = arena_printf(arena, "%s", point->key);
    copy.loc.caller = NULL;
    copy.candidates = (StringList){0};
    VEC_EACH (name, point->candidates)
      VEC_PUSH(arena, copy.candidates, arena_printf(arena, "%s", *name));
    VEC_PUSH(arena, copies, copy);
  }
  return copies;
}

ChoiceList choices_in_force(Arena *arena, ChoicePointList points) {
  ChoiceList choices = {0};
  VEC_EACH (point, points)
    VEC_PUSH(arena, choices, (Choice){point->key, point->candidates.items[point->chosen]});
  return choices;
}

// Marks the combination as seen, and gives whether it was new.
static bool note_combination(Search *search, ChoicePointList points) {
  Arena scratch = arena_like(search->arena);
  Text key = {.arena = &scratch};
  VEC_EACH (point, points)
    if (point->chosen) text_printf(&key, "%s=%d\n", point->key, point->chosen);
  bool is_new = !map_get_string(&search->seen, text_string(&key));
  if (is_new) map_put_string(&search->seen, text_string(&key), search);
  arena_free(&scratch);
  return is_new;
}

static ChoicePointList attempt(Search *search, ChoicePointList wanted) {
  double progress = search->attempts++ / search->combinations;
  if (search->combinations > MAX_EXHAUSTIVE && search->seconds > 0)
    progress = fmax(progress, (monotonic_seconds() - search->start) / search->seconds);
  ChoicePointList met = {0};
  double score = search->scorer(search->context, choices_in_force(search->arena, wanted),
                                fmin(progress, 1), &met);
  note_combination(search, met);
  search->ended = isnan(score);
  if (search->attempts == 1 || score < search->best_score) {
    search->best = met;
    search->best_score = score;
  }
  return met;
}

static ChoicePointList copy_points(Arena *arena, ChoicePointList points) {
  points.items = arena_copy(arena, points.items, (size_t)points.count, sizeof(ChoicePoint));
  points.capacity = points.count;
  return points;
}

// Counts like an odometer whose later wheels are known only once the earlier ones are set. Gives
// whether it came to the end: alternatives may bring more choices than the first one showed.
static bool try_all(Search *search, ChoicePointList points) {
  while (!search->ended) {
    points = copy_points(search->arena, points);
    while (points.count && VEC_LAST(points).chosen + 1 == VEC_LAST(points).candidates.count)
      points.count--;
    if (!points.count) return true;
    if (search->attempts == MAX_EXHAUSTIVE) return false;
    VEC_LAST(points).chosen++;
    ChoicePointList met = attempt(search, points);
    if (met.count >= points.count) points = met;
  }
  return false;
}

// It stops when one more attempt, of the usual length, would run over.
static bool must_stop(const Search *search) {
  double spent = monotonic_seconds() - search->start;
  return search->ended ||
         (search->seconds > 0 && spent + spent / search->attempts > search->seconds);
}

static bool try_if_new(Search *search, ChoicePointList points) {
  if (must_stop(search) || !note_combination(search, points)) return false;
  attempt(search, points);
  return true;
}

static bool same_declaration(const ChoicePoint *a, const ChoicePoint *b) {
  return a->loc.source == b->loc.source && a->loc.line == b->loc.line &&
         a->loc.column == b->loc.column && a->candidates.count == b->candidates.count;
}

// Tries the other candidates at one point of the best combination, or at all of its declaration.
static void vary_point(Search *search, int index, bool together) {
  ChoicePointList base = search->best;
  const ChoicePoint *varied = &base.items[index];
  for (int i = 0; together && i < index; i++)
    if (same_declaration(&base.items[i], varied)) return;
  for (int candidate = 0; candidate < varied->candidates.count; candidate++) {
    ChoicePointList points = copy_points(search->arena, base);
    for (int i = index; i < points.count; i++)
      if (i == index || (together && same_declaration(&points.items[i], varied)))
        points.items[i].chosen = candidate;
    try_if_new(search, points);
  }
}

// Gives whether the pass found something better.
static bool sweep(Search *search, bool together) {
  double before = search->best_score;
  for (int i = 0; i < search->best.count && !must_stop(search); i++)
    vary_point(search, i, together);
  return search->best_score < before;
}

static void descend(Search *search) {
  while (sweep(search, true)) continue;
  while (sweep(search, false)) continue;
}

static void wander(Search *search) {
  uint64_t state = 0;
  for (int idle = 0, repeats = 0; idle < PATIENCE && repeats < MAX_REPEATS;) {
    if (must_stop(search) || !search->best.count) return;
    double before = search->best_score;
    ChoicePointList points = copy_points(search->arena, search->best);
    // With nothing valid yet, no combination is worth staying near.
    int changes = isinf(before) ? 2 * points.count : 2 + (int)(next_random(&state) % 3);
    for (int i = 0; i < changes; i++) {
      ChoicePoint *point = &points.items[next_random(&state) % (uint64_t)points.count];
      point->chosen = (int)(next_random(&state) % (uint64_t)point->candidates.count);
    }
    bool was_new = try_if_new(search, points);
    repeats = was_new ? 0 : repeats + 1;
    idle += was_new && !isinf(before);
    if (search->best_score < before) {
      descend(search);
      idle = 0;
    }
  }
}

bool search_choices(Arena *arena, Scorer scorer, void *context, double seconds) {
  Search search = {arena,
                   scorer,
                   context,
                   monotonic_seconds(),
                   seconds,
                   .combinations = 1,
                   .seen = {.arena = arena}};
  ChoicePointList first = attempt(&search, (ChoicePointList){0});
  VEC_EACH (point, first) search.combinations *= point->candidates.count;
  if (search.combinations <= MAX_EXHAUSTIVE && try_all(&search, first)) return true;
  search.combinations = fmax(search.combinations, 4 * MAX_EXHAUSTIVE);
  if (seconds > 0) {
    descend(&search);
    wander(&search);
  } else {
    sweep(&search, true);
  }
  return false;
}
