// Describes CPUs. Code is compiled for the baseline of its architecture plus the features that are
// listed here, and only scheduled for the named CPU, so what it checks at run time is exactly what
// it may use.
#include "backend/host/llvm/target.h"

#include "ir/support/text.h"

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>
#include <string.h>

#ifdef __aarch64__
#define THIS_ARCHITECTURE ARCHITECTURE_AARCH64
#else
#define THIS_ARCHITECTURE ARCHITECTURE_X86_64
#endif

enum { EAX, EBX, ECX, EDX };

// FEATURE(id, LLVM's name, CPUID leaf, subleaf, register, bit)
#define X86_FEATURES(FEATURE)                                                                      \
  FEATURE(SSE3, "sse3", 1, 0, ECX, 0)                                                              \
  FEATURE(SSSE3, "ssse3", 1, 0, ECX, 9)                                                            \
  FEATURE(FMA, "fma", 1, 0, ECX, 12)                                                               \
  FEATURE(SSE4_1, "sse4.1", 1, 0, ECX, 19)                                                         \
  FEATURE(SSE4_2, "sse4.2", 1, 0, ECX, 20)                                                         \
  FEATURE(POPCNT, "popcnt", 1, 0, ECX, 23)                                                         \
  FEATURE(AVX, "avx", 1, 0, ECX, 28)                                                               \
  FEATURE(F16C, "f16c", 1, 0, ECX, 29)                                                             \
  FEATURE(BMI, "bmi", 7, 0, EBX, 3)                                                                \
  FEATURE(AVX2, "avx2", 7, 0, EBX, 5)                                                              \
  FEATURE(BMI2, "bmi2", 7, 0, EBX, 8)                                                              \
  FEATURE(AVX512F, "avx512f", 7, 0, EBX, 16)                                                       \
  FEATURE(AVX512DQ, "avx512dq", 7, 0, EBX, 17)                                                     \
  FEATURE(AVX512BW, "avx512bw", 7, 0, EBX, 30)                                                     \
  FEATURE(AVX512VL, "avx512vl", 7, 0, EBX, 31)                                                     \
  FEATURE(VBMI, "avx512vbmi", 7, 0, ECX, 1)                                                        \
  FEATURE(VNNI, "avx512vnni", 7, 0, ECX, 11)                                                       \
  FEATURE(FP16, "avx512fp16", 7, 0, EDX, 23)                                                       \
  FEATURE(AVX_VNNI, "avxvnni", 7, 1, EAX, 4)                                                       \
  FEATURE(BF16, "avx512bf16", 7, 1, EAX, 5)

enum {
#define AS_POSITION(id, ...) POSITION_##id,
  X86_FEATURES(AS_POSITION)
};

enum {
#define AS_BIT(id, ...) id = 1 << POSITION_##id,
  X86_FEATURES(AS_BIT)
};

enum {
  V2 = SSE3 | SSSE3 | SSE4_1 | SSE4_2 | POPCNT,
  V3 = V2 | AVX | F16C | FMA | AVX2 | BMI | BMI2,
  V4 = V3 | AVX512F | AVX512DQ | AVX512BW | AVX512VL,
};

static const struct {
  const char *name;
  CpuidBits cpuid;
} x86_features[] = {
#define AS_ROW(id, name, leaf, subleaf, reg, bit) {name, {leaf, subleaf, reg, 1U << (bit)}},
    X86_FEATURES(AS_ROW)};

typedef struct Family {
  Architecture architecture;
  unsigned features;
  const char *names;
} Family;

static const Family families[] = {
#define CPUS(architecture, features, names) {ARCHITECTURE_##architecture, features, names},
#include "backend/host/llvm/cpus.def"
#undef CPUS
};

static const Family *find_family(Architecture architecture, const char *name) {
  for (int i = 0; i < COUNT_OF(families); i++)
    if (families[i].architecture == architecture && has_word(families[i].names, name))
      return &families[i];
  return NULL;
}

static unsigned native_x86_features(Arena *arena) {
  char *found = LLVMGetHostCPUFeatures();
  const char *list = arena_printf(arena, "%s,", found);
  LLVMDisposeMessage(found);
  unsigned features = 0;
  for (int i = 0; i < COUNT_OF(x86_features); i++)
    if (strstr(list, arena_printf(arena, "+%s,", x86_features[i].name))) features |= 1U << i;
  // Parts of AVX-512 are of no use without the rest.
  return (features & V4) == V4 ? features : features & (V3 | AVX_VNNI);
}

static const char *native_name(Arena *arena) {
  char *found = LLVMGetHostCPUName();
  const char *name = arena_printf(arena, "%s", found);
  LLVMDisposeMessage(found);
  return find_family(THIS_ARCHITECTURE, name) ? name : baseline_cpu_name(THIS_ARCHITECTURE);
}

static void require_cpuid(Cpu *cpu, CpuidBits need) {
  for (int i = 0; i < cpu->cpuid_count; i++) {
    CpuidBits *word = &cpu->cpuid[i];
    if (word->leaf == need.leaf && word->subleaf == need.subleaf && word->reg == need.reg) {
      word->bits |= need.bits;
      return;
    }
  }
  cpu->cpuid[cpu->cpuid_count++] = need;
}

static void describe_x86(Arena *arena, Cpu *cpu, unsigned features) {
  bool avx = features & AVX, avx512 = features & AVX512F;
  Text list = {.arena = arena};
  text_put(&list, avx512 ? "+sse2,+evex512" : "+sse2");
  for (int i = 0; i < COUNT_OF(x86_features); i++) {
    if (!(features >> i & 1)) continue;
    text_printf(&list, ",+%s", x86_features[i].name);
    require_cpuid(cpu, x86_features[i].cpuid);
  }
  if (avx) require_cpuid(cpu, (CpuidBits){1, 0, ECX, 1U << 27}); // OSXSAVE: XCR0 can be read
  cpu->xcr0 = avx512 ? 0xe6 : avx ? 0x6 : 0;
  cpu->features = text_string(&list);
  cpu->vector_bytes = avx512 ? 64 : avx ? 32 : 16;
  cpu->vector_registers = avx512 ? 32 : 16;
  cpu->has_fma = features & FMA;
  cpu->has_masks = cpu->has_exponent_ops = avx512;
  cpu->has_masked_access = avx;
  cpu->has_permute = features & AVX2;
  cpu->has_f16_convert = features & F16C;
  cpu->has_bf16_dot = features & BF16;
  cpu->has_i16_dot = !avx || (features & AVX2);
  cpu->has_i8_dot = features & (avx512 ? VNNI : AVX_VNNI);
  cpu->l1_bytes = same_string(cpu->name, "znver5") || (features & FP16) ? 48 << 10 : 32 << 10;
  cpu->l2_bytes = avx512 ? 1 << 20 : starts_with(cpu->name, "znver") ? 512 << 10 : 256 << 10;
  cpu->l3_bytes = avx512 ? 32 << 20 : 16 << 20;
}

static void describe_aarch64(Cpu *cpu) {
  cpu->features = "+neon,+fp-armv8";
  cpu->hwcap = 0x3; // HWCAP_FP and HWCAP_ASIMD
  cpu->vector_bytes = 16;
  cpu->vector_registers = 32;
  cpu->has_fma = cpu->has_f16_convert = true;
  cpu->l1_bytes = 64 << 10;
  cpu->l2_bytes = 1 << 20;
  cpu->l3_bytes = 16 << 20;
}

// Takes `x86_64-linux-gnu`, `aarch64-unknown-linux-gnu` and the like.
static bool parse_triple(Arena *arena, const char *triple, Architecture *architecture) {
  const char *dash = strchr(triple, '-');
  if (!dash || !(ends_with(dash, "-linux-gnu") || ends_with(dash, "-linux"))) return false;
  const char *first = arena_string(arena, triple, (size_t)(dash - triple));
  *architecture = has_word("aarch64 arm64", first) ? ARCHITECTURE_AARCH64 : ARCHITECTURE_X86_64;
  return has_word("aarch64 arm64 x86_64 amd64", first);
}

const Cpu *describe_cpu(Arena *arena, const char *name, const char *triple, const char **problem) {
  Cpu *cpu = NEW(arena, Cpu);
  cpu->architecture = THIS_ARCHITECTURE;
  if (triple && !parse_triple(arena, triple, &cpu->architecture)) {
    *problem = arena_printf(
        arena, "unknown triple `%s`; there are `x86_64-linux-gnu` and `aarch64-linux-gnu`", triple);
    return NULL;
  }
  bool x86 = cpu->architecture == ARCHITECTURE_X86_64;
  cpu->triple = x86 ? "x86_64-unknown-linux-gnu" : "aarch64-unknown-linux-gnu";
  cpu->is_cross = cpu->architecture != THIS_ARCHITECTURE;
  if (!name) name = "native";
  bool native = same_string(name, "native") && !cpu->is_cross;
  if (same_string(name, "native") || same_string(name, "generic"))
    name = native ? native_name(arena) : baseline_cpu_name(cpu->architecture);
  const Family *family = find_family(cpu->architecture, name);
  if (!family) {
    *problem = arena_printf(arena, "unknown CPU `%s` for %s; use `native`, or a name such as %s",
                            name, x86 ? "x86-64" : "AArch64",
                            x86 ? "`x86-64-v3` or `znver4`" : "`generic` or `neoverse-v2`");
    return NULL;
  }
  cpu->name = name;
  if (x86)
    describe_x86(arena, cpu, native ? native_x86_features(arena) : family->features);
  else
    describe_aarch64(cpu);
  return cpu;
}
