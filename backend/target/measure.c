// Each probe is a kernel that leans on one rate. That rate is then set so that the time model gives
// the probe the time that it took, which leaves out what the rates before it already explain.
#include "backend/target/measure.h"

#include <math.h>

#define SECONDS_PER_PROBE 0.04

enum { ROUNDS = 3, MEBIBYTE = 1 << 20 };

typedef enum ProbeId {
  PROBE_LAUNCH,
  PROBE_STEP,
  PROBE_MOVE,
  PROBE_VECTOR,
  PROBE_TRANSCENDENTAL,
  PROBE_LONG_ROWS,
  PROBE_SHORT_ROWS,
  PROBE_TALL_DOT,
  PROBE_FLAT_DOT,
  PROBE_CACHE,
  PROBE_PART_CACHED,
  PROBE_MEMORY,
  PROBE_CORE_MEMORY,
  PROBE_COUNT
} ProbeId;

// The probes of arithmetic keep TILE elements near the core, and work on them TRIPS times.
enum { TILE = 8192, TRIPS = 400, STEPS = 20000, CHAIN_OPS = 12, LONG_ROW = 1024, SHORT_ROW = 64 };
enum { DOT_SIDE = 128, TALL_ROWS = 128, FLAT_ROWS = 12, DOT_TRIPS = 50 };

typedef struct Probes {
  const char *sources[PROBE_COUNT];
  double seconds[PROBE_COUNT];
  int64_t footprints[PROBE_COUNT];
} Probes;

static const char *step_probe(Arena *arena, int chains, int steps) {
  return arena_printf(
      arena,
      "kernel probe { grid i < %d, seq j < %d; in x: f32[64, 16] block[1, 16] at(j %% 64, 0);"
      " inout y: f32[%d, 16] block[1, 16] at(64 * i, 0); y = max(y, x); }",
      chains, steps, 64 * chains);
}

static const char *tile_probe(Arena *arena, int chains, int row, const char *expression) {
  int rows = TILE / row;
  return arena_printf(
      arena,
      "kernel probe { grid i < %d, seq j < %d; in x: f32[%d, %d] block[%d, %d] at(j %% 2, 0);"
      " out y: f32[%d, %d] block[%d, %d] at(i, 0); scratch t: f32[%d, %d];"
      " let v = x; t = %s; if last(j) { y = t; } }",
      chains, TRIPS, 2 * rows, row, rows, row, chains * rows, row, rows, row, rows, row,
      expression);
}

static const char *dot_probe(Arena *arena, int chains, int rows) {
  return arena_printf(arena,
                      "kernel probe { const R = %d, S = %d; grid i < %d, seq j < %d;"
                      " in a: f32[R, 4 * S] block[R, S] at(0, j %% 4); in b: f32[4 * S, 4 * S] "
                      "block[S, S] at(j %% 4, i %% 4);"
                      " inout c: f32[%d * R, S] block[R, S] at(i, 0); c += dot(a, b); }",
                      rows, DOT_SIDE, chains, DOT_TRIPS, chains);
}

// Reads one half of the footprint and writes the other.
static const char *stream_probe(Arena *arena, int64_t footprint) {
  return arena_printf(
      arena,
      "kernel probe { const N = %lld; grid i < N / 8192; in x: f32[N] block[8192] at(i);"
      " out y: f32[N] block[8192] at(i); y = x + 1; }",
      (long long)(footprint / 2 / (int64_t)sizeof(float)));
}

static Probes make_probes(Arena *arena, const Target *host) {
  int chains = (int)host->cores;
  int64_t cache = host->cache_bytes < 4 * MEBIBYTE    ? 4 * MEBIBYTE
                  : host->cache_bytes > 64 * MEBIBYTE ? 64 * MEBIBYTE
                                                      : host->cache_bytes;
  Probes p = {.sources = {[PROBE_LAUNCH] = step_probe(arena, chains, 1),
                          [PROBE_STEP] = step_probe(arena, chains, STEPS),
                          [PROBE_MOVE] = tile_probe(arena, chains, LONG_ROW, "v + 1"),
                          [PROBE_VECTOR] = tile_probe(
                              arena, chains, LONG_ROW,
                              "max((((((v - 1) * v + 2) * 3 - v) * v + 4) * v - 5) * v + 6, v)"),
                          [PROBE_TRANSCENDENTAL] = tile_probe(arena, chains, LONG_ROW, "exp(v)"),
                          [PROBE_LONG_ROWS] = tile_probe(arena, chains, LONG_ROW,
                                                         "v - max(v, axis = 1) - sum(v, axis = 1)"),
                          [PROBE_SHORT_ROWS] = tile_probe(
                              arena, chains, SHORT_ROW, "v - max(v, axis = 1) - sum(v, axis = 1)"),
                          [PROBE_TALL_DOT] = dot_probe(arena, chains, TALL_ROWS),
                          [PROBE_FLAT_DOT] = dot_probe(arena, chains, FLAT_ROWS)},
              .footprints = {[PROBE_CACHE] = cache / 8,
                             [PROBE_PART_CACHED] = cache,
                             [PROBE_MEMORY] = 4 * cache,
                             [PROBE_CORE_MEMORY] = 4 * cache}};
  for (ProbeId id = PROBE_CACHE; id < PROBE_COUNT; id++)
    p.sources[id] = stream_probe(arena, p.footprints[id]);
  return p;
}

// The seconds for one unit that `whole` has beyond `explained`. Noise may hide the difference, so
// it is taken to be at least a small part of the whole.
static double unexplained(double whole, double explained, double units) {
  return fmax(whole - explained, 0.05 * whole) / units;
}

static void fit_vector_rates(Target *host, const double *seconds) {
  double elements = (double)TILE * TRIPS;
  double move = seconds[PROBE_MOVE] / elements;
  double op = unexplained(seconds[PROBE_VECTOR] / elements, move, CHAIN_OPS - 1);
  double access = unexplained(move, op, 2);
  host->vector_ops_per_second = 1 / op;
  host->moved_elements_per_second = 1 / access;
  host->transcendentals_per_second =
      1 / unexplained(seconds[PROBE_TRANSCENDENTAL] / elements, 2 * access, 1);
  double long_rows = seconds[PROBE_LONG_ROWS] / elements,
         short_rows = seconds[PROBE_SHORT_ROWS] / elements;
  double row = unexplained(short_rows, long_rows, 2.0 / SHORT_ROW - 2.0 / LONG_ROW);
  host->reduced_rows_per_second = 1 / row;
  host->reduced_elements_per_second =
      1 / unexplained(long_rows, 2 * (access + op + row / LONG_ROW), 2);
}

static void fit_dot_rates(Target *host, const double *seconds) {
  double tall = seconds[PROBE_TALL_DOT] / DOT_TRIPS, flat = seconds[PROBE_FLAT_DOT] / DOT_TRIPS;
  double side = DOT_SIDE, row = unexplained(tall, flat, TALL_ROWS - FLAT_ROWS);
  // Each row is also loaded, added to and stored.
  double around = side * (3 / host->moved_elements_per_second + 1 / host->vector_ops_per_second);
  host->f32_ops_per_second = 1 / unexplained(row, around, 2 * side * side);
  double loading = side * side / host->moved_elements_per_second;
  host->packed_elements_per_second = 1 / unexplained(flat, FLAT_ROWS * row + loading, side * side);
}

static void fit_memory_rates(Target *host, const Probes *p) {
  double per_byte[PROBE_COUNT] = {0};
  for (ProbeId id = PROBE_CACHE; id < PROBE_COUNT; id++)
    per_byte[id] = p->seconds[id] / (double)p->footprints[id];
  double hit = per_byte[PROBE_CACHE], miss = fmax(per_byte[PROBE_MEMORY], 1.01 * hit);
  host->cache_bytes_per_second = 1 / hit / (double)host->cores;
  // The cache that a kernel really gets is what explains the time of the middle footprint.
  double cached = fmin(fmax((miss - per_byte[PROBE_PART_CACHED]) / (miss - hit), 0), 1);
  double cache =
      fmax(cached * (double)p->footprints[PROBE_PART_CACHED], (double)p->footprints[PROBE_CACHE]);
  double still_cached = cache / (double)p->footprints[PROBE_MEMORY];
  host->cache_bytes = (int64_t)(cache / 4096) * 4096;
  host->memory_bytes_per_second = 1 / unexplained(miss, still_cached * hit, 1 - still_cached);
  host->core_memory_bytes_per_second =
      1 / unexplained(per_byte[PROBE_CORE_MEMORY], still_cached / host->cache_bytes_per_second,
                      1 - still_cached);
  host->link_bytes_per_second = host->core_memory_bytes_per_second / 2;
}

// Three digits are all that a measurement has.
static double rounded(double value) {
  double unit = pow(10, floor(log10(value)) - 2);
  return round(value / unit) * unit;
}

bool measure_host(Arena *arena, Target *host, KernelTimer timer, void *context) {
  Probes p = make_probes(arena, host);
  // Rounds keep a busy moment of the machine from spoiling any one rate.
  for (int pass = 0; pass < ROUNDS; pass++)
    for (ProbeId id = 0; id < PROBE_COUNT; id++) {
      double seconds = timer(context, p.sources[id], id == PROBE_CORE_MEMORY ? 1 : (int)host->cores,
                             SECONDS_PER_PROBE);
      if (seconds < 0) return false;
      if (pass == 0 || seconds < p.seconds[id]) p.seconds[id] = fmax(seconds, 1e-9);
    }
  host->launch_seconds = p.seconds[PROBE_LAUNCH];
  for (ProbeId id = PROBE_STEP; id < PROBE_COUNT; id++)
    p.seconds[id] = unexplained(p.seconds[id], host->launch_seconds, 1);
  host->step_seconds = p.seconds[PROBE_STEP] / STEPS;
  fit_vector_rates(host, p.seconds);
  fit_dot_rates(host, p.seconds);
  fit_memory_rates(host, &p);
  double *rates[] = {&host->f32_ops_per_second,
                     &host->vector_ops_per_second,
                     &host->transcendentals_per_second,
                     &host->moved_elements_per_second,
                     &host->packed_elements_per_second,
                     &host->reduced_elements_per_second,
                     &host->reduced_rows_per_second,
                     &host->cache_bytes_per_second,
                     &host->core_memory_bytes_per_second,
                     &host->memory_bytes_per_second,
                     &host->link_bytes_per_second,
                     &host->step_seconds,
                     &host->launch_seconds};
  for (int i = 0; i < COUNT_OF(rates); i++) *rates[i] = rounded(*rates[i]);
  host->measured = true;
  return true;
}
