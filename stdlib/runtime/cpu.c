// Finds out whether this CPU can run the product's code, with instructions that every CPU has.
#include "cpu.h"

#if defined(__x86_64__)
static uint32_t cpuid(uint32_t leaf, uint32_t subleaf, uint64_t reg) {
  uint32_t words[4];
  __asm__ volatile("cpuid"
                   : "=a"(words[0]), "=b"(words[1]), "=c"(words[2]), "=d"(words[3])
                   : "a"(leaf), "c"(subleaf));
  return words[reg];
}

// The registers that the system saves, and so lets programs use.
static uint64_t enabled_state(void) {
  const uint32_t has_xgetbv = 1U << 27;
  if (!(cpuid(1, 0, 2) & has_xgetbv)) return 0;
  uint32_t low, high;
  __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
  return (uint64_t)high << 32 | low;
}

static bool has_features(const PkCpu *cpu) {
  for (int64_t i = 0; i < cpu->word_count; i++) {
    uint32_t leaf = (uint32_t)cpu->words[i].leaf, subleaf = (uint32_t)cpu->words[i].subleaf;
    if (leaf > cpuid(leaf & 0x80000000, 0, 0)) return false;
    if (cpu->words[i].bits & ~(uint64_t)cpuid(leaf, subleaf, cpu->words[i].reg)) return false;
  }
  return !(cpu->xcr0 & ~enabled_state());
}
#else
static bool has_features(const PkCpu *cpu) { return !(cpu->hwcap & ~getauxval(AT_HWCAP)); }
#endif

bool pk_cpu_suffices(const PkCpu *cpu) {
  // CPUID takes microseconds in a virtual machine. A product is built for one CPU throughout.
  static atomic_bool suffices;
  if (atomic_load_explicit(&suffices, memory_order_relaxed)) return true;
  if (!has_features(cpu)) return false;
  atomic_store_explicit(&suffices, true, memory_order_relaxed);
  return true;
}
