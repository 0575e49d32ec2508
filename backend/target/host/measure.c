// Each probe is a kernel that leans on one constant of the time model. That constant is then set so
// that the model gives the probe the time that it took.
#include "backend/target/measure.h"

#include "backend/target/estimate.h"

#include <math.h>
#include <stddef.h>

#define SECONDS_PER_PROBE 0.015
#define AGREEMENT 1.1

enum { LEAST_ROUNDS = 5, MOST_ROUNDS = 12, AGREEING_ROUNDS = 3 };
enum { FITTING_PASSES = 4, BISECTIONS = 10, MEBIBYTE = 1 << 20 };
// The probes of arithmetic keep TILE elements near the core, and work on them TRIPS times.
enum { TILE = 2048, TRIPS = 1000, LONG_ROW = 512, SHORT_ROW = 32 };

typedef struct Probe {
  size_t field; // the offset of a double in Target
  const char *source;
  double reach; // by what factor the constant may differ from the typical one; 0 if it is the time
                // itself
  bool is_serial;
  const Function *f;
  double seconds;
  int agreeing; // rounds that came near that best time
} Probe;

typedef VEC(Probe) ProbeList;

// The blocks that the threads write again and again lie apart, so that they share no cache line.

// It does nothing, but looks like enough work to start the threads for.
static const char LAUNCH_PROBE[] = "grid i < C; inout y: f32[C, 8192] block[1, 8192] at(i, 0);"
                                   " if i == C { y = exp(exp(y)); }";

static const char SCALAR_PROBE[] = "grid i < C; in t: u32[16384] @smem;"
                                   " inout y: u32[8 * C, 256] block[_, 256] at(8 * i, 0) @smem;"
                                   " for n in 0..16384 { y[(t[n] + n * 7) & 255] += 1; }";

// Gathers rows that lie far apart, so that nothing prefetches them.
static const char COPY_PROBE[] =
    "grid i < C, seq j < 256; in x: f32[4096, 512] @hbm;"
    " inout y: f32[16 * C, 512] block[8, 512] at(2 * i, 0); scratch done: dma_sem;"
    " fn row(r) { return copy(x[((i * 256 + j) * 8 + r) * 1237 % 4096], y[r], done); }"
    " for r in 0..8 { start(row(r)); } for r in 0..8 { wait(row(r)); }";

static const char STEP_PROBE[] =
    "grid i < C, seq j < 20000; in x: f32[64, 16] block[1, 16] at(j % 64, 0);"
    " inout y: f32[64 * C, 16] block[1, 16] at(64 * i, 0); y = max(y, x);";

static const char *tile_probe(Arena *arena, int row, const char *expression) {
  return arena_printf(
      arena,
      "const R = %d, S = %d; grid i < C, seq j < %d; in x: f32[R, S];"
      " inout y: f32[2 * C * R, S] block[R, S] at(2 * i, 0); let v = x + j; y = %s;",
      TILE / row, row, TRIPS, expression);
}

static const char *dot_probe(Arena *arena, int rows, const char *elem, const char *sum) {
  return arena_printf(arena,
                      "const R = %d, N = 128, K = 256; grid i < C, seq j < 32;"
                      " in a: %s[R, 2 * K] block[R, K] at(0, j %% 2);"
                      " in b: %s[2 * K, 2 * N] block[K, N] at(j %% 2, i %% 2);"
                      " inout c: %s[4 * C * R, N] block[R, N] at(4 * i, 0); c += dot(a, b);",
                      rows, elem, elem, sum);
}

// Reads one half of the footprint and writes the other.
static const char *stream_probe(Arena *arena, double footprint) {
  return arena_printf(arena,
                      "const N = %.0f; grid i < N / 8192; in x: f32[N] block[8192] at(i);"
                      " out y: f32[N] block[8192] at(i); y = x + 1;",
                      footprint / 2 / sizeof(float));
}

static const char *read_probe(Arena *arena, double footprint) {
  return arena_printf(
      arena,
      "const N = %.0f; grid i < 16, seq j < N / 16 / 1024; let n = i * extent(j) + j;"
      " in a: f32[N] block[1024] at(n); in b: f32[N] block[1024] at(n);"
      " inout y: f32[16, 1024] block[_, 1024] at(i, 0); y += a * b;",
      footprint / 2 / sizeof(float));
}

// Reads all of it, down the columns of a matrix, in blocks whose rows are short.
static const char *column_probe(Arena *arena, double footprint) {
  return arena_printf(arena,
                      "const M = %.0f, N = 4096, S = 128, R = 128;"
                      " grid h < M / 512, j < N / S, seq i < 512 / R;"
                      " in x: f32[M, N] block[R, S] at(h * extent(i) + i, j);"
                      " inout y: f32[M / 512, N] block[1, S] at(h, j); y += sum(x, axis = 0);",
                      footprint / 4096 / sizeof(float));
}

static ProbeList list_probes(Arena *arena, const Target *host) {
  double cache = exp2(round(log2(fmin(fmax(host->cache_bytes, 8 * MEBIBYTE), 64 * MEBIBYTE))));
  // A mix that does not all fuse into multiply-adds.
  const char *mix = "mix(mix(mix(mix(v, 1.5), 2.5), 3.5), 4.5)";
  const char *reductions = "v - max(v, axis = 1) - sum(v, axis = 1)";
#define FIELD(name) .field = offsetof(Target, name)
  const Probe probes[] = {
      {FIELD(launch_seconds), LAUNCH_PROBE, 0},
      {FIELD(scalar_ops_per_second), SCALAR_PROBE, 16},
      {FIELD(step_seconds), STEP_PROBE, 100},
      {FIELD(moved_elements_per_second), tile_probe(arena, LONG_ROW, "v"), 16},
      {FIELD(vector_ops_per_second), tile_probe(arena, LONG_ROW, mix), 16},
      {FIELD(transcendentals_per_second), tile_probe(arena, LONG_ROW, "exp(v)"), 16},
      {FIELD(shuffled_elements_per_second), tile_probe(arena, LONG_ROW, "cumsum(v, axis = 1)"), 16},
      {FIELD(reduced_elements_per_second), tile_probe(arena, LONG_ROW, reductions), 16},
      {FIELD(reduced_rows_per_second), tile_probe(arena, SHORT_ROW, reductions), 16},
      {FIELD(f32_ops_per_second), dot_probe(arena, 128, "f32", "f32"), 16},
      {FIELD(packed_elements_per_second), dot_probe(arena, 6, "f32", "f32"), 16},
      {FIELD(bf16_ops_per_second), dot_probe(arena, 128, "bf16", "f32"), 16},
      {FIELD(int8_ops_per_second), dot_probe(arena, 128, "i8", "i32"), 16},
      {FIELD(cache_bytes_per_second), stream_probe(arena, cache / 4), 16},
      {FIELD(copy_seconds), COPY_PROBE, 100},
      {FIELD(core_memory_bytes_per_second), read_probe(arena, 4 * cache), 16, true},
      {FIELD(memory_bytes_per_second), read_probe(arena, 4 * cache), 16},
      {FIELD(streamed_bytes_per_second), stream_probe(arena, cache), 16},
      {FIELD(row_seconds), column_probe(arena, 4 * cache), 100},
      {FIELD(core_cache_bytes), read_probe(arena, cache), 2, true},
      {FIELD(cache_bytes), read_probe(arena, 1.25 * cache), 2}};
#undef FIELD
  ProbeList list = {0};
  for (int i = 0; i < COUNT_OF(probes); i++) {
    VEC_PUSH(arena, list, probes[i]);
    VEC_LAST(list).source =
        arena_printf(arena,
                     "fn mix(v, k) { return max(abs(v * k - 3) * v, where(v < k, k, v)) - v; }"
                     " kernel probe { const C = %d; %s }",
                     (int)host->cores, probes[i].source);
  }
  return list;
}

static double *constant_of(Target *host, const Probe *probe) {
  return (double *)(void *)((char *)host + probe->field);
}

// How much longer the model takes over the probe than it did, with its constant at `value`.
static double excess(const Compiler *c, Target *host, const Probe *probe, double value) {
  Arena scratch = arena_like(c->arena);
  Compiler trial = *c;
  trial.arena = &scratch;
  *constant_of(host, probe) = value;
  Arguments arguments = new_arguments(&scratch, probe->f);
  const Cost *cost = estimate_cost(&trial, host, probe->f, &arguments, probe->is_serial, NULL);
  double seconds = cost ? cost->time.seconds : 0;
  arena_free(&scratch);
  return seconds - probe->seconds;
}

// Three digits are all that a measurement has.
static double rounded(double value) {
  double unit = pow(10, floor(log10(value)) - 2);
  return round(value / unit) * unit;
}

// When no value within reach explains the time, this ends at the one that comes nearest.
static void fit(const Compiler *c, Target *host, const Probe *probe, double typical) {
  if (probe->reach == 0) {
    *constant_of(host, probe) = rounded(probe->seconds);
    return;
  }
  double low = typical / probe->reach, high = typical * probe->reach;
  bool rises = excess(c, host, probe, low) < excess(c, host, probe, high);
  for (int i = 0; i < BISECTIONS; i++) {
    double middle = sqrt(low * high);
    *((excess(c, host, probe, middle) > 0) == rises ? &high : &low) = middle;
  }
  *constant_of(host, probe) = rounded(sqrt(low * high));
}

// Rounds keep a busy moment of the machine from spoiling any one rate. A probe is done once
// several of them agree on its best time.
static bool time_probes(ProbeList *probes, int cores, KernelTimer timer, void *context) {
  for (int round = 0; round < MOST_ROUNDS; round++)
    VEC_EACH (probe, *probes) {
      if (round >= LEAST_ROUNDS && probe->agreeing >= AGREEING_ROUNDS) continue;
      double seconds =
          timer(context, probe->source, probe->is_serial ? 1 : cores, SECONDS_PER_PROBE, &probe->f);
      if (seconds < 0) return false;
      if (round == 0 || AGREEMENT * seconds < probe->seconds) probe->agreeing = 0;
      if (round == 0 || seconds < probe->seconds) probe->seconds = seconds;
      probe->agreeing += seconds <= AGREEMENT * probe->seconds;
    }
  return true;
}

bool measure_host(Compiler *c, Target *host, KernelTimer timer, void *context) {
  ProbeList probes = list_probes(c->arena, host);
  if (!time_probes(&probes, (int)host->cores, timer, context)) return false;
  Target typical = *host;
  for (int pass = 0; pass < FITTING_PASSES; pass++)
    VEC_EACH (probe, probes) fit(c, host, probe, *constant_of(&typical, probe));
  // All the cores get no more than each does alone, times their number.
  host->cache_bytes = fmin(host->cache_bytes, (double)host->cores * host->core_cache_bytes);
  host->memory_bytes_per_second = peak_bytes_per_second(host, 0);
  host->link_bytes_per_second = host->core_memory_bytes_per_second / 2;
  host->measured = true;
  return true;
}
