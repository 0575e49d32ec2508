// Measures the error of each transcendental in f32 and f64, as vectors for each CPU and as scalars,
// against the C library at a higher precision, and prints the table of docs/numerics.md.
//
// PEAK_SWEEP=N takes 2^N arguments for each function; 32 takes every f32.
#include "tests/unit/llvm/harness.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { BATCH = 4096, QUICK_SWEEP = 16, MAX_VARIANTS = 4, MAX_ULPS = 4 };

static const double SPECIALS[] = {0,
                                  0.5,
                                  1,
                                  2,
                                  2.5,
                                  3,
                                  0x1p-1074,
                                  0x1p-149,
                                  0x1p-126,
                                  0x1p24 + 2,
                                  0x1p53 - 1,
                                  0x1.fffffep127,
                                  0x1.fffffffffffffp1023,
                                  0x1.6ac5b262ca1ffp849 /* nearest to a multiple of pi/2 */,
                                  INFINITY,
                                  NAN};

static long double reference(OpCode code, long double x, long double y) {
  switch (code) {
  case OP_SQRT: return sqrtl(x);
  case OP_RSQRT: return 1 / sqrtl(x);
  case OP_EXP: return expl(x);
  case OP_EXP2: return exp2l(x);
  case OP_EXPM1: return expm1l(x);
  case OP_LOG: return logl(x);
  case OP_LOG2: return log2l(x);
  case OP_LOG1P: return log1pl(x);
  case OP_TANH: return tanhl(x);
  case OP_SIGMOID: return 1 / (1 + expl(-x));
  case OP_ERF: return erfl(x);
  case OP_SIN: return sinl(x);
  case OP_COS: return cosl(x);
  default: return powl(x, y);
  }
}

// Infinite for a wrong NaN or a zero of the wrong sign. An infinity counts as the power of two that
// follows the largest number.
static double ulps_off(Elem elem, double got, long double want) {
  int digits = elem == ELEM_F32 ? 24 : 53, top = elem == ELEM_F32 ? 128 : 1024;
  if (isnan(got) || isnan(want)) return isnan(got) && isnan(want) ? 0 : INFINITY;
  if (want == 0 || isinf(want))
    return got == want && !signbit(got) == !signbit(want) ? 0 : INFINITY;
  long double end = ldexpl(1, top), capped = fminl(fabsl(want), end);
  long double difference = (isinf(got) ? copysignl(end, got) : got) - copysignl(capped, want);
  int exponent = ilogbl(capped) < 2 - top ? 2 - top : ilogbl(capped);
  return (double)ldexpl(fabsl(difference), digits - 1 - exponent);
}

typedef struct Sweep {
  OpCode code;
  Elem elem;
  int log_count;
  uint64_t random;
} Sweep;

static double uniform(Sweep *s, double low, double high) {
  return low + (high - low) * 0x1p-53 * (double)(next_random(&s->random) >> 11);
}

static double from_bits(Elem elem, uint64_t bits) {
  return scalar_float(load_scalar(elem, &bits, 0));
}

static double special(int64_t index) {
  return SPECIALS[index / 2 % COUNT_OF(SPECIALS)] * (index % 2 ? -1 : 1);
}

// Any bits are mostly huge or tiny, so most arguments come from where the functions are hard.
static double pick_x(Sweep *s, int64_t index) {
  if (s->elem == ELEM_F32 && s->log_count == 32) return from_bits(ELEM_F32, (uint64_t)index);
  if (index < BATCH) return special(index);
  switch (index % 8) {
  case 0: return uniform(s, -1, 1) * (s->elem == ELEM_F32 ? 160 : 1100);
  case 1: return uniform(s, -8, 8);
  case 2: return uniform(s, -1.5, 1.5);
  case 3: return copysign(1, uniform(s, -1, 3)) + uniform(s, -1, 1) * exp2(uniform(s, -53, 0));
  case 4: return M_PI_2 * floor(exp2(uniform(s, 0, 24)));
  case 5: return exp2(uniform(s, -30, 30)) * uniform(s, -1, 1);
  default: return from_bits(s->elem, next_random(&s->random));
  }
}

// A power that keeps the result within the type's range, or just past it.
static double pick_y(Sweep *s, int64_t index, double x) {
  if (index < BATCH) return special(index / (2 * COUNT_OF(SPECIALS)));
  double y = uniform(s, -1, 1) * (s->elem == ELEM_F32 ? 155 : 1080) / log2(fabs(x));
  return x < 0 && index % 7 ? round(y) : y;
}

typedef struct Variant {
  const char *name;
  Jit *jit;
  ArrayFunction apply;
  double worst, worst_x, worst_y;
} Variant;

static Variant load_variant(Arena *arena, const Sweep *s, const char *cpu, bool scalar) {
  Module *module = module_for(arena, cpu);
  int lanes = scalar ? 1 : 2 * module->cpu->vector_bytes / elem_bytes(s->elem);
  const char *name =
      define_application(module, (Application){s->code, s->elem, s->elem, lanes, NULL});
  Jit *jit = load_module(module);
  return (Variant){
      .name = scalar ? "scalar" : cpu, .jit = jit, .apply = (ArrayFunction)jit_symbol(jit, name)};
}

static void measure_batch(Sweep *s, int64_t first, Variant *variants, int count) {
  double xs[BATCH], ys[BATCH], results[MAX_VARIANTS][BATCH]; // room for either type
  for (int i = 0; i < BATCH; i++) {
    Scalar x = float_scalar(s->elem, pick_x(s, first + i));
    store_scalar(x, xs, i);
    store_scalar(
        float_scalar(s->elem, s->code == OP_POW ? pick_y(s, first + i, scalar_float(x)) : 0), ys,
        i);
  }
  for (int v = 0; v < count; v++) variants[v].apply(BATCH, xs, ys, results[v]);
  for (int i = 0; i < BATCH; i++) {
    double x = scalar_float(load_scalar(s->elem, xs, i)),
           y = scalar_float(load_scalar(s->elem, ys, i));
    long double want = reference(s->code, x, y);
    for (Variant *v = variants; v < variants + count; v++) {
      double error =
          ulps_off(s->elem, scalar_float(load_scalar(s->elem, results[v - variants], i)), want);
      if (error > v->worst) v->worst = error, v->worst_x = x, v->worst_y = y;
    }
  }
}

// Prints a row, and gives the count of variants that are out of bounds.
static int sweep_function(Sweep s) {
  Arena arena = {0};
  Variant variants[MAX_VARIANTS];
  int count = 0, failures = 0;
  StringList cpus = runnable_cpus(&arena);
  VEC_EACH (cpu, cpus) variants[count++] = load_variant(&arena, &s, *cpu, false);
  variants[count++] = load_variant(&arena, &s, "native", true);
  for (int64_t first = 0; first < INT64_C(1) << s.log_count; first += BATCH)
    measure_batch(&s, first, variants, count);
  printf("%-8s %s", op_info(s.code)->name, elem_name(s.elem));
  for (const Variant *v = variants; v < variants + count; v++) {
    printf("  %s %.2f", v->name, v->worst);
    if (v->worst > MAX_ULPS) printf(" at (%a, %a)", v->worst_x, v->worst_y);
    failures += v->worst > MAX_ULPS;
    unload_object(v->jit);
  }
  printf("\n");
  arena_free(&arena);
  return failures;
}

static void transcendentals_are_within_4_ulp(void **state) {
  (void)state;
  const char *asked = getenv("PEAK_SWEEP");
  int log_count = asked ? (int)strtol(asked, NULL, 10) : QUICK_SWEEP, failures = 0;
  assert_in_range(log_count, 13, 32);
  for (Elem elem = ELEM_F32; elem <= ELEM_F64; elem++)
    for (OpCode code = OP_SQRT; code <= OP_POW; code++)
      failures += sweep_function((Sweep){code, elem, log_count, 1});
  assert_int_equal(failures, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(transcendentals_are_within_4_ulp)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
