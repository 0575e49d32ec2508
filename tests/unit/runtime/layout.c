// The workspace's layout: buffers that are live together never overlap, and little room is wasted.
#include "stdlib/runtime/abi.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>

#include <cmocka.h>

enum { MOST = 64, MIB = 1 << 20 };

// A buffer is in use at each time whose bit is set. They come in order of birth.
typedef struct Buffers {
  int64_t count;
  uint64_t uses[MOST];
  int64_t bytes[MOST + 1], offsets[MOST + 1];
} Buffers;

static int64_t random_below(uint64_t *state, int64_t limit) {
  *state = pk_mix(*state, 1);
  return (int64_t)(*state >> 8) % limit;
}

static bool is_in_use(const Buffers *b, int64_t buffer, int64_t time) {
  return time >= 0 && time < MOST && b->uses[buffer] >> time & 1;
}

static int64_t live_peak(const Buffers *b) {
  int64_t peak = 0;
  for (int64_t time = 0; time < MOST; time++) {
    int64_t live = 0;
    for (int64_t i = 0; i < b->count; i++) live += is_in_use(b, i, time) * b->bytes[i];
    if (live > peak) peak = live;
  }
  return peak;
}

static void list_lifetimes(const Buffers *b, PkLifetime *lifetimes) {
  PkLifetime *latest[MOST] = {0};
  int64_t count = 0;
  for (int64_t time = 0; time < MOST; time++)
    for (int64_t i = 0; i < b->count; i++) {
      if (!is_in_use(b, i, time)) continue;
      if (!is_in_use(b, i, time - 1)) {
        if (latest[i]) latest[i]->next = count;
        latest[i] = &lifetimes[count++];
        *latest[i] = (PkLifetime){.buffer = i, .first = time};
      }
      if (latest[i]) latest[i]->last = time;
    }
  lifetimes[count].buffer = -1;
}

// Gives the bytes, after checking that the layout is sound.
static int64_t lay_out(Buffers *b) {
  static PkLifetime lifetimes[MOST * MOST];
  list_lifetimes(b, lifetimes);
  int64_t total = pk_lay_out(b->count, lifetimes, b->bytes, b->offsets);
  for (int64_t i = 0; i < b->count && total < INT64_MAX; i++) {
    assert_int_equal(b->offsets[i] % PK_ALIGNMENT, 0);
    assert_true(b->offsets[i] >= 0 && b->offsets[i] + b->bytes[i] <= b->offsets[b->count]);
    for (int64_t j = 0; j < i; j++) {
      bool meet = b->uses[i] & b->uses[j] && b->bytes[i] && b->bytes[j];
      assert_true(!meet || b->offsets[i] + b->bytes[i] <= b->offsets[j] ||
                  b->offsets[j] + b->bytes[j] <= b->offsets[i]);
    }
  }
  return total;
}

static void a_chain_takes_its_two_largest_neighbours(void **state) {
  (void)state;
  Buffers b = {.count = 4,
               .uses = {3, 3 << 1, 3 << 2, 3 << 3},
               .bytes = {10L * MIB, 9L * MIB, 9L * MIB, 10L * MIB, 128}};
  assert_int_equal(lay_out(&b), 19L * MIB + 128 + PK_ALIGNMENT - 1);
}

static void a_buffer_lends_its_bytes_between_its_uses(void **state) {
  (void)state;
  Buffers b = {.count = 2, .uses = {1 | 1 << 4, 3 << 1}, .bytes = {MIB, MIB}};
  assert_int_equal(lay_out(&b), MIB + PK_ALIGNMENT - 1);
}

static void nothing_takes_no_bytes(void **state) {
  (void)state;
  assert_int_equal(lay_out(&(Buffers){.count = 2, .uses = {3, 6}}), 0);
}

static void a_total_past_the_range_saturates(void **state) {
  (void)state;
  Buffers b = {.count = 2, .uses = {3, 6}, .bytes = {1L << 62, 1L << 62}};
  assert_int_equal(lay_out(&b), INT64_MAX);
}

// Most arrays feed the next call; a third are kept for longer, as by skip connections.
static Buffers random_program(uint64_t *seed) {
  Buffers b = {.count = 2 + random_below(seed, 39)};
  for (int64_t i = 0; i < b.count; i++) {
    int64_t life = random_below(seed, 3) ? 1 : 1 + random_below(seed, 8);
    b.uses[i] = (((uint64_t)2 << life) - 1) << i;
    b.bytes[i] = (1 + random_below(seed, 16)) * MIB - random_below(seed, 100);
  }
  return b;
}

static void random_programs_stay_within_a_tenth_of_the_peak(void **state) {
  (void)state;
  uint64_t seed = 1;
  for (int trial = 0; trial < 2000; trial++) {
    Buffers b = random_program(&seed);
    int64_t peak = live_peak(&b);
    assert_in_range(lay_out(&b), peak, peak + peak / 10);
  }
}

static void pauses_in_use_cost_nothing(void **state) {
  (void)state;
  uint64_t seed = 2;
  for (int trial = 0; trial < 500; trial++) {
    Buffers b = random_program(&seed);
    int64_t peak = live_peak(&b);
    for (int64_t i = 0; i < b.count; i++)
      b.uses[i] &= ~((uint64_t)random_below(&seed, 32) << (i + 2));
    assert_in_range(lay_out(&b), live_peak(&b), peak + peak / 10);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_chain_takes_its_two_largest_neighbours),
      cmocka_unit_test(a_buffer_lends_its_bytes_between_its_uses),
      cmocka_unit_test(nothing_takes_no_bytes),
      cmocka_unit_test(a_total_past_the_range_saturates),
      cmocka_unit_test(random_programs_stay_within_a_tenth_of_the_peak),
      cmocka_unit_test(pauses_in_use_cost_nothing),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
