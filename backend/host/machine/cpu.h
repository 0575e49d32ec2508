// What the host back end knows of the CPU that it compiles for. llvm/target.h fills one in.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum Architecture { ARCHITECTURE_X86_64, ARCHITECTURE_AARCH64 } Architecture;

// Bits that one register of CPUID must have for the code to run.
typedef struct CpuidBits {
  uint32_t leaf, subleaf;
  uint32_t reg; // 0 to 3: eax, ebx, ecx, edx
  uint32_t bits;
} CpuidBits;

enum { MAX_CPUID_WORDS = 8 };

typedef struct Cpu {
  Architecture architecture;
  const char *triple, *name, *features; // as LLVM spells them
  bool is_cross;                        // its code cannot be loaded into this process

  int vector_bytes, vector_registers;
  bool has_fma;
  bool has_masks;         // AVX-512: masked accesses of every width cost no more than plain ones
  bool has_masked_access; // AVX: those of 4- and 8-byte elements are single instructions
  bool has_permute;       // PERMUTE of one register of 4-byte lanes is a single instruction
  bool has_f16_convert;   // between f16 and f32
  bool has_exponent_ops;  // SCALE, EXPONENT and MANTISSA
  // The forms of LANE_DOT, on vectors of `vector_bytes`.
  bool has_bf16_dot, has_i16_dot, has_i8_dot;
  // Typical of the family, never measured, so that a build does not depend on where it ran.
  int64_t l1_bytes, l2_bytes, l3_bytes;

  // What built code checks before it runs, for PK_ERR_CPU. On x86-64: these words of CPUID, and the
  // register state that the system must have enabled in XCR0. On AArch64: bits of AT_HWCAP.
  CpuidBits cpuid[MAX_CPUID_WORDS];
  int cpuid_count;
  uint64_t xcr0, hwcap;
} Cpu;

// LLVM's name for the CPU that every other one of the architecture can stand in for.
static inline const char *baseline_cpu_name(Architecture architecture) {
  return architecture == ARCHITECTURE_X86_64 ? "x86-64" : "generic";
}
