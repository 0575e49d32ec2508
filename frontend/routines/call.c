// A program's call of a kernel or program: reads the arguments, and finds the callee's binding.
#include "frontend/routines/call.h"

#include "frontend/layers.h"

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

const NamedTerm *find_named(const Call *call, const char *name) {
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

bool counts_agree(const Call *call, const Binding *pass) {
  int wanted = pass->inputs.count, given = call->arrays.count;
  if (wanted != given)
    suggest_among(refuse(call->e, CODE_CALL, call->expr->span,
                         "`%s` takes %d array%s, but this call gives %d", call->name, wanted,
                         ending(wanted), given),
                  "", pass->inputs, "its inputs are");
  return wanted == given;
}

Term given_size(const Call *call, const Binding *pass, const char *name) {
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
  if (!may_continue(e, expr->span)) return POISON;
  adopt_points(e, label, pass->points);
  return append_call(&call, pass);
}
