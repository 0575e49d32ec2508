// Translates the operations on memory.
#include "backend/host/llvm/translate.h"

#include <string.h>

enum { LINE_BYTES = 64 };

// In memory a bool takes a byte.
static LLVMTypeRef stored_elem_type(const Translator *t, const Value *value) {
  return llvm_elem_type(t, elem_of(value) == ELEM_BOOL ? ELEM_U8 : elem_of(value));
}

static LLVMTypeRef stored_type(const Translator *t, const Value *value) {
  return llvm_lanes_type(stored_elem_type(t, value), lanes_of(value));
}

static LLVMValueRef to_stored(const Translator *t, const Value *value) {
  return LLVMBuildZExtOrBitCast(t->builder, llvm_value(t, value), stored_type(t, value), "");
}

static bool points_into_stack(const Value *pointer) {
  while (pointer->op && pointer->op->code == OP_OFFSET) pointer = op_arg(pointer->op, 0);
  return pointer->op && pointer->op->code == OP_STACK;
}

static LLVMValueRef from_stored(const Translator *t, const Op *read, LLVMValueRef x) {
  // LLVM can tell that a part of the stack was never written, and would make that undef.
  if (points_into_stack(op_arg(read, 0))) x = LLVMBuildFreeze(t->builder, x, "");
  if (elem_of(op_result(read)) != ELEM_BOOL) return x;
  return LLVMBuildICmp(t->builder, LLVMIntNE, x, LLVMConstNull(LLVMTypeOf(x)), "");
}

// The masked intrinsics take no scalars, but they do take vectors of one lane.
static LLVMValueRef as_vector(const Translator *t, LLVMValueRef x) {
  if (LLVMGetTypeKind(LLVMTypeOf(x)) == LLVMVectorTypeKind) return x;
  LLVMValueRef zero = LLVMConstNull(LLVMVectorType(LLVMTypeOf(x), 1));
  return LLVMBuildInsertElement(t->builder, zero, x, llvm_i32(t, 0), "");
}

static LLVMValueRef read_memory(const Translator *t, const Op *op) {
  LLVMValueRef pointer = llvm_arg(t, op, 0);
  LLVMTypeRef type = stored_type(t, op_result(op));
  if (op->args.count == 1) {
    LLVMValueRef load = LLVMBuildLoad2(t->builder, type, pointer, "");
    LLVMSetAlignment(load, 1);
    return load;
  }
  LLVMValueRef mask = as_vector(t, llvm_arg(t, op, 1)), zero = as_vector(t, LLVMConstNull(type));
  LLVMValueRef lanes =
      call_intrinsic(t, "llvm.masked.load", OVERLOADS(LLVMTypeOf(zero), LLVMTypeOf(pointer)),
                     LLVM_VALUES(pointer, llvm_i32(t, 1), mask, zero));
  if (lanes_of(op_result(op)) > 1) return lanes;
  return LLVMBuildExtractElement(t->builder, lanes, llvm_i32(t, 0), "");
}

static LLVMValueRef read_lanes(const Translator *t, const Op *op) {
  const Value *result = op_result(op);
  LLVMValueRef positions = llvm_arg(t, op, 1);
  LLVMValueRef pointers =
      LLVMBuildGEP2(t->builder, stored_elem_type(t, result), llvm_arg(t, op, 0), &positions, 1, "");
  LLVMValueRef mask =
      op->args.count == 3
          ? llvm_arg(t, op, 2)
          : LLVMConstAllOnes(llvm_lanes_type(llvm_int_type(t, 1), lanes_of(result)));
  LLVMTypeRef type = stored_type(t, result);
  return call_intrinsic(t, "llvm.masked.gather", OVERLOADS(type, LLVMTypeOf(pointers)),
                        LLVM_VALUES(pointers, llvm_i32(t, 1), mask, LLVMConstNull(type)));
}

static void write_memory(const Translator *t, const Op *op) {
  LLVMValueRef pointer = llvm_arg(t, op, 0), value = to_stored(t, op_arg(op, 1));
  if (op->args.count == 2) {
    LLVMSetAlignment(LLVMBuildStore(t->builder, value, pointer), 1);
    return;
  }
  LLVMValueRef mask = as_vector(t, llvm_arg(t, op, 2)), lanes = as_vector(t, value);
  call_intrinsic(t, "llvm.masked.store", OVERLOADS(LLVMTypeOf(lanes), LLVMTypeOf(pointer)),
                 LLVM_VALUES(lanes, pointer, llvm_i32(t, 1), mask));
}

static void stream(const Translator *t, const Op *op) {
  const Value *value = op_arg(op, 1);
  int bytes = lanes_of(value) * elem_bytes(elem_of(value)), alignment = bytes & -bytes;
  LLVMValueRef store = LLVMBuildStore(t->builder, to_stored(t, value), llvm_arg(t, op, 0));
  LLVMSetAlignment(store,
                   (unsigned)(alignment < t->cpu->vector_bytes ? alignment : t->cpu->vector_bytes));
  LLVMMetadataRef one = LLVMValueAsMetadata(llvm_i32(t, 1));
  LLVMSetMetadata(store, LLVMGetMDKindIDInContext(t->context, "nontemporal", strlen("nontemporal")),
                  LLVMMetadataAsValue(t->context, LLVMMDNodeInContext2(t->context, &one, 1)));
}

static void fence(const Translator *t) {
  if (t->cpu->architecture == ARCHITECTURE_X86_64)
    call_intrinsic(t, "llvm.x86.sse.sfence", NULL, 0, NULL);
  else
    LLVMBuildFence(t->builder, LLVMAtomicOrderingRelease, false, "");
}

static void prefetch(const Translator *t, const Op *op) {
  LLVMValueRef pointer = llvm_arg(t, op, 0), is_data = llvm_i32(t, 1);
  LLVMValueRef locality = llvm_i32(t, 4 - op_int(op, 0)),
               for_write = llvm_i32(t, op_int(op, 1) != 0);
  call_intrinsic(t, "llvm.prefetch", OVERLOADS(LLVMTypeOf(pointer)),
                 LLVM_VALUES(pointer, for_write, locality, is_data));
}

// Slots go in the entry block, so that one in a loop does not grow the stack.
static LLVMValueRef stack_slot(const Translator *t, int64_t bytes) {
  LLVMBasicBlockRef here = LLVMGetInsertBlock(t->builder),
                    entry = LLVMGetEntryBasicBlock(t->function);
  LLVMPositionBuilder(t->builder, entry, LLVMGetFirstInstruction(entry));
  LLVMValueRef slot =
      LLVMBuildAlloca(t->builder, LLVMArrayType2(llvm_int_type(t, 8), (uint64_t)bytes), "");
  LLVMSetAlignment(slot, LINE_BYTES);
  LLVMPositionBuilderAtEnd(t->builder, here);
  return slot;
}

static LLVMValueRef constant_data(const Translator *t, LLVMValueRef contents, unsigned alignment) {
  LLVMValueRef global = LLVMAddGlobal(t->module, LLVMTypeOf(contents), "");
  LLVMSetInitializer(global, contents);
  LLVMSetGlobalConstant(global, true);
  LLVMSetLinkage(global, LLVMPrivateLinkage);
  LLVMSetUnnamedAddress(global, LLVMGlobalUnnamedAddr);
  LLVMSetAlignment(global, alignment);
  return global;
}

static LLVMValueRef table(const Translator *t, const Op *op) {
  int count = op->ints.count - 1;
  LLVMTypeRef item = llvm_int_type(t, 8 * (int)op_int(op, 0));
  LLVMValueRef *items = NEW_ARRAY(t->arena, LLVMValueRef, count);
  for (int i = 0; i < count; i++) items[i] = llvm_int(t, item, op_int(op, 1 + i));
  return constant_data(t, LLVMConstArray2(item, items, (uint64_t)count), LINE_BYTES);
}

LLVMValueRef translate_memory_op(const Translator *t, const Op *op) {
  switch (op->code) {
  case OP_OFFSET: {
    LLVMValueRef bytes = llvm_arg(t, op, 1);
    return LLVMBuildGEP2(t->builder, llvm_int_type(t, 8), llvm_arg(t, op, 0), &bytes, 1, "");
  }
  case OP_READ: return from_stored(t, op, read_memory(t, op));
  case OP_READ_LANES: return from_stored(t, op, read_lanes(t, op));
  case OP_STACK: return stack_slot(t, op_int(op, 0));
  case OP_DATA: return table(t, op);
  case OP_STRING:
    return constant_data(
        t, LLVMConstStringInContext2(t->context, op->text, strlen(op->text), false), 1);
  case OP_WRITE: write_memory(t, op); break;
  case OP_STREAM: stream(t, op); break;
  case OP_PREFETCH: prefetch(t, op); break;
  default: fence(t);
  }
  return NULL;
}
