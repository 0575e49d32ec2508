// The sizes and params that a call may have. isl slows down steeply with the number of variables,
// so each fault meets only the REQUIREs that bear on its own.
#include "ir/analysis/safety/prover.h"

#include "ir/calls.h"
#include "ir/eval/bindings.h"

#include <isl/id.h>
#include <isl/space.h>

typedef struct Premise {
  isl_set *holds; // everywhere, over the variables that it reads, when it is not affine
  bool is_affine;
  int round; // the last search that took it in
} Premise;

typedef enum Role { ROLE_SIZE, ROLE_PRODUCT, ROLE_PARAM } Role;

typedef struct Argument {
  const Value *value;
  Role role;
  VEC(Premise *) premises;
  int round;
} Argument;

static Argument *argument_at(Prover *p, isl_set *set, int position) {
  isl_id *id = isl_set_get_dim_id(set, isl_dim_param, position);
  const Value *value = isl_id_get_user(id);
  isl_id_free(id);
  return value ? map_get_pointer(&p->arguments, value) : NULL;
}

static void add_argument(Prover *p, const Value *value, Role role) {
  if (is_constant(value) || elem_is_float(value->type->elem)) return;
  Argument *argument = NEW(p->arena, Argument);
  *argument = (Argument){.value = value, .role = role};
  map_put_pointer(&p->arguments, value, argument);
}

static void add_premise(Prover *p, isl_set *holds, bool is_affine) {
  Premise *premise = NEW(p->arena, Premise);
  *premise = (Premise){holds, is_affine, 0};
  VEC_PUSH(p->arena, p->premises, premise);
  p->calls_unknown |= !holds;
  for (int i = 0; i < isl_set_dim(holds, isl_dim_param); i++) {
    Argument *argument = argument_at(p, holds, i);
    if (argument) VEC_PUSH(p->arena, argument->premises, premise);
  }
}

// Adds the arguments that a value is computed from.
static isl_space *with_inputs(Prover *p, isl_space *space, const Value *value, Map *seen) {
  if (is_constant(value) || map_get_pointer(seen, value)) return space;
  map_put_pointer(seen, value, p);
  if (map_get_pointer(&p->arguments, value))
    space = isl_space_add_param_id(space, affine_id(p->a, value));
  if (!value->op) return space;
  for (int side = 0; value->op->code == OP_IF && side < 2; side++)
    space = with_inputs(p, space, branch_result(value, side), seen);
  VEC_EACH (arg, value->op->args) space = with_inputs(p, space, *arg, seen);
  return space;
}

static isl_set *over_inputs(Prover *p, const Value *value) {
  Arena arena = arena_like(p->arena);
  isl_space *space = isl_space_params_alloc(p->a->ctx, 0);
  space = with_inputs(p, space, value, &(Map){.arena = &arena});
  arena_free(&arena);
  return isl_set_universe(space);
}

static void add_condition(Prover *p, isl_set *holds, const Value *value) {
  add_premise(p, holds ? holds : over_inputs(p, value), holds != NULL);
}

void find_valid_calls(Prover *p) {
  Affine *a = p->a;
  p->arguments = (Map){.arena = p->arena};
  VEC_EACH (size, p->f->sizes) add_argument(p, size->value, ROLE_SIZE);
  VEC_EACH (product, a->products) add_argument(p, *product, ROLE_PRODUCT);
  VEC_EACH (param, p->f->params) add_argument(p, param->value, ROLE_PARAM);
  VEC_EACH (product, a->products) add_premise(p, over_inputs(p, *product), true);
  VEC_EACH (op, p->f->header->ops) {
    if ((*op)->code != OP_REQUIRE) continue;
    p->calls_unknown = p->calls_unknown || !ask(p);
    if (!p->calls_unknown) add_condition(p, affine_condition(a, op_arg(*op, 0)), op_arg(*op, 0));
  }
  VEC_EACH (operand, p->f->operands)
    for (int axis = 0; axis < operand->value->type->rank; axis++) {
      const Value *length = operand->value->dims[axis];
      if (affine_bounds(a, length).low < 0 && ask(p))
        add_condition(p, isl_pw_aff_nonneg_set(affine_value(a, length)), length);
    }
}

void fix_sizes(Prover *p, const Op *call) {
  for (int i = 0; i < p->f->sizes.count; i++) {
    const Value *size = p->f->sizes.items[i].value, *given = call_size(call, i);
    if (is_constant(given) && !is_constant(size) && ask(p))
      add_premise(p, isl_pw_aff_eq_set(affine_value(p->a, size), affine_value(p->a, given)), true);
  }
}

void free_valid_calls(Prover *p) {
  VEC_EACH (premise, p->premises) isl_set_free((*premise)->holds);
}

static void take_in(Prover *p, Calls *calls, isl_set *set, int *count) {
  for (int i = 0; calls->valid && i < isl_set_dim(set, isl_dim_param); i++) {
    Argument *argument = argument_at(p, set, i);
    if (!argument || argument->round == p->round) continue;
    argument->round = p->round;
    isl_set *range = argument->role == ROLE_PRODUCT
                         ? isl_pw_aff_nonneg_set(affine_value(p->a, argument->value))
                         : affine_range(p->a, argument->value);
    calls->valid = isl_set_intersect(calls->valid, range);
    if (++*count > MAX_VARIABLES) calls->valid = isl_set_free(calls->valid);
    VEC_EACH (premise, argument->premises) {
      if ((*premise)->round == p->round) continue;
      (*premise)->round = p->round;
      calls->is_exact &= (*premise)->is_affine;
      take_in(p, calls, (*premise)->holds, count);
      calls->valid = isl_set_intersect(calls->valid, isl_set_copy((*premise)->holds));
    }
  }
}

static void list_if_in_play(Prover *p, ValueList *list, Value *value) {
  const Argument *argument = map_get_pointer(&p->arguments, value);
  if (argument && argument->round == p->round) VEC_PUSH(p->arena, *list, value);
}

static isl_space *with_variables(Prover *p, isl_space *space, ValueList variables) {
  VEC_EACH (variable, variables) space = isl_space_add_param_id(space, affine_id(p->a, *variable));
  return space;
}

Calls calls_around(Prover *p, isl_set *fault) {
  if (p->calls_unknown) return (Calls){0};
  Calls calls = {.valid = affine_everywhere(p->a), .is_exact = true};
  int count = 0;
  p->round++;
  take_in(p, &calls, fault, &count);
  VEC_EACH (size, p->f->sizes) list_if_in_play(p, &calls.sizes, size->value);
  VEC_EACH (product, p->a->products) list_if_in_play(p, &calls.products, *product);
  VEC_EACH (param, p->f->params) list_if_in_play(p, &calls.params, param->value);
  isl_space *order = with_variables(p, isl_space_params_alloc(p->a->ctx, 0), calls.sizes);
  order = with_variables(p, with_variables(p, order, calls.products), calls.params);
  calls.valid = isl_set_coalesce(isl_set_align_params(calls.valid, order));
  return calls;
}

isl_set *only_arguments(Prover *p, isl_set *set, bool params_too) {
  for (int i = isl_set_dim(set, isl_dim_param) - 1; set && i >= 0; i--) {
    const Argument *argument = argument_at(p, set, i);
    if (!argument || (argument->role == ROLE_PARAM && !params_too))
      set = isl_set_project_out(set, isl_dim_param, i, 1);
  }
  return isl_set_coalesce(set);
}

isl_set *valid_sizes(Prover *p, const Calls *calls) {
  return only_arguments(p, isl_set_copy(calls->valid), false);
}

static void bind_example(Prover *p, Bindings *bindings, const Finding *finding, ValueList list) {
  VEC_EACH (value, list) {
    int64_t number = example_value(finding, affine_value(p->a, *value));
    bind_value(bindings, *value, int_scalar((*value)->type->elem, number));
  }
}

bool example_is_a_valid_call(Prover *p, const Finding *finding) {
  if (finding->calls.is_exact) return true;
  Arena arena = arena_like(p->arena);
  Compiler trial = *p->c;
  trial.diagnostics = &(Diagnostics){.arena = &arena};
  Arguments none = new_arguments(&arena, p->f);
  Bindings bindings = new_bindings(&arena, p->f, &none);
  bind_example(p, &bindings, finding, finding->calls.sizes);
  bind_example(p, &bindings, finding, finding->calls.params);
  bool passes = check_header(&trial, &bindings);
  arena_free(&arena);
  return passes;
}
