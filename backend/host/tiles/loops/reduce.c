// Every reduction keeps several vectors of partial results, so that no operation waits for the one
// before. With lanes along a reduced axis they are combined across lanes at the end of each row.
// The order of combining depends on the shape alone, so results are the same on every run.
#include "backend/host/tiles/loops/reduce.h"

#include "backend/host/tiles/loops/access.h"
#include "backend/host/tiles/loops/layout.h"
#include "backend/host/tiles/loops/prefetch.h"
#include "backend/host/tiles/loops/tile.h"
#include "backend/host/tiles/loops/write.h"
#include "backend/host/tiles/memory.h"

#include <math.h>

enum { MAX_PARTIALS = 8, ACROSS_LANES_COST = 6, SHORT_ROW_VECTORS = 16 };

typedef struct Reduction {
  OpCode combine;
  unsigned axes;
  bool across_lanes;
  int row_axis; // then, the axis that results which are computed side by side lie along
  Value *neutral;
} Reduction;

Value *neutral_element(Builder *b, OpCode combine, Elem elem) {
  bool is_float = elem_is_float(elem);
  if (combine == OP_MAX)
    return constant(b->c, is_float ? float_scalar(elem, -INFINITY) : lowest_scalar(elem));
  if (combine == OP_MIN)
    return constant(b->c, is_float ? float_scalar(elem, INFINITY) : highest_scalar(elem));
  bool is_one = combine == OP_MUL || combine == OP_AND;
  return constant(b->c,
                  is_float ? float_scalar(elem, is_one ? 1.0 : -0.0) : int_scalar(elem, is_one));
}

static void accumulate(Pass *pass, Points points, void *context) {
  const Reduction *r = context;
  Builder *b = pass->l->b;
  prefetch_ahead(pass, points);
  for (int i = 0; i < points.count; i++) {
    Value *value = m_splat(b, evaluate_term(pass, points.items[i], pass->f->root), pass->lanes);
    Value *mask = r->across_lanes ? active_mask(b, pass->lanes, points.items[i].active) : NULL;
    if (mask) value = m_select(b, mask, value, r->neutral);
    // In this order, the test for NaN in `min` and `max` does not wait for the partial result.
    pass->carried[i] = m_binary(b, r->combine, value, pass->carried[i]);
  }
}

static int innermost_vectors(const Pass *pass, const Reduction *r) {
  if (r->across_lanes) return (int)divide_up(pass->f->dims[pass->lane_axis], pass->lanes);
  int axis = pass->f->rank - 1;
  while (axis >= 0 && !(r->axes >> axis & 1)) axis--;
  return axis < 0 ? 1 : (int)pass->f->dims[axis];
}

// Combines each lane of two vectors laid end to end with its neighbour.
static Value *combine_neighbours(Builder *b, OpCode combine, Value *x, Value *y, int lanes) {
  int64_t even[MAX_LANES], odd[MAX_LANES];
  for (int lane = 0; lane < lanes; lane++) odd[lane] = (even[lane] = 2L * lane) + 1;
  return m_binary(b, combine, m_shuffle(b, x, y, lanes, even), m_shuffle(b, x, y, lanes, odd));
}

// Reduces the vectors of several rows together, which takes far fewer steps than one by one.
static void write_rows(Pass *pass, Points rows, const Reduction *r) {
  Builder *b = pass->l->b;
  const Term *target = term_at(pass->f, pass->target);
  Value **vectors = pass->carried;
  int side = lanes_for(rows.count);
  for (int i = rows.count; i < side; i++) vectors[i] = vectors[0];
  for (int count = side / 2; count >= 1; count /= 2)
    for (ptrdiff_t i = 0; i < count; i++)
      vectors[i] =
          combine_neighbours(b, r->combine, vectors[2 * i], vectors[2 * i + 1], pass->lanes);
  Value *results = vectors[0];
  while (lanes_of(results) > side)
    results = combine_neighbours(b, r->combine, results, results, lanes_of(results) / 2);
  Access access = {rows.items[0].at[pass->target], target->strides[r->row_axis], target->elem, side,
                   rows.count};
  write_vector(pass->l, access, build_convert(b, results, target->elem));
}

// Computes one result, or one vector of them, for each of the points.
static void reduce_at(Pass *outer, Points results, void *context) {
  const Reduction *r = context;
  Builder *b = outer->l->b;
  int copies = (int)larger(1, unroll_for(outer) / results.count);
  while (copies > innermost_vectors(outer, r)) copies /= 2;
  Value *partials[MAX_PARTIALS];
  Pass pass = *outer;
  pass.carried = partials;
  pass.carried_count = copies * results.count;
  for (int i = 0; i < pass.carried_count; i++) partials[i] = m_splat(b, r->neutral, pass.lanes);
  sweep(&pass, results, r->axes, copies, accumulate, context);

  for (int half = copies / 2 * results.count; half >= results.count; half /= 2)
    for (int i = 0; i < half; i++)
      partials[i] = m_binary(b, r->combine, partials[i], partials[half + i]);
  if (r->across_lanes && results.count > 1) {
    write_rows(&pass, results, r);
    return;
  }
  for (int i = 0; i < results.count; i++) {
    Value *result = r->across_lanes ? m_reduce(b, r->combine, partials[i]) : partials[i];
    write_target(&pass, results.items[i],
                 build_convert(b, result, term_at(pass.f, pass.target)->elem));
  }
}

void reduce_formula(Formula f, OpCode combine, unsigned axes, Term target) {
  Pass pass = new_pass(&f, target);
  merge_axes(&f);
  int lane_tax[MAX_RANK];
  for (int axis = 0; axis < f.rank; axis++)
    lane_tax[axis] = axes >> axis & 1 ? ACROSS_LANES_COST : 0;
  choose_lanes(&pass, &f, lane_tax);
  widen_lanes(&pass);
  Reduction r = {combine, axes & long_axes(&f), pass.lanes > 1 && axes >> pass.lane_axis & 1,
                 .neutral = neutral_element(f.l->b, combine, term_at(&f, f.root)->elem)};
  for (int axis = 0; axis < f.rank; axis++)
    if ((long_axes(&f) & ~axes) >> axis & 1) r.row_axis = axis;
  int side_by_side = 2 * unroll_for(&pass);
  if (r.across_lanes)
    side_by_side = innermost_vectors(&pass, &r) > SHORT_ROW_VECTORS
                       ? 1
                       : (int)smaller(side_by_side, pass.lanes);
  sweep(&pass, origin_of(&pass), ~axes, side_by_side, reduce_at, &r);
}

Formula formula_to_add(Lowering *l, const Value *tile) {
  Formula f = formula_of(l, tile, false);
  if (elem_is_float(tile->type->elem))
    f.root = add_convert(&f, f.root, dot_result_elem(tile->type->elem));
  return f;
}

static OpCode combiner(OpCode code) {
  switch (code) {
  case OP_SUM: return OP_ADD;
  case OP_PROD: return OP_MUL;
  case OP_ANY: return OP_OR;
  case OP_ALL: return OP_AND;
  case OP_REDUCE_MAX:
  case OP_ARGMAX: return OP_MAX;
  default: return OP_MIN;
  }
}

// For each element, its position if it is the `best` or a NaN, else the highest i32.
static Formula candidates(const Formula *elements, unsigned axes, Term best) {
  Formula f = formula_like(elements);
  int element = add_formula(&f, elements, NULL);
  int wins = add_op(&f, OP_EQ, element, add_term(&f, best));
  if (elem_is_float(best.elem))
    wins = add_op(&f, OP_OR, wins, add_op(&f, OP_ISNAN, element, NO_TERM));
  int64_t weights[MAX_RANK] = {0}, weight = 1;
  for (int axis = f.rank - 1; axis >= 0; axis--) {
    if (!(axes >> axis & 1)) continue;
    weights[axis] = weight;
    weight *= f.dims[axis];
  }
  int position = add_position(&f, ELEM_I32, f.rank, weights, NULL);
  f.root =
      add_select(&f, wins, position, add_scalar(&f, neutral_element(f.l->b, OP_MIN, ELEM_I32)));
  return f;
}

void compute_reduction(Lowering *l, const Op *op, const Region *target) {
  Formula f = formula_to_add(l, op_arg(op, 0));
  unsigned axes = op->ints.count ? 1U << op_int(op, 0) : (1U << f.rank) - 1;
  Mapping kept = identity_mapping(target->rank);
  if (op->ints.count) kept.steps[op_int(op, 0)][op_int(op, 0)] = 0;
  OpCode combine = combiner(op->code);
  if (op->code == OP_ARGMAX || op->code == OP_ARGMIN) {
    const Type *type = with_elem(l->b->c, op_result(op)->type, term_at(&f, f.root)->elem);
    Region buffer = new_buffer(l, type, l->now);
    Term best = memory_term(&f, &buffer, &kept);
    Formula positions = candidates(&f, axes, best);
    reduce_formula(f, combine, axes, best);
    f = positions;
    combine = OP_MIN;
  }
  reduce_formula(f, combine, axes, memory_term(&f, target, &kept));
}
