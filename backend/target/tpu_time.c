// The time of a kernel on a TPU. Each step takes the longest of its matrix-unit, vector-unit, HBM
// and link times, plus a fixed cost; the first fetch and the last write overlap nothing.
#include "backend/target/models.h"

#include <math.h>

enum { F32_PASSES = 6 };

// Whether an operation on tiles only renames elements that another reads in place.
static bool moves_nothing(const Op *op) {
  return op->code == OP_BROADCAST || op->code == OP_RESHAPE || op->code == OP_SLICE ||
         op->code == OP_BITCAST;
}

static double dot_rate(const Target *chip, Elem elem) {
  if (elem == ELEM_BF16) return chip->bf16_ops_per_second;
  if (elem_bytes(elem) == 1 && chip->int8_ops_per_second >= 1) return chip->int8_ops_per_second;
  return chip->bf16_ops_per_second / F32_PASSES;
}

static double dot_seconds(const Target *chip, const Op *dot) {
  const Type *left = op_arg(dot, 0)->type, *result = op_result(dot)->type;
  int last = result->rank - 1;
  double ops = 2 * padded_length(result->dims[last - 1], chip->matrix_size) *
               padded_length(result->dims[last], chip->matrix_size) *
               padded_length(left->dims[last], chip->matrix_size);
  return ops * (double)(result->rank == 3 ? result->dims[0] : 1) / dot_rate(chip, left->elem);
}

// The lanes of all the registers that a tile takes, full or not.
static double register_lanes(const Type *tile) {
  double lanes =
      padded_length(tile->dims[tile->rank - 1], tile->rank == 1 ? SUBLANES * LANES : LANES);
  for (int axis = 0; axis < tile->rank - 1; axis++)
    lanes *= padded_length(tile->dims[axis], axis == tile->rank - 2 ? SUBLANES : 1);
  return lanes;
}

static void add_op_seconds(const void *target, const Op *op, double *seconds) {
  const Target *chip = target;
  Unit unit = op_info(op->code)->unit;
  if (unit == UNIT_MATRIX) {
    seconds[RESOURCE_MATRIX] += dot_seconds(chip, op);
  } else if (unit != UNIT_SCALAR && unit != UNIT_DMA && !moves_nothing(op)) {
    // The transcendental and cross-lane units each take one register a cycle.
    double rate =
        unit == UNIT_VECTOR ? chip->vector_ops_per_second : chip->transcendentals_per_second;
    seconds[RESOURCE_VECTOR] += register_lanes(largest_tile(op)) / rate;
  }
}

Prices tpu_prices(const Target *chip) {
  return (Prices){chip, add_op_seconds, 1 / chip->hbm_bytes_per_second,
                  1 / chip->link_bytes_per_second};
}

Time tpu_time(const Target *chip, const Cost *cost) {
  Load load = cost->load;
  if (cost->f->kind == FUNCTION_EXTERN) {
    load.seconds[RESOURCE_MATRIX] = known_figure(cost, FIGURE_FLOPS) / chip->bf16_ops_per_second;
    load.seconds[RESOURCE_VECTOR] =
        known_figure(cost, FIGURE_TRANSCENDENTALS) / chip->transcendentals_per_second;
  }
  load.seconds[RESOURCE_MATRIX] *= hint_scale(cost);
  load.seconds[RESOURCE_VECTOR] *= hint_scale(cost);
  // Steps whose work varies with their indices overlap only in sum.
  double busy = load.busy_seconds;
  for (int resource = 0; resource < RESOURCE_COUNT; resource++)
    busy = fmax(busy, load.seconds[resource]);
  double share = busiest_share(cost, (double)chip->cores);
  double exposed = load.exposed_bytes / chip->hbm_bytes_per_second;
  double overhead = load.steps * chip->step_seconds + load.delay_seconds;
  double compute = fmax(load.seconds[RESOURCE_MATRIX], load.seconds[RESOURCE_VECTOR]);
  return (Time){.seconds = share * (busy + exposed + overhead),
                .parts = {[BOUND_COMPUTE] = share * compute,
                          [BOUND_MEMORY] = share * (load.seconds[RESOURCE_MEMORY] + exposed),
                          [BOUND_NETWORK] = share * load.seconds[RESOURCE_NETWORK],
                          [BOUND_OVERHEAD] = share * overhead},
                .matrix_seconds = share * load.seconds[RESOURCE_MATRIX],
                .vector_seconds = share * load.seconds[RESOURCE_VECTOR]};
}
