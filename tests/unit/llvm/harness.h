// Compiles a loop-level module for a named CPU and loads it, for the tests of code generation.
#pragma once

#include "backend/host/llvm/codegen.h"
#include "backend/host/llvm/jit.h"
#include "backend/host/llvm/target.h"
#include "backend/host/machine/emit.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

// CPUs whose code runs here, with and without FMA, masks and f16 instructions.
static inline StringList runnable_cpus(Arena *arena) {
  StringList names = {0};
  VEC_PUSH(arena, names, "native");
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    VEC_PUSH(arena, names, "x86-64-v3");
  if (__builtin_cpu_supports("sse4.2")) VEC_PUSH(arena, names, "x86-64-v2");
#endif
  return names;
}

static inline Module *module_for(Arena *arena, const char *cpu_name) {
  Compiler *c = new_compiler(arena);
  c->verify_each_pass = true;
  const char *problem = NULL;
  const Cpu *cpu = describe_cpu(arena, cpu_name, NULL, &problem);
  assert_non_null(cpu);
  return new_module(c, cpu);
}

static inline Jit *load_module(const Module *module) {
  Compiler *c = module->c;
  Text object = {.arena = c->arena};
  Jit *jit = generate_code(module, (Bitcode){0}, FORMAT_OBJECT, &object)
                 ? load_object(c, &object, (StringList){0})
                 : NULL;
  if (!jit) fail_msg("%s", c->diagnostics->list.items[0]->message);
  return jit;
}

// Applies an element-wise operation to arrays whose length is a multiple of its lanes.
typedef void (*ArrayFunction)(int64_t length, const void *x, const void *y, void *out);

typedef struct Application {
  OpCode code;
  Elem from, to; // `to` is read by conversions only
  int lanes;
  const Scalar *fixed_y; // a constant second argument, or NULL
} Application;

static inline bool is_binary(OpCode code) {
  TypeRule rule = op_info(code)->rule;
  return rule >= RULE_BINARY_NUMERIC && rule <= RULE_COMPARE;
}

// Gives the function's name.
static inline const char *define_application(Module *module, Application a) {
  const char *name = arena_printf(module->c->arena, "apply%d", module->definitions.count);
  Builder builder = define_function(module, name, LINKAGE_EXPORTED, NO_LOC), *b = &builder;
  Value *length = add_function_param(b, ELEM_I64, "length"), *arrays[3], *args[2];
  for (int i = 0; i < 3; i++) arrays[i] = add_function_param(b, ELEM_POINTER, NULL);
  Nest loop = open_for(b, m_index(b, 0), length, a.lanes, 0, NULL);
  int count = is_binary(a.code) ? 2 : 1;
  for (int i = 0; i < count; i++)
    args[i] = m_read(b, m_element(b, arrays[i], a.from, loop.counter), a.from, a.lanes, NULL);
  if (a.fixed_y) args[1] = m_splat(b, constant(b->c, *a.fixed_y), a.lanes);
  Value *result = build_elementwise(b, a.code, a.to, count, args);
  m_write(b, m_element(b, arrays[2], elem_of(result), loop.counter), result, NULL);
  close_nest(b, &loop, 0, NULL);
  return name;
}

// SplitMix64.
static inline uint64_t next_random(uint64_t *state) {
  uint64_t z = *state += 0x9e3779b97f4a7c15;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return z ^ z >> 31;
}
