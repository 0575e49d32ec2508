// Follows elements through memory. An access touches a set of points (block, element, time). The
// time lists, for each loop inside the buffer's home, its place in the source and its index, so
// that earlier times are lexicographically smaller. Indices outside the home stay parameters.
#include "ir/analysis/safety/memory.h"

#include <isl/space.h>

enum { MAX_STORES = 1024, MAX_LOOP_DEPTH = 12 };

void add_access(Prover *p, Access *access) {
  Buffer *buffer = access->buffer;
  if (buffer->opaque) return;
  int depth = access->scope->loops - buffer->home->loops;
  if (depth > buffer->depth) buffer->depth = depth;
  if (access->is_store) VEC_PUSH(p->arena, buffer->stores, access);
  buffer->opaque = depth > MAX_LOOP_DEPTH || buffer->stores.count > MAX_STORES;
}

void free_access(Access *access) {
  isl_set_free(access->touched);
  isl_set_free(access->stored.set);
  isl_set_free(access->defines);
}

void free_buffer(Buffer *buffer) {
  isl_set_free(buffer->spoiled);
  isl_map_free(buffer->earlier);
}

bool covers_buffer(const Access *access) {
  const Type *part = access->view->type, *whole = access->buffer->root->type;
  return access->view == access->buffer->root ||
         (element_count(part) == element_count(whole) && element_count(part) != DYNAMIC);
}

static int block_rank(const Buffer *buffer) {
  return buffer->window && !buffer->window->whole ? buffer->window->source->type->rank : 0;
}

static int element_rank(const Buffer *buffer) {
  return block_rank(buffer) + buffer->root->type->rank;
}

// Appends a dimension that equals `x`, or is free when that is NULL.
static isl_set *append_dimension(isl_set *points, isl_pw_aff *x) {
  if (!x) return isl_set_add_dims(points, isl_dim_set, 1);
  return isl_set_flat_product(points, isl_set_from_pw_aff(x));
}

// Appends the loops from the buffer's home in to `scope`. The turns of a WHILE have no order, so
// all its stores count as made at its start, and its loads at its end: that sets `*site`, and gives
// false.
static bool append_loops(Prover *p, isl_set **points, const Access *access, const Scope *scope,
                         int *site) {
  if (scope == access->buffer->home) return true;
  if (!append_loops(p, points, access, scope->parent, site)) return false;
  if (scope->kind == SCOPE_WHILE) {
    *site = access->is_store ? scope->begin : scope->end - 1;
    return false;
  }
  if (scope->kind == SCOPE_COUNTED) {
    *points = append_dimension(*points, affine_constant(p->a, scope->begin));
    *points = append_dimension(*points, affine_value(p->a, scope->value));
  }
  return true;
}

static isl_set *append_time(Prover *p, isl_set *points, const Access *access) {
  int site = access->site;
  if (site != END_OF_LIFE) append_loops(p, &points, access, access->scope, &site);
  points = append_dimension(points, affine_constant(p->a, site));
  int rank = element_rank(access->buffer) + 2 * access->buffer->depth + 1;
  while (points && isl_set_dim(points, isl_dim_set) < rank)
    points = append_dimension(points, affine_constant(p->a, 0));
  return points;
}

// Along an axis where data picks the block, all blocks count as one, which only defines more.
static isl_set *touched(Prover *p, Access *access) {
  if (access->touched) return isl_set_copy(access->touched);
  const Buffer *buffer = access->buffer;
  Position block = block_rank(buffer) ? block_index(p, buffer->window) : (Position){0};
  Position element =
      position_in_root(p, access->view, own_position(p->a, access->view->type->rank));
  access->exact = is_known_position(&block) && is_known_position(&element);
  isl_set *points = isl_set_from_params(affine_everywhere(p->a));
  for (int axis = 0; axis < block.rank; axis++)
    points =
        append_dimension(points, block.along[axis] ? block.along[axis] : affine_constant(p->a, 0));
  for (int axis = 0; axis < element.rank; axis++)
    points = append_dimension(points, element.along[axis]);
  access->touched = append_time(p, points, access);
  return isl_set_copy(access->touched);
}

// The points that a store touches at these indices and coordinates, which it consumes.
static isl_set *points_of(Prover *p, Access *store, isl_set *among) {
  isl_set *points = isl_set_intersect_params(touched(p, store), among);
  points = affine_pull(p->a, points, (Position){.rank = store->view->type->rank});
  return isl_set_coalesce(for_some_index(p, points, store->scope, store->buffer->home));
}

static isl_set *all_it_may_store(Prover *p, Access *store) {
  return isl_set_intersect(may_run(p, store->scope), affine_box(p->a, store->view));
}

static isl_set *defined_points(Prover *p, Access *store) {
  if (!store->defines) {
    isl_set *among = all_it_may_store(p, store);
    if (store->stored.set) among = isl_set_subtract(among, isl_set_copy(store->stored.set));
    store->defines = points_of(p, store, among);
  }
  return isl_set_copy(store->defines);
}

static isl_space *point_space(Prover *p, const Buffer *buffer) {
  return isl_space_set_alloc(p->a->ctx, 0, element_rank(buffer) + 2 * buffer->depth + 1);
}

static isl_map *earlier(Prover *p, Buffer *buffer) {
  if (!buffer->earlier) {
    buffer->earlier = isl_map_lex_lt(point_space(p, buffer));
    for (int axis = 0; axis < element_rank(buffer); axis++)
      buffer->earlier = isl_map_equate(buffer->earlier, isl_dim_in, axis, isl_dim_out, axis);
  }
  return isl_map_copy(buffer->earlier);
}

// Takes from `among` what the load gets from these points, unless it is spoiled on the way.
static isl_set *less_reached(Prover *p, Access *load, isl_set *among, isl_set *sources,
                             isl_set *spoiled) {
  isl_set *reads = isl_set_intersect_params(touched(p, load), isl_set_copy(among));
  isl_map *onward = isl_map_intersect_domain(earlier(p, load->buffer), sources);
  isl_map *pairs = isl_map_intersect_range(isl_map_copy(onward), isl_set_copy(reads));
  if (spoiled) {
    isl_map *lost = isl_map_intersect_range(isl_map_copy(onward), isl_set_copy(spoiled));
    isl_map *rest = isl_map_intersect_range(earlier(p, load->buffer), isl_set_copy(reads));
    pairs = isl_map_subtract(pairs, isl_map_apply_range(lost, rest));
  }
  isl_map_free(onward);
  isl_set_free(reads);
  isl_set *reached = isl_set_coalesce(isl_map_params(pairs));
  return unless_empty(isl_set_coalesce(isl_set_subtract(among, reached)));
}

// Where a direct slice of the root lies along an axis, by intervals alone.
static Interval span_of(Prover *p, const Access *access, int axis) {
  const Op *slice = access->view->op;
  if (access->view == access->buffer->root || op_arg(slice, 0) != access->buffer->root)
    return (Interval){0};
  Interval span = affine_bounds(p->a, slice_start(slice, axis));
  Interval count = affine_bounds(p->a, slice_count(slice, axis));
  span.high += (count.high - 1) * (double)op_int(slice, axis);
  span.sure &= count.sure && span.high < 0x1p52;
  return span;
}

static bool plainly_apart(Prover *p, const Access *x, const Access *y) {
  for (int axis = 0; axis < x->buffer->root->type->rank; axis++) {
    Interval one = span_of(p, x, axis), other = span_of(p, y, axis);
    if (one.sure && other.sure && (one.high < other.low || other.high < one.low)) return true;
  }
  return false;
}

isl_set *undefined_part(Prover *p, Access *load, isl_set *among) {
  Buffer *buffer = load->buffer;
  if (buffer->starts_defined) {
    isl_set *start = isl_set_universe(point_space(p, buffer));
    start = isl_set_fix_si(start, isl_dim_set, element_rank(buffer), -1);
    among = less_reached(p, load, among, start, buffer->spoiled);
  }
  VEC_EACH (store, buffer->stores) {
    if (!among) break;
    if (!(*store)->has_run || plainly_apart(p, load, *store)) continue;
    if (!ask(p)) return isl_set_free(among);
    among = less_reached(p, load, among, defined_points(p, *store), buffer->spoiled);
  }
  return unless_empty(among);
}

isl_set *unstored_part(Prover *p, Access *load, isl_set *among) {
  VEC_EACH (store, load->buffer->stores) {
    if (!among) break;
    if (!ask(p)) return isl_set_free(among);
    among = less_reached(p, load, among, points_of(p, *store, all_it_may_store(p, *store)), NULL);
  }
  return unless_empty(among);
}

void restart_buffer(Buffer *buffer) {
  VEC_EACH (store, buffer->stores) (*store)->has_run = false;
}

bool record_store(Access *store, Taint taint) {
  isl_set *before = store->stored.set;
  if (store->has_run && !before) taint.set = isl_set_free(taint.set);
  bool same =
      store->has_run &&
      (before == taint.set || (taint.set && isl_set_is_subset(before, taint.set) == isl_bool_true));
  if (same) {
    isl_set_free(taint.set);
  } else {
    isl_set_free(before);
    store->stored = taint;
    store->defines = isl_set_free(store->defines);
  }
  store->has_run = true;
  Buffer *buffer = store->buffer;
  if (!store->stored.set && covers_buffer(store) && store->scope->end > buffer->filled_until)
    buffer->filled_until = store->scope->end;
  return !same;
}

bool find_spoiled(Prover *p, Buffer *buffer) {
  if (buffer->opaque) return false;
  isl_set *spoiled = NULL;
  VEC_EACH (each, buffer->stores) {
    Access *store = *each;
    if (!store->stored.set || !ask(p)) continue;
    isl_set *certain =
        isl_set_intersect(must_run(p, store->scope), isl_set_copy(store->stored.set));
    isl_set *points = points_of(p, store, certain);
    spoiled = union_of_known(spoiled, store->exact ? points : isl_set_free(points));
  }
  spoiled = unless_empty(spoiled);
  if (!spoiled ||
      (buffer->spoiled && isl_set_is_subset(spoiled, buffer->spoiled) != isl_bool_false)) {
    isl_set_free(spoiled);
    return false;
  }
  isl_set_free(buffer->spoiled);
  buffer->spoiled = isl_set_coalesce(spoiled);
  return true;
}
