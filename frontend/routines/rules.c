// `dce` rules. Each becomes a program with the signature of its kernel. Its names come from the
// finished function, not from the header's text, so that a batched kernel can have rules too.
#include "frontend/layers.h"
#include "frontend/routines.h"
#include "ir/passes/wrap.h"
#include "ir/query.h"
#include "ir/support/spelling.h"

static const Declarator *named(Elaborator *e, const char *name) {
  Declarator declarator = {.name = name, .span = e->rule->own->span};
  return arena_copy(e->c->arena, &declarator, 1, sizeof declarator);
}

static bool keeps(const Stmt *rule, const char *name) {
  VEC_EACH (kept, rule->names)
    if (same_string(kept->name, name)) return true;
  return false;
}

// A sound rule has no use while an `if` leaves out an output that it keeps, or all that it drops.
static bool is_switched_off(const Stmt *rule, const Item *item, const Function *f) {
  bool keeps_absent = false, drops_absent = false, drops_present = false;
  StringList names = names_in_routine(item);
  int kept = 0;
  VEC_EACH (name, names) {
    Role role = role_in_routine(item, *name);
    if (role != ROLE_OUT && role != ROLE_INOUT) continue;
    bool is_kept = keeps(rule, *name), exists = find_operand(f, *name) >= 0;
    kept += is_kept;
    keeps_absent |= is_kept && !exists;
    drops_absent |= !is_kept && !exists;
    drops_present |= !is_kept && exists;
  }
  bool is_sound = kept > 0 && kept == rule->names.count && (drops_absent || drops_present);
  return is_sound && (keeps_absent || !drops_present);
}

// Marks the outputs that the rule does not keep as dead.
static void keep_outputs(Elaborator *e) {
  Function *f = e->b.f;
  StringList outputs = {0}, kept = {0};
  VEC_EACH (operand, f->operands)
    if (operand->declared & MODE_OUT) VEC_PUSH(e->c->arena, outputs, operand->name);
  VEC_EACH (name, e->rule->names) {
    if (index_of_name(outputs, name->name) < 0)
      suggest_among(
          refuse(e, CODE_DCE_RULE, name->span, "`%s` has no output `%s`", f->name, name->name),
          name->name, outputs, "its outputs are");
    else if (index_of_name(kept, name->name) >= 0)
      refuse(e, CODE_DCE_RULE, name->span, "`%s` is kept twice", name->name);
    else
      VEC_PUSH(e->c->arena, kept, name->name);
  }
  if (!has_failed(e) && (!kept.count || kept.count == outputs.count))
    add_help(refuse(e, CODE_DCE_RULE, e->rule->span, "this rule keeps %s of the outputs of `%s`",
                    kept.count ? "all" : "none", f->name),
             "a rule serves calls that use some outputs and not others");
  VEC_EACH (operand, f->operands) {
    operand->dead_output = operand->declared & MODE_OUT && index_of_name(kept, operand->name) < 0;
    if (operand->dead_output) operand->mode &= MODE_IN;
  }
}

static bool is_weak_param(const Item *declared, const char *name) {
  VEC_EACH (param, header_declaration(declared, name)->names)
    if (same_string(param->name, name))
      return param->type->kind == EXPR_NAME && has_word("int float", param->type->text);
  return false;
}

static Term header_scalar(Value *value) {
  return weak_term(value, is_constant(value) ? STAGE_CONSTANT : STAGE_SIZES);
}

static void declare_scalars(Elaborator *e, const Item *declared) {
  Function *f = e->b.f;
  VEC_EACH (size, f->sizes)
    declare(e, named(e, size->name), SYMBOL_SIZE, "a size", header_scalar(size->value));
  VEC_EACH (setting, f->settings)
    declare(e, named(e, setting->name), SYMBOL_FIXED, "a `const`", setting_term(e->c, setting));
  VEC_EACH (param, f->params) {
    Term term = value_term(param->value, STAGE_PARAMS);
    term.weak = is_weak_param(declared, param->name);
    declare(e, named(e, param->name), SYMBOL_FIXED, "a `param`", term);
  }
  VEC_EACH (axis, f->mesh)
    declare_index(e, &e->grid, named(e, axis->name), axis->index, int_term(e->c, axis->length));
}

static SymbolList declare_operands(Elaborator *e) {
  SymbolList outputs = {0};
  VEC_EACH (operand, e->b.f->operands) {
    const Declarator *name = named(e, operand->name);
    if (operand->mode == MODE_NONE) {
      declare(e, name, SYMBOL_HIDDEN, "an output that this rule does not keep", POISON);
      continue;
    }
    Term dims[MAX_RANK];
    for (int axis = 0; axis < operand->value->type->rank; axis++)
      dims[axis] = header_scalar(operand->value->dims[axis]);
    Symbol *symbol =
        declare_array(e, name, operand->declared, shaped_term(operand->value, dims, NULL));
    if (operand->mode & MODE_OUT) VEC_PUSH(e->c->arena, outputs, symbol);
  }
  return outputs;
}

// A `let` that has no meaning outside the kernel's steps is no fault until the rule uses it.
static bool try_let(Elaborator *e, const Stmt *let) {
  Diagnostics *kept = e->c->diagnostics;
  e->c->diagnostics = new_faults(e->c->arena);
  const Term *terms = evaluate_several(e, let->value, let->names.count);
  bool sound = !has_failed(e);
  for (int n = 0; n < let->names.count; n++) sound &= is_scalar(terms[n]);
  e->c->diagnostics = kept;
  return sound;
}

static void declare_rest_of_header(Elaborator *e, const Stmt *routine) {
  for (int n = 0; n < routine->header_length; n++) {
    const Stmt *stmt = routine->body.items[n];
    if (stmt->kind == STMT_LET && try_let(e, stmt)) {
      declare_header_let(e, stmt);
    } else if (stmt->kind == STMT_LET || stmt->kind == STMT_GRID || stmt->kind == STMT_SCRATCH) {
      VEC_EACH (name, stmt->names)
        declare(e, name, SYMBOL_HIDDEN, "known only in the kernel's steps", POISON);
    }
  }
}

static void check_assignments(Elaborator *e, const Scope *header) {
  VEC_EACH (operand, e->b.f->operands) {
    bool assigned = find_symbol(header, operand->name)->assigned;
    if (operand->mode & MODE_OUT && !assigned)
      refuse(e, CODE_DCE_RULE, e->rule->span, "this rule keeps `%s`, but does not assign it",
             operand->name);
    if (operand->dead_output && assigned)
      refuse(e, CODE_DCE_RULE, e->rule->span, "this rule assigns `%s`, but does not keep it",
             operand->name);
  }
}

static const char *rule_label(Arena *arena, const Stmt *rule) {
  Text label = {.arena = arena};
  VEC_EACH (name, rule->names)
    text_printf(&label, "%s%s", label.length ? "," : "keep(", name->name);
  return arena_printf(arena, "%s)/", text_string(&label));
}

static Function *build_rule(Elaborator *e, const Item *item, const Function *f) {
  Rewriter r = start_wrapper(e->c, f);
  rewrite_header(&r);
  wrap_operands(&r);
  e->b.f = r.b.f;
  e->b.f->loc = loc_of(e, e->rule->span);
  e->b.f->hints.count = 0; // they describe the body that the rule replaces
  e->label_prefix = rule_label(e->c->arena, e->rule);
  keep_outputs(e);
  if (has_failed(e)) return NULL;

  const Item *declared = declared_routine(item);
  Scope *header = e->scope = new_scope(e, NULL, 0, declared->module);
  declare_scalars(e, declared);
  SymbolList outputs = declare_operands(e);
  declare_rest_of_header(e, declared->stmt);
  e->scope = new_scope(e, header, header->symbols.count, item->module);
  run_program_body(e, e->rule->body, 0, outputs);
  e->scope = new_scope(e, NULL, 0, item->module);
  if (!has_failed(e) && !e->skipped) check_assignments(e, header);
  return e->b.f;
}

bool add_rules(Session *session, Compiler *c, Binding *binding, const Item *item, Function *f) {
  bool whole = true;
  binding->ruled = item;
  VEC_EACH (stmt, item->rules) {
    if (is_switched_off(*stmt, item, f)) continue;
    Elaborator *e = begin_part(session, c, binding, item, FUNCTION_PROGRAM);
    e->rule = *stmt;
    Function *program = end_part(e, build_rule(e, item, f));
    if (program) VEC_PUSH(session->arena, f->rules, (Rule){program->loc, program});
    whole &= program != NULL;
  }
  binding->ruled = NULL;
  return whole;
}
