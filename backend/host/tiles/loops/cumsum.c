// Running sums. Across the lanes they carry whole vectors. Along them, each vector is summed in
// log2(lanes) shifts, and only one addition waits for the vector before.
#include "backend/host/tiles/loops/reduce.h"

#include "backend/host/tiles/loops/access.h"
#include "backend/host/tiles/loops/layout.h"
#include "backend/host/tiles/loops/prefetch.h"
#include "backend/host/tiles/loops/write.h"

enum { MAX_SUMS = 4, SHIFTS_COST = 10 };

typedef struct Scan {
  int axis;
  Value *zero;
} Scan;

static Value *sum_along_lanes(Builder *b, Value *vector, Value *zero) {
  int lanes = lanes_of(vector);
  int64_t picks[MAX_LANES];
  for (int shift = 1; shift < lanes; shift *= 2) {
    for (int lane = 0; lane < lanes; lane++) picks[lane] = lanes + lane - shift;
    vector = m_add(b, vector, m_shuffle(b, m_splat(b, zero, lanes), vector, lanes, picks));
  }
  return vector;
}

static void add_next(Pass *pass, Points points, void *context) {
  const Scan *scan = context;
  Builder *b = pass->l->b;
  bool along_lanes = scan->axis == pass->lane_axis;
  prefetch_ahead(pass, points);
  for (int i = 0; i < points.count; i++) {
    Value *value = m_splat(b, evaluate_term(pass, points.items[i], pass->f->root), pass->lanes);
    if (along_lanes) value = sum_along_lanes(b, value, scan->zero);
    Value *sums = m_add(b, pass->carried[i], value);
    write_target(pass, points.items[i],
                 build_convert(b, sums, term_at(pass->f, pass->target)->elem));
    pass->carried[i] = !along_lanes ? sums
                                    : m_add(b, pass->carried[i],
                                            m_get_lane(b, value, m_index(b, pass->lanes - 1)));
  }
}

static void scan_from(Pass *outer, Points starts, void *context) {
  const Scan *scan = context;
  Value *sums[MAX_SUMS];
  Pass pass = *outer;
  pass.carried = sums;
  pass.carried_count = starts.count;
  for (int i = 0; i < starts.count; i++) sums[i] = m_splat(pass.l->b, scan->zero, pass.lanes);
  sweep(&pass, starts, starts.open, 1, add_next, context);
}

void compute_cumsum(Lowering *l, const Op *op, const Region *target) {
  Formula f = formula_to_add(l, op_arg(op, 0));
  Scan scan = {(int)op_int(op, 0), neutral_element(l->b, OP_ADD, term_at(&f, f.root)->elem)};
  Pass pass = new_pass(&f, memory_term(&f, target, NULL));
  int lane_tax[MAX_RANK] = {0};
  lane_tax[scan.axis] = (int)(SHIFTS_COST * divide_up(f.dims[scan.axis], l->cpu->vector_bytes / 4));
  // The target is written a vector at a time, so it cannot be transposed by blocks.
  for (int axis = 0; axis < f.rank; axis++)
    if (crossing_axis(&f, term_at(&f, pass.target), axis) != NO_AXIS)
      lane_tax[axis] += (int)(2 * f.dims[axis]);
  choose_lanes(&pass, &f, lane_tax);
  int side_by_side = scan.axis == pass.lane_axis ? 1 : (int)smaller(MAX_SUMS, unroll_for(&pass));
  sweep(&pass, origin_of(&pass), ~(1U << scan.axis), side_by_side, scan_from, &scan);
}
