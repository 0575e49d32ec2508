// Element-wise operations: an operator or a function of JAX where that means the same as in Peak,
// else a helper.
#include "backend/pallas/code/printer.h"

typedef struct Spelling {
  const char *function, *symbol;
  Binding binds;
  OpCode mirrored, opposite; // of a comparison
} Spelling;

static const Spelling SPELLINGS[OP_COUNT] = {
    [OP_ADD] = {.symbol = "+", .binds = BINDS_SUM},
    [OP_SUB] = {.symbol = "-", .binds = BINDS_SUM},
    [OP_MUL] = {.symbol = "*", .binds = BINDS_PRODUCT},
    [OP_DIV] = {.function = "_div", .symbol = "/", .binds = BINDS_PRODUCT},
    [OP_MOD] = {.symbol = "%", .binds = BINDS_PRODUCT},
    [OP_SHL] = {.function = "_shift_left", .symbol = "<<", .binds = BINDS_SHIFT},
    [OP_SHR] = {.function = "_shift_right", .symbol = ">>", .binds = BINDS_SHIFT},
    [OP_AND] = {.symbol = "&", .binds = BINDS_AND},
    [OP_OR] = {.symbol = "|", .binds = BINDS_OR},
    [OP_XOR] = {.symbol = "^", .binds = BINDS_XOR},
    [OP_EQ] = {.symbol = "==", .binds = BINDS_COMPARE, .mirrored = OP_EQ, .opposite = OP_NE},
    [OP_NE] = {.symbol = "!=", .binds = BINDS_COMPARE, .mirrored = OP_NE, .opposite = OP_EQ},
    [OP_LT] = {.symbol = "<", .binds = BINDS_COMPARE, .mirrored = OP_GT, .opposite = OP_GE},
    [OP_LE] = {.symbol = "<=", .binds = BINDS_COMPARE, .mirrored = OP_GE, .opposite = OP_GT},
    [OP_GT] = {.symbol = ">", .binds = BINDS_COMPARE, .mirrored = OP_LT, .opposite = OP_LE},
    [OP_GE] = {.symbol = ">=", .binds = BINDS_COMPARE, .mirrored = OP_LE, .opposite = OP_LT},
    [OP_MIN] = {.function = "jnp.minimum"},
    [OP_MAX] = {.function = "jnp.maximum"},
    [OP_ABS] = {.function = "jnp.abs"},
    [OP_CDIV] = {.function = "_cdiv"},
    [OP_SELECT] = {.function = "jnp.where"},
    [OP_FLOOR] = {.function = "jnp.floor"},
    [OP_CEIL] = {.function = "jnp.ceil"},
    [OP_ROUND] = {.function = "jnp.round"},
    [OP_ISNAN] = {.function = "jnp.isnan"},
    [OP_SQRT] = {.function = "jnp.sqrt"},
    [OP_RSQRT] = {.function = "lax.rsqrt"},
    [OP_EXP] = {.function = "jnp.exp"},
    [OP_EXP2] = {.function = "jnp.exp2"},
    [OP_EXPM1] = {.function = "_expm1"},
    [OP_LOG] = {.function = "jnp.log"},
    [OP_LOG2] = {.function = "jnp.log2"},
    [OP_LOG1P] = {.function = "jnp.log1p"},
    [OP_TANH] = {.function = "jnp.tanh"},
    [OP_SIGMOID] = {.function = "jax.nn.sigmoid"},
    [OP_ERF] = {.function = "lax.erf"},
    [OP_SIN] = {.function = "jnp.sin"},
    [OP_COS] = {.function = "jnp.cos"},
    [OP_POW] = {.function = "jnp.power"},
};

// The constant that fills the value, or NULL.
static const Value *uniform_constant(const Value *value) {
  while (value->op && value->op->code == OP_BROADCAST) value = op_arg(value->op, 0);
  return is_constant(value) ? value : NULL;
}

const char *infix_symbol(const Op *op) {
  const char *symbol = SPELLINGS[op->code].symbol;
  if (!symbol || !SPELLINGS[op->code].function) return symbol;
  Elem elem = exported_elem(op_result(op)->type->elem);
  if (elem_is_float(elem)) return symbol;
  const Value *right = uniform_constant(op_arg(op, 1));
  if (op->code == OP_DIV) return right && right->constant.bits ? "//" : NULL;
  return right && right->constant.bits < 8 * (uint64_t)elem_bytes(elem) ? symbol : NULL;
}

// Where only the low bits of an `int` count, a longer constant may wrap.
static void check_constants(Printer *p, const Op *op) {
  if (op->code == OP_ADD || op->code == OP_SUB || op->code == OP_MUL || op->code == OP_SHL ||
      op->code == OP_SELECT || op_info(op->code)->rule == RULE_BINARY_BITS)
    return;
  VEC_EACH (arg, op->args) {
    Elem elem = (*arg)->type->elem;
    if (!is_constant(*arg) || elem_is_float(elem) ||
        constant_int(*arg) == scalar_int(convert_scalar((*arg)->constant, exported_elem(elem))))
      continue;
    add_help(report_error(p->c->diagnostics, CODE_UNSUPPORTED, op->loc,
                          "exported code computes `int` in 32 bits, and %s does not fit",
                          scalar_text(p->arena, (*arg)->constant)),
             "compute in `u32` or `f32` if that is enough");
  }
}

static bool spans_the_result(const Printer *p, const Op *op) {
  const Type *result = op_result(op)->type;
  for (int back = 1; back <= result->rank; back++) {
    bool is_spanned = false;
    VEC_EACH (arg, op->args) {
      const Type *type = before_broadcast(p, *arg)->type;
      is_spanned |=
          type->rank >= back && type->dims[type->rank - back] == result->dims[result->rank - back];
    }
    if (!is_spanned) return false;
  }
  return true;
}

// As loose as they can be and still give the result its type and shape.
static void spell_arguments(Printer *p, const Op *op, Expr *args) {
  int first = op->code == OP_SELECT;
  bool has_type = false;
  for (int i = first; i < op->args.count; i++)
    has_type |= !is_constant(before_broadcast(p, op_arg(op, i)));
  bool needs_type =
      op->code == OP_POW || ((op->code == OP_SHL || op->code == OP_SHR) && !infix_symbol(op));
  bool has_shape = spans_the_result(p, op);
  for (int i = 0; i < op->args.count; i++) {
    const Value *arg = op_arg(op, i);
    if (i == first && !has_shape)
      args[i] = exact(p, arg);
    else if (i == first && (!has_type || needs_type))
      args[i] = exact(p, before_broadcast(p, arg));
    else
      args[i] = loose(p, arg);
  }
}

static Expr comparison(Printer *p, const Op *op, OpCode code) {
  Expr args[2];
  spell_arguments(p, op, args);
  bool mirrors = is_constant(before_broadcast(p, op_arg(op, 0)));
  const char *symbol = SPELLINGS[mirrors ? SPELLINGS[code].mirrored : code].symbol;
  return infix(p->arena, args[mirrors], symbol, BINDS_COMPARE, args[!mirrors]);
}

static Expr prefix(Printer *p, const char *symbol, Expr e) {
  return (Expr){FORMAT(p, "%s%s", symbol, operand_text(p->arena, e, BINDS_ATOM)), BINDS_UNARY};
}

Expr negation(Printer *p, const Value *condition) {
  const Op *op = inlined_op(p, condition);
  if (op && op_info(op->code)->rule == RULE_COMPARE && !elem_is_float(op_arg(op, 0)->type->elem))
    return comparison(p, op, SPELLINGS[op->code].opposite);
  return prefix(p, "~", exact(p, condition));
}

static bool is_narrow_float(Elem elem) { return elem == ELEM_F16 || elem == ELEM_BF16; }

static Expr conversion(Printer *p, const Op *op) {
  Elem from = op_arg(op, 0)->type->elem, to = op_result(op)->type->elem;
  Expr x = exact(p, op_arg(op, 0));
  if (op->code == OP_BITCAST && elem_is_float(from) != elem_is_float(to) && elem_bytes(to) > 4)
    report_error(p->c->diagnostics, CODE_UNSUPPORTED, op->loc,
                 "exported code has no 64-bit scalars to `bitcast`");
  if (op->code == OP_BITCAST)
    return atom(FORMAT(p, "lax.bitcast_convert_type(%s, %s)", x.text, dtype_text(to)));
  if (is_narrow_float(from) && is_narrow_float(to))
    return cast(p, cast(p, x, from, ELEM_F32), ELEM_F32, to);
  return cast(p, x, from, to);
}

static Expr function_call(Printer *p, const Op *op, const Expr *args) {
  Elem elem = op_result(op)->type->elem;
  bool widens = is_narrow_float(elem) && op_info(op->code)->cost == COST_TRANSCENDENTAL;
  StringList texts = {0};
  for (int i = 0; i < op->args.count; i++) {
    bool is_number = i > 0 && is_constant(before_broadcast(p, op_arg(op, i)));
    PUSH(p, texts, (widens && !is_number ? cast(p, args[i], elem, ELEM_F32) : args[i]).text);
  }
  Expr call = atom(FORMAT(p, "%s(%s)", SPELLINGS[op->code].function, comma_list(p->arena, texts)));
  return widens ? cast(p, call, ELEM_F32, elem) : call;
}

// Rounding an `int` up by a positive constant is common enough to be spelled out.
static bool is_plain_cdiv(const Op *op) {
  return op->code == OP_CDIV && op_result(op)->type->elem == ELEM_I64 &&
         is_constant(op_arg(op, 1)) && constant_int(op_arg(op, 1)) > 0;
}

static Expr plain_cdiv(Printer *p, const Op *op, const Expr *args) {
  Expr slack = literal(p, int_scalar(ELEM_I64, constant_int(op_arg(op, 1)) - 1));
  return infix(p->arena, infix(p->arena, args[0], "+", BINDS_SUM, slack), "//", BINDS_PRODUCT,
               args[1]);
}

Expr elementwise_expression(Printer *p, const Op *op) {
  check_constants(p, op);
  if (op->code == OP_CONVERT || op->code == OP_BITCAST) return conversion(p, op);
  if (op->code == OP_NOT) return negation(p, op_arg(op, 0));
  if (op->code == OP_NEG) return prefix(p, "-", exact(p, op_arg(op, 0)));
  if (op_info(op->code)->rule == RULE_COMPARE) return comparison(p, op, op->code);
  Expr args[3];
  spell_arguments(p, op, args);
  if (is_plain_cdiv(op)) return plain_cdiv(p, op, args);
  const char *symbol = infix_symbol(op);
  return symbol ? infix(p->arena, args[0], symbol, SPELLINGS[op->code].binds, args[1])
                : function_call(p, op, args);
}
