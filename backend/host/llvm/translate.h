// Translates the loop level to LLVM IR, one operation at a time, once the hard ones are expanded.
// Bools are i1 in registers, f16 and bf16 are i16, and no value is ever undef or poison.
#pragma once

#include "backend/host/machine/emit.h"
#include "backend/host/machine/module.h"

#include <llvm-c/Core.h>

typedef struct Translator {
  Arena *arena;
  const Cpu *cpu;
  LLVMContextRef context;
  LLVMModuleRef module;
  LLVMBuilderRef builder;
  // Of the function at hand.
  LLVMValueRef function;
  LLVMValueRef *values; // by id
  bool is_huge;
} Translator;

// translate.c: functions and control flow.
LLVMModuleRef translate_module(LLVMContextRef context, const Module *module);

// values.c: types, constants and intrinsics.
LLVMTypeRef llvm_int_type(const Translator *t, int bits);
LLVMTypeRef llvm_lanes_type(LLVMTypeRef elem, int lanes); // a scalar for one lane
LLVMTypeRef llvm_elem_type(const Translator *t, Elem elem);
LLVMTypeRef llvm_type(const Translator *t, const Type *type);
LLVMValueRef llvm_scalar(const Translator *t, Scalar scalar);
// Of an integer type, or in each lane of a vector of one.
LLVMValueRef llvm_int(const Translator *t, LLVMTypeRef type, int64_t value);
LLVMValueRef llvm_i32(const Translator *t, int64_t value);
LLVMValueRef llvm_value(const Translator *t, const Value *value);
LLVMValueRef llvm_arg(const Translator *t, const Op *op, int index);

#define LLVM_VALUES(...) COUNT_OF(((LLVMValueRef[]){__VA_ARGS__})), ((LLVMValueRef[]){__VA_ARGS__})
// `overloads` ends with NULL, or is NULL for an intrinsic that has none.
#define OVERLOADS(...) ((LLVMTypeRef[]){__VA_ARGS__, NULL})
LLVMValueRef call_intrinsic(const Translator *t, const char *name, LLVMTypeRef *overloads,
                            int count, LLVMValueRef *args);

// The operations without control flow, by group. Each gives the result, if there is one.
LLVMValueRef translate_arithmetic(const Translator *t, const Op *op);
LLVMValueRef translate_memory_op(const Translator *t, const Op *op);
LLVMValueRef translate_lane_op(const Translator *t, const Op *op);
// LANE_DOT, SCALE, EXPONENT and MANTISSA; and PERMUTE, or NULL where no instruction fits it.
LLVMValueRef translate_x86_op(const Translator *t, const Op *op);
