// Counts an entry at a target's prices, and gives each call its time.
#include "backend/target/models.h"

#include <math.h>

double busiest_share(const Cost *cost, double workers) {
  double chains = cost->runs > 0 ? cost->load.chains / (double)cost->runs : 0;
  return chains > 1 ? ceil(chains / workers) / chains : 1;
}

double padded_length(int64_t length, int64_t unit) {
  return ceil((double)length / (double)unit) * (double)unit;
}

double known_figure(const Cost *cost, Figure figure) {
  return cost->figures[figure] == NO_FIGURE ? 0 : (double)cost->figures[figure];
}

static Prices prices_of(const Target *target) {
  return target->kind == TARGET_TPU ? tpu_prices(target) : host_prices(target);
}

int working_cores(const Target *target, int threads) {
  return threads > 0 && threads < target->cores && target->kind != TARGET_TPU ? threads
                                                                              : (int)target->cores;
}

double hint_scale(const Cost *cost) {
  bool is_hinted = cost->f->kind == FUNCTION_KERNEL && cost->load.flops > 0;
  return is_hinted ? fmax(known_figure(cost, FIGURE_FLOPS) / cost->load.flops, 1) : 1;
}

static void add_time(Time *total, const Time *part) {
  total->seconds += part->seconds;
  total->matrix_seconds += part->matrix_seconds;
  total->vector_seconds += part->vector_seconds;
  total->flops += part->flops;
  total->bytes += part->bytes;
  for (Bound i = 0; i < BOUND_COUNT; i++) total->parts[i] += part->parts[i];
}

static void set_time(const Target *target, Cost *cost, const Cost *entry, int threads) {
  Time *time = &cost->time;
  *time =
      target->kind == TARGET_TPU ? tpu_time(target, cost) : host_time(target, cost, entry, threads);
  VEC_EACH (call, cost->calls) {
    set_time(target, *call, entry, threads);
    add_time(time, &(*call)->time);
  }
  if (target->kind == TARGET_TPU) {
    time->flops = known_figure(cost, FIGURE_FLOPS);
    time->bytes = known_figure(cost, FIGURE_BYTES_ACCESSED);
  }
  time->bound = BOUND_OVERHEAD;
  for (Bound part = 0; part < BOUND_COUNT; part++)
    if (time->parts[part] > time->parts[time->bound]) time->bound = part;
}

Cost *estimate_cost(Compiler *c, const Target *target, const Function *f,
                    const Arguments *arguments, int threads, const Ledger *counted) {
  Prices prices = prices_of(target);
  CostOptions options = {
      .padded = target->kind == TARGET_TPU, .prices = &prices, .counted = counted};
  Cost *cost = compute_cost(c, f, arguments, &options);
  if (cost) set_time(target, cost, cost, working_cores(target, threads));
  return cost;
}

double op_seconds(const Target *target, const Op *op) {
  double seconds[RESOURCE_COUNT] = {0};
  if (largest_tile(op)) prices_of(target).add_op_seconds(target, op, seconds);
  return seconds[RESOURCE_MATRIX] + seconds[RESOURCE_VECTOR];
}

double peak_flops_per_second(const Target *target, int threads) {
  double rate =
      target->kind == TARGET_TPU ? target->bf16_ops_per_second : target->f32_ops_per_second;
  return rate * working_cores(target, threads);
}

double peak_bytes_per_second(const Target *target, int threads) {
  double workers = working_cores(target, threads);
  return target->kind == TARGET_TPU ? target->hbm_bytes_per_second * workers
                                    : host_memory_rate(target, workers);
}
