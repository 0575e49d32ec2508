// Finds blocks that two chains write, and blocks that one chain comes back to. Each fault is the
// set of one step intersected with a copy of itself in which the indices have other names.
#include "ir/analysis/safety/visits.h"

#include <isl/id.h>

const Value *core_index(const Prover *p) {
  return core_count(p->f) > 1 ? VEC_LAST(p->f->mesh).index : NULL;
}

bool has_unordered_chains(const Prover *p) {
  const Grid *grid = kernel_grid(p->f)->grid;
  if (!core_index(p)) return grid->axes.count && grid->axes.items[0].kind == AXIS_PARALLEL;
  return !contains_op(p->f->body, OP_REMOTE_SIGNAL) && !contains_op(p->f->body, OP_REMOTE_START);
}

isl_set *at_moment(Prover *p, isl_set *set, const Scope *inner, const Scope *outer, Moment moment) {
  const Value *core = outer ? NULL : core_index(p);
  if (core) set = affine_rename(set, affine_id(p->a, core), index_at(p, core, moment));
  for (; inner != outer; inner = inner->parent)
    if (inner->kind == SCOPE_COUNTED)
      set = affine_rename(set, affine_id(p->a, inner->value), index_at(p, inner->value, moment));
  return set;
}

static isl_pw_aff *index_value(Prover *p, const Axis *axis, Moment moment) {
  return affine_parameter(index_at(p, axis->index, moment));
}

isl_set *precedes(Prover *p, const Grid *grid, bool parallel, Moment early, Moment late) {
  if (parallel && core_index(p))
    return isl_pw_aff_lt_set(affine_parameter(index_at(p, core_index(p), early)),
                             affine_parameter(index_at(p, core_index(p), late)));
  isl_set *earlier = affine_nowhere(p->a), *tied = affine_everywhere(p->a);
  VEC_EACH (axis, grid->axes) {
    if ((axis->kind == AXIS_PARALLEL) != parallel) continue;
    isl_set *less = isl_pw_aff_lt_set(index_value(p, axis, early), index_value(p, axis, late));
    earlier = isl_set_union(earlier, isl_set_intersect(isl_set_copy(tied), less));
    tied = isl_set_intersect(
        tied, isl_pw_aff_eq_set(index_value(p, axis, early), index_value(p, axis, late)));
  }
  isl_set_free(tied);
  return earlier;
}

isl_id *place_id(Prover *p, int axis) {
  char name[] = {'#', (char)('0' + axis), 0};
  return isl_id_alloc(p->a->ctx, name, NULL);
}

isl_pw_aff *place_along(Prover *p, int axis) { return affine_parameter(place_id(p, axis)); }

Position whole_place(Prover *p, int rank) {
  Position place = {.rank = rank};
  for (int axis = 0; axis < rank; axis++) place.along[axis] = place_along(p, axis);
  return place;
}

isl_set *at_place(Prover *p, Position position) {
  isl_set *there = affine_everywhere(p->a);
  for (int axis = 0; axis < position.rank; axis++)
    if (position.along[axis])
      there =
          isl_set_intersect(there, isl_pw_aff_eq_set(position.along[axis], place_along(p, axis)));
  return there;
}

// The steps whose block is at the place, and inside the array.
static isl_set *visiting(Prover *p, const Site *site, const Window *window) {
  isl_set *steps = isl_set_intersect(must_run(p, site->scope), at_place(p, block_index(p, window)));
  for (int axis = 0; steps && axis < window->source->type->rank; axis++) {
    isl_set *outside = starts_outside(p, window, axis);
    if (outside) steps = isl_set_subtract(steps, outside);
  }
  return steps;
}

typedef struct MapReads {
  const Prover *p;
  bool more_than_tables;
} MapReads;

static void note_read(Op *op, void *context) {
  MapReads *reads = context;
  if (op->code == OP_LOAD)
    reads->more_than_tables |= !reads->p->roots[view_root(op_arg(op, 0))->id].is_operand;
}

static bool reads_more_than_tables(const Prover *p, const Block *map) {
  MapReads reads = {.p = p};
  walk_ops(map, note_read, &reads);
  return reads.more_than_tables;
}

// Pairs of steps with one block. A map that reads tables gives equal blocks for equal indices.
static isl_set *same_block(Prover *p, const Site *site, const Window *window, const Scope *shared) {
  isl_set *first = visiting(p, site, window);
  isl_set *second = at_moment(p, isl_set_copy(first), site->scope, shared, MOMENT_SECOND);
  isl_set *pairs = isl_set_intersect(first, second);
  Position index = block_index(p, window);
  bool known = is_known_position(&index);
  free_position(&index);
  // A pipeline's map may read memory that its steps change.
  if (!known && site->op->code == OP_PIPELINE && reads_more_than_tables(p, window->map))
    return isl_set_free(pairs);
  if (!known && !shared && core_index(p) && block_uses(window->map, core_index(p)))
    return isl_set_free(pairs);
  for (const Scope *scope = site->scope; !known && scope != shared; scope = scope->parent)
    if (scope->axis && block_uses(window->map, scope->value))
      pairs =
          isl_set_intersect(pairs, isl_pw_aff_eq_set(index_value(p, scope->axis, MOMENT_FIRST),
                                                     index_value(p, scope->axis, MOMENT_SECOND)));
  return pairs;
}

static const char *block_text(Prover *p, const Finding *finding, const Window *window) {
  if (window->whole) return arena_printf(p->arena, "the whole of `%s`", window->name);
  return arena_printf(p->arena, "block %s of `%s`",
                      position_text(p, finding, block_index(p, window)), window->name);
}

const Axis *differing_axis(Prover *p, const Finding *finding, const Grid *grid) {
  const Axis *found = grid->axes.items;
  VEC_EACH (axis, grid->axes)
    if (axis->kind == AXIS_PARALLEL &&
        example_value(finding, index_value(p, axis, MOMENT_FIRST)) !=
            example_value(finding, index_value(p, axis, MOMENT_SECOND)))
      found = axis;
  return found;
}

// All the parallel axes that the map ignores are to blame, or else one along which the example's
// chains differ.
static const char *race_help(Prover *p, const Finding *finding, const Grid *grid,
                             const Window *window) {
  if (core_index(p))
    return "each core writes back every block that it visits: put the `core` index in the map, or "
           "keep the operand in @hbm and copy to it";
  const Axis *differing = differing_axis(p, finding, grid);
  bool is_ignored = !block_uses(window->map, differing->index), must_move = false;
  Text names = {.arena = p->arena};
  VEC_EACH (axis, grid->axes) {
    if (axis->kind != AXIS_PARALLEL) break;
    if (axis == differing || (is_ignored && !block_uses(window->map, axis->index)))
      text_printf(&names, "%s`%s`", names.length ? " and " : "", axis->name);
    else
      must_move |= names.length > 0;
  }
  const char *other = window->whole ? "cut the operand into blocks with `block[...] at(...)`"
                                    : "give each chain a block of its own";
  return arena_printf(p->arena, "mark %s as `seq`%s, or %s", text_string(&names),
                      must_move ? ", after the parallel axes" : "", other);
}

static void check_race(Prover *p, const Site *site, const Window *window) {
  const Grid *grid = site->op->grid;
  if (site->op->code != OP_GRID || !has_unordered_chains(p) || !ask(p)) return;
  Finding finding =
      judge(p, isl_set_intersect(same_block(p, site, window, NULL),
                                 precedes(p, grid, true, MOMENT_FIRST, MOMENT_SECOND)));
  if (!finding.certainty) return;
  const char *what = arena_printf(
      p->arena, "steps %s and %s both write %s", step_text(p, &finding, site->scope, MOMENT_FIRST),
      step_text(p, &finding, site->scope, MOMENT_SECOND), block_text(p, &finding, window));
  report_fault(
      p, &finding,
      (Fault){CODE_RACE, window->loc, window->view, what, race_help(p, &finding, grid, window)});
}

static const char *revisit_help(Prover *p, const Grid *grid, const Window *window) {
  const Axis *unused = NULL;
  VEC_EACH (axis, grid->axes) {
    if (axis->kind == AXIS_PARALLEL) continue;
    bool used = block_uses(window->map, axis->index);
    if (used && unused)
      return arena_printf(p->arena,
                          "move `%s` after `%s`, so that the steps of one block follow each other",
                          unused->name, axis->name);
    if (!used && !unused) unused = axis;
  }
  return "order the steps so that those of one block follow each other: a block is written back "
         "when its index changes";
}

static void check_revisit(Prover *p, const Site *site, const Window *window) {
  const Grid *grid = site->op->grid;
  bool moves = false;
  VEC_EACH (axis, grid->axes)
    moves |= axis->kind != AXIS_PARALLEL && block_uses(window->map, axis->index);
  if (!moves || !ask(p)) return;
  const Scope *chain = chain_scope(site->scope, site->op);
  isl_set *returns = unless_empty(isl_set_intersect(
      same_block(p, site, window, chain), precedes(p, grid, false, MOMENT_FIRST, MOMENT_SECOND)));
  if (!returns) return;
  isl_set *away = isl_set_subtract(must_run(p, site->scope), at_place(p, block_index(p, window)));
  away = at_moment(p, away, site->scope, chain, MOMENT_THIRD);
  away = isl_set_intersect(away, precedes(p, grid, false, MOMENT_FIRST, MOMENT_THIRD));
  away = isl_set_intersect(away, precedes(p, grid, false, MOMENT_THIRD, MOMENT_SECOND));
  Finding finding = judge(p, isl_set_intersect(returns, away));
  if (!finding.certainty) return;
  const char *what = arena_printf(
      p->arena, "%s is visited at step %s, left at %s and visited again at %s",
      block_text(p, &finding, window), step_text(p, &finding, site->scope, MOMENT_FIRST),
      step_text(p, &finding, site->scope, MOMENT_THIRD),
      step_text(p, &finding, site->scope, MOMENT_SECOND));
  report_fault(p, &finding,
               (Fault){CODE_REVISITED_OUTPUT, window->loc, window->view, what,
                       revisit_help(p, grid, window)});
}

void prove_visits(Prover *p) {
  if (p->f->kind != FUNCTION_KERNEL) return;
  VEC_EACH (site, p->sites) {
    if (site->kind != SITE_TURN || !site->op->grid) continue;
    VEC_EACH (window, site->op->grid->windows) {
      if (!(window->mode & MODE_OUT)) continue;
      if (!root_of(p, window->view)->faulty) check_race(p, site, window);
      if (!root_of(p, window->view)->faulty) check_revisit(p, site, window);
    }
  }
}
