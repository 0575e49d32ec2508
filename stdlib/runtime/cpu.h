// What differs between architectures: the CPU check and the floating-point mode.
#pragma once

#include "abi.h"
#include "system.h"

bool pk_cpu_suffices(const PkCpu *cpu);

#if defined(__x86_64__)
// Round to nearest, keep subnormals, and trap nothing. The low bits only record what has happened.
enum { PK_DEFAULT_MODE = 0x1f80, PK_MODE_FLAGS = 0x3f };

static inline uint64_t pk_float_mode(void) {
  uint32_t mode;
  __asm__ volatile("stmxcsr %0" : "=m"(mode));
  return mode;
}

static inline void pk_set_float_mode(uint64_t mode) {
  uint32_t word = (uint32_t)mode;
  __asm__ volatile("ldmxcsr %0" : : "m"(word) : "memory");
}

static inline void pk_pause(void) { __asm__ volatile("pause"); }
#else
enum { PK_DEFAULT_MODE = 0, PK_MODE_FLAGS = 0 };

static inline uint64_t pk_float_mode(void) {
  uint64_t mode;
  __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}

static inline void pk_set_float_mode(uint64_t mode) {
  __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory");
}

static inline void pk_pause(void) { __asm__ volatile("yield"); }
#endif

static inline bool pk_is_default_mode(uint64_t mode) {
  return (mode & ~(uint64_t)PK_MODE_FLAGS) == PK_DEFAULT_MODE;
}

// Gives the thread's mode, for pk_restore_float_mode.
static inline uint64_t pk_use_default_float_mode(void) {
  uint64_t mode = pk_float_mode();
  if (!pk_is_default_mode(mode)) pk_set_float_mode(PK_DEFAULT_MODE);
  return mode;
}

static inline void pk_restore_float_mode(uint64_t mode) {
  if (!pk_is_default_mode(mode)) pk_set_float_mode(mode);
}
