// The LLVM forms of the loop level's types and values.
#include "backend/host/llvm/translate.h"

#include <string.h>

LLVMTypeRef llvm_int_type(const Translator *t, int bits) {
  return LLVMIntTypeInContext(t->context, (unsigned)bits);
}

LLVMTypeRef llvm_lanes_type(LLVMTypeRef elem, int lanes) {
  return lanes == 1 ? elem : LLVMVectorType(elem, (unsigned)lanes);
}

LLVMTypeRef llvm_elem_type(const Translator *t, Elem elem) {
  switch (elem) {
  case ELEM_BOOL: return llvm_int_type(t, 1);
  case ELEM_F32: return LLVMFloatTypeInContext(t->context);
  case ELEM_F64: return LLVMDoubleTypeInContext(t->context);
  case ELEM_POINTER: return LLVMPointerTypeInContext(t->context, 0);
  default: return llvm_int_type(t, 8 * elem_bytes(elem));
  }
}

LLVMTypeRef llvm_type(const Translator *t, const Type *type) {
  int lanes = type->kind == TYPE_VECTOR ? (int)type->dims[0] : 1;
  return llvm_lanes_type(llvm_elem_type(t, type->elem), lanes);
}

LLVMValueRef llvm_scalar(const Translator *t, Scalar scalar) {
  int width = scalar.elem == ELEM_BOOL ? 1 : 8 * elem_bytes(scalar.elem);
  LLVMValueRef bits = LLVMConstInt(llvm_int_type(t, width), scalar.bits, false);
  LLVMTypeRef type = llvm_elem_type(t, scalar.elem);
  return scalar.elem == ELEM_POINTER ? LLVMConstIntToPtr(bits, type) : LLVMConstBitCast(bits, type);
}

LLVMValueRef llvm_int(const Translator *t, LLVMTypeRef type, int64_t value) {
  if (LLVMGetTypeKind(type) != LLVMVectorTypeKind) return LLVMConstInt(type, (uint64_t)value, true);
  unsigned count = LLVMGetVectorSize(type);
  LLVMValueRef *lanes = NEW_ARRAY(t->arena, LLVMValueRef, count);
  for (unsigned i = 0; i < count; i++) lanes[i] = llvm_int(t, LLVMGetElementType(type), value);
  return LLVMConstVector(lanes, count);
}

LLVMValueRef llvm_i32(const Translator *t, int64_t value) {
  return llvm_int(t, llvm_int_type(t, 32), value);
}

LLVMValueRef llvm_value(const Translator *t, const Value *value) {
  return is_constant(value) ? llvm_scalar(t, value->constant) : t->values[value->id];
}

LLVMValueRef llvm_arg(const Translator *t, const Op *op, int index) {
  return llvm_value(t, op_arg(op, index));
}

LLVMValueRef call_intrinsic(const Translator *t, const char *name, LLVMTypeRef *overloads,
                            int count, LLVMValueRef *args) {
  size_t overload_count = 0;
  while (overloads && overloads[overload_count]) overload_count++;
  unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
  LLVMValueRef callee = LLVMGetIntrinsicDeclaration(t->module, id, overloads, overload_count);
  return LLVMBuildCall2(t->builder, LLVMGlobalGetValueType(callee), callee, args, (unsigned)count,
                        "");
}
