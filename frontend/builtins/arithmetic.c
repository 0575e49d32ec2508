// Builtins that compute: element-wise ones, reductions and `dot`.
#include "frontend/builtins/builtins.h"

static Term apply_each(Elaborator *e, const Invocation *call) {
  int count = 0;
  while (is_given(call->args[count])) count++;
  return apply_elementwise(e, call->builtin->code, call->name, call->span, count, call->args);
}

static Term apply_clamp(Elaborator *e, const Invocation *call) {
  Term raised = apply_elementwise(e, OP_MAX, call->name, call->span, 2, call->args);
  return apply_elementwise(e, OP_MIN, call->name, call->span, 2, (Term[]){raised, call->args[2]});
}

static bool holds_what_it_takes(Elaborator *e, const Invocation *call, OpCode code, Term x) {
  bool takes_bools = code == OP_ANY || code == OP_ALL;
  if (takes_bools == (term_elem(x) == ELEM_BOOL)) return true;
  Diagnostic *error = refuse(e, CODE_TYPE, call->span, "`%s` takes %s, not `%s`", call->name,
                             takes_bools ? "bools" : "numbers", type_text(e->c, x));
  if (takes_bools)
    add_help(error, "compare it: `%s != 0`", quote(e, x.span));
  else
    add_help(error, "a `bool` is not a number: write `i32(%s)`, or use `any` or `all`",
             quote(e, x.span));
  return false;
}

static Term reduce(Elaborator *e, const Invocation *call, OpCode code, Term along) {
  Term x = need_tile(e, call->args[0], argument_of(e, call));
  if (is_poison(x) || !holds_what_it_takes(e, call, code, x)) return POISON;
  int axis = is_given(along) ? need_axis(e, along, term_rank(x)) : -1;
  if (is_given(along) && axis < 0) return POISON;
  Builder *b = builder_at(e, call->span);
  return value_term(code == OP_CUMSUM ? build_along_axis(b, code, x.value, axis)
                                      : build_reduce(b, code, x.value, axis),
                    STAGE_RUN);
}

static Term apply_reduction(Elaborator *e, const Invocation *call) {
  return reduce(e, call, call->builtin->code, call->args[1]);
}

// `min` and `max` compare two arguments, or reduce one.
static Term apply_extreme(Elaborator *e, const Invocation *call) {
  OpCode code = call->builtin->code;
  if (!is_given(call->args[1]))
    return reduce(e, call, code == OP_MAX ? OP_REDUCE_MAX : OP_REDUCE_MIN, call->args[2]);
  if (!is_given(call->args[2])) return apply_each(e, call);
  add_help(
      refuse(e, CODE_CALL, call->span, "`%s` takes two values, or one and an `axis`", call->name),
      "nest them: `%s(%s(a, b), axis = 1)`", call->name, call->name);
  return POISON;
}

static bool dot_types_fit(Elaborator *e, const Invocation *call, Term a, Term b) {
  Elem elem = term_elem(a);
  if (elem != term_elem(b)) return unify_terms(e, call->name, call->span, 2, (Term[]){a, b}, true);
  if (elem_is_float(elem) || (elem_is_integer(elem) && elem_bytes(elem) <= 4)) return true;
  add_help(refuse(e, CODE_TYPE, call->span,
                  "`dot` takes floats, or integers of up to 32 bits, not `%s`", elem_name(elem)),
           "convert both sides, as with `i32(...)`");
  return false;
}

// NULL when the shapes fit.
static const char *dot_shape_advice(const Type *a, const Type *b) {
  int last = a->rank - 1;
  if (a->rank != b->rank || a->rank < 2 || a->rank > 3)
    return "it takes `[m, k] x [k, n]`, or `[g, m, k] x [g, k, n]`; `reshape` adds or drops an "
           "axis of length 1";
  if (a->rank == 3 && a->dims[0] != b->dims[0])
    return "the first axes must be equal; `broadcast` repeats a side";
  if (a->dims[last] == b->dims[last - 1]) return NULL;
  if (a->dims[last] == b->dims[last]) return "the last axes agree: write `dot(a, transpose(b))`";
  return "the left side's last axis must equal the right side's second-last";
}

static Term apply_dot(Elaborator *e, const Invocation *call) {
  Term a = need_tile(e, call->args[0], "a side of `dot`");
  Term b = need_tile(e, call->args[1], "a side of `dot`");
  if (is_poison(a) || is_poison(b) || !dot_types_fit(e, call, a, b)) return POISON;
  const char *advice = dot_shape_advice(a.value->type, b.value->type);
  if (!advice) return value_term(build_dot(builder_at(e, call->span), a.value, b.value), STAGE_RUN);
  add_help(refuse(e, CODE_SHAPE, call->span, "`dot` cannot multiply `%s` by `%s`",
                  type_text(e->c, a), type_text(e->c, b)),
           "%s", advice);
  return POISON;
}

const Builtin ARITHMETIC_BUILTINS[] = {
    {"abs", "x", apply_each, OP_ABS, 0},
    {"min", "x y? =axis?", apply_extreme, OP_MIN, 0},
    {"max", "x y? =axis?", apply_extreme, OP_MAX, 0},
    {"clamp", "x lo hi", apply_clamp, .flags = 0},
    {"where", "c a b", apply_each, OP_SELECT, 0},
    {"cdiv", "a b", apply_each, OP_CDIV, 0},
    {"floor", "x", apply_each, OP_FLOOR, 0},
    {"ceil", "x", apply_each, OP_CEIL, 0},
    {"round", "x", apply_each, OP_ROUND, 0},
    {"isnan", "x", apply_each, OP_ISNAN, 0},
    {"sqrt", "x", apply_each, OP_SQRT, 0},
    {"rsqrt", "x", apply_each, OP_RSQRT, 0},
    {"exp", "x", apply_each, OP_EXP, 0},
    {"exp2", "x", apply_each, OP_EXP2, 0},
    {"expm1", "x", apply_each, OP_EXPM1, 0},
    {"log", "x", apply_each, OP_LOG, 0},
    {"log2", "x", apply_each, OP_LOG2, 0},
    {"log1p", "x", apply_each, OP_LOG1P, 0},
    {"tanh", "x", apply_each, OP_TANH, 0},
    {"sigmoid", "x", apply_each, OP_SIGMOID, 0},
    {"erf", "x", apply_each, OP_ERF, 0},
    {"sin", "x", apply_each, OP_SIN, 0},
    {"cos", "x", apply_each, OP_COS, 0},
    {"pow", "x y", apply_each, OP_POW, 0},
    {"sum", "x =axis?", apply_reduction, OP_SUM, 0},
    {"prod", "x =axis?", apply_reduction, OP_PROD, 0},
    {"any", "x =axis?", apply_reduction, OP_ANY, 0},
    {"all", "x =axis?", apply_reduction, OP_ALL, 0},
    {"argmax", "x =axis?", apply_reduction, OP_ARGMAX, 0},
    {"argmin", "x =axis?", apply_reduction, OP_ARGMIN, 0},
    {"cumsum", "x =axis", apply_reduction, OP_CUMSUM, 0},
    {"dot", "a b", apply_dot, .flags = 0},
    {0},
};
