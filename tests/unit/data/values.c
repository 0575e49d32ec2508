// The tolerance by which tuning and verifying compare two results.
#include "driver/data/values.h"

#include "ir/scalar.h"

#include <setjmp.h>

#include <cmocka.h>
#include <math.h>

// Compares {100, got} with {100, wanted}.
static bool agree(Elem elem, double got, double wanted) {
  Arena arena = {0};
  int64_t length = 2;
  Tensor tensors[2] = {{elem, {&length, 1, 1}, NULL}, {elem, {&length, 1, 1}, NULL}};
  for (int i = 0; i < 2; i++) {
    allocate_tensor(&arena, &tensors[i]);
    store_scalar(float_scalar(elem, 100), tensors[i].data, 0);
    store_scalar(float_scalar(elem, i ? wanted : got), tensors[i].data, 1);
  }
  bool agreed = !find_disagreement(&arena, &tensors[0], &tensors[1]);
  arena_free(&arena);
  return agreed;
}

static void the_largest_magnitude_sets_the_tolerance(void **state) {
  (void)state;
  assert_true(agree(ELEM_F32, 0.09, 0));
  assert_false(agree(ELEM_F32, 0.11, 0));
  assert_true(agree(ELEM_BF16, 1.5, 0));
  assert_false(agree(ELEM_BF16, 1.7, 0));
  assert_false(agree(ELEM_F16, 0.25, 0));
}

static void special_values_must_match(void **state) {
  (void)state;
  assert_true(agree(ELEM_F32, NAN, NAN));
  assert_true(agree(ELEM_F32, -INFINITY, -INFINITY));
  assert_false(agree(ELEM_F32, NAN, 1));
  assert_false(agree(ELEM_F32, 1, NAN));
  assert_false(agree(ELEM_F32, 1, INFINITY));
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(the_largest_magnitude_sets_the_tolerance),
                                     cmocka_unit_test(special_values_must_match)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
