// Elaborates an entry, which counts as a call whose arguments are the request's.
#include "frontend/layers.h"
#include "frontend/routines.h"
#include "ir/passes/passes.h"
#include "ir/passes/wrap.h"

typedef struct EntryCall {
  Supplier supplier; // first, so that its functions can find the rest
  Compiler *c;
  const Request *request;
} EntryCall;

Role role_of_name(const Module *module, const char *entry, const char *name) {
  Role role = role_in_routine(find_item(module, entry), name);
  const Item *item = find_item(module, name);
  return !role && item && item->stmt->kind == STMT_CONST ? ROLE_SETTING : role;
}

StringList header_names(const Module *module, const char *entry) {
  const Item *routine = find_item(module, entry);
  StringList names = names_in_routine(routine);
  VEC_EACH (constant, module->constants)
    if (!role_in_routine(routine, (*constant)->name->name))
      VEC_PUSH(module->by_name.arena, names, (*constant)->name->name);
  return names;
}

static const InputShape *given_input(const EntryCall *call, const Binding *pass, int input) {
  int position = 0;
  VEC_EACH (shape, call->request->inputs)
    if (shape->name ? same_string(shape->name, pass->inputs.items[input]) : position++ == input)
      return shape;
  return NULL;
}

static bool input_elem(Supplier *supplier, const Binding *pass, int input, Elem *elem) {
  const InputShape *shape = given_input((EntryCall *)supplier, pass, input);
  if (shape) *elem = shape->elem;
  return shape;
}

static void refuse_missing_size(const EntryCall *call, const Binding *pass,
                                const StaticSize *size) {
  const char *entry = pass->item->name->name;
  Diagnostics *all = call->c->diagnostics;
  if (call->request->checking) {
    add_help(report_note(all, CODE_SIZE_NEEDED, size->declared,
                         "`%s` is checked only in part, since its static size `%s` has no value",
                         entry, size->name),
             "pass `-D %s=...` to check all of it", size->name);
    return;
  }
  Diagnostic *error =
      report_error(all, CODE_SIZE_NEEDED, size->declared,
                   "the size `%s` of `%s` is static, so it needs a value", size->name, entry);
  add_help(error, "pass `-D %s=...`", size->name);
  add_note(error, size->cause, "this needs `%s` at compile time", size->name);
}

static Term static_size(Supplier *supplier, const Binding *pass, const StaticSize *size) {
  const EntryCall *call = (EntryCall *)supplier;
  const Origin *origin = find_origin(pass, size->name);
  const InputShape *shape = origin ? given_input(call, pass, origin->input) : NULL;
  int axis = origin ? pass->device_axes + origin->axis : 0;
  if (shape && axis < shape->dims.count) return int_term(call->c, shape->dims.items[axis]);
  if (shape) {
    const char *operand = pass->inputs.items[origin->input];
    report_error(call->c->diagnostics, CODE_INPUT, size->declared,
                 "`%s` has rank %d, but `%s` needs an array of a higher rank",
                 shape->origin ? shape->origin : operand, shape->dims.count, operand);
    return CONSTANT_POISON;
  }
  VEC_EACH (hint, call->request->at)
    if (same_string(hint->name, size->name)) return int_term(call->c, hint->value);
  refuse_missing_size(call, pass, size);
  return CONSTANT_POISON;
}

static const Binding *instantiate_entry(Session *session, Compiler *c, const Item *item) {
  const Request *request = session->request;
  Binding wanted = {.item = item, .choices = request->choices};
  VEC_EACH (define, request->defines) {
    Role role = role_in_routine(item, define->name);
    if ((role == ROLE_SIZE || role == ROLE_SETTING) && !find_fixing(&wanted, define->name))
      VEC_PUSH(c->arena, wanted.fixed,
               (Fixing){.name = define->name, .define = use_define(session, define->name)});
  }
  EntryCall call = {{input_elem, static_size}, c, request};
  return instantiate(session, c, wanted, &call.supplier);
}

Elaboration elaborate(Compiler *c, const Module *module, const Request *request) {
  const Item *item = find_item(module, request->entry);
  int errors_before = c->diagnostics->error_count;
  const Binding *pass = instantiate_entry(new_session(c, module, request), c, item);
  report_all(c->diagnostics, pass->faults);
  if (pass->f && request->refuse_stale_choices)
    refuse_stale_choices(c, item, request->choices, pass);
  Function *f = c->diagnostics->error_count > errors_before ? NULL : pass->f;
  // One that is derived from an extern kernel needs a program around it, to be an entry.
  if (f && f->kind == FUNCTION_EXTERN) f = hide_dead_outputs(c, f);
  if (f && f->kind == FUNCTION_PROGRAM) {
    f = spread_fixed_sizes(c, f);
    refuse_certain_faults(c, f);
  }
  return (Elaboration){c->diagnostics->error_count > errors_before ? NULL : f, pass->points};
}

static void check_rule_owner(Compiler *c, const Module *module, const Stmt *rule) {
  const Item *owner = find_item(module, rule->own->name);
  if (owner && is_routine(owner)) return;
  StringList names = {0};
  VEC_EACH (item, module->items)
    if (is_routine(*item)) VEC_PUSH(c->arena, names, (*item)->name->name);
  suggest_among(report_error(c->diagnostics, owner ? CODE_DCE_RULE : CODE_UNKNOWN_NAME,
                             span_loc(module->source, rule->own->span),
                             "this file has no kernel or program `%s` for the rule",
                             rule->own->name),
                rule->own->name, names, "it has");
}

static void check_extern(Compiler *c, const Module *module, const Item *item) {
  Compiler quiet = *c;
  quiet.diagnostics = &(Diagnostics){.arena = c->arena}; // for the notes on static sizes
  Session *session = new_session(c, module, &(Request){.checking = true});
  report_all(c->diagnostics, instantiate_entry(session, &quiet, item)->faults);
}

void check_top_level(Compiler *c, const Module *module, DefineList defines) {
  Session *session = new_session(c, module, &(Request){.defines = defines});
  VEC_EACH (item, module->items) {
    if (c->diagnostics->error_count >= MAX_ERRORS || session->exhausted) return;
    if ((*item)->stmt->kind == STMT_EXTERN) check_extern(c, module, *item);
    if ((*item)->stmt->kind == STMT_CONST)
      report_all(c->diagnostics, constant_faults(session, c, *item));
  }
  VEC_EACH (stmt, module->stmts)
    if ((*stmt)->kind == STMT_DCE && c->diagnostics->error_count < MAX_ERRORS)
      check_rule_owner(c, module, *stmt);
}
