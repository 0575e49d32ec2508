// The search over choices, on made-up scores.
#include "driver/tuning/search.h"

#include "ir/support/spelling.h"

#include <setjmp.h>

#include <cmocka.h>
#include <math.h>
#include <stdlib.h>

enum { MOST_POINTS = 6 };
static const char *digits[] = {"0", "1", "2", "3"};

typedef struct Trial {
  Arena arena;
  int points;
  bool nested; // the later points exist only when the first is not 0
  double (*score)(const int *values);
  int attempts;
  double best;
} Trial;

static double try_choices(void *context, ChoiceList choices, double progress,
                          ChoicePointList *points) {
  Trial *trial = context;
  assert_true(progress >= 0 && progress <= 1);
  int values[MOST_POINTS] = {0};
  for (int i = 0; i < trial->points && !(trial->nested && i && !values[0]); i++) {
    ChoicePoint point = {.key = arena_printf(&trial->arena, "p%d", i),
                         .loc = {.line = i + 1},
                         .candidates = {digits, COUNT_OF(digits), 0}};
    VEC_EACH (choice, choices)
      if (same_string(choice->key, point.key))
        point.chosen = index_of_name(point.candidates, choice->value);
    values[i] = point.chosen;
    VEC_PUSH(&trial->arena, *points, point);
  }
  double score = trial->score(values);
  trial->best = trial->attempts++ ? fmin(trial->best, score) : score;
  return score;
}

static bool search(Trial *trial) {
  bool exhaustive = search_choices(&trial->arena, try_choices, trial, 100);
  arena_free(&trial->arena);
  return exhaustive;
}

static double bowl(const int *values) {
  double sum = 0;
  for (int i = 0; i < MOST_POINTS; i++) sum += abs(values[i] - (i + 1) % 4);
  return sum;
}

// Valid only where two choices are equal and not the first, so no single change finds it.
static double ridge(const int *values) {
  return values[0] && values[0] == values[1] ? 3.0 - values[0] : INFINITY;
}

static void up_to_64_combinations_are_each_tried_once(void **state) {
  (void)state;
  Trial trial = {.points = 3, .score = bowl};
  assert_true(search(&trial));
  assert_int_equal(trial.attempts, 64);
}

static void choices_inside_an_alternative_are_found(void **state) {
  (void)state;
  Trial trial = {.points = 3, .nested = true, .score = bowl};
  assert_true(search(&trial));
  assert_int_equal(trial.attempts, 1 + 3 * 16);
}

static void a_large_space_is_searched_not_walked(void **state) {
  (void)state;
  Trial trial = {.points = 6, .score = bowl};
  assert_false(search(&trial));
  assert_true(trial.best == 0);
  assert_in_range(trial.attempts, 19, 200);
}

static void choices_that_must_move_together_are_found(void **state) {
  (void)state;
  Trial trial = {.points = 4, .score = ridge};
  assert_false(search(&trial));
  assert_true(trial.best == 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(up_to_64_combinations_are_each_tried_once),
      cmocka_unit_test(choices_inside_an_alternative_are_found),
      cmocka_unit_test(a_large_space_is_searched_not_walked),
      cmocka_unit_test(choices_that_must_move_together_are_found),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
