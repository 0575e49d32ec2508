// A program's calls of kernels and programs: finds the callee's binding from the arguments, and
// checks them against it.
#include "ir/calls.h"
#include "frontend/layers.h"
#include "frontend/routines.h"
#include "ir/query.h"

#include <string.h>

typedef struct NamedTerm {
  const Argument *argument;
  Term term;
} NamedTerm;

typedef struct Call {
  Supplier supplier; // first, so that its functions can find the rest
  Elaborator *e;
  const Expr *expr;
  const char *name;
  TermList arrays;
  VEC(NamedTerm) named; // sizes and params
  FixingList fixed;
  Term *sizes; // by the callee's
} Call;

bool read_setting_argument(Elaborator *e, const Argument *argument, FixingList *fixed) {
  VEC_EACH (earlier, *fixed) {
    if (!same_string(earlier->name, argument->name)) continue;
    refuse(e, CODE_CALL, argument->span, "`%s` is given twice", argument->name);
    return false;
  }
  Term term = evaluate_one(e, argument->value);
  const char *what = arena_printf(e->c->arena, "the value of `%s`", argument->name);
  term = term.kind == TERM_TYPE ? need_scalar_type(e, term, what) : need_constant(e, term, what);
  VEC_PUSH(e->c->arena, *fixed,
           (Fixing){.name = argument->name, .term = term, .loc = loc_of(e, argument->span)});
  return !is_poison(term);
}

void refuse_named_argument(Elaborator *e, const Argument *argument, const Expr *callee,
                           bool in_call) {
  const Module *module = e->scope->module;
  StringList all = names_in_expr(module, callee), names = {0};
  VEC_EACH (name, all) {
    Role role = role_in_expr(module, callee, *name);
    if (role == ROLE_SIZE || role == ROLE_SETTING || (role == ROLE_PARAM && in_call))
      VEC_PUSH(e->c->arena, names, *name);
  }
  Diagnostic *error =
      refuse(e, CODE_CALL, argument->span, "`%s` has no open %sconst, type or size `%s`",
             quote(e, callee->span), in_call ? "param, " : "", argument->name);
  Role role = role_in_expr(module, callee, argument->name);
  if (role == ROLE_PARAM)
    add_help(error, "a param is given at each call; a program around the kernel can fix it");
  else if (role != ROLE_NONE && in_call)
    add_help(error, role == ROLE_OUT ? "the outputs are the results of the call"
                                     : "pass operands by position");
  else
    suggest_among(error, argument->name, names, "it takes");
}

static const NamedTerm *find_named(const Call *call, const char *name) {
  VEC_EACH (given, call->named)
    if (same_string(given->argument->name, name)) return given;
  return NULL;
}

static bool read_named(Call *call, const Item *callee, const Argument *argument) {
  Elaborator *e = call->e;
  Role role = role_in_routine(callee, argument->name);
  if (argument->pin)
    refuse(e, CODE_SYNTAX, argument->span, "only an array is pinned");
  else if (role == ROLE_SETTING)
    return read_setting_argument(e, argument, &call->fixed);
  else if (role != ROLE_SIZE && role != ROLE_PARAM)
    refuse_named_argument(e, argument, call->expr->base, true);
  else if (find_named(call, argument->name))
    refuse(e, CODE_CALL, argument->span, "`%s` is given twice", argument->name);
  else {
    Term term = evaluate_one(e, argument->value);
    term = role == ROLE_SIZE ? need_index(e, term, "a size") : need_value(e, term, "a param");
    VEC_PUSH(e->c->arena, call->named, (NamedTerm){argument, term});
    return !is_poison(term);
  }
  return false;
}

static bool read_arguments(Call *call, const Item *callee) {
  Elaborator *e = call->e;
  bool sound = true;
  VEC_EACH (argument, call->expr->arguments) {
    if (argument->name) {
      sound &= read_named(call, callee, argument);
      continue;
    }
    Term array = evaluate_one(e, argument->value);
    if (array.kind != TERM_ARRAY && !is_poison(array))
      add_help(refuse(e, CODE_TYPE, array.span, "an operand must be an array, but this is %s",
                      describe(e->c, array)),
               "params, consts, types and sizes are given by name");
    sound &= array.kind == TERM_ARRAY;
    VEC_PUSH(e->c->arena, call->arrays, array);
  }
  return sound;
}

static bool input_elem(Supplier *supplier, const Binding *pass, int input, Elem *elem) {
  const Call *call = (const Call *)supplier;
  (void)pass;
  if (input < call->arrays.count) *elem = term_elem(call->arrays.items[input]);
  return input < call->arrays.count;
}

static bool counts_agree(const Call *call, const Binding *pass) {
  int wanted = pass->inputs.count, given = call->arrays.count;
  if (wanted != given)
    suggest_among(refuse(call->e, CODE_CALL, call->expr->span,
                         "`%s` takes %d array%s, but this call gives %d", call->name, wanted,
                         ending(wanted), given),
                  "", pass->inputs, "its inputs are");
  return wanted == given;
}

// What the call gives for a size: by name, or in the first argument that has it.
static Term given_size(const Call *call, const Binding *pass, const char *name) {
  Elaborator *e = call->e;
  const NamedTerm *named = find_named(call, name);
  const Origin *origin = find_origin(pass, name);
  if (named) return named->term;
  if (!origin) {
    add_help(refuse(e, CODE_CALL, call->expr->span, "this call leaves the size `%s` of `%s` open",
                    name, call->name),
             "no input has it as a dimension, so give it by name: `%s = ...`", name);
    return CONSTANT_POISON;
  }
  if (origin->input >= call->arrays.count) {
    counts_agree(call, pass);
    return CONSTANT_POISON;
  }
  Term array = call->arrays.items[origin->input];
  if (origin->axis < term_rank(array)) return dim_term(e->c, array, origin->axis);
  refuse(e, CODE_SHAPE, array.span, "`%s` of `%s` has more axes than this, which is `%s`",
         pass->inputs.items[origin->input], call->name, type_text(e->c, array));
  return CONSTANT_POISON;
}

static Term static_size(Supplier *supplier, const Binding *pass, const StaticSize *size) {
  const Call *call = (const Call *)supplier;
  const char *what =
      arena_printf(call->e->c->arena, "the size `%s` of `%s`", size->name, call->name);
  return need_constant(call->e, given_size(call, pass, size->name), what);
}

static bool may_call(Elaborator *e, const Item *callee, const Expr *call) {
  if (e->b.f->kind != FUNCTION_PROGRAM || !e->in_step) {
    add_help(refuse(e, CODE_CALL, call->span, "only the body of a program can call `%s`",
                    quote(e, call->base->span)),
             "code that kernels share goes in a `fn`");
    return false;
  }
  // Under a rule, calls of its kernel use no rule, so coming round to a caller is no cycle.
  for (const Binding *outer = e->binding; outer && !outer->ruled; outer = outer->caller) {
    if (outer->item != callee) continue;
    add_help(refuse(e, CODE_RECURSION, call->span, "`%s` calls itself", callee->name->name),
             "write a loop with `for`");
    return false;
  }
  if (e->binding->depth < MAX_NESTING) return true;
  refuse_nesting(e, call->span, "calls");
  return false;
}

static void report_callee_faults(const Call *call, const Diagnostics *faults) {
  Elaborator *e = call->e;
  Loc site = loc_of(e, call->expr->span);
  VEC_EACH (fault, faults->list) {
    Diagnostic *copy = arena_copy(e->c->arena, *fault, 1, sizeof **fault);
    copy->notes.capacity = copy->notes.count;
    bool is_at_call = copy->loc.source == site.source && copy->loc.line == site.line;
    if (!is_at_call && copy->code != CODE_LIMIT)
      add_note(copy, site, "in this call of `%s`", call->name);
    report_again(e->c->diagnostics, copy);
  }
}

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

// The array that an operand of the callee is at this call, with a value that is not in the IR.
static Term operand_at_call(const Call *call, const Function *callee,
                            const CallArguments *arguments, const Value *declared) {
  Builder *b = builder_at(call->e, call->expr->span);
  Term dims[MAX_RANK];
  Value *lengths[MAX_RANK];
  for (int axis = 0; axis < declared->type->rank; axis++) {
    Value *length = lengths[axis] = build_header_value(b, callee, arguments, declared->dims[axis]);
    dims[axis] = weak_term(length, STAGE_CONSTANT);
    for (int n = 0; n < callee->sizes.count && !is_constant(length); n++)
      if (length->op || length == call->sizes[n].value)
        dims[axis].stage = later(dims[axis].stage, call->sizes[n].stage);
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
  bool same_elem = term_elem(array) == term_elem(wanted);
  bool fits = same_elem && term_rank(array) == term_rank(wanted);
  for (int axis = 0; fits && axis < term_rank(array); axis++)
    fits = lengths_agree(e, array.value->dims[axis], wanted.value->dims[axis], array.span, message);
  if (fits) return true;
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

static Term append_call(Call *call, const Binding *pass) {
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

Term call_routine(Elaborator *e, const Item *callee, const Expr *expr) {
  if (!may_call(e, callee, expr)) return POISON;
  Call call = {{input_elem, static_size}, e, expr, .name = quote(e, expr->base->span)};
  if (!read_arguments(&call, callee)) {
    e->skipped = true;
    return POISON;
  }
  const char *label = call_label(e, expr);
  Binding wanted = {.item = callee,
                    .caller = e->binding,
                    .depth = e->binding->depth + 1,
                    .fixed = call.fixed,
                    .choices = choices_under(e, label)};
  const Binding *pass = instantiate(e->session, e->c, wanted, &call.supplier);
  report_callee_faults(&call, pass->faults);
  e->skipped |= !pass->f;
  if (!pass->f) return POISON;
  e->expansions += 1 + pass->operations + pass->points.count;
  adopt_points(e, label, pass->points);
  return append_call(&call, pass);
}
