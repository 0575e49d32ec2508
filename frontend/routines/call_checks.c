// Holds a call's arguments against the callee's header, now where that can be done and else in
// code.
#include "frontend/routines/call.h"
#include "ir/calls.h"
#include "ir/query.h"

#include <string.h>

static bool bind_sizes(Call *call, const Binding *pass, Value **values) {
  Elaborator *e = call->e;
  bool sound = true;
  call->sizes = NEW_ARRAY(e->c->arena, Term, pass->f->sizes.count);
  for (int n = 0; n < pass->f->sizes.count; n++) {
    const Size *size = &pass->f->sizes.items[n];
    Term term = is_constant(size->value) ? weak_term(size->value, STAGE_CONSTANT)
                                         : given_size(call, pass, size->name);
    if (!is_poison(term) && find_named(call, size->name)) {
      const char *message =
          arena_printf(e->c->arena, "the size `%s` of `%s` is negative", size->name, call->name);
      Value *counts = build_with_int(builder_at(e, call->expr->span), OP_GE, term.value, 0);
      if (is_constant(counts) && !constant_int(counts))
        refuse(e, CODE_SHAPE, term.span, "%s", message);
      build_require(&e->b, counts, CODE_SHAPE, message);
    }
    call->sizes[n] = term;
    values[n] = term.value;
    sound &= !is_poison(term);
  }
  return sound;
}

static bool bind_params(const Call *call, const Function *callee, Value **values) {
  Elaborator *e = call->e;
  bool sound = true;
  for (int n = 0; n < callee->params.count; n++) {
    const Param *param = &callee->params.items[n];
    const NamedTerm *given = find_named(call, param->name);
    const Type *type = param->value->type;
    values[n] = param->fallback;
    if (given) {
      Span name = given->argument->span;
      name.end = name.start + (int)strlen(param->name);
      values[n] = fit_value(e, given->term, type, type->elem == ELEM_I64, name).value;
    } else if (!param->fallback) {
      add_help(refuse(e, CODE_CALL, call->expr->span,
                      "this call leaves the param `%s` of `%s` open", param->name, call->name),
               "it has no default, so give it by name: `%s = ...`", param->name);
    }
    sound &= values[n] != NULL;
  }
  return sound;
}

// How early the caller knows a scalar of the callee's header: as early as the sizes that it uses.
static Stage stage_at_call(const Call *call, const Function *callee, const Value *value,
                           Map *seen) {
  Stage stage = STAGE_CONSTANT;
  if (is_constant(value) || map_get_pointer(seen, value)) return stage;
  map_put_pointer(seen, value, seen);
  if (!value->op) return call->sizes[find_size(callee, value->name)].stage;
  VEC_EACH (arg, value->op->args) stage = later(stage, stage_at_call(call, callee, *arg, seen));
  return stage;
}

// The array that an operand of the callee is at this call, with a value that is not in the IR.
static Term operand_at_call(const Call *call, const Function *callee,
                            const CallArguments *arguments, const Value *declared) {
  Builder *b = builder_at(call->e, call->expr->span);
  Term dims[MAX_RANK];
  Value *lengths[MAX_RANK];
  for (int axis = 0; axis < declared->type->rank; axis++) {
    Value *length = lengths[axis] = build_header_value(b, callee, arguments, declared->dims[axis]);
    Stage stage = stage_at_call(call, callee, declared->dims[axis], &(Map){.arena = b->c->arena});
    dims[axis] = weak_term(length, is_constant(length) ? STAGE_CONSTANT : stage);
  }
  return shaped_term(
      new_shaped_value(b, declared->type->elem, SPACE_NONE, declared->type->rank, lengths), dims,
      NULL);
}

static bool check_input(const Call *call, Term array, Term wanted, const char *operand) {
  Elaborator *e = call->e;
  const char *message =
      arena_printf(e->c->arena, "`%s` of `%s` must be `%s`, but this is `%s`", operand, call->name,
                   type_text(e->c, wanted), type_text(e->c, array));
  if (arrays_agree(e, array, wanted, message)) return true;
  bool same_elem = term_elem(array) == term_elem(wanted);
  add_help(refuse(e, same_elem ? CODE_SHAPE : CODE_TYPE, array.span, "%s", message),
           same_elem ? "a size is read off the first argument that has it, and the rest must agree"
                     : "a call converts nothing: convert the array in a kernel");
  return false;
}

// What the arguments decide now need not wait for the run.
static void check_requirements(const Call *call, const Function *callee,
                               const CallArguments *arguments) {
  Elaborator *e = call->e;
  Builder draft = e->b;
  draft.block = new_block(e->c);
  VEC_EACH (op, callee->header->ops) {
    if ((*op)->code != OP_REQUIRE || e->region->conditional) continue;
    Value *holds = build_header_value(&draft, callee, arguments, op_arg(*op, 0));
    if (!holds || !is_constant(holds) || constant_int(holds)) continue;
    Diagnostic *error =
        report_error(e->c->diagnostics, (Code)op_int(*op, 0), (*op)->loc, "%s", (*op)->text);
    add_note(error, loc_of(e, call->expr->span), "in this call of `%s`", call->name);
  }
}

static const char *device_shape(Arena *arena, const Function *f) {
  Text text = {.arena = arena};
  VEC_EACH (axis, f->mesh)
    if (!axis->is_core)
      text_printf(&text, "%s%s < %lld", text.length ? ", " : "", axis->name,
                  (long long)axis->length);
  return text_string(&text);
}

static void check_mesh(const Call *call, const Binding *pass) {
  const Function *caller = call->e->b.f, *callee = pass->f;
  bool agrees = pass->device_axes == caller->mesh.count;
  for (int axis = 0; agrees && axis < pass->device_axes; axis++)
    agrees = callee->mesh.items[axis].length == caller->mesh.items[axis].length;
  if (agrees || !pass->device_axes) return;
  add_help(refuse(call->e, CODE_GRID, call->expr->span,
                  "`%s` runs on a mesh that `%s` does not have", call->name, caller->name),
           "give the caller the same device axes: `mesh %s;`",
           device_shape(call->e->c->arena, callee));
}

Term append_call(Call *call, const Binding *pass) {
  Elaborator *e = call->e;
  Arena *arena = e->c->arena;
  Function *callee = pass->f;
  int count = callee->operands.count, errors_before = e->c->diagnostics->error_count;
  CallArguments arguments = {NEW_ARRAY(arena, Value *, callee->sizes.count),
                             NEW_ARRAY(arena, Value *, callee->params.count),
                             NEW_ARRAY(arena, Value *, count), NEW_ARRAY(arena, Space, count),
                             NEW_ARRAY(arena, Value **, count)};
  if (!counts_agree(call, pass) || !bind_sizes(call, pass, arguments.sizes) ||
      !bind_params(call, callee, arguments.params))
    return POISON;
  check_mesh(call, pass);
  TermList results = {0};
  for (int n = 0, input = 0; n < count; n++) {
    const Operand *operand = &callee->operands.items[n];
    Term wanted = operand_at_call(call, callee, &arguments, operand->value);
    arguments.dims[n] = wanted.value->dims;
    if (operand->mode & MODE_OUT) VEC_PUSH(arena, results, wanted);
    if (!(operand->mode & MODE_IN)) continue;
    Term array = call->arrays.items[input];
    if (!check_input(call, array, wanted, operand->name)) return POISON;
    arguments.arrays[n] = array.value;
    arguments.pins[n] = read_pin(e, &call->expr->arguments.items[input++], array, callee, n);
  }
  check_requirements(call, callee, &arguments);
  if (e->c->diagnostics->error_count > errors_before) return POISON;
  const Op *op = build_call(builder_at(e, call->expr->span), callee, &arguments);
  for (int n = 0; n < results.count; n++) results.items[n].value = op->results.items[n];
  return results_term(e->c, results);
}
