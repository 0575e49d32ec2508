// Turns a set of sizes into a condition: as source text for a help line, and as IR for the check
// at the call. isl's code generator finds the expression.
#include "ir/analysis/safety/prover.h"

#include <inttypes.h>
#include <isl/ast.h>
#include <isl/ast_build.h>
#include <isl/id.h>

enum { MAX_DEPTH = 10 }; // of an expression that is put into words

typedef struct Operator {
  enum isl_ast_expr_op_type type;
  OpCode code;
  const char *spelling;
  int binding; // the tightest is the highest; 0 for a call
} Operator;

// isl's divisions differ only for operands that it does not give them, so all may round down.
static const Operator OPERATORS[] = {
    {isl_ast_expr_op_or, OP_OR, "||", 1},        {isl_ast_expr_op_or_else, OP_OR, "||", 1},
    {isl_ast_expr_op_and, OP_AND, "&&", 2},      {isl_ast_expr_op_and_then, OP_AND, "&&", 2},
    {isl_ast_expr_op_eq, OP_EQ, "==", 3},        {isl_ast_expr_op_le, OP_LE, "<=", 3},
    {isl_ast_expr_op_lt, OP_LT, "<", 3},         {isl_ast_expr_op_ge, OP_GE, ">=", 3},
    {isl_ast_expr_op_gt, OP_GT, ">", 3},         {isl_ast_expr_op_add, OP_ADD, "+", 4},
    {isl_ast_expr_op_sub, OP_SUB, "-", 4},       {isl_ast_expr_op_mul, OP_MUL, "*", 5},
    {isl_ast_expr_op_div, OP_DIV, "/", 5},       {isl_ast_expr_op_fdiv_q, OP_DIV, "/", 5},
    {isl_ast_expr_op_pdiv_q, OP_DIV, "/", 5},    {isl_ast_expr_op_pdiv_r, OP_MOD, "%", 5},
    {isl_ast_expr_op_zdiv_r, OP_MOD, "%", 5},    {isl_ast_expr_op_minus, OP_NEG, "-", 6},
    {isl_ast_expr_op_min, OP_MIN, "min", 0},     {isl_ast_expr_op_max, OP_MAX, "max", 0},
    {isl_ast_expr_op_error, OP_CDIV, "cdiv", 0}, // which isl does not have
};

// A leaf has no operator.
typedef struct Condition {
  const Operator *op;
  struct Condition *left, *right;
  const Size *size;
  int64_t number;
} Condition;

static Condition *new_condition(Prover *p, Condition contents) {
  return arena_copy(p->arena, &contents, 1, sizeof contents);
}

// NULL unless it is arithmetic on sizes.
static Condition *read_value(Prover *p, const Value *value, int depth) {
  if (is_constant(value)) return new_condition(p, (Condition){.number = constant_int(value)});
  VEC_EACH (size, p->f->sizes)
    if (size->value == value) return new_condition(p, (Condition){.size = size});
  if (!depth || !value->op || value->op->args.count != 2) return NULL;
  const Operator *op = OPERATORS;
  while (op->code != value->op->code)
    if (++op == OPERATORS + COUNT_OF(OPERATORS)) return NULL;
  Condition *left = read_value(p, op_arg(value->op, 0), depth - 1);
  Condition *right = left ? read_value(p, op_arg(value->op, 1), depth - 1) : NULL;
  return right ? new_condition(p, (Condition){.op = op, .left = left, .right = right}) : NULL;
}

static Condition *read_expression(Prover *p, isl_ast_expr *expression);

static Condition *read_operation(Prover *p, isl_ast_expr *expression) {
  const Operator *op = OPERATORS;
  while (op->type != isl_ast_expr_op_get_type(expression))
    if (++op == OPERATORS + COUNT_OF(OPERATORS)) return NULL;
  Condition *left = read_expression(p, isl_ast_expr_op_get_arg(expression, 0));
  if (left && op->code == OP_NEG) return new_condition(p, (Condition){.op = op, .right = left});
  for (int i = 1; left && i < isl_ast_expr_op_get_n_arg(expression); i++) {
    Condition *right = read_expression(p, isl_ast_expr_op_get_arg(expression, i));
    left = right ? new_condition(p, (Condition){.op = op, .left = left, .right = right}) : NULL;
  }
  return left;
}

static Condition *read_expression(Prover *p, isl_ast_expr *expression) {
  if (!expression) return NULL;
  Condition *condition = NULL;
  int64_t number;
  if (isl_ast_expr_get_type(expression) == isl_ast_expr_op) {
    condition = read_operation(p, expression);
  } else if (isl_ast_expr_get_type(expression) == isl_ast_expr_id) {
    isl_id *id = isl_ast_expr_id_get_id(expression);
    if (id) condition = read_value(p, isl_id_get_user(id), MAX_DEPTH);
    isl_id_free(id);
  } else if (affine_int(isl_ast_expr_int_get_val(expression), &number)) {
    condition = new_condition(p, (Condition){.number = number});
  }
  isl_ast_expr_free(expression);
  return condition;
}

// NULL too when it is a constant.
static Condition *condition_of(Prover *p, const Calls *calls, isl_set *sizes) {
  isl_set *valid = isl_set_align_params(valid_sizes(p, calls), isl_set_get_space(sizes));
  sizes = isl_set_align_params(sizes, isl_set_get_space(valid));
  isl_ast_build *build = isl_ast_build_from_context(valid);
  Condition *condition = read_expression(p, isl_ast_build_expr_from_set(build, sizes));
  isl_ast_build_free(build);
  return condition && condition->op ? condition : NULL;
}

static void put_condition(Text *text, const Condition *condition, int binding) {
  const Operator *op = condition->op;
  if (!op) {
    if (condition->size)
      text_put(text, condition->size->name);
    else
      text_printf(text, "%" PRId64, condition->number);
    return;
  }
  bool is_call = op->binding == 0, enclosed = is_call || op->binding < binding;
  text_printf(text, "%s%s", is_call ? op->spelling : "", enclosed ? "(" : "");
  if (condition->left) put_condition(text, condition->left, op->binding);
  if (is_call)
    text_put(text, ", ");
  else
    text_printf(text, condition->left ? " %s " : "%s", op->spelling);
  put_condition(text, condition->right, op->binding + 1);
  text_put(text, enclosed ? ")" : "");
}

static const char *condition_text(Prover *p, const Condition *condition) {
  if (!condition) return NULL;
  Text text = {.arena = p->arena};
  put_condition(&text, condition, 0);
  return text_string(&text);
}

const char *sizes_text(Prover *p, const Calls *calls, isl_set *sizes) {
  return condition_text(p, condition_of(p, calls, sizes));
}

const char *size_expression_text(Prover *p, const Value *value) {
  return condition_text(p, read_value(p, value, MAX_DEPTH));
}

static Value *build_condition(Builder *b, const Condition *condition) {
  if (!condition->op)
    return condition->size ? condition->size->value : index_constant(b->c, condition->number);
  if (!condition->left) return build_unary(b, OP_NEG, build_condition(b, condition->right));
  Value *left = build_condition(b, condition->left);
  return build_binary(b, condition->op->code, left, build_condition(b, condition->right));
}

// It shares all with `f` but the list of the header's operations.
static Function *with_own_header(Compiler *c, const Function *f) {
  Function *copy = arena_copy(c->arena, f, 1, sizeof *f);
  copy->header = new_block(c);
  VEC_EACH (op, f->header->ops) VEC_PUSH(c->arena, copy->header->ops, *op);
  return copy;
}

void guard_sizes(Prover *p, const Finding *finding, const Fault *fault) {
  const Condition *condition = condition_of(p, &finding->calls, isl_set_copy(finding->good));
  if (!condition) return;
  if (!p->guarded) p->guarded = with_own_header(p->c, p->f);
  Builder b = {.c = p->c, .f = p->guarded, .block = p->guarded->header, .loc = fault->loc};
  const char *trouble = fault->code == CODE_RACE               ? "has a race"
                        : fault->code == CODE_REVISITED_OUTPUT ? "is revisited"
                                                               : "is not written in full";
  build_require(&b, build_condition(&b, condition), fault->code,
                arena_printf(p->c->arena, "`%s` %s unless %s", view_name(fault->view), trouble,
                             condition_text(p, condition)));
}
