// The small mechanisms under counting and planning: sums over ranges, offsets, padding and units.
#include "ir/analysis/cost/heap.h"
#include "ir/analysis/cost/memory.h"
#include "ir/analysis/cost/sums.h"
#include "ir/analysis/cost/units.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static Domain new_domain(Arena *arena) {
  return (Domain){.arena = arena, .split_level = NO_LEVEL, .step_limit = 100, .fuel = 100000};
}

static Form one_more_than(int level) {
  return (Form){.constant = 1, .coefficients = {1}, .levels = {(int16_t)level}, .term_count = 1};
}

// The points with k <= j <= i < n.
static Wide tetrahedron(Wide n) {
  Domain d = new_domain(NULL);
  Sum k = {2, one_more_than(1), NULL}, j = {1, one_more_than(0), &k}, i = {0, constant_form(n), &j};
  return sum_value(&d, &i);
}

static void nested_ranges_are_summed_in_closed_form(void **state) {
  (void)state;
  const Wide lengths[] = {0, 1, 2, 3, 4, 1000, 3000000};
  for (int i = 0; i < COUNT_OF(lengths); i++)
    assert_true(tetrahedron(lengths[i]) == lengths[i] * (lengths[i] + 1) * (lengths[i] + 2) / 6);
  assert_true(tetrahedron(INT64_MAX) == WIDE_MAX);
}

static void a_comparison_shortens_the_piece_to_where_it_holds(void **state) {
  (void)state;
  Arena arena = {0};
  Domain d = new_domain(&arena);
  Form i = push_level(&d, constant_form(1000));
  assert_true(is_at_least(&d, constant_form(100), form_scaled(&d, i, 7)));
  assert_int_equal((int64_t)d.levels.items[0].count.constant, 15);
  form_quotient(&d, i, 4);
  assert_int_equal(d.split_level, 0);
  assert_int_equal(d.period, 4);
  arena_free(&arena);
}

static void freed_neighbours_join_and_are_used_again(void **state) {
  (void)state;
  Arena arena = {0};
  Heap heap = {0};
  Wide first = take_room(&heap, 64), second = take_room(&heap, 30), third = take_room(&heap, 8);
  assert_true(first == 0 && second == 64 && third == 96);
  return_room(&arena, &heap, first, 64);
  return_room(&arena, &heap, second, 30);
  assert_true(take_room(&heap, 96) == 0);
  return_room(&arena, &heap, third, 8);
  assert_true(heap.top == 96 && heap.gaps.count == 0);
  arena_free(&arena);
}

static void a_huge_buffer_does_not_wrap(void **state) {
  (void)state;
  Buffer buffer = {.space = SPACE_VMEM,
                   .elem = ELEM_F32,
                   .rank = 2,
                   .copies = 2,
                   .dims = {INT64_MAX - 1, INT64_MAX - 1}};
  size_buffer(&buffer, true);
  assert_int_equal(buffer_total(&buffer), INT64_MAX);
}

static void quantities_round_into_the_next_unit(void **state) {
  (void)state;
  Arena arena = {0};
  assert_string_equal(bytes_text(&arena, 1023), "1023 B");
  assert_string_equal(bytes_text(&arena, 45 << 19), "22.5 MiB");
  assert_string_equal(count_text(&arena, 1048576), "1,048,576");
  assert_string_equal(metric_text(&arena, 999999, "flop"), "1 Mflop");
  assert_string_equal(seconds_text(&arena, 0.00099999), "1 ms");
  assert_string_equal(seconds_text(&arena, 9000), "2.5 h");
  arena_free(&arena);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(nested_ranges_are_summed_in_closed_form),
      cmocka_unit_test(a_comparison_shortens_the_piece_to_where_it_holds),
      cmocka_unit_test(freed_neighbours_join_and_are_used_again),
      cmocka_unit_test(a_huge_buffer_does_not_wrap),
      cmocka_unit_test(quantities_round_into_the_next_unit),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
