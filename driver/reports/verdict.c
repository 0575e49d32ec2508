// Says what limits an entry, and what would help.
#include "driver/reports/formats.h"

#include "ir/query.h"

#include <math.h>

enum { FEW_STEPS = 16 };

static const char *compute_verdict(Arena *arena, const Report *report, const Cost *cost) {
  const Time *time = &cost->time;
  double rate = time->flops / time->seconds;
  if (time->matrix_seconds >= time->vector_seconds)
    return arena_printf(arena,
                        "Limited by compute, mostly matrix products: %s, %.0f%% of the %s peak.",
                        metric_text(arena, rate, "flop/s"),
                        100 * rate / peak_flops_per_second(report->target, report->threads),
                        report->target->kind == TARGET_TPU ? "bf16" : "f32");
  if (cost->figures[FIGURE_FLOPS] == 0 && cost->figures[FIGURE_TRANSCENDENTALS] == 0)
    return "Limited by compute, all of it loads, stores, shuffles and scalar code.";
  return arena_printf(arena, "Limited by compute, mostly %s.",
                      cost->figures[FIGURE_TRANSCENDENTALS] > 0 ? "vector and transcendental work"
                                                                : "vector work");
}

static const char *memory_verdict(Arena *arena, const Report *report, const Cost *cost) {
  double bytes = cost->time.bytes,
         repeats = bytes / fmax((double)cost->figures[FIGURE_BYTES_MIN], 1);
  const char *remedy = cost->calls.count == 0               ? "larger blocks"
                       : report->target->kind == TARGET_TPU ? "fused calls, pins or larger blocks"
                                                            : "fused calls or larger blocks";
  const char *advice = "Each byte moves about once, so only narrower types or fusion would help.";
  if (repeats >= 1.5)
    advice = arena_printf(arena, "That is %s times the operands: %s would move less.",
                          metric_text(arena, repeats, ""), remedy);
  return arena_printf(arena, "Limited by memory: it moves %s at %s. %s",
                      bytes_text(arena, (int64_t)fmin(bytes, 9e18)),
                      metric_text(arena, bytes / cost->time.seconds, "B/s"), advice);
}

static const char *limit_text(Arena *arena, const Report *report, const Cost *cost) {
  int64_t steps = cost->figures[FIGURE_STEPS];
  switch (cost->time.bound) {
  case BOUND_COMPUTE: return compute_verdict(arena, report, cost);
  case BOUND_MEMORY: return memory_verdict(arena, report, cost);
  case BOUND_NETWORK:
    return arena_printf(arena, "Limited by the network: a device sends %s at %s.",
                        bytes_text(arena, cost->figures[FIGURE_REMOTE_BYTES]),
                        metric_text(arena, report->target->link_bytes_per_second, "B/s"));
  default:
    if (2 * cost->load.delay_seconds > cost->time.seconds)
      return "Limited by overhead: it mostly waits in `delay`.";
    if (steps < FEW_STEPS)
      return "Limited by overhead: there is too little work to outweigh starting it.";
    return arena_printf(
        arena, "Limited by overhead: each of %s steps does too little. Larger blocks would help.",
        count_text(arena, steps));
  }
}

const char *verdict_text(Arena *arena, const Report *report, const Cost *cost) {
  if (!has_time(cost))
    return "Data decides how long it runs. Give its tables and params, or a `cost` hint.";
  if (cost->time.seconds <= 0 || (cost->figures[FIGURE_STEPS] == 0 && cost->exact))
    return "It has no steps.";
  const char *limit = limit_text(arena, report, cost);
  int cores = working_cores(report->target, report->threads);
  bool idles = cost->f->kind == FUNCTION_KERNEL && cost->f->mesh.count == 0 &&
               cost->figures[FIGURE_STEPS] >= FEW_STEPS && cost->load.chains < cores;
  if (!idles) return limit;
  return arena_printf(arena,
                      "%s Its chains fill only %.0f of %d cores: a parallel axis would help.",
                      limit, cost->load.chains, cores);
}
