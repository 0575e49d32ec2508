// A target is data: the limits and rates of a chip or a CPU. The built-in chips are JSON files in
// the same form as a user's.
#pragma once

#include "ir/compiler.h"

#include <jansson.h>

typedef enum TargetKind { TARGET_TPU, TARGET_HOST, TARGET_INTERP } TargetKind;

// Sizes and rates are those of one core, but for a CPU's memory and cache, which its cores share.
typedef struct Target {
  const char *name;
  TargetKind kind;
  int64_t cores;
  double vector_ops_per_second, transcendentals_per_second;
  double step_seconds; // the fixed cost of a step
  double link_bytes_per_second;
  double bf16_ops_per_second, int8_ops_per_second; // of `dot`; the second may be 0: no such rate

  // Of a TPU.
  int64_t vmem_bytes, vmem_default_bytes, smem_bytes, cmem_bytes, hbm_bytes;
  int64_t matrix_units, matrix_size;
  double hbm_bytes_per_second;

  // Of a CPU.
  bool measured;
  int64_t vector_bytes;
  double cache_bytes, core_cache_bytes; // of the last level: what all cores get, and one alone
  double f32_ops_per_second;            // of `dot`
  double scalar_ops_per_second;
  double moved_elements_per_second;    // by loads and stores, near the core
  double shuffled_elements_per_second; // across the lanes of registers
  double packed_elements_per_second;   // of the right operand of `dot`
  double reduced_elements_per_second, reduced_rows_per_second;
  double memory_bytes_per_second, core_memory_bytes_per_second, cache_bytes_per_second;
  double streaming_from_bytes; // an output of this size is written past the cache
  double streamed_bytes_per_second;
  double row_seconds;    // to start on a run of bytes that is far from the last
  double copy_seconds;   // to start a copy and wait for it
  double launch_seconds; // of a kernel on several threads
} Target;

// What the rates of `host` and `interp` are worked out from. A 0 stands for a common value.
typedef struct HostCpu {
  int cores, vector_bytes;
  bool has_fma, has_bf16_dot, has_i8_dot;
  double hertz;
  int64_t cache_bytes; // the last level
} HostCpu;

// `host`, `interp` and the chips, then NULL.
extern const char *const TARGET_NAMES[];

bool is_builtin_target(const char *name);
// A built-in target, or else the file at that path. Gives NULL after [io] or [input].
Target *load_target(Compiler *c, const char *name, const HostCpu *cpu);
// `origin` names the file in messages. Gives NULL after [input].
Target *target_from_json(Compiler *c, const json_t *json, const char *origin);
// The caller owns the result.
json_t *target_json(const Target *target);
// One line, for the list of targets.
const char *target_summary(Arena *arena, const Target *target);
