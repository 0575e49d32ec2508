// Writes the C header of a product, as a C programmer would have.
#include "backend/host/products/header.h"

#include "backend/host/products/names.h"

#include <string.h>

enum { LINE_WIDTH = 100 };

static const char *c_type(Elem elem) {
  static const char *const names[ELEM_COUNT] = {
      [ELEM_BOOL] = "bool",    [ELEM_I8] = "int8_t",     [ELEM_I16] = "int16_t",
      [ELEM_I32] = "int32_t",  [ELEM_I64] = "int64_t",   [ELEM_U8] = "uint8_t",
      [ELEM_U16] = "uint16_t", [ELEM_U32] = "uint32_t",  [ELEM_U64] = "uint64_t",
      [ELEM_F16] = "uint16_t", [ELEM_BF16] = "uint16_t", [ELEM_F32] = "float",
      [ELEM_F64] = "double"};
  return names[elem];
}

// Since a call's arguments go by position, one whose name C or C++ would trip over gets another.
static const char *parameter_name(Arena *arena, const Function *f, const char *name) {
  if (!is_unfit_parameter(name)) return name;
  do name = arena_printf(arena, name[0] == '_' ? "arg%s" : "%s_", name);
  while (find_size(f, name) >= 0 || find_param(f, name) >= 0 || find_operand(f, name) >= 0);
  return name;
}

static bool is_passed(const Operand *operand) {
  return operand->declared != MODE_OUT || !operand->dead_output;
}

static StringList size_parameters(Arena *arena, const Function *f) {
  StringList list = {0};
  VEC_PUSH(arena, list, "const pk_context *ctx");
  VEC_EACH (size, f->sizes)
    if (!is_constant(size->value))
      VEC_PUSH(arena, list,
               arena_printf(arena, "int64_t %s", parameter_name(arena, f, size->name)));
  return list;
}

static StringList call_parameters(Arena *arena, const Function *f) {
  StringList list = size_parameters(arena, f);
  VEC_EACH (param, f->params)
    VEC_PUSH(arena, list,
             arena_printf(arena, "%s %s", c_type(param->value->type->elem),
                          parameter_name(arena, f, param->name)));
  VEC_EACH (operand, f->operands) {
    if (!is_passed(operand)) continue;
    VEC_PUSH(arena, list,
             arena_printf(arena, "%s%s *%s", operand->declared == MODE_IN ? "const " : "",
                          c_type(operand->value->type->elem),
                          parameter_name(arena, f, operand->name)));
  }
  return list;
}

static void put_prototype(Text *out, const char *start, StringList parameters) {
  int indent = (int)strlen(start) + 1, column = indent;
  text_printf(out, "%s(", start);
  for (int i = 0; i < parameters.count; i++) {
    int width = (int)strlen(parameters.items[i]) + 2;
    if (i > 0 && column + width >= LINE_WIDTH) {
      text_printf(out, ",\n%*s", indent, "");
      column = indent;
    } else if (i > 0) {
      text_put(out, ", ");
    }
    text_put(out, parameters.items[i]);
    column += width;
  }
  text_put(out, ");\n");
}

static void put_dimension(Text *out, const Function *f, const Value *x, int depth) {
  static const char *const operators[OP_COUNT] = {
      [OP_ADD] = "+", [OP_SUB] = "-", [OP_MUL] = "*", [OP_DIV] = "/", [OP_MOD] = "%"};
  enum { DEEPEST = 4 };
  VEC_EACH (size, f->sizes) {
    if (size->value != x || is_constant(x)) continue;
    text_put(out, size->name);
    return;
  }
  if (is_constant(x)) {
    text_put(out, scalar_text(out->arena, x->constant));
  } else if (!x->op || x->op->args.count != 2 || depth == DEEPEST) {
    text_put(out, "...");
  } else {
    const char *infix = operators[x->op->code];
    if (!infix || depth) text_printf(out, "%s(", infix ? "" : op_info(x->op->code)->name);
    put_dimension(out, f, op_arg(x->op, 0), depth + 1);
    text_put(out, infix ? arena_printf(out->arena, " %s ", infix) : ", ");
    put_dimension(out, f, op_arg(x->op, 1), depth + 1);
    if (!infix || depth) text_put(out, ")");
  }
}

static void describe_operand(Text *out, const Function *f, const Operand *operand) {
  const Value *array = operand->value;
  text_printf(out, "//   %-5s %s: %s[", mode_name(operand->declared), operand->name,
              elem_name(array->type->elem));
  for (int axis = 0; axis < array->type->rank; axis++) {
    if (axis) text_put(out, ", ");
    put_dimension(out, f, array->dims[axis], 0);
  }
  text_put(out, operand->mode == MODE_NONE ? "] (not used: may be NULL)\n" : "]\n");
}

static void declare_entry(Text *out, const Function *f, const char *prefix) {
  Arena *arena = out->arena;
  text_printf(out, "\n// %s returns PK_OK or an error. Arrays are dense and row-major:\n", f->name);
  VEC_EACH (operand, f->operands)
    if (is_passed(operand)) describe_operand(out, f, operand);
  VEC_EACH (param, f->params)
    if (param->fallback)
      text_printf(out, "// The usual %s is %s.\n", param->name,
                  scalar_text(arena, param->fallback->constant));
  if (device_count(f) > 1)
    text_printf(out, "// Each of %lld devices calls it, with ctx->device set.\n",
                (long long)device_count(f));
  put_prototype(out, arena_printf(arena, "int %s%s", prefix, f->name), call_parameters(arena, f));
  put_prototype(out, arena_printf(arena, "size_t %s%s" WORKSPACE_SUFFIX, prefix, f->name),
                size_parameters(arena, f));
}

// The header needs no guard of its own: declaring a function twice is allowed.
void write_header(Text *out, FunctionList entries, const char *prefix, const char *common) {
  text_put(out, "// Generated by pkc. Link with -fopenmp -lm.\n"
                "#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>\n\n"
                "#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n");
  text_put(out, common);
  VEC_EACH (entry, entries) declare_entry(out, *entry, prefix ? prefix : "");
  text_put(out, "\n#ifdef __cplusplus\n}\n#endif\n");
}
