// The loop level's own operations and its control flow do what machine_ops.def says, on each CPU.
#include "tests/unit/llvm/harness.h"

#include <string.h>

enum { WORDS = 64 };

// The code under test reads `in` and writes `out`, and gives a status.
typedef struct Probe {
  Builder b;
  const Cpu *cpu;
  int lanes; // of i32
  Value *in, *out, *n;
} Probe;

typedef int32_t (*ProbeFunction)(const void *in, void *out, int64_t n);
typedef void (*BuildProbe)(Probe *p);
typedef void (*CheckProbe)(ProbeFunction run, int lanes);

static void on_each_cpu(BuildProbe build, CheckProbe check) {
  Arena arena = {0};
  StringList cpus = runnable_cpus(&arena);
  VEC_EACH (cpu, cpus) {
    Module *module = module_for(&arena, *cpu);
    Probe p = {.b = define_function(module, "probe", LINKAGE_EXPORTED, NO_LOC),
               module->cpu,
               module->cpu->vector_bytes / 4};
    p.in = add_function_param(&p.b, ELEM_POINTER, "in");
    p.out = add_function_param(&p.b, ELEM_POINTER, "out");
    p.n = add_function_param(&p.b, ELEM_I64, "n");
    build(&p);
    set_function_result(&p.b, m_int(&p.b, ELEM_I32, 0));
    Jit *jit = load_module(module);
    check((ProbeFunction)jit_symbol(jit, "probe"), p.lanes);
    unload_object(jit);
  }
  arena_free(&arena);
}

// Writes row `row` of `out`, whose rows are WORDS long.
static void put_row(Probe *p, int row, Value *x) {
  m_write(&p->b, m_offset_by(&p->b, p->out, 4 * WORDS * row), x, NULL);
}

static void fill(int32_t *words) {
  for (int i = 0; i < WORDS; i++) words[i] = 7 * i - 20;
}

static void build_masks(Probe *p) {
  Builder *b = &p->b;
  Value *mask = m_first_lanes(b, p->n, p->lanes), *x = m_read(b, p->in, ELEM_I32, p->lanes, mask);
  m_write(b, p->out, m_with_int(b, OP_ADD, x, 1), mask);
  put_row(p, 1, x);
  Value *evens = m_with_int(b, OP_MUL, m_iota(b, ELEM_I32, p->lanes), 2);
  put_row(p, 2, m_read_lanes(b, p->in, ELEM_I32, evens, mask));
  put_row(p, 3, m_read(b, p->in, ELEM_I32, 1, m_first_lanes(b, p->n, 1)));
}

static void check_masks(ProbeFunction run, int lanes) {
  int32_t in[WORDS], out[4][WORDS];
  fill(in);
  for (int n = -1; n <= lanes + 1; n++) {
    memset(out, -1, sizeof out);
    run(n > 0 ? in : NULL, out, n);
    for (int i = 0; i < lanes; i++) {
      assert_int_equal(out[0][i], i < n ? in[i] + 1 : -1);
      assert_int_equal(out[1][i], i < n ? in[i] : 0);
      assert_int_equal(out[2][i], i < n ? in[2 * i] : 0);
    }
    assert_int_equal(out[3][0], n > 0 ? in[0] : 0);
  }
}

static void masked_lanes_are_not_touched(void **state) {
  (void)state;
  on_each_cpu(build_masks, check_masks);
}

static void build_lane_moves(Probe *p) {
  Builder *b = &p->b;
  Value *x = m_read(b, p->in, ELEM_I32, p->lanes, NULL);
  put_row(p, 0, m_permute(b, x, x));
  put_row(p, 1, m_set_lane(b, x, p->n, m_reduce(b, OP_ADD, m_lane_range(b, x, 1, 3))));
  Value *spare = m_stack(b, p->cpu->vector_bytes);
  m_stream(b, spare, m_reinterpret(b, x, ELEM_U8));
  m_fence(b);
  m_prefetch(b, m_zero(b, ELEM_POINTER, 1), 1, true);
  put_row(p, 2, m_read(b, spare, ELEM_I32, p->lanes, NULL));
}

static void check_lane_moves(ProbeFunction run, int lanes) {
  int32_t in[WORDS], out[3][WORDS];
  fill(in);
  run(in, out, 2);
  for (int i = 0; i < lanes; i++) {
    assert_int_equal(out[0][i], in[in[i] & (lanes - 1)]);
    assert_int_equal(out[1][i], i == 2 ? in[1] + in[2] + in[3] : in[i]);
    assert_int_equal(out[2][i], in[i]);
  }
}

static void lanes_move_where_they_are_sent(void **state) {
  (void)state;
  on_each_cpu(build_lane_moves, check_lane_moves);
}

// Adds 3 times each of the narrow numbers 0, 1, 2 ... to the sum that it lies in.
static Value *lane_dot_of_counts(Probe *p, Elem sums, Elem left, Elem right) {
  Builder *b = &p->b;
  int count = p->lanes * 4 / elem_bytes(left);
  Value *counts = build_convert(b, m_iota(b, ELEM_I32, count), left);
  Value *threes = m_splat(b, build_convert(b, p->n, right), count);
  Value *ones = m_splat(b, m_int(b, sums, 1), p->lanes);
  return build_convert(b, m_lane_dot(b, ones, counts, threes), ELEM_I32);
}

static void build_lane_dots(Probe *p) {
  if (p->cpu->has_bf16_dot) put_row(p, 0, lane_dot_of_counts(p, ELEM_F32, ELEM_BF16, ELEM_BF16));
  if (p->cpu->has_i16_dot) put_row(p, 1, lane_dot_of_counts(p, ELEM_I32, ELEM_I16, ELEM_I16));
  if (p->cpu->has_i8_dot) put_row(p, 2, lane_dot_of_counts(p, ELEM_I32, ELEM_U8, ELEM_I8));
}

static void check_lane_dots(ProbeFunction run, int lanes) {
  int32_t want[3][WORDS] = {0}, out[3][WORDS];
  for (int i = 0; i < lanes; i++) {
    want[0][i] = want[1][i] = 1 + 3 * (4 * i + 1);
    want[2][i] = 1 + 3 * (16 * i + 6);
  }
  memcpy(out, want, sizeof out); // for the forms that this CPU lacks
  run(NULL, out, 3);
  assert_memory_equal(out, want, sizeof out);
}

static void lane_dots_add_neighbouring_products(void **state) {
  (void)state;
  on_each_cpu(build_lane_dots, check_lane_dots);
}

static void build_control(Probe *p) {
  Builder *b = &p->b;
  Nest near_end = open_for(b, m_sub(b, m_index(b, INT64_MAX), p->n), m_index(b, INT64_MAX), 4,
                           VALUES(m_int(b, ELEM_I32, 0)));
  put_row(p, 0, close_nest(b, &near_end, VALUES(m_with_int(b, OP_ADD, near_end.carried[0], 1)))[0]);

  Nest halving = open_while(b, VALUES(p->n));
  open_while_body(b, &halving, m_with_int(b, OP_GT, halving.carried[0], 3));
  Value *length = m_invoke(b, "strlen", ELEM_I64, VALUES(m_string(b, "seven..")));
  m_return_if(b, m_binary(b, OP_EQ, halving.carried[0], length), m_int(b, ELEM_I32, 5));
  Value *rest = close_nest(b, &halving, VALUES(m_with_int(b, OP_DIV, halving.carried[0], 2)))[0];
  put_row(p, 1,
          m_read(b, m_element(b, m_data(b, 4, 4, (int64_t[]){10, 11, 12, 13}), ELEM_I32, rest),
                 ELEM_I32, 1, NULL));
}

static void check_control(ProbeFunction run, int lanes) {
  (void)lanes;
  int32_t out[2][WORDS];
  assert_int_equal(run(NULL, out, 0), 0);
  assert_true(out[0][0] == 0 && out[1][0] == 10);
  assert_int_equal(run(NULL, out, 9), 0);
  assert_true(out[0][0] == 3 && out[1][0] == 12);
  assert_int_equal(run(NULL, out, 29), 5);
}

static void loops_end_even_where_the_counter_would_wrap(void **state) {
  (void)state;
  on_each_cpu(build_control, check_control);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(masked_lanes_are_not_touched),
      cmocka_unit_test(lanes_move_where_they_are_sent),
      cmocka_unit_test(lane_dots_add_neighbouring_products),
      cmocka_unit_test(loops_end_even_where_the_counter_would_wrap),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
