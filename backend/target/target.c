// The built-in targets: the chips' files, and a CPU's rates as its description suggests them.
#include "backend/target/target.h"

#include "ir/analysis/cost/units.h"
#include "ir/support/files.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

enum { MAX_FILE_BYTES = 1 << 20, CPU_TARGETS = 2 };

extern const unsigned char peak_chip_v4[], peak_chip_v5e[], peak_chip_v5p[], peak_chip_v6e[],
    peak_chip_7x[];

const char *const TARGET_NAMES[] = {"host",    "interp",  "tpu-v4", "tpu-v5e",
                                    "tpu-v5p", "tpu-v6e", "tpu-7x", NULL};
static const unsigned char *const CHIP_FILES[] = {peak_chip_v4, peak_chip_v5e, peak_chip_v5p,
                                                  peak_chip_v6e, peak_chip_7x};

static int builtin_index(const char *name) {
  for (int i = 0; TARGET_NAMES[i]; i++)
    if (same_string(name, TARGET_NAMES[i])) return i;
  return -1;
}

bool is_builtin_target(const char *name) { return builtin_index(name) >= 0; }

// A core that issues two vector operations a cycle, with memory that is typical of a desktop.
static Target cpu_target(const char *name, TargetKind kind, const HostCpu *cpu) {
  int64_t vector_bytes = cpu->vector_bytes > 0 ? cpu->vector_bytes : 16;
  double hertz = cpu->hertz > 0 ? cpu->hertz : 3e9;
  double lane_cycles = hertz * (double)vector_bytes / sizeof(float);
  double cache = cpu->cache_bytes > 0 ? (double)cpu->cache_bytes : 8 << 20;
  double products = lane_cycles * (cpu->has_fma ? 4 : 2);
  return (Target){.name = name,
                  .kind = kind,
                  .cores = cpu->cores > 0 ? cpu->cores : 1,
                  .vector_bytes = vector_bytes,
                  .cache_bytes = cache,
                  .core_cache_bytes = cache,
                  .f32_ops_per_second = products,
                  .bf16_ops_per_second = products * (cpu->has_bf16_dot ? 2 : 1),
                  .int8_ops_per_second = products * (cpu->has_i8_dot ? 4 : 1),
                  .vector_ops_per_second = lane_cycles * 1.5,
                  .transcendentals_per_second = lane_cycles / 8,
                  .scalar_ops_per_second = hertz * 3,
                  .moved_elements_per_second = lane_cycles,
                  .shuffled_elements_per_second = lane_cycles / 6,
                  .packed_elements_per_second = lane_cycles / 4,
                  .reduced_elements_per_second = lane_cycles / 2,
                  .reduced_rows_per_second = hertz / 4,
                  .cache_bytes_per_second = 60e9,
                  .core_memory_bytes_per_second = 20e9,
                  .memory_bytes_per_second = 50e9,
                  .streamed_bytes_per_second = 40e9,
                  .streaming_from_bytes = cache / 2,
                  .row_seconds = 10e-9,
                  .link_bytes_per_second = 10e9,
                  .step_seconds = 2e-9,
                  .copy_seconds = 50e-9,
                  .launch_seconds = 2e-6};
}

static Target *parse_target(Compiler *c, const char *text, size_t length, const char *origin) {
  json_error_t fault;
  json_t *json = json_loadb(text, length, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &fault);
  if (!json) {
    add_help(report_error(c->diagnostics, CODE_INPUT, NO_LOC,
                          "the target file %s is not valid JSON: line %d, column %d: %s", origin,
                          fault.line, fault.column, fault.text),
             "start from what `pkc targets tpu-v5e` prints");
    return NULL;
  }
  Target *target = target_from_json(c, json, origin);
  json_decref(json);
  return target;
}

static Target *read_target(Compiler *c, const char *path) {
  Text contents = {.arena = c->arena};
  int fault = read_file(path, MAX_FILE_BYTES, &contents);
  if (fault) {
    report_error(c->diagnostics, fault == EFBIG ? CODE_INPUT : CODE_IO, NO_LOC,
                 "cannot read the target file %s: %s", path, strerror(fault));
    return NULL;
  }
  const char *text = text_string(&contents), *byte_order_mark = "\xEF\xBB\xBF";
  size_t skipped = starts_with(text, byte_order_mark) ? strlen(byte_order_mark) : 0;
  return parse_target(c, text + skipped, contents.length - skipped, path);
}

Target *load_target(Compiler *c, const char *name, const HostCpu *cpu) {
  int index = builtin_index(name);
  if (index < 0) return read_target(c, name);
  if (index >= CPU_TARGETS) {
    const char *file = (const char *)CHIP_FILES[index - CPU_TARGETS];
    return parse_target(c, file, strlen(file), name);
  }
  Target *target = NEW(c->arena, Target);
  *target = cpu_target(TARGET_NAMES[index], index == 0 ? TARGET_HOST : TARGET_INTERP, cpu);
  return target;
}

const char *target_summary(Arena *arena, const Target *target) {
  const char *cores =
      arena_printf(arena, "%" PRId64 " %s", target->cores, target->cores == 1 ? "core" : "cores");
  if (target->kind == TARGET_INTERP) return "the checking interpreter";
  if (target->kind == TARGET_HOST)
    return arena_printf(arena, "compiled code on %s with %" PRId64 "-bit vectors", cores,
                        8 * target->vector_bytes);
  return arena_printf(arena, "%s; a core has %s of VMEM, %s of bf16 and %s of HBM at %s", cores,
                      bytes_text(arena, target->vmem_bytes),
                      metric_text(arena, target->bf16_ops_per_second, "op/s"),
                      metric_text(arena, (double)target->hbm_bytes, "B"),
                      metric_text(arena, target->hbm_bytes_per_second, "B/s"));
}
