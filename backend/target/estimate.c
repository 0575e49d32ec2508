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

bool moves_nothing(const Op *op) {
  return op->code == OP_BROADCAST || op->code == OP_RESHAPE || op->code == OP_SLICE ||
         op->code == OP_BITCAST;
}

static Prices prices_of(const Target *target) {
  return target->kind == TARGET_TPU ? tpu_prices(target) : host_prices(target);
}

static int working_threads(const Target *target, int threads) {
  return threads > 0 && threads < target->cores && target->kind != TARGET_TPU ? threads
                                                                              : (int)target->cores;
}

// Where a hint stands in for trips that data decides, the one trip that was priced is scaled to it.
static void scale_to_hints(Cost *cost) {
  if (cost->load.flops <= 0 || known_figure(cost, FIGURE_FLOPS) <= cost->load.flops) return;
  double scale = known_figure(cost, FIGURE_FLOPS) / cost->load.flops;
  cost->load.seconds[RESOURCE_MATRIX] *= scale;
  cost->load.seconds[RESOURCE_VECTOR] *= scale;
}

static void set_time(const Target *target, Cost *cost, int threads) {
  Time *time = &cost->time;
  if (!cost->is_exact[FIGURE_FLOPS]) scale_to_hints(cost);
  *time = target->kind == TARGET_TPU ? tpu_time(target, cost) : host_time(target, cost, threads);
  time->matrix_seconds = cost->load.seconds[RESOURCE_MATRIX];
  time->vector_seconds = cost->load.seconds[RESOURCE_VECTOR];
  VEC_EACH (call, cost->calls) {
    set_time(target, *call, threads);
    time->seconds += (*call)->time.seconds;
    time->matrix_seconds += (*call)->time.matrix_seconds;
    time->vector_seconds += (*call)->time.vector_seconds;
    for (Bound part = 0; part < BOUND_COUNT; part++) time->parts[part] += (*call)->time.parts[part];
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
  if (cost) set_time(target, cost, working_threads(target, threads));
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
  return rate * working_threads(target, threads);
}

double peak_bytes_per_second(const Target *target, int threads) {
  double workers = working_threads(target, threads);
  return target->kind == TARGET_TPU ? target->hbm_bytes_per_second * workers
                                    : host_memory_rate(target, workers);
}
