// Translates the operations that make vectors and move their lanes.
#include "backend/host/llvm/translate.h"

static LLVMValueRef constant_lanes(const Translator *t, Elem elem, const IntList *bits) {
  LLVMValueRef *lanes = NEW_ARRAY(t->arena, LLVMValueRef, bits->count);
  for (int i = 0; i < bits->count; i++)
    lanes[i] = llvm_scalar(t, (Scalar){elem, (uint64_t)bits->items[i]});
  return LLVMConstVector(lanes, (unsigned)bits->count);
}

static LLVMValueRef splat(const Translator *t, LLVMValueRef x, LLVMTypeRef type) {
  LLVMValueRef unused = LLVMGetPoison(type);
  LLVMValueRef first = LLVMBuildInsertElement(t->builder, unused, x, llvm_i32(t, 0), "");
  LLVMValueRef zeros = LLVMConstNull(LLVMVectorType(llvm_int_type(t, 32), LLVMGetVectorSize(type)));
  return LLVMBuildShuffleVector(t->builder, first, unused, zeros, "");
}

static LLVMValueRef permute_by_lane(const Translator *t, const Op *op, LLVMTypeRef type) {
  LLVMBuilderRef b = t->builder;
  LLVMValueRef table = llvm_arg(t, op, 0), positions = llvm_arg(t, op, 1);
  positions = LLVMBuildAnd(b, positions,
                           llvm_int(t, LLVMTypeOf(positions), lanes_of(op_arg(op, 0)) - 1), "");
  if (lanes_of(op_result(op)) == 1) return LLVMBuildExtractElement(b, table, positions, "");
  LLVMValueRef result = LLVMConstNull(type);
  for (int i = 0; i < lanes_of(op_result(op)); i++) {
    LLVMValueRef lane = llvm_i32(t, i), position = LLVMBuildExtractElement(b, positions, lane, "");
    result = LLVMBuildInsertElement(b, result, LLVMBuildExtractElement(b, table, position, ""),
                                    lane, "");
  }
  return result;
}

static LLVMValueRef reinterpret(const Translator *t, const Op *op, LLVMTypeRef type) {
  LLVMValueRef x = llvm_arg(t, op, 0);
  if (elem_of(op_arg(op, 0)) == ELEM_POINTER)
    x = LLVMBuildPtrToInt(t->builder, x, llvm_int_type(t, 64), "");
  if (elem_of(op_result(op)) != ELEM_POINTER) return LLVMBuildBitCast(t->builder, x, type, "");
  return LLVMBuildIntToPtr(t->builder, LLVMBuildBitCast(t->builder, x, llvm_int_type(t, 64), ""),
                           type, "");
}

LLVMValueRef translate_lane_op(const Translator *t, const Op *op) {
  LLVMTypeRef type = llvm_type(t, op_result(op)->type);
  if (op->code == OP_LANES) return constant_lanes(t, elem_of(op_result(op)), &op->ints);
  LLVMValueRef x = llvm_arg(t, op, 0);
  switch (op->code) {
  case OP_SPLAT: return splat(t, x, type);
  case OP_SHUFFLE:
    return LLVMBuildShuffleVector(t->builder, x, llvm_arg(t, op, 1),
                                  constant_lanes(t, ELEM_I32, &op->ints), "");
  case OP_PERMUTE: {
    LLVMValueRef direct = translate_x86_op(t, op);
    return direct ? direct : permute_by_lane(t, op, type);
  }
  case OP_GET_LANE: return LLVMBuildExtractElement(t->builder, x, llvm_arg(t, op, 1), "");
  case OP_SET_LANE:
    return LLVMBuildInsertElement(t->builder, x, llvm_arg(t, op, 2), llvm_arg(t, op, 1), "");
  case OP_ANY_LANE:
    return call_intrinsic(t, "llvm.vector.reduce.or", OVERLOADS(LLVMTypeOf(x)), LLVM_VALUES(x));
  default: return reinterpret(t, op, type);
  }
}
