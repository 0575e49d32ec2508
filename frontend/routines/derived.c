// Derived kernels and programs: `f(NAME = value, ...)` and `batch(f, B, x = axis, ...)`.
#include "frontend/layers.h"
#include "frontend/routines.h"
#include "ir/passes/passes.h"
#include "ir/query.h"
#include "ir/support/spelling.h"

static Function *derive(Elaborator *e, const Expr *expr);

static Function *derive_fixed(Elaborator *e, const Expr *call) {
  // A fault further in comes first, since it leaves no names to fix.
  if (!declared_in_expr(e->scope->module, call->base)) return derive(e, call->base);
  VEC_EACH (argument, call->arguments) {
    if (!argument->name) {
      add_help(refuse(e, CODE_CALL, argument->span,
                      "a derived kernel or program takes no arguments by position"),
               "it fixes consts, types and sizes by name, as in `BK = 512`");
      continue;
    }
    Role role = role_in_expr(e->scope->module, call->base, argument->name);
    if (role == ROLE_SIZE || role == ROLE_SETTING)
      read_setting_argument(e, argument, &e->binding->fixed);
    else
      refuse_named_argument(e, argument, call->base, false);
  }
  return has_failed(e) ? NULL : derive(e, call->base);
}

static bool check_batch_form(Elaborator *e, const Expr *call) {
  const Argument *arguments = call->arguments.items;
  int count = call->arguments.count;
  if (count < 2 || arguments[1].name || arguments[1].value->kind != EXPR_NAME ||
      (count > 2 && !arguments[2].name)) {
    add_help(
        refuse(e, CODE_CALL, call->span,
               "`batch` takes a kernel or program, the name of a new size, and inputs by name"),
        "write `batch(matmul, B, a = 0, b = 0)`");
    return false;
  }
  const char *size = arguments[1].value->text;
  if (!ever_had_role(e->scope->module, arguments[0].value, size)) return true;
  add_help(refuse(e, CODE_CALL, arguments[1].span, "`%s` has a `%s` already",
                  quote(e, arguments[0].span), size),
           "give the new size another name");
  return false;
}

// Fills `positions`, by input; -1 for one that is shared.
static void read_positions(Elaborator *e, const Expr *call, int *positions) {
  StringList inputs = e->binding->inputs;
  for (int input = 0; input < inputs.count; input++) positions[input] = -1;
  for (const Argument *argument = call->arguments.items + 2; argument <= &VEC_LAST(call->arguments);
       argument++) {
    int input = index_of_name(inputs, argument->name);
    int64_t position = 0;
    if (input < 0)
      suggest_among(refuse(e, CODE_CALL, argument->span, "`%s` has no input `%s`",
                           quote(e, call->arguments.items[0].span), argument->name),
                    argument->name, inputs, "its inputs are");
    else if (positions[input] >= 0)
      refuse(e, CODE_CALL, argument->span, "`%s` is given twice", argument->name);
    else if (!need_int(e, evaluate_one(e, argument->value), "the position of an axis", &position))
      continue;
    else if (position < 0 || position > MAX_RANK)
      refuse(e, CODE_CALL, argument->span, "the new axis cannot be at position %lld",
             (long long)position);
    else
      positions[input] = (int)position;
  }
}

// Callers see the inputs with the new axis.
static void move_origins(Elaborator *e, const char *size, const int *positions) {
  Binding *binding = e->binding;
  VEC_EACH (origin, binding->origins)
    if (positions[origin->input] >= 0 && origin->axis >= positions[origin->input]) origin->axis++;
  for (int input = 0; input < binding->inputs.count && !find_origin(binding, size); input++)
    if (positions[input] >= 0)
      VEC_PUSH(e->c->arena, binding->origins, (Origin){size, input, positions[input], ELEM_COUNT});
}

static int *operand_positions(Elaborator *e, const Expr *call, const Function *f,
                              const int *by_input) {
  int *positions = NEW_ARRAY(e->c->arena, int, f->operands.count);
  for (int n = 0, input = 0; n < f->operands.count; n++) {
    const Operand *operand = &f->operands.items[n];
    int rank = operand->value->type->rank;
    positions[n] = operand->declared == MODE_OUT ? 0 : by_input[input++];
    if (positions[n] < 0 && operand->declared == MODE_INOUT)
      add_help(refuse(e, CODE_CALL, call->span,
                      "the `inout` operand `%s` cannot be shared by a batch", operand->name),
               "give it an axis: `%s = 0`", operand->name);
    else if (positions[n] > rank)
      refuse(e, CODE_CALL, call->span, "`%s` has rank %d, so its new axis cannot be at position %d",
             operand->name, rank, positions[n]);
    else if (positions[n] >= 0 && rank == MAX_RANK)
      refuse(e, CODE_SHAPE, call->span, "`%s` has %d dimensions already, which is the most",
             operand->name, MAX_RANK);
  }
  return positions;
}

static Function *derive_batched(Elaborator *e, const Expr *call) {
  if (!check_batch_form(e, call)) return NULL;
  Function *f = derive(e, call->arguments.items[0].value);
  if (has_failed(e) || e->binding->faults->error_count) {
    // The pass may yet be void for want of a type or size, which is read off the batched inputs.
    if (!e->binding->inputs.count) return NULL;
    f = NULL;
  }
  const Expr *size = call->arguments.items[1].value;
  int *by_input = NEW_ARRAY(e->c->arena, int, e->binding->inputs.count);
  read_positions(e, call, by_input);
  move_origins(e, size->text, by_input);
  if (!f || has_failed(e)) return NULL;
  const int *positions = operand_positions(e, call, f, by_input);
  const Fixing *fixing = find_fixing(e->binding, size->text);
  Term length = fixing ? fixed_size(e, fixing) : (Term){.kind = TERM_ABSENT};
  if (has_failed(e) || is_poison(length)) return NULL;
  Function *batched = batch(e->c, f, size->text, length.value, positions, loc_of(e, call->span));
  batched->sizes.items[0].is_static = fixing && fixing->is_static;
  return batched;
}

static Function *derive_named(Elaborator *e, const Expr *expr) {
  Term term = evaluate_one(e, expr);
  if (term.kind != TERM_ITEM || !is_routine(term.item)) {
    refuse_kind(e, term, "what is derived from", "a kernel or a program");
    return NULL;
  }
  if (e->binding->depth >= MAX_NESTING) {
    refuse_nesting(e, expr->span, "derived kernels");
    return NULL;
  }
  if (map_get_pointer(&e->binding->deriving, term.item)) {
    refuse(e, CODE_RECURSION, expr->span, "`%s` is derived from itself", term.item->name->name);
    return NULL;
  }
  e->binding->depth++;
  Function *f = build_routine(e->session, e->c, e->binding, term.item);
  e->binding->depth--;
  return f;
}

static Function *derive(Elaborator *e, const Expr *expr) {
  if (expr->kind != EXPR_CALL) return derive_named(e, expr);
  if (e->binding->depth >= MAX_NESTING) {
    refuse_nesting(e, expr->span, "derived kernels");
    return NULL;
  }
  if (!check_argument_order(e, expr, false)) return NULL;
  e->binding->depth++;
  Function *f =
      is_batch_call(e->scope->module, expr) ? derive_batched(e, expr) : derive_fixed(e, expr);
  e->binding->depth--;
  return f;
}

Function *build_derived(Session *session, Compiler *c, Binding *binding, const Item *item) {
  Elaborator *e = begin_part(session, c, binding, item, FUNCTION_KERNEL);
  binding->deriving.arena = session->arena;
  map_put_pointer(&binding->deriving, item, e);
  Function *f = end_part(e, derive(e, item->stmt->value));
  if (!f) return NULL;
  f->name = item->name->name;
  f->loc = item_loc(item);
  return f;
}
