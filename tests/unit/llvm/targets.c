// Every CPU that has a name can be compiled for, and any other name is refused before LLVM sees it.
#include "tests/unit/llvm/harness.h"

#include <string.h>

static const char *assembly_for(Arena *arena, const char *name, const char *triple, OpCode code,
                                Elem elem) {
  const char *problem = NULL;
  const Cpu *cpu = describe_cpu(arena, name, triple, &problem);
  assert_non_null(cpu);
  Module *module = new_module(new_compiler(arena), cpu);
  define_application(module, (Application){code, elem, elem, cpu->vector_bytes / 4, NULL});
  Text text = {.arena = arena};
  assert_true(generate_code(module, (Bitcode){0}, FORMAT_ASSEMBLY, &text));
  return text_string(&text);
}

static void every_listed_cpu_compiles(void **state) {
  (void)state;
  static const char X86_64[] = "x86_64-linux-gnu", AARCH64[] = "aarch64-linux-gnu";
  static const char *const rows[][2] = {
#define CPUS(architecture, features, names) {architecture, names},
#include "backend/host/llvm/cpus.def"
  };
  Arena arena = {0};
  for (int i = 0; i < COUNT_OF(rows); i++) {
    char *rest = arena_printf(&arena, "%s", rows[i][1]);
    while (rest)
      assert_non_null(
          strstr(assembly_for(&arena, strsep(&rest, " "), rows[i][0], OP_ADD, ELEM_F32), "add"));
  }
  arena_free(&arena);
}

static void unknown_names_are_refused(void **state) {
  (void)state;
  static const char *const wrong[][3] = {
      {"pentium", "x86_64-linux-gnu", "`pentium`"},
      {"", "x86_64-linux-gnu", "``"},
      {"znver4 znver5", NULL, "unknown CPU"},
      {"haswell", "aarch64-linux-gnu", "AArch64"},
      {NULL, "riscv64-linux-gnu", "unknown triple"},
      {NULL, "x86_64-apple-darwin", "unknown triple"},
  };
  Arena arena = {0};
  for (int i = 0; i < COUNT_OF(wrong); i++) {
    const char *problem = NULL;
    assert_null(describe_cpu(&arena, wrong[i][0], wrong[i][1], &problem));
    assert_non_null(strstr(problem, wrong[i][2]));
  }
  arena_free(&arena);
}

static void half_floats_and_transcendentals_call_no_library(void **state) {
  (void)state;
  Arena arena = {0};
  for (Elem elem = ELEM_F16; elem <= ELEM_BF16; elem++) {
    for (OpCode code = OP_SQRT; code <= OP_POW; code++) {
      assert_null(
          strstr(assembly_for(&arena, "x86-64-v2", "x86_64-linux-gnu", code, elem), "@PLT"));
    }
  }
  arena_free(&arena);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_listed_cpu_compiles),
      cmocka_unit_test(unknown_names_are_refused),
      cmocka_unit_test(half_floats_and_transcendentals_call_no_library),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
