// Operators and element-wise builtins: one routine brings the operands to one type and shape.
#include "frontend/statements.h"
#include "ir/eval/elementwise.h"

static const OpCode OPERATIONS[] = {
    [OPERATOR_ADD] = OP_ADD,          [OPERATOR_SUBTRACT] = OP_SUB,  [OPERATOR_MULTIPLY] = OP_MUL,
    [OPERATOR_DIVIDE] = OP_DIV,       [OPERATOR_MODULO] = OP_MOD,    [OPERATOR_SHIFT_LEFT] = OP_SHL,
    [OPERATOR_SHIFT_RIGHT] = OP_SHR,  [OPERATOR_BIT_AND] = OP_AND,   [OPERATOR_BIT_XOR] = OP_XOR,
    [OPERATOR_BIT_OR] = OP_OR,        [OPERATOR_EQUAL] = OP_EQ,      [OPERATOR_NOT_EQUAL] = OP_NE,
    [OPERATOR_LESS] = OP_LT,          [OPERATOR_LESS_EQUAL] = OP_LE, [OPERATOR_GREATER] = OP_GT,
    [OPERATOR_GREATER_EQUAL] = OP_GE, [OPERATOR_AND] = OP_AND,       [OPERATOR_OR] = OP_OR,
    [OPERATOR_NEGATE] = OP_NEG,       [OPERATOR_NOT] = OP_NOT,       [OPERATOR_COMPLEMENT] = OP_NOT,
};

static bool is_wider(Elem a, Elem b) {
  if (elem_is_float(a) != elem_is_float(b)) return elem_is_float(a);
  return a != ELEM_BOOL && elem_bytes(a) >= elem_bytes(b);
}

static void refuse_mix(Elaborator *e, const char *what, Span span, Term a, Term b) {
  Diagnostic *error = refuse(e, CODE_TYPE, span, "`%s` cannot mix `%s` and `%s`", what,
                             type_text(e->c, a), type_text(e->c, b));
  bool a_is_wider = is_wider(term_elem(a), term_elem(b));
  Term wide = a_is_wider ? a : b, narrow = a_is_wider ? b : a;
  Elem wanted = !wide.weak ? term_elem(wide) : term_elem(wide) == ELEM_I64 ? ELEM_I32 : ELEM_F32;
  add_help(error, "%s: write `%s(%s)`",
           term_elem(narrow) == ELEM_BOOL ? "a `bool` is not a number"
                                          : "there are no implicit conversions",
           elem_name(wanted), quote(e, narrow.span));
}

bool unify_terms(Elaborator *e, const char *what, Span span, int count, Term *args,
                 bool with_tile) {
  const Term *concrete = NULL;
  bool any_weak = false, any_float = false;
  for (const Term *arg = args; arg < args + count; arg++) {
    if (!arg->weak && !concrete) concrete = arg;
    any_weak |= arg->weak;
    any_float |= elem_is_float(term_elem(*arg));
    with_tile |= term_rank(*arg) > 0;
  }
  for (const Term *arg = args; concrete && arg < args + count; arg++) {
    if (goes_with(*arg, term_elem(*concrete))) continue;
    refuse_mix(e, what, span, arg < concrete ? *arg : *concrete, arg < concrete ? *concrete : *arg);
    return false;
  }
  Elem elem = concrete ? term_elem(*concrete) : any_float ? ELEM_F32 : ELEM_I32;
  bool widens = any_weak && (elem == ELEM_I8 || elem == ELEM_I16 || elem == ELEM_I32);
  bool stays_weak = !with_tile && (!concrete || widens);
  for (Term *arg = args; arg < args + count; arg++) {
    if (stays_weak) {
      arg->value =
          build_convert(builder_at(e, arg->span), arg->value, any_float ? ELEM_F64 : ELEM_I64);
      arg->weak = true;
    } else if (arg->weak) {
      *arg = adapt_weak(e, *arg, elem);
      if (is_poison(*arg)) return false;
    }
  }
  return true;
}

// What the operation takes, if `elem` is not that; else NULL.
static const char *unmet_class(OpCode code, Elem elem) {
  switch (op_info(code)->rule) {
  case RULE_UNARY_FLOAT:
  case RULE_BINARY_FLOAT:
  case RULE_TEST_FLOAT: return elem_is_float(elem) ? NULL : "floats";
  case RULE_BINARY_INTEGER: return elem_is_integer(elem) ? NULL : "integers";
  case RULE_UNARY_BITS:
  case RULE_BINARY_BITS: return elem_is_float(elem) ? "integers or bools" : NULL;
  case RULE_SELECT: return NULL;
  default: return elem != ELEM_BOOL || code == OP_EQ || code == OP_NE ? NULL : "numbers";
  }
}

static bool check_class(Elaborator *e, OpCode code, const char *what, Span span, Term x) {
  const char *wanted = unmet_class(code, term_elem(x));
  if (!wanted) return true;
  Diagnostic *error =
      refuse(e, CODE_TYPE, span, "`%s` takes %s, not `%s`", what, wanted, type_text(e->c, x));
  if (code == OP_CEIL || code == OP_FLOOR)
    add_help(error, "`/` on integers rounds down already, and `cdiv(a, b)` rounds up");
  else if (code == OP_XOR)
    add_help(error, "`^` is exclusive or: a power is `pow(x, y)`");
  else if (code == OP_AND || code == OP_OR)
    add_help(error, "`%s` binds tighter than a comparison: write `(a < b) %s (c < d)`", what, what);
  else
    add_help(error, "convert it: `%s(%s)`", same_string(wanted, "floats") ? "f32" : "i32",
             quote(e, x.span));
  return false;
}

static bool broadcast_all(Elaborator *e, const char *what, Span span, int count, const Term *args,
                          Value **values) {
  Type shape = {0};
  for (int n = 0; n < count; n++) {
    if (join_shapes(&shape, args[n].value->type)) continue;
    Type first = *args[0].value->type;
    Term other = args[join_shapes(&first, args[n].value->type) ? 1 : 0];
    add_help(
        refuse(e, CODE_SHAPE, span, "`%s` cannot broadcast `%s` with `%s`", what,
               type_text(e->c, other), type_text(e->c, args[n])),
        "counting from the last axis, the lengths must be equal or 1; `reshape` adds an axis%s",
        same_string(what, "*") ? ", and a matrix product is `dot(a, b)`" : "");
    return false;
  }
  for (int n = 0; n < count; n++)
    values[n] = build_broadcast(builder_at(e, span), args[n].value, shape.rank, shape.dims);
  return true;
}

// What would wrap or give 0 in a run is a fault when it is known at compile time.
static bool check_folding(Elaborator *e, OpCode code, const char *what, Span span, int count,
                          const Term *args) {
  if (code == OP_SELECT || !elem_is_integer(term_elem(args[0]))) return true;
  Scalar known[2] = {args[0].value->constant, args[count - 1].value->constant};
  if ((code == OP_DIV || code == OP_MOD || code == OP_CDIV) && scalar_int(known[1]) == 0) {
    refuse(e, CODE_RANGE, span, "`%s` divides by zero", what);
    return false;
  }
  if (!args[0].weak || !eval_overflows(code, known)) return true;
  add_help(refuse(e, e->counts_cost ? CODE_COST_OVERFLOW : CODE_RANGE, span,
                  "`%s` overflows `int`, which has 64 bits", what),
           "to let it wrap, convert an operand to `i64` or `u64`");
  return false;
}

static bool prepare_operands(Elaborator *e, OpCode code, const char *what, Span span, int count,
                             Term *args) {
  int first = code == OP_SELECT;
  if (first && term_elem(args[0]) != ELEM_BOOL) {
    add_help(refuse(e, CODE_TYPE, args[0].span,
                    "the condition of `where` must hold `bool`, not `%s`",
                    type_text(e->c, args[0])),
             "compare it: `%s != 0`", quote(e, args[0].span));
    return false;
  }
  for (Term *arg = args; op_info(code)->cost == COST_TRANSCENDENTAL && arg < args + count; arg++) {
    if (arg->weak) arg->value = build_convert(builder_at(e, arg->span), arg->value, ELEM_F64);
    if (!check_class(e, code, what, span, *arg)) return false;
  }
  return unify_terms(e, what, span, count - first, args + first, first && term_rank(args[0]) > 0) &&
         check_class(e, code, what, span, args[first]);
}

Term apply_elementwise(Elaborator *e, OpCode code, const char *what, Span span, int count,
                       const Term *given) {
  Term args[3];
  Term poison = CONSTANT_POISON;
  bool sound = true;
  for (int n = 0; n < count; n++) {
    args[n] = given[n];
    if (args[n].kind != TERM_VALUE && sound)
      args[n] = need_value(e, given[n], arena_printf(e->c->arena, "an operand of `%s`", what));
    poison.stage = later(poison.stage, args[n].stage);
    sound &= !is_poison(args[n]);
  }
  Stage stage = poison.stage;
  Value *values[3];
  if (!sound || !prepare_operands(e, code, what, span, count, args) ||
      !broadcast_all(e, what, span, count, args, values) ||
      (stage == STAGE_CONSTANT && !check_folding(e, code, what, span, count, args)))
    return poison;
  Term last = args[count - 1];
  Term result = value_term(
      build_elementwise(builder_at(e, span), code, term_elem(last), count, values), stage);
  result.weak = last.weak && term_elem(result) != ELEM_BOOL;
  result.span = span;
  return result;
}

static Term compare_types(Elaborator *e, Operator op, Term left, Term right) {
  const Shape *a = left.shape, *b = right.shape;
  bool same = a->elem == b->elem && a->rank == b->rank && left.weak == right.weak;
  if (same && a->rank > 0) {
    const Type *first = need_value_type(e, left, "what is compared");
    const Type *second = need_value_type(e, right, "what is compared");
    if (!first || !second) return CONSTANT_POISON;
    same = first == second;
  }
  return bool_term(e->c, same == (op == OPERATOR_EQUAL));
}

Term apply_operator(Elaborator *e, Operator op, Span span, Term left, Term right) {
  bool equates = op == OPERATOR_EQUAL || op == OPERATOR_NOT_EQUAL;
  if (equates && (left.kind == TERM_TYPE || right.kind == TERM_TYPE)) {
    if (is_poison(left) || is_poison(right)) return CONSTANT_POISON;
    if (left.kind == right.kind) return compare_types(e, op, left, right);
  }
  return apply_elementwise(e, OPERATIONS[op], operator_text(op), span, 2, (Term[]){left, right});
}

static Term need_bools(Elaborator *e, Term x, Operator op) {
  if (x.kind != TERM_VALUE) return refuse_kind(e, x, "an operand of a logical operator", "`bool`");
  if (term_elem(x) == ELEM_BOOL) return x;
  add_help(refuse(e, CODE_TYPE, x.span, "`%s` takes bools, not `%s`", operator_text(op),
                  type_text(e->c, x)),
           "compare it: `%s %s 0`", quote(e, x.span), op == OPERATOR_NOT ? "==" : "!=");
  return (Term){.kind = TERM_POISON, .stage = x.stage};
}

Term evaluate_unary(Elaborator *e, const Expr *expr) {
  Term x = evaluate_loaded(e, expr->base);
  if (expr->op == OPERATOR_NOT) x = need_bools(e, x, expr->op);
  if (expr->op == OPERATOR_COMPLEMENT && x.kind == TERM_VALUE && !elem_is_integer(term_elem(x))) {
    Diagnostic *error =
        refuse(e, CODE_TYPE, expr->span, "`~` takes integers, not `%s`", type_text(e->c, x));
    if (term_elem(x) == ELEM_BOOL) add_help(error, "write `!` to invert bools");
    return POISON;
  }
  return apply_elementwise(e, OPERATIONS[expr->op], operator_text(expr->op), expr->span, 1, &x);
}

static bool only_computes(const Block *block) {
  VEC_EACH (op, block->ops)
    if (!is_elementwise((*op)->code)) return false;
  return true;
}

// `left && right` or `left || right` for a run-time scalar `left`. The right side goes under an IF
// only where that can be told: it is a scalar, and it loads or has an effect.
static Term short_circuit(Elaborator *e, const Link *link, Term left) {
  Arm right_arm = {.block = new_block(e->c)};
  enter_region(e, right_arm.block, true, false);
  Term right = need_bools(e, evaluate_loaded(e, link->right), link->op);
  right_arm.changes = leave_region(e);
  if (is_poison(right)) return POISON;
  if (term_rank(right) > 0 || (only_computes(right_arm.block) && !right_arm.changes.count)) {
    VEC_EACH (op, right_arm.block->ops) VEC_PUSH(e->c->arena, e->b.block->ops, *op);
    VEC_EACH (change, right_arm.changes) set_variable(e, change->variable, change->value);
    return apply_operator(e, link->op, link->span, left, right);
  }
  bool is_and = link->op == OPERATOR_AND;
  Arm decided = {.block = new_block(e->c), .result = bool_constant(e->c, !is_and)};
  right_arm.result = right.value;
  return value_term(join_arms(e, link->span, left.value, is_and ? right_arm : decided,
                              is_and ? decided : right_arm),
                    STAGE_RUN);
}

static Term apply_logical(Elaborator *e, const Link *link, Term left) {
  left = need_bools(e, left, link->op);
  if (left.stage == STAGE_CONSTANT) {
    e->skipped |= is_poison(left);
    if (is_poison(left) || constant_int(left.value) == (link->op == OPERATOR_OR)) return left;
  } else if (is_scalar(left)) {
    return short_circuit(e, link, left);
  }
  Term right = need_bools(e, evaluate_loaded(e, link->right), link->op);
  return left.stage == STAGE_CONSTANT ? right
                                      : apply_operator(e, link->op, link->span, left, right);
}

Term evaluate_chain(Elaborator *e, const Expr *chain) {
  Term left = evaluate_loaded(e, chain->base);
  VEC_EACH (link, chain->links) {
    if (!may_continue(e, link->span)) return CONSTANT_POISON;
    if (link->op == OPERATOR_AND || link->op == OPERATOR_OR)
      left = apply_logical(e, link, left);
    else
      left = apply_operator(e, link->op, link->span, left, evaluate_loaded(e, link->right));
    left.span = join_spans(chain->base->span, link->right->span);
  }
  return left;
}
