// Flattens a function into a list of sites, each with the conditions and loops around it. The sets
// of steps that reach a site are built only when a proof asks for them.
#include "ir/analysis/safety/prover.h"

static Scope *open_scope(Prover *p, Scope *parent, Scope contents) {
  Scope *scope = NEW(p->arena, Scope);
  *scope = contents;
  scope->parent = parent;
  scope->loops = (parent ? parent->loops : 0) + (scope->kind == SCOPE_COUNTED);
  scope->begin = p->sites.count;
  VEC_PUSH(p->arena, p->scopes, scope);
  return scope;
}

static void close_scopes(Prover *p, Scope *inner, const Scope *outer) {
  for (; inner != outer; inner = inner->parent) inner->end = p->sites.count;
}

static void add_site(Prover *p, SiteKind kind, const Op *op, Scope *scope) {
  VEC_PUSH(p->arena, p->sites, (Site){kind, op, scope});
}

static void list_block(Prover *p, const Block *block, Scope *scope);

static void list_region(Prover *p, const Block *block, Scope *outer, Scope contents) {
  Scope *inner = open_scope(p, outer, contents);
  list_block(p, block, inner);
  close_scopes(p, inner, outer);
}

static void list_turns(Prover *p, const Op *op, Scope *outer) {
  Scope *inner = outer;
  if (op->grid) {
    VEC_EACH (axis, op->grid->axes)
      inner = open_scope(
          p, inner, (Scope){.kind = SCOPE_COUNTED, .value = axis->index, .axis = axis, .op = op});
  } else {
    const Value *counter = op->regions[0]->params.items[0];
    inner = open_scope(p, outer, (Scope){.kind = SCOPE_COUNTED, .value = counter, .op = op});
  }
  add_site(p, SITE_TURN, op, inner);
  for (int i = 0; op->grid && i < op->grid->windows.count; i++) {
    const Window *window = &op->grid->windows.items[i];
    p->roots[window->view->id].window = window;
    list_block(p, window->map, inner);
  }
  list_block(p, op->regions[0], inner);
  add_site(p, SITE_TURN_END, op, inner);
  close_scopes(p, inner, outer);
  add_site(p, SITE_AFTER, op, outer);
}

static void list_op(Prover *p, const Op *op, Scope *scope) {
  add_site(p, SITE_OP, op, scope);
  switch (op->code) {
  case OP_IF:
    for (int side = 0; side < 2; side++)
      list_region(p, op->regions[side], scope,
                  (Scope){.kind = SCOPE_BRANCH, .value = op_arg(op, 0), .taken = side == 0});
    add_site(p, SITE_AFTER, op, scope);
    break;
  case OP_WHILE: {
    Scope *inner = open_scope(p, scope, (Scope){.kind = SCOPE_WHILE});
    add_site(p, SITE_TURN, op, inner);
    list_block(p, op->regions[0], inner);
    add_site(p, SITE_TESTED, op, inner);
    list_block(p, op->regions[1], inner);
    add_site(p, SITE_TURN_END, op, inner);
    close_scopes(p, inner, scope);
    break;
  }
  case OP_FOR:
  case OP_GRID:
  case OP_PIPELINE: list_turns(p, op, scope); break;
  case OP_COPY:
  case OP_COPY_START:
  case OP_REMOTE_START: p->roots[view_root(op_arg(op, 1))->id].copied_into = true; break;
  default: break;
  }
}

static void list_block(Prover *p, const Block *block, Scope *scope) {
  Scope *current = scope;
  VEC_EACH (op, block->ops) {
    list_op(p, *op, current);
    if (op_info((*op)->code)->rule == RULE_CHECK)
      current = open_scope(p, current,
                           (Scope){.kind = SCOPE_ASSERTED, .value = op_arg(*op, 0), .taken = true});
  }
  close_scopes(p, current, scope);
}

void list_sites(Prover *p) {
  VEC_EACH (operand, p->f->operands) p->roots[operand->value->id].is_operand = true;
  list_region(p, p->f->body, NULL, (Scope){.kind = SCOPE_FUNCTION});
}

void free_scopes(Prover *p) {
  VEC_EACH (scope, p->scopes) {
    isl_set_free((*scope)->must);
    isl_set_free((*scope)->may);
  }
}

// Where a condition is certain to be `wanted`. The affine side of `&&` or `||` can settle it.
static isl_set *certainly(Prover *p, const Value *condition, bool wanted, int depth) {
  enum { MAX_DEPTH = 4 };
  isl_set *holds = affine_condition(p->a, condition);
  if (holds) return wanted ? holds : isl_set_complement(holds);
  const Op *op = condition->op;
  if (!op || depth == MAX_DEPTH) return affine_nowhere(p->a);
  switch (op->code) {
  case OP_NOT: return certainly(p, op_arg(op, 0), !wanted, depth + 1);
  case OP_AND:
  case OP_OR: {
    isl_set *x = certainly(p, op_arg(op, 0), wanted, depth + 1);
    isl_set *y = certainly(p, op_arg(op, 1), wanted, depth + 1);
    return wanted == (op->code == OP_AND) ? isl_set_intersect(x, y) : isl_set_union(x, y);
  }
  case OP_SELECT:
  case OP_IF: {
    isl_set *sure = affine_nowhere(p->a);
    for (int side = 0; side < 2; side++) {
      const Value *x = op->code == OP_IF ? branch_result(condition, side) : op_arg(op, 1 + side);
      sure = isl_set_union(sure, isl_set_intersect(certainly(p, op_arg(op, 0), !side, depth + 1),
                                                   certainly(p, x, wanted, depth + 1)));
    }
    return sure;
  }
  default: return affine_nowhere(p->a);
  }
}

// The first step of a core's share of an axis; the first cores take one more than the last.
static isl_pw_aff *affine_share_start(Prover *p, const Axis *axis, int64_t core) {
  Affine *a = p->a;
  isl_val *cores = isl_val_int_from_si(a->ctx, core_count(p->f));
  isl_pw_aff *length = affine_value(a, axis->length);
  isl_pw_aff *left_over = isl_pw_aff_mod_val(isl_pw_aff_copy(length), isl_val_copy(cores));
  isl_pw_aff *each = isl_pw_aff_floor(isl_pw_aff_scale_down_val(length, cores));
  return isl_pw_aff_add(isl_pw_aff_scale_val(each, isl_val_int_from_si(a->ctx, core)),
                        isl_pw_aff_min(left_over, affine_constant(a, core)));
}

// The values that the index of a loop or axis takes, on the core at hand.
static isl_set *index_range(Prover *p, const Scope *scope) {
  enum { MAX_CORES = 8 };
  Affine *a = p->a;
  int64_t cores = core_count(p->f);
  if (!scope->axis || scope->axis->kind != AXIS_CORE || cores == 1)
    return affine_range(a, scope->value);
  isl_set *range = cores <= MAX_CORES ? affine_nowhere(a) : NULL;
  for (int core = 0; range && core < cores; core++) {
    isl_set *share =
        affine_between(affine_share_start(p, scope->axis, core), affine_value(a, scope->value),
                       affine_share_start(p, scope->axis, core + 1));
    isl_set *on_it =
        isl_pw_aff_eq_set(affine_value(a, VEC_LAST(p->f->mesh).index), affine_constant(a, core));
    range = isl_set_union(range, isl_set_intersect(share, on_it));
  }
  return range;
}

static bool reads_data(const Value *value, int *budget) {
  const Op *op = value->op;
  if (!op || --*budget < 0) return false;
  if (op->code == OP_LOAD) return true;
  for (int side = 0; op->code == OP_IF && side < 2; side++)
    if (reads_data(branch_result(value, side), budget)) return true;
  VEC_EACH (arg, op->args)
    if (reads_data(*arg, budget)) return true;
  return false;
}

// A check on data is taken to pass. Any other may be what rules the fault out.
static isl_set *passing(Prover *p, const Value *condition) {
  int budget = 64;
  if (reads_data(condition, &budget)) return isl_set_complement(certainly(p, condition, false, 0));
  return certainly(p, condition, true, 0);
}

static isl_set *own_must(Prover *p, const Scope *scope) {
  switch (scope->kind) {
  case SCOPE_BRANCH: return certainly(p, scope->value, scope->taken, 0);
  case SCOPE_ASSERTED: return passing(p, scope->value);
  case SCOPE_COUNTED: return index_range(p, scope);
  case SCOPE_WHILE: return NULL;
  case SCOPE_FUNCTION: break;
  }
  isl_set *mesh = affine_everywhere(p->a);
  VEC_EACH (axis, p->f->mesh) mesh = isl_set_intersect(mesh, affine_range(p->a, axis->index));
  return mesh;
}

static isl_set *own_may(Prover *p, const Scope *scope) {
  if (scope->kind == SCOPE_FUNCTION) return own_must(p, scope);
  if (scope->kind == SCOPE_BRANCH)
    return isl_set_complement(certainly(p, scope->value, !scope->taken, 0));
  if (scope->kind != SCOPE_COUNTED) return affine_everywhere(p->a);
  isl_set *range = index_range(p, scope);
  if (range) return range;
  isl_pw_aff *from =
      scope->axis ? affine_constant(p->a, 0) : affine_value(p->a, op_arg(scope->op, 0));
  return from ? isl_pw_aff_le_set(from, affine_value(p->a, scope->value)) : affine_everywhere(p->a);
}

static isl_set *narrowed(isl_set *outer, isl_set *own) {
  return tractable_set(isl_set_coalesce(isl_set_intersect(outer, own)));
}

isl_set *must_run(Prover *p, Scope *scope) {
  if (!scope) return affine_everywhere(p->a);
  if (!scope->has_must) {
    isl_set *outer = must_run(p, scope->parent);
    scope->must = outer ? narrowed(outer, own_must(p, scope)) : NULL;
    scope->has_must = true;
  }
  return isl_set_copy(scope->must);
}

isl_set *may_run(Prover *p, Scope *scope) {
  if (!scope) return affine_everywhere(p->a);
  if (!scope->has_may) {
    isl_set *outer = may_run(p, scope->parent);
    scope->may = outer ? narrowed(outer, own_may(p, scope)) : NULL;
    scope->has_may = true;
  }
  return isl_set_copy(scope->may);
}

Scope *chain_scope(Scope *step, const Op *op) {
  while (step->op == op && step->axis->kind != AXIS_PARALLEL) step = step->parent;
  return step;
}

isl_set *for_some_index(Prover *p, isl_set *set, const Scope *inner, const Scope *outer) {
  for (; inner != outer; inner = inner->parent)
    if (inner->kind == SCOPE_COUNTED)
      set = isl_set_project_out_param_id(set, affine_id(p->a, inner->value));
  return set;
}

isl_set *has_steps(Prover *p) {
  VEC_EACH (site, p->sites)
    if (site->kind == SITE_TURN && site->op->code == OP_GRID)
      return for_some_index(p, must_run(p, site->scope), site->scope, NULL);
  return NULL;
}
