// Prices a CPU's arithmetic. The rates are those of f32: narrower types mostly compute at its
// width, and wider ones take more registers.
#include "backend/target/host/model.h"

#include "backend/host/tiles/dot/product.h"

#include <math.h>

// A tile of this size does not stay in the first-level cache beside what it is made from.
enum { NEAR_BYTES = 16384 };

typedef struct Pricing {
  Time time;
  const Run *run; // the latest passes that go together, a strip at a time
} Pricing;

static double f32_widths(Elem elem) { return fmax((double)elem_bytes(elem) / sizeof(float), 1); }

static double f32_equivalents(const Type *tile) {
  return (double)tile_elements(tile) * f32_widths(tile->elem);
}

static double dot_rate(const Target *cpu, Elem elem) {
  if (elem == ELEM_BF16) return cpu->bf16_ops_per_second;
  if (elem == ELEM_I8 && cpu->int8_ops_per_second >= 1) return cpu->int8_ops_per_second;
  return cpu->f32_ops_per_second / f32_widths(elem);
}

// Each result of a reduction along the last axis ends in a sum across the lanes of a register.
static double reduction_seconds(const Target *cpu, const Op *op) {
  const Type *tile = op_arg(op, 0)->type;
  int last = tile->rank - 1;
  double elements = f32_equivalents(tile);
  bool along_rows = op->ints.count == 0 || op_int(op, 0) == last;
  if (op->code == OP_CUMSUM)
    return elements /
           (along_rows ? cpu->shuffled_elements_per_second : cpu->moved_elements_per_second);
  double rows = along_rows ? (double)tile_elements(op_result(op)->type) : 0;
  double passes = op->code == OP_ARGMAX || op->code == OP_ARGMIN ? 3 : 1;
  return passes *
         (elements / cpu->reduced_elements_per_second + rows / cpu->reduced_rows_per_second);
}

// The time of a transcendental over that of `exp`, in generated code.
static double exp_equivalents(OpCode code) {
  switch (code) {
  case OP_EXPM1:
  case OP_ERF: return 1.5;
  case OP_RSQRT:
  case OP_SIGMOID:
  case OP_TANH: return 1.8;
  case OP_LOG1P:
  case OP_SIN:
  case OP_COS: return 2.2;
  case OP_POW: return 10;
  default: return 1;
  }
}

static bool joins_a_multiply(const Op *op) {
  if ((op->code != OP_ADD && op->code != OP_SUB) || !elem_is_float(op_result(op)->type->elem))
    return false;
  VEC_EACH (arg, op->args)
    if ((*arg)->op && (*arg)->op->code == OP_MUL) return true;
  return false;
}

static double elementwise_seconds(const Target *cpu, const Op *op) {
  if (joins_a_multiply(op)) return 0;
  Elem elem = op_result(op)->type->elem;
  double elements = f32_equivalents(largest_tile(op));
  if (op_info(op->code)->cost == COST_TRANSCENDENTAL)
    return elements * exp_equivalents(op->code) / cpu->transcendentals_per_second;
  const Op *divisor = op->code == OP_DIV ? op_arg(op, 1)->op : NULL;
  bool by_reciprocal = elem_is_float(elem) && divisor && divisor->code == OP_BROADCAST;
  return elements * (by_reciprocal ? 1 : instruction_count(op->code, elem)) /
         cpu->vector_ops_per_second;
}

// A slice with a step is shuffled into place, and a column moves one element at a time.
static double move_seconds(const Target *cpu, const Type *tile, const Op *slice) {
  double rate = cpu->moved_elements_per_second;
  if (slice && (slice->code == OP_SLICE || slice->code == OP_INSERT)) {
    const Type *whole = op_arg(slice, 0)->type;
    int last = whole->rank - 1;
    const Value *count = slice_count(slice, last);
    if (op_int(slice, last) > 1) rate = 3 * cpu->shuffled_elements_per_second;
    if (is_constant(count) && constant_int(count) == 1 && whole->dims[last] != 1)
      rate = cpu->shuffled_elements_per_second / 2;
  }
  return f32_equivalents(tile) / rate;
}

// One run of anything but a product, on the whole of its tiles.
static double vector_seconds(const Target *cpu, const Op *op) {
  if (op_info(op->code)->rule == RULE_COPY)
    return cpu->copy_seconds +
           2 * fmax(f32_equivalents(op_arg(op, 0)->type), 0) / cpu->moved_elements_per_second;
  if (op_info(op->code)->cost == COST_REDUCE) return reduction_seconds(cpu, op);
  if (is_elementwise(op->code) || op->code == OP_PRNG_BITS) return elementwise_seconds(cpu, op);
  const Type *tile = op->results.count ? op_result(op)->type : largest_tile(op);
  switch (op->code) {
  case OP_GATHER: return 2 * f32_equivalents(tile) / cpu->shuffled_elements_per_second;
  case OP_TRANSPOSE:
  case OP_REPACK: return f32_equivalents(tile) / 3 / cpu->shuffled_elements_per_second;
  case OP_INSERT: return move_seconds(cpu, VEC_LAST(op->args)->type, op);
  case OP_LOAD:
  case OP_STORE: return move_seconds(cpu, tile, op_arg(op, 0)->op);
  case OP_ROLL:
  case OP_CONCAT:
  case OP_REPEAT: return move_seconds(cpu, tile, NULL);
  default: return 0;
  }
}

static double dot_flops(const Op *dot) {
  const Type *left = op_arg(dot, 0)->type;
  return 2 * (double)tile_elements(op_result(dot)->type) * (double)left->dims[left->rank - 1];
}

// With no plan at hand: for choosing between branches, and for timelines.
static void add_op_seconds(const void *target, const Op *op, double *seconds) {
  const Target *cpu = target;
  if (op->code == OP_DOT)
    seconds[RESOURCE_MATRIX] += dot_flops(op) / dot_rate(cpu, op_arg(op, 0)->type->elem);
  else if (op_info(op->code)->unit != UNIT_SCALAR)
    seconds[RESOURCE_VECTOR] += vector_seconds(cpu, op);
}

Prices host_prices(const Target *cpu) {
  return (Prices){cpu, add_op_seconds, 0, 1 / cpu->link_bytes_per_second};
}

// How many steps share one computation of a value that is kept.
static double sharing_steps(const Model *m, const Value *value) {
  const Reuse *reuse = &m->reuse;
  AxisSet axes = dependence(reuse, value);
  int place = repeats_next_step(reuse, axes)    ? reuse->grid->axes.count - 1
              : repeats_next_chain(reuse, axes) ? reuse->parallel_count - 1
                                                : -1;
  return place < 0 ? 1 : known_length(m, reuse->grid->axes.items[reuse->order[place]].length);
}

// A product stops where its operands hold only padding.
static double depth_share(const Model *m, const Value *left) {
  const Op *load = left->op;
  const Buffer *block =
      load && load->code == OP_LOAD ? find_buffer(m->cost->memory, op_arg(load, 0)) : NULL;
  return block && block->window ? inside_share(m, block->window, block->rank - 1) : 1;
}

static void add_dot(const Model *m, const Op *dot, double runs, Time *time) {
  const Target *cpu = m->cpu;
  const Value *result = op_result(dot), *right = op_arg(dot, 1);
  int last = result->type->rank - 1;
  int64_t columns = result->type->dims[last];
  double rows = (double)result->type->dims[last - 1] * needed_length_share(m, result, last - 1);
  runs *= depth_share(m, op_arg(dot, 0));
  double flops = runs * needed_share(m, result) * dot_flops(dot);
  time->flops += flops;
  // These are plain reductions, with nothing packed.
  if (rows <= THIN_ROWS || columns <= 2) {
    time->matrix_seconds +=
        flops / 2 * f32_widths(right->type->elem) / cpu->reduced_elements_per_second;
    return;
  }
  double filled =
      (double)columns / padded_length(columns, cpu->vector_bytes / (int64_t)sizeof(float));
  double packed =
      runs / sharing_steps(m, right) * needed_share(m, right) * f32_equivalents(right->type);
  time->matrix_seconds +=
      flops / filled / dot_rate(cpu, right->type->elem) + packed / cpu->packed_elements_per_second;
}

static bool is_pass_of(const Run *run, const Op *op) {
  for (int i = 0; run && i < run->passes.count; i++)
    if (run->passes.items[i] == op) return true;
  return false;
}

// A tile that is not computed inside its reader's loops is written, and read back.
static double buffer_seconds(const Model *m, const Run *run, const Op *op) {
  const Value *tile = op_result(op);
  if (!is_tile(tile) || m->fusion.values[tile->id].deferred) return 0;
  double elements = f32_equivalents(tile->type), bytes = elements * sizeof(float);
  bool is_near = bytes <= NEAR_BYTES || is_pass_of(run, op);
  return 2 * (elements / m->cpu->moved_elements_per_second +
              (is_near ? 0 : bytes / m->cpu->cache_bytes_per_second));
}

// By the next step, the blocks have pushed a kept tile out of the first-level cache.
static double kept_read_seconds(const Model *m, const Op *op) {
  double bytes = 0;
  VEC_EACH (arg, op->args)
    if (is_tile(*arg) && m->reuse.kept[(*arg)->id])
      bytes += f32_equivalents((*arg)->type) * sizeof(float);
  return bytes / m->cpu->cache_bytes_per_second;
}

static void price_op(const Model *m, const Op *op, double runs, void *context) {
  Pricing *pricing = context;
  Time *time = &pricing->time;
  if (map_get_pointer(&m->strips, op)) pricing->run = map_get_pointer(&m->strips, op);
  const OpInfo *info = op_info(op->code);
  if (op->code == OP_DOT) add_dot(m, op, runs, time);
  if (!is_priced(op)) time->vector_seconds += runs / m->cpu->scalar_ops_per_second;
  if (info->rule == RULE_COPY) time->vector_seconds += runs * vector_seconds(m->cpu, op);
  if (op->code == OP_DOT || !largest_tile(op) || info->unit == UNIT_SCALAR) return;
  const Value *tile =
      op->results.count && info->cost != COST_REDUCE ? op_result(op) : op_arg(op, 0);
  bool is_kept = op->results.count && m->reuse.kept[op_result(op)->id];
  runs *= needed_share(m, tile) / (is_kept ? sharing_steps(m, op_result(op)) : 1);
  time->vector_seconds += runs * (vector_seconds(m->cpu, op) + kept_read_seconds(m, op));
  if (info->cost == COST_VECTOR || info->cost == COST_REDUCE)
    time->flops += runs * (double)tile_elements(tile->type);
  if (op->results.count) time->vector_seconds += runs * buffer_seconds(m, pricing->run, op);
}

Time kernel_work(const Model *m) {
  Pricing pricing = {0};
  visit_runs(m, price_op, &pricing);
  return pricing.time;
}
