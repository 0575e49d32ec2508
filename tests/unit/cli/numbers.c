// Numbers on the command line fit their types exactly, or are refused.
#include "driver/cli/numbers.h"

#include <setjmp.h>

#include <cmocka.h>

static void values_are_read_to_the_ends_of_their_ranges(void **state) {
  (void)state;
  static const struct {
    const char *text;
    Elem elem;
    const char *value; // NULL when it is refused
  } cases[] = {
      {"-128", ELEM_I8, "-128"},
      {"-129", ELEM_I8, NULL},
      {"128", ELEM_I8, NULL},
      {"-1", ELEM_U8, NULL},
      {"0xff", ELEM_U8, "255"},
      {"1_000", ELEM_I32, "1000"},
      {"16KiB", ELEM_I64, "16384"},
      {"010", ELEM_I32, "10"},
      {"1.5", ELEM_I32, NULL},
      {"", ELEM_I32, NULL},
      {"1e39", ELEM_F32, NULL},
      {"1e999", ELEM_F64, NULL},
      {"70000", ELEM_F16, NULL},
      {"-inf", ELEM_F16, "-inf"},
      {"-0", ELEM_F32, "-0.0"},
      {"0.5f", ELEM_F32, NULL},
      {"1,5", ELEM_F32, NULL},
      {"true", ELEM_BOOL, "true"},
      {"1", ELEM_BOOL, NULL},
      {"-9223372036854775808", ELEM_I64, "-9223372036854775808"},
      {"18446744073709551615", ELEM_U64, "18446744073709551615"},
      {"18446744073709551616", ELEM_U64, NULL},
  };
  Arena arena = {0};
  for (int i = 0; i < COUNT_OF(cases); i++) {
    Scalar value;
    bool valid = parse_scalar(cases[i].text, cases[i].elem, &value);
    assert_string_equal(valid ? scalar_text(&arena, value) : "refused",
                        cases[i].value ? cases[i].value : "refused");
  }
  arena_free(&arena);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(values_are_read_to_the_ends_of_their_ranges)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
