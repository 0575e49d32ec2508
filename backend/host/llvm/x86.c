// Translates the operations that stand for single x86 instructions. Each takes one full register,
// or for SCALE, EXPONENT and MANTISSA any vector of 16, 32 or 64 bytes.
#include "backend/host/llvm/translate.h"

static int vector_bits(const Value *x) { return 8 * lanes_of(x) * elem_bytes(elem_of(x)); }

static LLVMValueRef arg_as(const Translator *t, const Op *op, int index, LLVMTypeRef elem,
                           int lanes) {
  return LLVMBuildBitCast(t->builder, llvm_arg(t, op, index), llvm_lanes_type(elem, lanes), "");
}

static LLVMValueRef lane_dot(const Translator *t, const Op *op) {
  int bits = vector_bits(op_result(op)), lanes = lanes_of(op_result(op));
  LLVMValueRef sums = llvm_arg(t, op, 0);
  Elem elem = elem_of(op_arg(op, 1));
  if (elem == ELEM_I16) { // LLVM joins the two into `vpdpwssd` where there is one
    const char *name = bits == 512   ? "llvm.x86.avx512.pmaddw.d.512"
                       : bits == 256 ? "llvm.x86.avx2.pmadd.wd"
                                     : "llvm.x86.sse2.pmadd.wd";
    LLVMValueRef pairs =
        call_intrinsic(t, name, NULL, LLVM_VALUES(llvm_arg(t, op, 1), llvm_arg(t, op, 2)));
    return LLVMBuildAdd(t->builder, sums, pairs, "");
  }
  bool is_float = elem == ELEM_BF16;
  LLVMTypeRef part = is_float ? LLVMBFloatTypeInContext(t->context) : llvm_int_type(t, 32);
  int parts = is_float ? 2 * lanes : lanes;
  const char *name = arena_printf(t->arena, "llvm.x86.%s.%d",
                                  is_float ? "avx512bf16.dpbf16ps" : "avx512.vpdpbusd", bits);
  LLVMValueRef x = arg_as(t, op, 1, part, parts), y = arg_as(t, op, 2, part, parts);
  return call_intrinsic(t, name, NULL, LLVM_VALUES(sums, x, y));
}

static LLVMValueRef exponent_op(const Translator *t, const Op *op, const char *instruction) {
  // GETMANT's choice: the interval [0.75, 1.5), no sign, and NaN for a negative number.
  enum { MANTISSA_FORM = 0xf, CURRENT_ROUNDING = 4 };
  const Value *result = op_result(op);
  LLVMValueRef args[5];
  int count = 0;
  VEC_EACH (arg, op->args) args[count++] = llvm_value(t, *arg);
  if (op->code == OP_MANTISSA) args[count++] = llvm_i32(t, MANTISSA_FORM);
  args[count++] = LLVMConstNull(llvm_type(t, result->type));
  args[count++] = LLVMConstAllOnes(llvm_int_type(t, lanes_of(result) == 16 ? 16 : 8));
  if (vector_bits(result) == 512) args[count++] = llvm_i32(t, CURRENT_ROUNDING);
  const char *name = arena_printf(t->arena, "llvm.x86.avx512.mask.%s.%s.%d", instruction,
                                  elem_of(result) == ELEM_F32 ? "ps" : "pd", vector_bits(result));
  return call_intrinsic(t, name, NULL, count, args);
}

static const char *permute_intrinsic(const Cpu *cpu, int lane_bytes, int bits) {
  if (cpu->has_permute && lane_bytes == 4 && bits == 256) return "llvm.x86.avx2.permd";
  if (!cpu->has_masks || bits != 512) return NULL;
  switch (lane_bytes) {
  case 2: return "llvm.x86.avx512.permvar.hi.512";
  case 4: return "llvm.x86.avx512.permvar.si.512";
  case 8: return "llvm.x86.avx512.permvar.di.512";
  default: return NULL;
  }
}

static LLVMValueRef permute(const Translator *t, const Op *op) {
  const Value *table = op_arg(op, 0);
  int lanes = lanes_of(table), lane_bytes = elem_bytes(elem_of(table));
  const char *name = permute_intrinsic(t->cpu, lane_bytes, vector_bits(table));
  if (!name || op_result(op)->type != table->type) return NULL;
  LLVMValueRef bits = arg_as(t, op, 0, llvm_int_type(t, 8 * lane_bytes), lanes);
  LLVMValueRef positions =
      LLVMBuildIntCast2(t->builder, llvm_arg(t, op, 1), LLVMTypeOf(bits), false, "");
  LLVMValueRef picked = call_intrinsic(t, name, NULL, LLVM_VALUES(bits, positions));
  return LLVMBuildBitCast(t->builder, picked, llvm_type(t, table->type), "");
}

LLVMValueRef translate_x86_op(const Translator *t, const Op *op) {
  switch (op->code) {
  case OP_LANE_DOT: return lane_dot(t, op);
  case OP_SCALE: return exponent_op(t, op, "scalef");
  case OP_EXPONENT: return exponent_op(t, op, "getexp");
  case OP_MANTISSA: return exponent_op(t, op, "getmant");
  default: return permute(t, op);
  }
}
