// The time of a kernel on a CPU. A core runs its products and its vector code one after the other,
// while prefetching hides a part of its memory traffic behind them.
#include "backend/target/host/model.h"

#include "ir/query.h"

#include <math.h>

enum { STRIP_BYTES = 8192 };

// These two are fitted to the benchmarks on one CPU. Written lines push others out of the cache
// sooner than clean ones.
#define WRITTEN_FOOTPRINT 1.5
#define MISSED_OVERLAP 0.8

double host_memory_rate(const Target *cpu, double threads) {
  return fmin(cpu->memory_bytes_per_second, threads * cpu->core_memory_bytes_per_second);
}

// `streamed_bytes_per_second` is that of all the cores.
static double streaming_rate(const Target *cpu, double threads) {
  return cpu->streamed_bytes_per_second * host_memory_rate(cpu, threads) /
         host_memory_rate(cpu, (double)cpu->cores);
}

// A sweep that does not fit loses more than its excess, since it evicts what it needs next.
static double missed_share(const Target *cpu, double footprint, double threads) {
  double cache = fmin(cpu->cache_bytes, threads * cpu->core_cache_bytes);
  return fmax(1 - pow(cache / fmax(footprint, 1), 2), 0);
}

// What stays in the cache from one call to the next depends on all that the entry touches.
static double missed_traffic(const Target *cpu, Traffic traffic, double runs, const Cost *entry,
                             double threads) {
  double own = (traffic.read + WRITTEN_FOOTPRINT * traffic.written) / fmax(runs, 1);
  double whole =
      fmin((double)entry->memory->operand_bytes, known_figure(entry, FIGURE_BYTES_ACCESSED));
  return traffic.lasting * missed_share(cpu, entry->calls.count ? fmax(whole, own) : own, threads) +
         (1 - traffic.lasting) * missed_share(cpu, own, threads);
}

static double memory_seconds(const Target *cpu, Traffic traffic, double missed, double threads) {
  // A write that is not streamed first reads its line.
  double first = traffic.read + traffic.written;
  double reading =
      missed * first / host_memory_rate(cpu, threads) +
      ((1 - missed) * first + traffic.again) / (threads * cpu->cache_bytes_per_second) +
      traffic.rows * cpu->row_seconds / threads;
  double writing = (traffic.streamed + missed * traffic.written) / streaming_rate(cpu, threads);
  // Reads and writes mostly travel apart, but a lone core waits for both with the same few buffers.
  return threads > 1 ? hypot(reading, writing) : reading + writing;
}

// Between a full overlap and none. Prefetching hides more of the cache's delay than of memory's.
static double overlapped(double compute, double memory, double missed) {
  double power = 2 - MISSED_OVERLAP * missed;
  return pow(pow(compute, power) + pow(memory, power), 1 / power);
}

// Its hints are all that is known of it.
static Time extern_work(const Target *cpu, const Cost *cost, Traffic *traffic) {
  double flops = known_figure(cost, FIGURE_FLOPS),
         bytes = known_figure(cost, FIGURE_BYTES_ACCESSED);
  *traffic = (Traffic){.read = fmin(bytes, known_figure(cost, FIGURE_BYTES_MIN)), .lasting = 1};
  traffic->again = bytes - traffic->read;
  return (Time){.flops = flops,
                .matrix_seconds = flops / cpu->f32_ops_per_second,
                .vector_seconds =
                    known_figure(cost, FIGURE_TRANSCENDENTALS) / cpu->transcendentals_per_second};
}

static Time one_core_work(const Target *cpu, const Cost *cost, Traffic *traffic) {
  if (cost->f->kind == FUNCTION_EXTERN) return extern_work(cpu, cost, traffic);
  Arena scratch = arena_like(cost->memory->found.arena);
  Bindings bindings = new_bindings(&scratch, cost->f, &cost->memory->arguments);
  Model m = {
      .cpu = cpu, .cost = cost, .reuse = plan_reuse(&scratch, cost->f), .bindings = &bindings};
  m.fusion = plan_fusion(&scratch, cost->f, m.reuse.kept);
  m.strips = plan_strips(&scratch, cost->f, &m.fusion, m.reuse.kept, STRIP_BYTES);
  m.demand = plan_demand(&scratch, cost->f, &m.reuse);
  Time time = kernel_work(&m);
  *traffic = kernel_traffic(&m, &scratch);
  arena_free(&scratch);
  return time;
}

Time host_time(const Target *cpu, const Cost *cost, const Cost *entry, int threads) {
  // Pins move nothing on a CPU.
  if (cost->f->kind == FUNCTION_PROGRAM) return (Time){0};
  const Load *load = &cost->load;
  Traffic traffic;
  Time time = one_core_work(cpu, cost, &traffic);
  // The threads of a mesh take turns when there are more of them than cores.
  double mesh = (double)(device_count(cost->f) * core_count(cost->f)), runs = (double)cost->runs;
  double share = cost->f->kind == FUNCTION_EXTERN ? 1.0 / threads : busiest_share(cost, threads);
  double work = time.matrix_seconds + time.vector_seconds + load->steps * cpu->step_seconds;
  // Too little work is not worth a second thread.
  if (work < runs * cpu->launch_seconds) share = 1;
  share *= fmax(mesh / (double)cpu->cores, 1);
  time.bytes = traffic.read + traffic.written + traffic.streamed + traffic.again;
  time.matrix_seconds *= share;
  time.vector_seconds *= share;
  time.parts[BOUND_COMPUTE] = time.matrix_seconds + time.vector_seconds;
  double missed = missed_traffic(cpu, traffic, runs, entry, mesh / share);
  time.parts[BOUND_MEMORY] = mesh * memory_seconds(cpu, traffic, missed, mesh / share);
  time.parts[BOUND_NETWORK] = share * load->seconds[RESOURCE_NETWORK];
  time.parts[BOUND_OVERHEAD] =
      share * load->steps * cpu->step_seconds + load->delay_seconds +
      runs * (share < 1 || mesh > 1 ? cpu->launch_seconds : cpu->step_seconds);
  time.seconds = overlapped(time.parts[BOUND_COMPUTE], time.parts[BOUND_MEMORY], missed) +
                 time.parts[BOUND_NETWORK] + time.parts[BOUND_OVERHEAD];
  return time;
}
