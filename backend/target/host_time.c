// The time of a kernel on a CPU. A core runs its products and its vector code one after the other,
// while the prefetcher hides a part of its memory traffic behind them.
#include "backend/target/models.h"

#include "ir/query.h"

#include <math.h>

// The rates are those of f32. Narrower floats compute in it, and wider elements take more
// registers.
static double f32_equivalents(const Target *cpu, const Type *tile) {
  int64_t width =
      elem_bytes(tile->elem) > (int)sizeof(float) ? elem_bytes(tile->elem) : (int)sizeof(float);
  int64_t last = tile->dims[tile->rank - 1];
  // A column is walked along its rows.
  double row = last == 1 ? 1 : padded_length(last, cpu->vector_bytes / width);
  return (double)tile_elements(tile) / (double)last * row * (double)width / sizeof(float);
}

static double dot_seconds(const Target *cpu, const Op *dot) {
  const Type *left = op_arg(dot, 0)->type;
  double ops = 2 * f32_equivalents(cpu, op_result(dot)->type) * (double)left->dims[left->rank - 1];
  return ops / cpu->f32_ops_per_second +
         f32_equivalents(cpu, op_arg(dot, 1)->type) / cpu->packed_elements_per_second;
}

// Each result of a reduction along the last axis ends in a sum across the lanes of a register.
static double reduction_seconds(const Target *cpu, const Op *op) {
  const Type *tile = op_arg(op, 0)->type;
  bool along_rows = op->ints.count > 0 && op_int(op, 0) == tile->rank - 1;
  double rows = along_rows ? (double)tile_elements(tile) / (double)tile->dims[tile->rank - 1] : 1;
  return f32_equivalents(cpu, tile) / cpu->reduced_elements_per_second +
         rows / cpu->reduced_rows_per_second;
}

static void add_op_seconds(const void *target, const Op *op, double *seconds) {
  const Target *cpu = target;
  const OpInfo *info = op_info(op->code);
  if (info->cost == COST_DOT) {
    seconds[RESOURCE_MATRIX] += dot_seconds(cpu, op);
  } else if (info->cost == COST_REDUCE) {
    seconds[RESOURCE_VECTOR] += reduction_seconds(cpu, op);
  } else if (info->unit != UNIT_SCALAR && !moves_nothing(op)) {
    double rate = info->cost == COST_TRANSCENDENTAL ? cpu->transcendentals_per_second
                  : is_elementwise(op->code)        ? cpu->vector_ops_per_second
                                                    : cpu->moved_elements_per_second;
    seconds[RESOURCE_VECTOR] += f32_equivalents(cpu, largest_tile(op)) / rate;
  }
}

Prices host_prices(const Target *cpu) {
  return (Prices){cpu, add_op_seconds, 1 / cpu->cache_bytes_per_second,
                  1 / cpu->link_bytes_per_second};
}

double host_memory_rate(const Target *cpu, double threads) {
  return fmin(cpu->memory_bytes_per_second, threads * cpu->core_memory_bytes_per_second);
}

// The cache holds its share of the operands, and blocks that are fetched again mostly lie in it.
static double memory_seconds(const Target *cpu, const Cost *cost, double bytes, double threads) {
  double footprint = fmax((double)cost->memory->operand_bytes, 1);
  double missed = fmax(1 - (double)cpu->cache_bytes / footprint, 0);
  double from_memory = missed * fmin(bytes, known_figure(cost, FIGURE_BYTES_MIN));
  return from_memory / host_memory_rate(cpu, threads) +
         (bytes - from_memory) / (threads * cpu->cache_bytes_per_second);
}

Time host_time(const Target *cpu, const Cost *cost, int threads) {
  const Load *load = &cost->load;
  // Pins move nothing on a CPU.
  if (cost->f->kind == FUNCTION_PROGRAM) return (Time){0};
  double compute = load->seconds[RESOURCE_MATRIX] + load->seconds[RESOURCE_VECTOR];
  double share = busiest_share(cost, threads);
  if (cost->f->kind == FUNCTION_EXTERN) {
    compute = known_figure(cost, FIGURE_FLOPS) / cpu->f32_ops_per_second +
              known_figure(cost, FIGURE_TRANSCENDENTALS) / cpu->transcendentals_per_second;
    share = 1.0 / threads;
  }
  // The threads of a mesh take turns when there are more of them than cores.
  double mesh = (double)(device_count(cost->f) * core_count(cost->f));
  share *= fmax(mesh / (double)cpu->cores, 1);
  double bytes =
      fmax(load->seconds[RESOURCE_MEMORY] * cpu->cache_bytes_per_second + load->exposed_bytes,
           known_figure(cost, FIGURE_BYTES_ACCESSED));
  bool launches = share < 1 || mesh > 1;
  Time time = {
      .parts = {[BOUND_COMPUTE] = share * compute,
                [BOUND_MEMORY] = memory_seconds(cpu, cost, bytes * mesh, mesh / share),
                [BOUND_NETWORK] = share * load->seconds[RESOURCE_NETWORK],
                [BOUND_OVERHEAD] =
                    share * load->steps * cpu->step_seconds + load->delay_seconds +
                    (double)cost->runs * (launches ? cpu->launch_seconds : cpu->step_seconds)}};
  // Between a full overlap and none.
  time.seconds = hypot(time.parts[BOUND_COMPUTE], time.parts[BOUND_MEMORY]) +
                 time.parts[BOUND_NETWORK] + time.parts[BOUND_OVERHEAD];
  return time;
}
