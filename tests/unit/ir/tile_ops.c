// Strided copies, and the parts of the tile operations that whole kernels reach only with
// difficulty.
#include "ir/eval/tile_ops.h"
#include "ir/eval/strided.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

// The known answers of the Random123 library, for 20 rounds.
static void random_bits_are_threefry(void **state) {
  (void)state;
  assert_int_equal(random_bits_at((uint32_t[]){0, 0}, 0), 0x6b200159U ^ 0x99ba4efeU);
  assert_int_equal(random_bits_at((uint32_t[]){0x13198a2e, 0x03707344}, 0x243f6a8885a308d3U),
                   0xc4923a9cU ^ 0x483df7a0U);
}

static void copies_follow_negative_and_zero_strides(void **state) {
  (void)state;
  const int16_t from[3] = {1, 2, 3}, want[6] = {3, 2, 1, 3, 2, 1};
  int16_t to[6] = {0};
  Strided dense = dense_strided(2, (int64_t[]){2, 3});
  Strided seen = {.rank = 2, .offset = 2, .dims = {2, 3}, .strides = {0, -1}};
  copy_strided(to, &dense, from, &seen, sizeof *to);
  assert_memory_equal(to, want, sizeof want);
}

static void an_empty_shape_has_no_rows_however_long_its_other_axes(void **state) {
  (void)state;
  Strided empty = dense_strided(3, (int64_t[]){INT64_MAX, INT64_MAX, 0});
  assert_int_equal(strided_count(&empty), 0);
  assert_false(first_row(&empty).valid);
}

static void one_undefined_piece_spoils_only_its_wide_element(void **state) {
  (void)state;
  Type narrow = {.kind = TYPE_TILE, .elem = ELEM_U8, .rank = 2, .dims = {2, 2}};
  Type wide = {.kind = TYPE_TILE, .elem = ELEM_U16, .rank = 2, .dims = {1, 2}};
  uint8_t pieces[4] = {0x11, 0x22, 0x33, 0x44}, marks[4] = {0, 0, 0, 1}, wide_marks[2] = {1, 0};
  uint16_t packed[2] = {0};
  eval_tile_shaping(&(Op){.code = OP_REPACK}, &(TileData){&narrow, pieces, marks},
                    &(TileData){&wide, packed, wide_marks});
  assert_int_equal(packed[0], 0x3311);
  assert_memory_equal(wide_marks, ((uint8_t[]){0, 1}), 2);
}

// Added in order, the ones would all be lost after 2^24.
static void a_long_sum_keeps_its_small_terms(void **state) {
  (void)state;
  enum { COUNT = 1024 };
  Type row = {.kind = TYPE_TILE, .elem = ELEM_F32, .rank = 1, .dims = {COUNT}};
  Type scalar = {.kind = TYPE_SCALAR, .elem = ELEM_F32};
  float terms[COUNT] = {1 << 24}, sum = 0;
  for (int i = 2; i < COUNT; i++) terms[i] = 1;
  eval_tile_reduction(&(Op){.code = OP_SUM}, &(TileData){&row, terms, NULL},
                      &(TileData){&scalar, &sum, NULL});
  assert_int_equal((int)sum, (1 << 24) + COUNT - 2);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(random_bits_are_threefry),
      cmocka_unit_test(copies_follow_negative_and_zero_strides),
      cmocka_unit_test(an_empty_shape_has_no_rows_however_long_its_other_axes),
      cmocka_unit_test(one_undefined_piece_spoils_only_its_wide_element),
      cmocka_unit_test(a_long_sum_keeps_its_small_terms),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
