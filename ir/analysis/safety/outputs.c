// Reports undefined elements where they do harm: in a condition, a loop's bounds, an index or an
// output. Also the elements of an output that nothing was stored to.
#include "ir/analysis/safety/undefined.h"
#include "ir/analysis/safety/visits.h"

#include <isl/id.h>

static bool depends_on(Prover *p, const Value *condition, const Value *index) {
  isl_set *holds = affine_condition(p->a, condition);
  isl_id *id = affine_id(p->a, index);
  int position = isl_set_find_dim_by_id(holds, isl_dim_param, id);
  bool depends =
      position >= 0 && isl_set_involves_dims(holds, isl_dim_param, position, 1) == isl_bool_true;
  isl_id_free(id);
  isl_set_free(holds);
  return depends;
}

// A parallel axis that decides whether the buffer is set, as if its steps ran in order.
static const Axis *axis_taken_for_seq(Prover *p, const Buffer *buffer) {
  VEC_EACH (store, buffer->stores) {
    const Scope *branch = (*store)->scope;
    if (branch->kind != SCOPE_BRANCH) continue;
    for (const Scope *scope = buffer->home; scope && scope->axis; scope = scope->parent)
      if (scope->axis->kind == AXIS_PARALLEL && depends_on(p, branch->value, scope->value))
        return scope->axis;
  }
  return NULL;
}

// The outermost axis along which the buffer keeps its contents.
static const Axis *axis_carried_along(const Access *load) {
  const Buffer *buffer = load->buffer;
  const Axis *outermost = NULL;
  for (const Scope *scope = load->scope; scope != buffer->home; scope = scope->parent)
    if (scope->axis && !(buffer->window && block_uses(buffer->window->map, scope->value)))
      outermost = scope->axis;
  return outermost;
}

static const char *initialise_help(Prover *p, const Access *origin) {
  const Buffer *buffer = origin->buffer;
  const char *name = view_name(buffer->root);
  if (buffer->window && buffer->window->mode & MODE_IN)
    return arena_printf(p->arena, "`%s` starts undefined: fill it with a pipeline or a copy first",
                        view_name(buffer->window->source));
  const Axis *carried = axis_carried_along(origin);
  const Axis *parallel = carried || buffer->window ? NULL : axis_taken_for_seq(p, buffer);
  if (parallel)
    return arena_printf(p->arena,
                        "each chain has a scratch of its own: mark `%s` as `seq` to carry `%s` "
                        "along it, or set it at every step",
                        parallel->name, name);
  const char *lifetime = buffer->window ? "an `out` block is undefined when its visit begins"
                         : buffer->root->op
                             ? "scratch among statements is undefined each time it is reached"
                             : "scratch is undefined at the start of each chain";
  const char *other =
      buffer->window ? ", or declare it `inout` to start from the array's data" : "";
  if (carried && !buffer->root->op)
    return arena_printf(p->arena, "%s: set it first, as in `if first(%s) { %s = 0; }`%s", lifetime,
                        carried->name, name, other);
  return arena_printf(p->arena, "%s: store to each element of `%s` before it is read%s", lifetime,
                      name, other);
}

// One buffer that was read too soon is one mistake, however far its elements get.
static void report_undefined(Prover *p, Finding *finding, const Access *origin, Fault fault) {
  if (fault.view) root_of(p, fault.view)->faulty = true;
  if (!origin->buffer->reported) {
    origin->buffer->reported = true;
    fault.help = initialise_help(p, origin);
    Diagnostic *error = report_fault(p, finding, fault);
    if (error)
      add_note(error, origin->loc, "`%s` is read here before it is written",
               view_name(origin->buffer->root));
  }
  free_finding(finding);
}

static Finding judge_taint(Prover *p, const Site *site, Taint taint) {
  if (!taint.set || !ask(p)) return (Finding){0};
  Finding finding = judge(p, isl_set_intersect(must_run(p, site->scope), isl_set_copy(taint.set)));
  if (finding.certainty != FAULT_CERTAIN) free_finding(&finding);
  return finding;
}

static void check_use(Flow *flow, const Site *site, const Value *value, const char *role) {
  Prover *p = flow->p;
  Taint taint = taint_of(flow, value);
  if (!taint.set || taint.origin->buffer->reported) return;
  Finding finding = judge_taint(p, site, taint);
  if (!finding.certainty) return;
  const char *what =
      arena_printf(p->arena, "an undefined element of `%s` decides %s%s",
                   view_name(taint.origin->buffer->root), role, at_step(p, &finding, site->scope));
  report_undefined(p, &finding, taint.origin,
                   (Fault){CODE_UNINITIALIZED, site->op->loc, NULL, what, NULL});
}

static void check_seeded(Flow *flow, const Site *site, Access *draw) {
  Prover *p = flow->p;
  if (draw->buffer->reported) return;
  Finding finding = judge_taint(p, site, draw->stored);
  if (!finding.certainty) return;
  draw->buffer->reported = true;
  const char *what = arena_printf(p->arena, "random bits are drawn with no seed%s",
                                  at_step(p, &finding, site->scope));
  report_fault(p, &finding,
               (Fault){CODE_UNINITIALIZED, site->op->loc, NULL, what,
                       "call `prng_seed(k0, k1)` first, in each chain"});
}

// The steps and coordinates at which the block is certain to be written back inside the array.
static isl_set *written_back(Prover *p, const Access *end) {
  const Window *window = end->buffer->window;
  Affine *a = p->a;
  isl_set *inside = isl_set_intersect(must_run(p, end->scope), affine_box(a, window->view));
  Position position = position_in_source(p, window);
  for (int axis = 0, kept = 0; axis < position.rank; kept += !window->dropped[axis++]) {
    isl_pw_aff *along = position.along[axis];
    int64_t length = window->source->type->dims[axis];
    if (!along) { // data picks the block, so it may be the last, which may hang over the edge
      along = affine_constant(a, 0);
      if (!window->dropped[axis] && (length == DYNAMIC || length % window->block[axis]))
        inside = isl_set_intersect(
            inside, isl_pw_aff_zero_set(affine_parameter(affine_coordinate(a, kept))));
    }
    inside = isl_set_intersect(inside, affine_between(affine_constant(a, 0), along,
                                                      affine_length(a, window->source, axis)));
  }
  return inside;
}

// Whether the end of this window's visits is the end of the matter. Cores share a grid's blocks.
static bool is_final(Prover *p, const Site *site, const Access *end) {
  if (!end->buffer || end->buffer->opaque) return false;
  const Root *root = root_of(p, end->view);
  bool shared = site->op->code == OP_GRID && core_count(p->f) > 1 && end->buffer->stores.count;
  return root->is_operand && !root->faulty && !shared;
}

static const char *element_text(Prover *p, const Finding *finding, const Window *window) {
  Position position = position_in_source(p, window);
  if (!is_known_position(&position)) {
    free_position(&position);
    return arena_printf(p->arena, "element %s of the block of `%s`",
                        position_text(p, finding, own_position(p->a, window->view->type->rank)),
                        window->name);
  }
  return arena_printf(p->arena, "element %s of `%s`", position_text(p, finding, position),
                      view_name(window->source));
}

// The steps of the visit, and the coordinates in the block, at which it stores undefined values.
static isl_set *spoiled_by(Prover *p, const Access *store, const Access *end) {
  int rank = store->view->type->rank, block_rank = end->view->type->rank;
  isl_set *set = isl_set_intersect(may_run(p, store->scope), isl_set_copy(store->stored.set));
  set = isl_set_intersect(set,
                          at_place(p, position_in_root(p, store->view, own_position(p->a, rank))));
  set = affine_pull(p->a, set, (Position){.rank = rank});
  set = isl_set_intersect(set, at_place(p, own_position(p->a, block_rank)));
  return for_some_index(p, set, store->scope, end->scope);
}

static void report_left(Prover *p, Finding *finding, const Access *store, const Access *end) {
  const char *what =
      arena_printf(p->arena, "this leaves an undefined value in %s%s",
                   element_text(p, finding, end->buffer->window), at_step(p, finding, end->scope));
  report_undefined(p, finding, store->stored.origin,
                   (Fault){CODE_UNINITIALIZED, store->loc, end->view, what, NULL});
}

static bool stores_undefined(const Buffer *buffer) {
  VEC_EACH (store, buffer->stores)
    if ((*store)->stored.set) return true;
  return false;
}

static void check_left_undefined(Prover *p, Access *end) {
  const Buffer *buffer = end->buffer;
  if (!stores_undefined(buffer) || !ask(p)) return;
  isl_set *left = undefined_part(p, end, written_back(p, end));
  if (left && end->scope->op && end->scope->op->code == OP_PIPELINE)
    left = unless_rewritten(p, left, &(Piped){buffer->window, end->scope});
  // Of the stores that could be to blame, the last is the one whose value stays.
  for (int i = buffer->stores.count - 1; left && i >= 0; i--) {
    const Access *store = buffer->stores.items[i];
    if (!store->stored.set || !ask(p)) continue;
    isl_set *fault = isl_set_intersect(isl_set_copy(left), spoiled_by(p, store, end));
    Finding finding = judge(p, fault);
    if (finding.certainty == FAULT_CERTAIN) {
      report_left(p, &finding, store, end);
      left = isl_set_free(left);
    }
    free_finding(&finding);
  }
  isl_set_free(left);
}

static void check_grid(Flow *flow, const Site *site, Access *ends) {
  const Grid *grid = site->op->grid;
  if (site->kind == SITE_OP)
    VEC_EACH (axis, grid->axes) check_use(flow, site, axis->length, "the length of a pipeline");
  if (site->kind != SITE_TURN_END) return;
  for (int i = 0; i < grid->windows.count; i++) {
    VEC_EACH (index, grid->windows.items[i].map->results)
      check_use(flow, site, *index, "a block's index");
    if (ends && is_final(flow->p, site, &ends[i])) check_left_undefined(flow->p, &ends[i]);
  }
}

void report_undefined_uses(Flow *flow) {
  for (int at = 0; at < flow->p->sites.count; at++) {
    const Site *site = &flow->p->sites.items[at];
    const Op *op = site->op;
    if (op->grid) check_grid(flow, site, flow->accesses[at]);
    if (site->kind == SITE_TESTED) // the first test is certain to be made
      check_use(flow, &(Site){SITE_OP, op, site->scope->parent}, op->regions[0]->results.items[0],
                "this loop");
    if (site->kind != SITE_OP) continue;
    switch (op->code) {
    case OP_IF: check_use(flow, site, op_arg(op, 0), "this branch"); break;
    case OP_FOR:
      for (int i = 0; i < 2; i++) check_use(flow, site, op_arg(op, i), "the bounds of this loop");
      break;
    case OP_SLICE:
    case OP_INSERT:
      for (int i = 0; i < 2 * op->ints.count; i++)
        check_use(flow, site, op_arg(op, 1 + i), "this index");
      break;
    case OP_GATHER: check_use(flow, site, op_arg(op, 1), "a position of this `gather`"); break;
    case OP_PRNG_BITS: check_seeded(flow, site, flow->accesses[at]); break;
    default: break;
    }
  }
}

static bool is_filled_at_each_step(const Access *end) {
  VEC_EACH (store, end->buffer->stores) {
    const Scope *scope = (*store)->scope;
    while (scope != end->scope && scope->kind == SCOPE_ASSERTED) scope = scope->parent;
    if (scope == end->scope && covers_buffer(*store)) return true;
  }
  return false;
}

static void check_stored(Prover *p, const Site *site, Access *end) {
  const Window *window = end->buffer->window;
  if (end->buffer->starts_defined || is_filled_at_each_step(end) || !ask(p)) return;
  isl_set *missed = unstored_part(p, end, written_back(p, end));
  Finding finding = judge(p, unless_warned(p, missed, end->view));
  if (!finding.certainty) return;
  const char *step = step_text(p, &finding, site->scope, MOMENT_FIRST);
  const char *what =
      arena_printf(p->arena, "nothing is stored to %s%s%s", element_text(p, &finding, window),
                   *step ? " in the visit of step " : "", step);
  const char *help = "store to every element of the block before its visit ends, or declare the "
                     "operand `inout` to keep the rest";
  if (!end->buffer->stores.count) {
    what = arena_printf(p->arena, "`%s` is never written", window->name);
    help = arena_printf(p->arena, "assign to it, as in `%s = ...;`, or remove it", window->name);
  }
  report_fault(p, &finding, (Fault){CODE_UNWRITTEN_OUTPUT, window->loc, end->view, what, help});
}

static void check_assigned(Flow *flow, const Operand *operand, const Value *result) {
  Prover *p = flow->p;
  isl_set *missing = taint_of(flow, result).set;
  if (!missing || !ask(p)) return;
  Finding finding =
      judge(p, isl_set_intersect(may_run(p, p->scopes.items[0]), isl_set_copy(missing)));
  if (!finding.certainty) return;
  const char *what = arena_printf(
      p->arena, "element %s of `%s` is never assigned",
      position_text(p, &finding, own_position(p->a, result->type->rank)), operand->name);
  report_fault(p, &finding,
               (Fault){CODE_UNWRITTEN_OUTPUT, operand->loc, operand->value, what,
                       "assign every part of it, or start it from `zeros(...)`"});
}

void report_unwritten(Flow *flow) {
  Prover *p = flow->p;
  if (p->f->kind == FUNCTION_PROGRAM) {
    // A part that was assigned out of bounds leaves a gap that is no fault of its own.
    if (p->reported.count) return;
    int output = 0;
    VEC_EACH (operand, p->f->operands)
      if (operand->mode & MODE_OUT)
        check_assigned(flow, operand, p->f->body->results.items[output++]);
  }
  for (int at = 0; at < p->sites.count; at++) {
    const Site *site = &p->sites.items[at];
    if (site->kind != SITE_TURN_END || !site->op->grid || !flow->accesses[at]) continue;
    for (int i = 0; i < site->op->grid->windows.count; i++)
      if (is_final(p, site, &flow->accesses[at][i])) check_stored(p, site, &flow->accesses[at][i]);
  }
}
