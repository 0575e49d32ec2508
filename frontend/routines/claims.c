// What a header claims about costs: hints, budgets, and an extern kernel's workspace.
#include "frontend/routines.h"

#include "ir/query.h"

static bool may_name(const Stmt *stmt, Figure figure) {
  if (stmt->kind == STMT_BUDGET) return figure != FIGURE_COUNT;
  return figure == FIGURE_FLOPS || figure == FIGURE_TRANSCENDENTALS ||
         figure == FIGURE_BYTES_ACCESSED || figure == FIGURE_REMOTE_BYTES;
}

static void refuse_figure(Elaborator *e, const Stmt *stmt, const Declarator *name) {
  StringList names = {0};
  for (Figure figure = 0; figure < FIGURE_COUNT; figure++)
    if (may_name(stmt, figure)) VEC_PUSH(e->c->arena, names, figure_name(figure));
  suggest_among(refuse(e, CODE_UNKNOWN_NAME, name->span, "%s has no field `%s`",
                       statement_name(stmt->kind), name->name),
                name->name, names, "its fields are");
}

// A count over sizes and consts; NULL after a fault.
static Value *read_count(Elaborator *e, const Expr *expr, const char *what) {
  Term count = need_early(e, need_index(e, evaluate_one(e, expr), what), STAGE_SIZES, what);
  if (is_poison(count) || count.stage != STAGE_CONSTANT || constant_int(count.value) >= 0)
    return count.value;
  refuse(e, CODE_RANGE, expr->span, "%s cannot be %lld", what,
         (long long)constant_int(count.value));
  return NULL;
}

void declare_claims(Elaborator *e, const Stmt *stmt) {
  ClaimList *claims = stmt->kind == STMT_COST ? &e->b.f->hints : &e->b.f->budgets;
  VEC_EACH (name, stmt->names) {
    Figure figure = figure_named(name->name);
    e->counts_cost = true;
    Claim claim = {
        figure, loc_of(e, name->span),
        read_count(e, name->value, stmt->kind == STMT_COST ? "a cost hint" : "a budget")};
    e->counts_cost = false;
    bool repeats = false;
    VEC_EACH (earlier, *claims) repeats |= earlier->figure == figure;
    if (!may_name(stmt, figure))
      refuse_figure(e, stmt, name);
    else if (repeats)
      refuse(e, CODE_DUPLICATE_NAME, name->span, "`%s` is given twice", name->name);
    else
      VEC_PUSH(e->c->arena, *claims, claim);
  }
}

void declare_workspace(Elaborator *e, const Stmt *stmt) {
  e->b.f->workspace_bound = read_count(e, stmt->value, "a `workspace`");
  if (stmt->names.count) e->b.f->query = stmt->names.items[0].name;
}

// Whether a call has the arguments that a need was recorded for.
static Value *has_arguments(Builder *header, ValueList arguments, IntList recorded) {
  Value *all = bool_constant(header->c, arguments.count == recorded.count);
  for (int n = 0; n < arguments.count && n < recorded.count; n++)
    all = build_binary(header, OP_AND, all,
                       build_with_int(header, OP_EQ, arguments.items[n], recorded.items[n]));
  return all;
}

void apply_recorded_needs(Elaborator *e) {
  Function *f = e->b.f;
  if (!f->workspace_bound) f->workspace_bound = index_constant(e->c, 0);
  f->workspace = f->workspace_bound;
  ValueList arguments = {0};
  VEC_EACH (size, f->sizes) VEC_PUSH(e->c->arena, arguments, size->value);
  VEC_EACH (setting, f->settings)
    if (is_extern_argument(setting))
      VEC_PUSH(e->c->arena, arguments, index_constant(e->c, scalar_int(setting->value)));
  Builder header = {e->c, f, f->header, f->loc};
  VEC_EACH (need, e->session->request->needs) {
    if (!f->query || !same_string(need->symbol, f->symbol)) continue;
    Value *applies = has_arguments(&header, arguments, need->arguments);
    f->workspace = build_select(&header, applies, index_constant(e->c, need->bytes), f->workspace);
  }
}
