// Translates the element-wise operations that are left after expansion. No instruction gets a
// fast-math flag: what may fuse has been fused already, the same way wherever the code is inlined.
#include "backend/host/llvm/translate.h"

typedef struct Opcodes {
  LLVMOpcode for_float, for_signed, for_unsigned;
} Opcodes;

static const Opcodes binary_opcodes[OP_COUNT] = {
    [OP_ADD] = {LLVMFAdd, LLVMAdd, LLVMAdd},
    [OP_SUB] = {LLVMFSub, LLVMSub, LLVMSub},
    [OP_MUL] = {LLVMFMul, LLVMMul, LLVMMul},
    [OP_DIV] = {.for_float = LLVMFDiv},
    [OP_QUOTIENT] = {.for_signed = LLVMSDiv, LLVMUDiv},
    [OP_REMAINDER] = {LLVMFRem, LLVMSRem, LLVMURem},
    [OP_AND] = {.for_signed = LLVMAnd, LLVMAnd},
    [OP_OR] = {.for_signed = LLVMOr, LLVMOr},
    [OP_XOR] = {.for_signed = LLVMXor, LLVMXor},
};

static const struct {
  LLVMRealPredicate for_float;
  LLVMIntPredicate for_signed, for_unsigned;
} predicates[OP_COUNT] = {
    [OP_EQ] = {LLVMRealOEQ, LLVMIntEQ, LLVMIntEQ},
    [OP_NE] = {LLVMRealUNE, LLVMIntNE, LLVMIntNE},
    [OP_LT] = {LLVMRealOLT, LLVMIntSLT, LLVMIntULT},
    [OP_LE] = {LLVMRealOLE, LLVMIntSLE, LLVMIntULE},
    [OP_GT] = {LLVMRealOGT, LLVMIntSGT, LLVMIntUGT},
    [OP_GE] = {LLVMRealOGE, LLVMIntSGE, LLVMIntUGE},
};

static const struct {
  const char *for_float, *for_signed, *for_unsigned;
} intrinsics[OP_COUNT] = {
    [OP_MIN] = {"llvm.minimum", "llvm.smin", "llvm.umin"},
    [OP_MAX] = {"llvm.maximum", "llvm.smax", "llvm.umax"},
    [OP_FLOOR] = {.for_float = "llvm.floor"},
    [OP_CEIL] = {.for_float = "llvm.ceil"},
    [OP_ROUND] = {.for_float = "llvm.roundeven"},
    [OP_SQRT] = {.for_float = "llvm.sqrt"},
};

static bool is_signed(Elem elem) { return elem_is_integer(elem) && elem_is_signed(elem); }

#define FOR_ELEM(row, elem)                                                                        \
  (elem_is_float(elem) ? (row).for_float : is_signed(elem) ? (row).for_signed : (row).for_unsigned)

static LLVMValueRef compare(const Translator *t, const Op *op, LLVMValueRef x, LLVMValueRef y) {
  Elem elem = elem_of(op_arg(op, 0));
  if (elem_is_float(elem))
    return LLVMBuildFCmp(t->builder, predicates[op->code].for_float, x, y, "");
  LLVMIntPredicate predicate =
      is_signed(elem) ? predicates[op->code].for_signed : predicates[op->code].for_unsigned;
  return LLVMBuildICmp(t->builder, predicate, x, y, "");
}

// A count that is too large would make poison in LLVM; here it shifts every bit out.
static LLVMValueRef shift(const Translator *t, const Op *op, LLVMValueRef x, LLVMValueRef count) {
  Elem elem = elem_of(op_result(op));
  LLVMTypeRef type = LLVMTypeOf(x);
  LLVMValueRef most = llvm_int(t, type, 8 * elem_bytes(elem) - 1);
  LLVMValueRef fits = LLVMBuildICmp(t->builder, LLVMIntULE, count, most, "");
  if (op->code == OP_SHR && is_signed(elem))
    return LLVMBuildAShr(t->builder, x, LLVMBuildSelect(t->builder, fits, count, most, ""), "");
  LLVMOpcode opcode = op->code == OP_SHL ? LLVMShl : LLVMLShr;
  LLVMValueRef shifted = LLVMBuildBinOp(t->builder, opcode, x, count, "");
  return LLVMBuildSelect(t->builder, fits, shifted, LLVMConstNull(type), "");
}

// Else LLVM would move operations across a conversion into f16, where they run lane by lane.
static LLVMValueRef opaque(const Translator *t, LLVMValueRef x) {
  return call_intrinsic(t, "llvm.arithmetic.fence", OVERLOADS(LLVMTypeOf(x)), LLVM_VALUES(x));
}

// What is left of CONVERT: to and from integers without saturation, and f16 where the CPU has it.
static LLVMValueRef convert(const Translator *t, const Op *op, LLVMValueRef x) {
  LLVMBuilderRef b = t->builder;
  Elem from = elem_of(op_arg(op, 0)), to = elem_of(op_result(op));
  LLVMTypeRef type = llvm_type(t, op_result(op)->type);
  LLVMTypeRef half = llvm_lanes_type(LLVMHalfTypeInContext(t->context), lanes_of(op_result(op)));
  if (from == ELEM_F16)
    return opaque(t, LLVMBuildFPExt(b, LLVMBuildBitCast(b, x, half, ""), type, ""));
  if (to == ELEM_F16)
    return LLVMBuildBitCast(b, LLVMBuildFPTrunc(b, opaque(t, x), half, ""), type, "");
  if (elem_is_float(from)) return LLVMBuildFPCast(b, x, type, "");
  if (!elem_is_float(to)) return LLVMBuildIntCast2(b, x, type, is_signed(from), "");
  return LLVMBuildCast(b, is_signed(from) ? LLVMSIToFP : LLVMUIToFP, x, type, "");
}

static LLVMValueRef absolute(const Translator *t, Elem elem, LLVMValueRef x) {
  LLVMTypeRef *overloads = OVERLOADS(LLVMTypeOf(x));
  if (elem_is_float(elem)) return call_intrinsic(t, "llvm.fabs", overloads, LLVM_VALUES(x));
  if (!is_signed(elem)) return x;
  LLVMValueRef lowest_is_poison = llvm_scalar(t, bool_scalar(false));
  return call_intrinsic(t, "llvm.abs", overloads, LLVM_VALUES(x, lowest_is_poison));
}

static LLVMValueRef multiply_add(const Translator *t, LLVMValueRef *args) {
  if (t->cpu->has_fma)
    return call_intrinsic(t, "llvm.fma", OVERLOADS(LLVMTypeOf(args[0])), 3, args);
  return LLVMBuildFAdd(t->builder, LLVMBuildFMul(t->builder, args[0], args[1], ""), args[2], "");
}

LLVMValueRef translate_arithmetic(const Translator *t, const Op *op) {
  LLVMBuilderRef b = t->builder;
  LLVMValueRef args[3] = {NULL};
  for (int i = 0; i < op->args.count; i++) args[i] = llvm_arg(t, op, i);
  LLVMValueRef x = args[0], y = args[1];
  Elem elem = elem_of(op_result(op));
  LLVMTypeRef type = llvm_type(t, op_result(op)->type);

  LLVMOpcode opcode = FOR_ELEM(binary_opcodes[op->code], elem);
  if (opcode) return LLVMBuildBinOp(b, opcode, x, y, "");
  const char *intrinsic = FOR_ELEM(intrinsics[op->code], elem);
  if (intrinsic) return call_intrinsic(t, intrinsic, OVERLOADS(type), op->args.count, args);
  if (op_info(op->code)->rule == RULE_COMPARE) return compare(t, op, x, y);
  switch (op->code) {
  case OP_NEG: return elem_is_float(elem) ? LLVMBuildFNeg(b, x, "") : LLVMBuildNeg(b, x, "");
  case OP_ABS: return absolute(t, elem, x);
  case OP_NOT: return LLVMBuildNot(b, x, "");
  case OP_SHL:
  case OP_SHR: return shift(t, op, x, y);
  case OP_SELECT: return LLVMBuildSelect(b, x, y, args[2], "");
  case OP_ISNAN: return LLVMBuildFCmp(b, LLVMRealUNO, x, x, "");
  case OP_CONVERT: return convert(t, op, x);
  case OP_BITCAST: return LLVMBuildBitCast(b, x, type, "");
  case OP_FMA: return multiply_add(t, args);
  case OP_TRUNCATE:
    return LLVMBuildFreeze(
        b, LLVMBuildCast(b, is_signed(elem) ? LLVMFPToSI : LLVMFPToUI, x, type, ""), "");
  default: return translate_x86_op(t, op);
  }
}
