// Reads the declarations of a header, in order.
#include "frontend/routines.h"

#include "ir/query.h"

static void declare_param(Elaborator *e, const Declarator *name) {
  Term type = need_scalar_type(e, evaluate_one(e, name->type), "the type of a `param`");
  Term term = POISON;
  if (!is_poison(type)) {
    const Type *held = scalar_type(e->c, type.shape->elem);
    Param param = {name->name, loc_of(e, name->span), new_value(&e->b, held, name->name), NULL};
    if (name->value) {
      Term fallback = need_constant(e, evaluate_one(e, name->value), "the default of a `param`");
      param.fallback = fit_value(e, fallback, held, type.weak, name->span).value;
    }
    VEC_PUSH(e->c->arena, e->b.f->params, param);
    term = value_term(param.value, STAGE_PARAMS);
    term.weak = type.weak;
  }
  declare(e, name, SYMBOL_FIXED, "a `param`", term);
}

static void gather_known_names(Elaborator *e, const Expr *expr, Text *facts, Map *seen) {
  for (; expr; expr = expr->base) {
    if (expr->kind == EXPR_CHAIN) {
      VEC_EACH (link, expr->links) gather_known_names(e, link->right, facts, seen);
    } else if (expr->kind == EXPR_CALL) {
      VEC_EACH (argument, expr->arguments) gather_known_names(e, argument->value, facts, seen);
    }
    Symbol *symbol = expr->kind == EXPR_NAME ? find_symbol(e->scope, expr->text) : NULL;
    if (!symbol || map_get_pointer(seen, symbol) || symbol->term.stage != STAGE_CONSTANT ||
        is_poison(symbol->term))
      continue;
    map_put_pointer(seen, symbol, symbol);
    Term term = symbol->term;
    text_printf(facts, "%s%s = %s", facts->length ? ", " : " for ", expr->text,
                term.kind == TERM_TYPE ? type_text(e->c, term)
                                       : scalar_text(e->c->arena, term.value->constant));
  }
}

static void declare_requirement(Elaborator *e, const Stmt *stmt) {
  static const char WHAT[] = "a `require`";
  Term holds =
      need_early(e, need_condition(e, evaluate_one(e, stmt->value), WHAT), STAGE_PARAMS, WHAT);
  if (is_poison(holds)) return;
  const char *message =
      arena_printf(e->c->arena, "the requirement `%s` does not hold", quote(e, stmt->value->span));
  if (holds.stage != STAGE_CONSTANT || constant_int(holds.value)) {
    Builder header = {e->c, e->b.f, e->b.f->header, loc_of(e, stmt->value->span)};
    build_require(&header, holds.value, CODE_REQUIRE, message);
    return;
  }
  Text facts = {.arena = e->c->arena};
  gather_known_names(e, stmt->value, &facts, &(Map){.arena = e->c->arena});
  refuse(e, CODE_REQUIRE, stmt->value->span, "%s%s", message, text_string(&facts));
  e->unmet = true;
}

static int64_t mesh_length(Elaborator *e, const Declarator *name, int64_t devices) {
  int64_t length = 0;
  Term written = evaluate_one(e, name->value);
  if (!need_int(e, written, "the length of a mesh axis", &length)) return 0;
  if (length < 1)
    refuse(e, CODE_SHAPE, written.span, "a mesh axis must be at least 1 long, but this is %lld",
           (long long)length);
  else if (length > MAX_DEVICES / devices)
    refuse(e, CODE_LIMIT, written.span, "a mesh has at most %d devices and cores", MAX_DEVICES);
  else
    return length;
  return 0;
}

static void declare_mesh(Elaborator *e, const Stmt *stmt) {
  Function *f = e->b.f;
  int64_t devices = 1;
  VEC_EACH (name, stmt->names) {
    bool is_core = name->marker == MARKER_CORE;
    if (is_core && name != &VEC_LAST(stmt->names))
      refuse(e, CODE_GRID, name->span, "only the last axis of a mesh can be marked `core`");
    int64_t length = mesh_length(e, name, devices);
    devices *= length ? length : 1;
    if (is_core && f->kind != FUNCTION_KERNEL) {
      declare(e, name, SYMBOL_HIDDEN, "an axis of cores, which only a kernel runs over", POISON);
      continue;
    }
    // With a faulty length the axis is as long as any, so that no position on it is refused.
    MeshAxis axis = {name->name, loc_of(e, name->span), length ? length : MAX_DEVICES, is_core,
                     new_value(&e->b, scalar_type(e->c, ELEM_I64), name->name)};
    if (length || f->mesh.count < 4) VEC_PUSH(e->c->arena, f->mesh, axis);
    e->binding->device_axes += !is_core;
    declare_index(e, &e->grid, name, axis.index, length ? int_term(e->c, length) : CONSTANT_POISON);
  }
}

// Lengths that read tables are computed in the body, before the grid.
static void declare_grid(Elaborator *e, const Stmt *stmt) {
  enter_region(e, e->b.f->body, false, true);
  declare_axes(e, &e->grid, stmt);
  leave_region(e);
}

static void declare_one(Elaborator *e, const Stmt *stmt) {
  switch (stmt->kind) {
  case STMT_SIZE:
    VEC_EACH (name, stmt->names)
      declare(e, name, SYMBOL_SIZE, "a size", bind_size(e, name->name, name->span));
    break;
  case STMT_PARAM:
    VEC_EACH (name, stmt->names) declare_param(e, name);
    break;
  case STMT_CONST:
  case STMT_TUNE:
  case STMT_TYPE: declare_settings(e, stmt); break;
  case STMT_LET: declare_header_let(e, stmt); break;
  case STMT_REQUIRE: declare_requirement(e, stmt); break;
  case STMT_GRID: declare_grid(e, stmt); break;
  case STMT_MESH: declare_mesh(e, stmt); break;
  case STMT_SCRATCH:
    declare(e, stmt->names.items, SYMBOL_FIXED, "scratch", scratch_term(e, stmt, &e->grid));
    break;
  case STMT_COST:
  case STMT_BUDGET: declare_claims(e, stmt); break;
  case STMT_WORKSPACE: declare_workspace(e, stmt); break;
  default: declare_operand(e, stmt);
  }
}

static void refuse_second(Elaborator *e, const Stmt *stmt, const Stmt *first) {
  add_help(
      refuse(e, CODE_SYNTAX, stmt->span, "a header has only one %s", statement_name(stmt->kind)),
      "join it with the one on line %d", first->span.line);
  e->stopped = true;
}

static void check_axes_under_mesh(Elaborator *e, const Stmt *grid) {
  VEC_EACH (axis, grid->names)
    if (axis->marker != MARKER_SEQ)
      add_help(refuse(e, CODE_GRID, axis->span,
                      "the axis `%s` is parallel, but a mesh kernel runs its steps in order",
                      axis->name),
               "write `seq %s`", axis->name);
}

void declare_header(Elaborator *e, const Stmt *routine) {
  const Stmt *first[STMT_SCRATCH + 1] = {0};
  Diagnostics *reported = e->c->diagnostics;
  for (int n = 0; n < routine->header_length; n++) {
    const Stmt *stmt = routine->body.items[n];
    if (!may_continue(e, stmt->span)) break;
    bool stands_once =
        stmt->kind == STMT_GRID || stmt->kind == STMT_MESH || stmt->kind == STMT_WORKSPACE;
    if (stands_once && first[stmt->kind])
      refuse_second(e, stmt, first[stmt->kind]);
    else
      declare_one(e, stmt);
    first[stmt->kind] = stmt;
    // The rest was written on the strength of it, so its faults would follow from this one. It is
    // read all the same, since the arguments may bring types that do meet the requirement.
    if (e->unmet && e->c->diagnostics == reported) e->c->diagnostics = new_faults(e->c->arena);
  }
  if (first[STMT_MESH] && first[STMT_GRID]) check_axes_under_mesh(e, first[STMT_GRID]);
  e->c->diagnostics = reported;
  e->stopped |= e->unmet;
}
