// The IR of every conformance case reads back to the text that it was printed as.
#include "frontend/frontend.h"
#include "ir/printer.h"
#include "ir/reader.h"

#include <glob.h>
#include <setjmp.h>

#include <cmocka.h>

static void check_round_trip(Compiler *c, Function *f) {
  Text first = {.arena = c->arena}, second = {.arena = c->arena};
  print_ir(&first, 1, &f);
  FunctionList read = {0};
  if (!read_ir(c, &(Source){f->name, text_string(&first), first.length}, &read))
    fail_msg("%s: %s", f->name, VEC_LAST(c->diagnostics->list)->message);
  print_ir(&second, read.count, read.items);
  assert_string_equal(text_string(&first), text_string(&second));
}

static int check_file(const char *path) {
  Arena arena = {0};
  Compiler *c = new_compiler(&arena);
  Module *module = load_module(c, path, (StringList){0});
  StringList entries = module ? module_entries(module) : (StringList){0};
  int checked = 0;
  VEC_EACH (name, entries) {
    Function *f = elaborate(new_compiler(&arena), module, &(Request){.entry = *name}).function;
    if (f) check_round_trip(c, f);
    checked += f != NULL;
  }
  arena_free(&arena);
  return checked;
}

static void every_case_reads_back(void **state) {
  (void)state;
  glob_t cases;
  assert_int_equal(glob(PEAK_TESTS "/conformance/*/*.pk", 0, NULL, &cases), 0);
  int checked = 0;
  for (size_t i = 0; i < cases.gl_pathc; i++) checked += check_file(cases.gl_pathv[i]);
  globfree(&cases);
  assert_true(checked > 100);
}

static void ill_typed_ir_is_refused(void **state) {
  (void)state;
  static const char *const bodies[] = {
      "%0: i32 = add(i32(1), 2)",
      "%0: f32[4] = iota() [1]",
      "%0: i64 = add(%0, 1)",
      "if(true) { %0: i64 = neg(1) } { } %1: i64 = neg(%0)",
      "%0: f32[4] = iota() [0] %1: f32[3] = slice(%0, 0, 2) [1]",
      "%0: i64 = for(0, 4, 0) [1] { take %1: i64 }",
  };
  Arena arena = {0};
  for (int i = -1; i < COUNT_OF(bodies); i++) {
    const char *body = i < 0 ? "%0: i32 = add(i32(1), i32(2))" : bodies[i];
    Text text = {.arena = &arena};
    text_printf(&text, "kernel @0 \"k\" header { } body { grid() step { %s } } entry @0", body);
    FunctionList read = {0};
    Source source = {"k.pkir", text_string(&text), text.length};
    assert_int_equal(read_ir(new_compiler(&arena), &source, &read), i < 0);
  }
  arena_free(&arena);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(every_case_reads_back),
                                     cmocka_unit_test(ill_typed_ir_is_refused)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
