// Translates functions, calls and control flow. This is where regions become a graph of blocks.
#include "backend/host/llvm/translate.h"

#include <string.h>

// LLVM's optimisers take more than linear time, so a function of more values goes without them.
// So does what is left of code generation, in the length of a block.
enum { MAX_OPTIMIZED_VALUES = 40000, MAX_UNOPTIMIZED_BLOCK = 256 };

static bool is_huge(const Function *f) { return f->value_count > MAX_OPTIMIZED_VALUES; }

static void translate_block(Translator *t, const Block *block);

static LLVMValueRef *llvm_values(const Translator *t, int count, Value *const *values) {
  LLVMValueRef *translated = NEW_ARRAY(t->arena, LLVMValueRef, count);
  for (int i = 0; i < count; i++) translated[i] = llvm_value(t, values[i]);
  return translated;
}

// Control flow.

static LLVMBasicBlockRef new_label(const Translator *t, const char *name) {
  return LLVMAppendBasicBlockInContext(t->context, t->function, name);
}

// Goes on at `label`, and keeps the blocks in the order of the source.
static void continue_at(const Translator *t, LLVMBasicBlockRef label) {
  LLVMMoveBasicBlockAfter(label, LLVMGetInsertBlock(t->builder));
  LLVMPositionBuilderAtEnd(t->builder, label);
}

// A label whose values depend on where control came from.
typedef struct Join {
  LLVMBasicBlockRef label;
  const ValueList *values;
} Join;

static Join new_join(Translator *t, const char *name, const ValueList *values) {
  LLVMBasicBlockRef here = LLVMGetInsertBlock(t->builder);
  Join join = {new_label(t, name), values};
  LLVMPositionBuilderAtEnd(t->builder, join.label);
  VEC_EACH (value, *values)
    t->values[(*value)->id] = LLVMBuildPhi(t->builder, llvm_type(t, (*value)->type), "");
  LLVMPositionBuilderAtEnd(t->builder, here);
  return join;
}

static void pass_value(const Translator *t, Join join, int index, LLVMValueRef value) {
  LLVMBasicBlockRef here = LLVMGetInsertBlock(t->builder);
  LLVMAddIncoming(llvm_value(t, join.values->items[index]), &value, &here, 1);
}

// Gives the join its values from position `first` on, for the edge from the current block.
static void pass_values(const Translator *t, Join join, int first, Value *const *values) {
  for (int i = first; i < join.values->count; i++)
    pass_value(t, join, i, llvm_value(t, values[i - first]));
}

static void jump(const Translator *t, Join join, Value *const *values) {
  pass_values(t, join, 0, values);
  LLVMBuildBr(t->builder, join.label);
}

static void mark_rare(const Translator *t, LLVMValueRef branch) {
  LLVMMetadataRef weights[] = {
      LLVMMDStringInContext2(t->context, "branch_weights", strlen("branch_weights")),
      LLVMValueAsMetadata(llvm_i32(t, 1)), LLVMValueAsMetadata(llvm_i32(t, 2000))};
  LLVMSetMetadata(branch, LLVMGetMDKindIDInContext(t->context, "prof", strlen("prof")),
                  LLVMMetadataAsValue(t->context, LLVMMDNodeInContext2(t->context, weights, 3)));
}

static void translate_if(Translator *t, const Op *op) {
  LLVMBasicBlockRef sides[] = {new_label(t, "then"), new_label(t, "else")};
  Join end = new_join(t, "end", &op->results);
  LLVMValueRef branch = LLVMBuildCondBr(t->builder, llvm_arg(t, op, 0), sides[0], sides[1]);
  const Op *condition = op_arg(op, 0)->op;
  if (condition && condition->code == OP_RARELY) mark_rare(t, branch);
  for (int i = 0; i < 2; i++) {
    continue_at(t, sides[i]);
    translate_block(t, op->regions[i]);
    jump(t, end, op->regions[i]->results.items);
  }
  continue_at(t, end.label);
}

// The test is at the bottom. It is made before the step is added, which may overflow.
static void translate_for(Translator *t, const Op *op) {
  LLVMBuilderRef b = t->builder;
  const Block *body = op->regions[0];
  LLVMValueRef from = llvm_arg(t, op, 0), to = llvm_arg(t, op, 1);
  LLVMValueRef step = llvm_int(t, LLVMTypeOf(to), op_int(op, 0));
  LLVMValueRef last =
      op_int(op, 0) == 1 ? NULL
      : is_constant(op_arg(op, 0)) && constant_int(op_arg(op, 0)) >= 0
          ? LLVMBuildNSWSub(b, to, step, "")
          : call_intrinsic(t, "llvm.ssub.sat", OVERLOADS(LLVMTypeOf(to)), LLVM_VALUES(to, step));
  Join loop = new_join(t, "loop", &body->params), end = new_join(t, "end", &op->results);
  pass_value(t, loop, 0, from);
  pass_values(t, loop, 1, op->args.items + 2);
  pass_values(t, end, 0, op->args.items + 2);
  LLVMBuildCondBr(b, LLVMBuildICmp(b, LLVMIntSLT, from, to, ""), loop.label, end.label);

  continue_at(t, loop.label);
  translate_block(t, body);
  LLVMValueRef counter = llvm_value(t, body->params.items[0]);
  LLVMValueRef next = LLVMBuildNSWAdd(b, counter, step, "");
  pass_value(t, loop, 0, next);
  pass_values(t, loop, 1, body->results.items);
  pass_values(t, end, 0, body->results.items);
  LLVMValueRef again = last ? LLVMBuildICmp(b, LLVMIntSLT, counter, last, "")
                            : LLVMBuildICmp(b, LLVMIntNE, next, to, "");
  LLVMBuildCondBr(b, again, loop.label, end.label);
  continue_at(t, end.label);
}

static void translate_while(Translator *t, const Op *op) {
  const Block *test = op->regions[0], *body = op->regions[1];
  Join head = new_join(t, "test", &test->params), loop = new_join(t, "loop", &body->params);
  Join end = new_join(t, "end", &op->results);
  jump(t, head, op->args.items);
  continue_at(t, head.label);
  translate_block(t, test);
  pass_values(t, loop, 0, test->results.items + 1);
  pass_values(t, end, 0, test->results.items + 1);
  LLVMBuildCondBr(t->builder, llvm_value(t, test->results.items[0]), loop.label, end.label);
  continue_at(t, loop.label);
  translate_block(t, body);
  jump(t, head, body->results.items);
  continue_at(t, end.label);
}

static void build_return(const Translator *t, int count, Value *const *results) {
  if (count)
    LLVMBuildRet(t->builder, llvm_value(t, results[0]));
  else
    LLVMBuildRetVoid(t->builder);
}

static void translate_return_if(const Translator *t, const Op *op) {
  LLVMBasicBlockRef leave = new_label(t, "leave"), stay = new_label(t, "stay");
  mark_rare(t, LLVMBuildCondBr(t->builder, llvm_arg(t, op, 0), leave, stay));
  continue_at(t, leave);
  build_return(t, op->args.count - 1, op->args.items + 1);
  continue_at(t, stay);
}

// Calls.

static LLVMAttributeRef flag(const Translator *t, const char *name) {
  return LLVMCreateEnumAttribute(t->context, LLVMGetEnumAttributeKindForName(name, strlen(name)),
                                 0);
}

static LLVMTypeRef function_type(const Translator *t, const ValueList *params,
                                 const ValueList *results) {
  LLVMTypeRef *types = NEW_ARRAY(t->arena, LLVMTypeRef, params->count);
  for (int i = 0; i < params->count; i++) types[i] = llvm_type(t, params->items[i]->type);
  LLVMTypeRef result =
      results->count ? llvm_type(t, results->items[0]->type) : LLVMVoidTypeInContext(t->context);
  return LLVMFunctionType(result, types, (unsigned)params->count, false);
}

static LLVMValueRef function_named(const Translator *t, const char *name, LLVMTypeRef type) {
  LLVMValueRef function = LLVMGetNamedFunction(t->module, name);
  return function ? function : LLVMAddFunction(t->module, name, type);
}

static LLVMValueRef translate_invoke(const Translator *t, const Op *op) {
  LLVMTypeRef type = function_type(t, &op->args, &op->results);
  LLVMValueRef call =
      LLVMBuildCall2(t->builder, type, function_named(t, op->text, type),
                     llvm_values(t, op->args.count, op->args.items), (unsigned)op->args.count, "");
  // An extern kernel may share its name with a function that LLVM thinks it knows.
  if (!starts_with(op->text, "mem"))
    LLVMAddCallSiteAttribute(call, LLVMAttributeFunctionIndex, flag(t, "nobuiltin"));
  for (int i = 0; i < op->args.count; i++) { // C callers widen narrow integers
    const Value *arg = op_arg(op, i);
    if (lanes_of(arg) > 1 || elem_bytes(elem_of(arg)) >= 4) continue;
    bool is_signed = elem_of(arg) == ELEM_I8 || elem_of(arg) == ELEM_I16;
    LLVMAddCallSiteAttribute(call, (unsigned)i + 1, flag(t, is_signed ? "signext" : "zeroext"));
  }
  return op->results.count ? call : NULL;
}

// Gives the result of an operation that has one and no regions.
static LLVMValueRef translate_op(Translator *t, const Op *op) {
  switch (op->code) {
  case OP_IF: translate_if(t, op); return NULL;
  case OP_FOR: translate_for(t, op); return NULL;
  case OP_WHILE: translate_while(t, op); return NULL;
  case OP_RETURN_IF: translate_return_if(t, op); return NULL;
  case OP_INVOKE: return translate_invoke(t, op);
  case OP_ADDRESS: return function_named(t, op->text, function_type(t, &op->args, &op->args));
  case OP_RARELY: return llvm_arg(t, op, 0);
  default: // by the groups of machine_ops.def
    if (is_elementwise(op->code) || op->code >= OP_FMA) return translate_arithmetic(t, op);
    return op->code >= OP_SPLAT ? translate_lane_op(t, op) : translate_memory_op(t, op);
  }
}

static void translate_block(Translator *t, const Block *block) {
  VEC_EACH (op, block->ops) {
    LLVMValueRef result = translate_op(t, *op);
    if (result) t->values[op_result(*op)->id] = result;
    if (t->is_huge && (op + 1 - block->ops.items) % MAX_UNOPTIMIZED_BLOCK == 0) {
      LLVMBasicBlockRef more = new_label(t, "more");
      LLVMBuildBr(t->builder, more);
      continue_at(t, more);
    }
  }
}

// Functions.

static void set_flag(const Translator *t, LLVMValueRef function, const char *name) {
  LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, flag(t, name));
}

static void set_option(LLVMValueRef function, const char *name, const char *value) {
  LLVMAddTargetDependentFunctionAttr(function, name, value);
}

static void declare_function(const Translator *t, const Definition *definition) {
  const Function *f = definition->f;
  Linkage linkage = definition->linkage;
  LLVMValueRef function =
      LLVMAddFunction(t->module, f->name, function_type(t, &f->body->params, &f->body->results));
  if (!is_exported(linkage)) LLVMSetLinkage(function, LLVMInternalLinkage);
  if (is_huge(f)) set_flag(t, function, "optnone");
  if (is_huge(f) || linkage != LINKAGE_LOCAL) set_flag(t, function, "noinline");
  set_flag(t, function, "nounwind");
  set_option(function, "target-cpu", baseline_cpu_name(t->cpu->architecture));
  if (linkage == LINKAGE_PORTABLE || linkage == LINKAGE_LOCAL_PORTABLE) return;
  set_option(function, "target-features", t->cpu->features);
  set_option(function, "tune-cpu", t->cpu->name);
  set_option(function, "prefer-vector-width",
             arena_printf(t->arena, "%d", 8 * t->cpu->vector_bytes));
}

static void translate_function(Translator *t, const Function *f) {
  const Block *body = f->body;
  t->function = LLVMGetNamedFunction(t->module, f->name);
  t->is_huge = is_huge(f);
  t->values = NEW_ARRAY(t->arena, LLVMValueRef, f->value_count);
  for (int i = 0; i < body->params.count; i++) {
    const Value *param = body->params.items[i];
    t->values[param->id] = LLVMGetParam(t->function, (unsigned)i);
    if (param->name) LLVMSetValueName2(t->values[param->id], param->name, strlen(param->name));
  }
  LLVMPositionBuilderAtEnd(t->builder, new_label(t, "entry"));
  translate_block(t, body);
  build_return(t, body->results.count, body->results.items);
}

LLVMModuleRef translate_module(LLVMContextRef context, const Module *module) {
  Arena arena = arena_like(module->c->arena);
  Translator t = {.arena = &arena,
                  .cpu = module->cpu,
                  .context = context,
                  .module = LLVMModuleCreateWithNameInContext("peak", context),
                  .builder = LLVMCreateBuilderInContext(context)};
  VEC_EACH (definition, module->definitions) declare_function(&t, definition);
  VEC_EACH (definition, module->definitions) translate_function(&t, definition->f);
  LLVMDisposeBuilder(t.builder);
  arena_free(&arena);
  return t.module;
}
