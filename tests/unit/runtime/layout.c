// The workspace's layout: buffers that are live together never overlap, and little room is wasted.
#include "stdlib/runtime/abi.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>

#include <cmocka.h>

enum { MOST = 64, MIB = 1 << 20 };

typedef struct Buffers {
  int64_t count;
  PkLifetime lifetimes[MOST];
  int64_t bytes[MOST + 1], offsets[MOST + 1];
} Buffers;

static int64_t random_below(uint64_t *state, int64_t limit) {
  *state = pk_mix(*state, 1);
  return (int64_t)(*state >> 8) % limit;
}

static int64_t live_peak(const Buffers *b) {
  int64_t peak = 0;
  for (int64_t i = 0; i < b->count; i++) {
    int64_t live = 0;
    for (int64_t j = 0; j <= i; j++)
      if (b->lifetimes[j].last >= b->lifetimes[i].first) live += b->bytes[j];
    if (live > peak) peak = live;
  }
  return peak;
}

// Gives the bytes, after checking that the layout is sound.
static int64_t lay_out(Buffers *b) {
  int64_t total = pk_lay_out(b->count, b->lifetimes, b->bytes, b->offsets);
  for (int64_t i = 0; i < b->count; i++) {
    assert_int_equal(b->offsets[i] % PK_ALIGNMENT, 0);
    assert_true(b->offsets[i] >= 0 && b->offsets[i] + b->bytes[i] <= b->offsets[b->count]);
    for (int64_t j = 0; j < i; j++) {
      bool meet = b->lifetimes[j].last >= b->lifetimes[i].first && b->bytes[i] && b->bytes[j];
      assert_true(!meet || b->offsets[i] + b->bytes[i] <= b->offsets[j] ||
                  b->offsets[j] + b->bytes[j] <= b->offsets[i]);
    }
  }
  return total;
}

static void a_chain_takes_its_two_largest_neighbours(void **state) {
  (void)state;
  Buffers b = {.count = 4,
               .lifetimes = {{0, 1}, {1, 2}, {2, 3}, {3, 4}},
               .bytes = {10L * MIB, 9L * MIB, 9L * MIB, 10L * MIB, 128}};
  assert_int_equal(lay_out(&b), 19L * MIB + 128 + PK_ALIGNMENT - 1);
}

static void nothing_takes_no_bytes(void **state) {
  (void)state;
  Buffers b = {.count = 2, .lifetimes = {{0, 1}, {1, 2}}};
  assert_int_equal(lay_out(&b), 0);
}

static void a_total_past_the_range_saturates(void **state) {
  (void)state;
  Buffers b = {.count = 2, .lifetimes = {{0, 1}, {1, 2}}, .bytes = {1L << 62, 1L << 62}};
  assert_int_equal(pk_lay_out(b.count, b.lifetimes, b.bytes, b.offsets), INT64_MAX);
}

// Most arrays feed the next call; a third are kept for longer, as by skip connections.
static void random_programs_stay_within_a_tenth_of_the_peak(void **state) {
  (void)state;
  uint64_t seed = 1;
  for (int trial = 0; trial < 2000; trial++) {
    Buffers b = {.count = 2 + random_below(&seed, 39)};
    for (int64_t i = 0; i < b.count; i++) {
      int64_t life = random_below(&seed, 3) ? 1 : 1 + random_below(&seed, 8);
      b.lifetimes[i] = (PkLifetime){i, i + life};
      b.bytes[i] = (1 + random_below(&seed, 16)) * MIB - random_below(&seed, 100);
    }
    int64_t peak = live_peak(&b);
    assert_in_range(lay_out(&b), peak, peak + peak / 10);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_chain_takes_its_two_largest_neighbours),
      cmocka_unit_test(nothing_takes_no_bytes),
      cmocka_unit_test(a_total_past_the_range_saturates),
      cmocka_unit_test(random_programs_stay_within_a_tenth_of_the_peak),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
