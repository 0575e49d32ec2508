// Conversions and element-wise operations at the values where they are easy to get wrong.
#include "ir/eval/elementwise.h"

#include <math.h>
#include <setjmp.h>

#include <cmocka.h>

static void halves_round_to_nearest_even(void **state) {
  (void)state;
  for (Elem elem = ELEM_F16; elem <= ELEM_BF16; elem++) {
    for (uint64_t bits = 0; bits < highest_scalar(elem).bits; bits++) {
      double low = scalar_float((Scalar){elem, bits}),
             high = scalar_float((Scalar){elem, bits + 1});
      double middle = (low + high) / 2;
      assert_int_equal(float_scalar(elem, -low).bits, bits | 0x8000);
      assert_int_equal(float_scalar(elem, nextafter(middle, 0)).bits, bits);
      assert_int_equal(float_scalar(elem, middle).bits, bits + bits % 2);
      assert_int_equal(float_scalar(elem, nextafter(middle, INFINITY)).bits, bits + 1);
    }
  }
  assert_int_equal(float_scalar(ELEM_F16, 1).bits, 0x3c00);
  assert_int_equal(float_scalar(ELEM_F16, 65519).bits, 0x7bff);
  assert_int_equal(float_scalar(ELEM_F16, 65520).bits, 0x7c00);
  assert_true(isnan(scalar_float(float_scalar(ELEM_BF16, NAN))));
}

static void large_integers_round_once(void **state) {
  (void)state;
  // Just past a tie in f32, by a bit that a double drops.
  Scalar past_tie = int_scalar(ELEM_I64, (INT64_C(1) << 62) + (INT64_C(1) << 38) + 1);
  assert_true(scalar_float(convert_scalar(past_tie, ELEM_F32)) == 0x1.000002p62);
}

static void floats_saturate_to_integers(void **state) {
  (void)state;
  assert_int_equal(scalar_int(convert_scalar(float_scalar(ELEM_F64, 0x1p63), ELEM_I64)), INT64_MAX);
  assert_int_equal(scalar_int(convert_scalar(float_scalar(ELEM_F32, -1e9), ELEM_I8)), -128);
  assert_int_equal(scalar_int(convert_scalar(float_scalar(ELEM_F32, -0.9), ELEM_U8)), 0);
  assert_int_equal(scalar_int(convert_scalar(float_scalar(ELEM_F32, NAN), ELEM_I32)), 0);
}

static void integers_divide_down_and_shift_out(void **state) {
  (void)state;
  static const struct {
    OpCode code;
    Elem elem;
    int64_t x, y, result;
  } cases[] = {
      {OP_DIV, ELEM_I32, -7, 2, -4},   {OP_MOD, ELEM_I32, -7, 2, 1},
      {OP_MOD, ELEM_I32, 7, -2, -1},   {OP_CDIV, ELEM_I32, -7, 2, -3},
      {OP_CDIV, ELEM_U8, 255, 2, 128}, {OP_DIV, ELEM_I64, INT64_MIN, -1, INT64_MIN},
      {OP_MOD, ELEM_I8, 5, 0, 0},      {OP_SHR, ELEM_I8, -5, 8, -1},
      {OP_SHL, ELEM_I16, 1, -1, 0},    {OP_SHR, ELEM_U64, -1, 63, 1},
  };
  for (int i = 0; i < COUNT_OF(cases); i++) {
    Scalar args[] = {int_scalar(cases[i].elem, cases[i].x), int_scalar(cases[i].elem, cases[i].y)};
    assert_int_equal(scalar_int(eval_elementwise(cases[i].code, cases[i].elem, args)),
                     cases[i].result);
  }
}

static void floats_print_with_the_fewest_digits(void **state) {
  (void)state;
  Arena arena = {0};
  assert_string_equal(scalar_text(&arena, float_scalar(ELEM_F32, 0.1)), "0.1");
  assert_string_equal(scalar_text(&arena, float_scalar(ELEM_BF16, 100)), "100.0");
  assert_string_equal(scalar_text(&arena, float_scalar(ELEM_F64, 1e-5)), "1e-05");
  arena_free(&arena);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(halves_round_to_nearest_even),
      cmocka_unit_test(large_integers_round_once),
      cmocka_unit_test(floats_saturate_to_integers),
      cmocka_unit_test(integers_divide_down_and_shift_out),
      cmocka_unit_test(floats_print_with_the_fewest_digits),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
