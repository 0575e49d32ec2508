// Every exact element-wise operation and conversion, on every type, gives the bits that ir/eval
// does.
#include "ir/eval/elementwise.h"
#include "tests/unit/llvm/harness.h"

#include <math.h>

enum { LENGTH = 4096 };

// Values at and around the edges of every type, ties between neighbouring floats, and any bits.
static Scalar pick(Elem elem, uint64_t *random) {
  static const double floats[] = {0,     0.5,     1,        1.5,      2.5, 65504,
                                  65520, 0x1p-25, 0x1p-149, INFINITY, NAN};
  uint64_t bits = next_random(random), choice = next_random(random);
  int64_t sign = choice >> 8 & 1 ? -1 : 1, nudge = (int64_t)(choice >> 16 & 0xff) % 3 - 1;
  uint64_t edge = (1 + (bits >> 8 & 1) * (bits >> 16 & 0xfff)) << (bits % 64);
  if (elem == ELEM_BOOL) return bool_scalar(bits & 1);
  if (choice % 4 == 0) return load_scalar(elem, &bits, 0);
  if (choice % 4 == 1)
    return convert_scalar(int_scalar(ELEM_I64, (int64_t)(bits % 70) * sign), elem);
  if (!elem_is_float(elem))
    return int_scalar(elem, (int64_t)(edge * (uint64_t)sign + (uint64_t)nudge));
  if (choice % 4 == 2) return float_scalar(elem, floats[bits % COUNT_OF(floats)] * (double)sign);
  bits = float_scalar(elem, ldexp((double)edge, -(int)(choice >> 32 & 63)) * (double)sign).bits +
         (uint64_t)nudge;
  return load_scalar(elem, &bits, 0);
}

static bool agree(OpCode code, Scalar got, Scalar want) {
  if (got.bits == want.bits || !elem_is_float(want.elem)) return got.bits == want.bits;
  if (isnan(scalar_float(want))) return isnan(scalar_float(got));
  return (code == OP_MIN || code == OP_MAX) && scalar_float(got) == scalar_float(want);
}

static void check(const Module *module, Application a, ArrayFunction apply) {
  Arena *arena = module->c->arena;
  uint64_t xs[LENGTH], ys[LENGTH], results[LENGTH], random = 1;
  for (int i = 0; i < LENGTH; i++) {
    store_scalar(pick(a.from, &random), xs, i);
    store_scalar(a.fixed_y ? *a.fixed_y : pick(a.from, &random), ys, i);
  }
  apply(LENGTH, xs, ys, results);
  for (int i = 0; i < LENGTH; i++) {
    Scalar args[] = {load_scalar(a.from, xs, i), load_scalar(a.from, ys, i)};
    Scalar want = eval_elementwise(a.code, a.to, args), got = load_scalar(want.elem, results, i);
    if (!agree(a.code, got, want))
      fail_msg("%s, %d lanes: %s(%s, %s) in %s gives %s %s, not %s", module->cpu->name, a.lanes,
               op_info(a.code)->name, scalar_text(arena, args[0]), scalar_text(arena, args[1]),
               elem_name(a.from), elem_name(want.elem), scalar_text(arena, got),
               scalar_text(arena, want));
  }
}

typedef VEC(Application) ApplicationList;

static void check_on(Arena *arena, const char *cpu, int lanes, ApplicationList all) {
  Module *module = module_for(arena, cpu);
  const char **names = NEW_ARRAY(arena, const char *, all.count);
  for (int i = 0; i < all.count; i++) {
    all.items[i].lanes = lanes ? lanes : module->cpu->vector_bytes / 4;
    names[i] = define_application(module, all.items[i]);
  }
  Jit *jit = load_module(module);
  for (int i = 0; i < all.count; i++)
    check(module, all.items[i], (ArrayFunction)jit_symbol(jit, names[i]));
  unload_object(jit);
}

static void check_everywhere(Arena *arena, ApplicationList all) {
  StringList cpus = runnable_cpus(arena);
  VEC_EACH (cpu, cpus) check_on(arena, *cpu, 0, all);
  check_on(arena, "native", 1, all);
  arena_free(arena);
}

static Elem result_elem(OpCode code, Elem elem) {
  TypeRule rule = op_info(code)->rule;
  return rule == RULE_COMPARE || rule == RULE_TEST_FLOAT ? ELEM_BOOL : elem;
}

static bool takes(OpCode code, Elem elem) {
  switch (op_info(code)->rule) {
  case RULE_UNARY_NUMERIC:
  case RULE_BINARY_NUMERIC: return elem != ELEM_BOOL;
  case RULE_UNARY_FLOAT:
  case RULE_TEST_FLOAT: return elem_is_float(elem);
  case RULE_BINARY_INTEGER: return elem_is_integer(elem);
  case RULE_UNARY_BITS:
  case RULE_BINARY_BITS: return !elem_is_float(elem);
  case RULE_COMPARE: return elem != ELEM_BOOL || code == OP_EQ || code == OP_NE;
  default: return false;
  }
}

static void operators_match_the_evaluator(void **state) {
  (void)state;
  Arena arena = {0};
  ApplicationList all = {0};
  for (OpCode code = OP_ADD; code <= OP_SQRT; code++)
    for (Elem elem = ELEM_BOOL; elem <= ELEM_F64; elem++)
      if (takes(code, elem))
        VEC_PUSH(&arena, all, (Application){.code = code, elem, result_elem(code, elem)});
  check_everywhere(&arena, all);
}

static void constant_right_sides_match_the_evaluator(void **state) {
  (void)state;
  static const OpCode codes[] = {OP_DIV, OP_MOD, OP_CDIV, OP_MAX};
  static const Elem elems[] = {ELEM_I8, ELEM_U16, ELEM_I32, ELEM_I64, ELEM_U64, ELEM_F32};
  static const double values[] = {1, 7, 16, -1, NAN};
  Arena arena = {0};
  ApplicationList all = {0};
  for (const Elem *elem = elems; elem < elems + COUNT_OF(elems); elem++) {
    for (int i = 0; i < COUNT_OF(values); i++) {
      Scalar *y = NEW(&arena, Scalar);
      *y = convert_scalar(float_scalar(ELEM_F64, values[i]), *elem);
      for (const OpCode *code = codes; code < codes + COUNT_OF(codes); code++)
        if (takes(*code, *elem))
          VEC_PUSH(&arena, all, (Application){*code, *elem, *elem, .fixed_y = y});
    }
  }
  check_everywhere(&arena, all);
}

static void conversions_match_the_evaluator(void **state) {
  (void)state;
  Arena arena = {0};
  ApplicationList all = {0};
  for (Elem from = ELEM_BOOL; from <= ELEM_F64; from++)
    for (Elem to = ELEM_BOOL; to <= ELEM_F64; to++)
      VEC_PUSH(&arena, all, (Application){.code = OP_CONVERT, from, to});
  check_everywhere(&arena, all);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(operators_match_the_evaluator),
      cmocka_unit_test(constant_right_sides_match_the_evaluator),
      cmocka_unit_test(conversions_match_the_evaluator),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
