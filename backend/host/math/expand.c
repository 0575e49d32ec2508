// Rewrites each function of a module, handing its element-wise operations to their expansions.
#include "backend/host/math/expand.h"

#include "backend/host/math/expansions.h"
#include "ir/query.h"
#include "ir/rewrite.h"
#include "ir/verifier.h"

typedef struct Expander {
  Math math;
  int *uses; // of the old function's values, by id
} Expander;

static Value *expand_rsqrt(const Math *m, Value *x) {
  return m_binary(m->b, OP_DIV, m_float_like(m->b, x, 1), build_unary(m->b, OP_SQRT, x));
}

static Value *(*const transcendentals[OP_COUNT])(const Math *m, Value *x) = {
    [OP_RSQRT] = expand_rsqrt, [OP_EXP] = expand_exp,   [OP_EXP2] = expand_exp2,
    [OP_EXPM1] = expand_expm1, [OP_LOG] = expand_log,   [OP_LOG2] = expand_log2,
    [OP_LOG1P] = expand_log1p, [OP_TANH] = expand_tanh, [OP_SIGMOID] = expand_sigmoid,
    [OP_ERF] = expand_erf,     [OP_SIN] = expand_sin,   [OP_COS] = expand_cos,
};

static Value *expand_wide_float_op(const Math *m, OpCode code, int count, Value **args) {
  if (transcendentals[code]) return transcendentals[code](m, args[0]);
  switch (code) {
  case OP_POW: return expand_pow(m, args[0], args[1]);
  case OP_MOD: return expand_float_mod(m, args[0], args[1]);
  case OP_MIN:
  case OP_MAX: return expand_float_extreme(m, code, args[0], args[1]);
  default: return build_elementwise(m->b, code, elem_of(args[0]), count, args);
  }
}

// A splat is converted as a scalar, so that a constant is still seen to be one.
static Value *convert_lanes(const Math *m, Value *x, Elem to) {
  if (!x->op || x->op->code != OP_SPLAT) return expand_convert(m, x, to);
  return m_splat(m->b, expand_convert(m, op_arg(x->op, 0), to), lanes_of(x));
}

static Value *expand_float_op(const Math *m, OpCode code, int count, Value **args) {
  Elem elem = elem_of(args[0]);
  if (elem_bytes(elem) > 2) return expand_wide_float_op(m, code, count, args);
  for (int i = 0; i < count; i++) args[i] = convert_lanes(m, args[i], ELEM_F32);
  Value *result = expand_wide_float_op(m, code, count, args);
  return elem_of(result) == ELEM_BOOL ? result : expand_convert(m, result, elem);
}

static const Op *lone_product(const Expander *e, const Value *x) {
  bool is_product = x->op && x->op->code == OP_MUL && e->uses[x->id] == 1;
  return is_product && (elem_of(x) == ELEM_F32 || elem_of(x) == ELEM_F64) ? x->op : NULL;
}

// An ADD or SUB as an FMA; NULL when it is not one.
static Value *fuse(Rewriter *r, const Op *op) {
  const Expander *e = r->context;
  for (int side = 0; side < 2; side++) {
    const Op *product = lone_product(e, op_arg(op, side));
    if (!product) continue;
    Value *factor = mapped(r, op_arg(product, 0)), *addend = mapped(r, op_arg(op, 1 - side));
    if (op->code == OP_SUB && side == 0) addend = build_unary(&r->b, OP_NEG, addend);
    if (op->code == OP_SUB && side == 1) factor = build_unary(&r->b, OP_NEG, factor);
    return m_fma(&r->b, factor, mapped(r, op_arg(product, 1)), addend);
  }
  return NULL;
}

static bool is_register_table(const Math *m, const Op *permute) {
  const Value *table = op_arg(permute, 0);
  int lanes = lanes_of(op_result(permute));
  return lanes_of(table) * elem_bytes(elem_of(table)) == m->cpu->vector_bytes &&
         lanes > lanes_of(table) && (lanes & (lanes - 1)) == 0;
}

// NULL when the operation stays as it is.
static Value *expand_op(Rewriter *r, const Op *op) {
  const Math *m = &((Expander *)r->context)->math;
  OpCode code = op->code;
  if (code == OP_PERMUTE && is_register_table(m, op))
    return by_registers(m, code, mapped(r, op_arg(op, 0)), mapped(r, op_arg(op, 1)));
  if (!is_elementwise(code) || code == OP_SELECT || code == OP_BITCAST) return NULL;
  Value *args[2] = {NULL};
  for (int i = 0; i < op->args.count; i++) args[i] = mapped(r, op_arg(op, i));
  if (code == OP_CONVERT) return convert_lanes(m, args[0], elem_of(op_result(op)));
  Value *fused = (code == OP_ADD || code == OP_SUB) && m->cpu->has_fma ? fuse(r, op) : NULL;
  if (fused) return fused;
  if (elem_is_float(elem_of(args[0]))) return expand_float_op(m, code, op->args.count, args);
  if (code == OP_DIV || code == OP_MOD || code == OP_CDIV)
    return expand_division(m, code, args[0], args[1]);
  return NULL;
}

static bool expand_hook(Rewriter *r, const Op *op) {
  Value *result = expand_op(r, op);
  if (result) map_value(r, op_result(op), result);
  return result != NULL;
}

static void count_use(Value *value, void *uses) {
  if (!is_constant(value)) ((int *)uses)[value->id]++;
}

static void count_results(const Block *block, void *uses) {
  VEC_EACH (result, block->results) count_use(*result, uses);
}

static void count_uses(Op *op, void *uses) {
  walk_uses(op, count_use, uses);
  for (int i = 0; i < 2 && op->regions[i]; i++) count_results(op->regions[i], uses);
}

static Function *expand_function(Module *into, Map *outlined, const Function *f) {
  Expander e = {.uses = NEW_ARRAY(into->c->arena, int, f->value_count)};
  walk_ops(f->body, count_uses, e.uses);
  count_results(f->body, e.uses);
  Rewriter r = start_rewrite(into->c, f, expand_hook, &e);
  e.math = (Math){&r.b, into->cpu, into, outlined};
  return finish_rewrite(&r);
}

Module *expand_module(const Module *module) {
  Compiler *c = module->c;
  Module *expanded = new_module(c, module->cpu);
  Map outlined = {.arena = c->arena};
  VEC_EACH (definition, module->definitions) VEC_PUSH(c->arena, expanded->definitions, *definition);
  for (int i = 0; i < module->definitions.count; i++) {
    Function *f = expand_function(expanded, &outlined,
                                  verified(c, module->definitions.items[i].f, "lowering"));
    expanded->definitions.items[i].f = f;
  }
  VEC_EACH (definition, expanded->definitions) verified(c, definition->f, "expansion");
  return expanded;
}
