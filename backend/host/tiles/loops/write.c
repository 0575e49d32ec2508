// The plain pass: one store for each vector. Large outputs that nothing reads back are streamed
// past the caches.
#include "backend/host/tiles/loops/write.h"

#include "backend/host/tiles/dot/dot.h"
#include "backend/host/tiles/loops/access.h"
#include "backend/host/tiles/loops/layout.h"
#include "backend/host/tiles/loops/prefetch.h"
#include "backend/host/tiles/memory.h"
#include "ir/query.h"

enum { MAX_UNROLL = 4, MAX_STREAMED_LINES = 8, UNROLLED_WORK = 100, MAX_TRANSPOSED_WORK = 6 };

int unroll_for(const Pass *pass) {
  int unroll = MAX_UNROLL / pass->registers;
  while (unroll > 1 && unroll * pass->registers * formula_work(pass->f) > UNROLLED_WORK)
    unroll /= 2;
  return unroll;
}

static bool same_address(const Value *a, const Value *b) {
  if (a == b) return true;
  return a->op && b->op && a->op->code == OP_OFFSET && b->op->code == OP_OFFSET &&
         same_expression(op_arg(a->op, 1), op_arg(b->op, 1)) &&
         same_address(op_arg(a->op, 0), op_arg(b->op, 0));
}

static bool same_elements(const Formula *f, const Term *term, const Term *target) {
  if (!is_plain_memory(term) || term->elem != target->elem) return false;
  for (int axis = 0; axis < f->rank; axis++)
    if (!same_expression(term->strides[axis], target->strides[axis])) return false;
  return same_address(term->base, target->base);
}

static bool reads_elsewhere(const Formula *f, const Term *target) {
  VEC_EACH (term, f->terms) {
    if (term->storage && term->storage == target->storage && !same_elements(f, term, target))
      return true;
  }
  return false;
}

bool is_there_already(const Formula *f, const Region *target) {
  Term term = memory_term(f, target, NULL);
  return same_elements(f, term_at(f, f->root), &term);
}

static void write_points(Pass *pass, Points points, void *context) {
  (void)context;
  prefetch_ahead(pass, points);
  prefetch_stores(pass, points);
  for (int i = 0; i < points.count; i++) evaluate_term(pass, points.items[i], pass->f->root);
  for (int i = 0; i < points.count; i++)
    write_target(pass, points.items[i], points.items[i].values[pass->f->root]);
}

static Value *root_vector(Pass *pass, Point point) {
  return m_splat(pass->l->b, evaluate_term(pass, point, pass->f->root), pass->lanes);
}

// Writes the `count` elements at one end of a row, which do not fill a line. They are moved through
// memory to their lanes in that line: a store that reaches into a streamed line is very slow, even
// if it is masked there.
static void write_row_end(Pass *pass, Point row, Value *count, bool at_start) {
  Builder *b = pass->l->b;
  const Term *target = term_at(pass->f, pass->target);
  int64_t start = at_start ? 0 : pass->f->dims[pass->lane_axis] - pass->lanes;
  Nest some = open_if(b, m_with_int(b, OP_GT, count, 0));
  Point point = move_point(pass, row, pass->lane_axis, m_index(b, start));
  Value *middle = m_offset_by(b, borrow_memory(pass->l, 3L * CACHE_LINE_BYTES), CACHE_LINE_BYTES);
  m_write(b, middle, root_vector(pass, point), NULL);
  Value *others = m_sub(b, m_index(b, pass->lanes), count);
  Value *shift = at_start ? build_unary(b, OP_NEG, others) : others;
  Value *moved =
      m_read(b, m_element(b, middle, target->elem, shift), target->elem, pass->lanes, NULL);
  Value *line = m_element(b, point.at[pass->target], target->elem, shift);
  Value *mask = m_first_lanes(b, at_start ? others : count, pass->lanes);
  prefetch_place(pass->l, target->storage, line);
  m_write(b, line, moved, at_start ? build_unary(b, OP_NOT, mask) : mask);
  close_loop(b, &some);
}

// A load waits for an earlier streamed store whose address ends in the same bits, as happens at
// each line when the output lies just after an input. Loading many lines first makes that rare.
static int lines_in_turn(const Pass *pass) {
  int lines = MAX_STREAMED_LINES;
  while (lines > 1 && (lines * formula_work(pass->f) > UNROLLED_WORK ||
                       2L * lines * pass->lanes > pass->f->dims[pass->lane_axis]))
    lines /= 2;
  return lines;
}

static void stream_lines(Pass *pass, Point row, Value *from, Value *to, int lines) {
  Builder *b = pass->l->b;
  Nest loop = open_for(b, from, to, (int64_t)lines * pass->lanes, 0, NULL);
  Point first = move_point(pass, row, pass->lane_axis, loop.counter), points[MAX_STREAMED_LINES];
  Value *vectors[MAX_STREAMED_LINES];
  for (int i = 0; i < lines; i++)
    points[i] = move_point(pass, first, pass->lane_axis, m_index(b, (int64_t)i * pass->lanes));
  prefetch_ahead(pass, (Points){points, lines, .is_along_lanes = true});
  for (int i = 0; i < lines; i++) vectors[i] = root_vector(pass, points[i]);
  for (int i = 0; i < lines; i++) m_stream(b, points[i].at[pass->target], vectors[i]);
  close_loop(b, &loop);
}

static void stream_row(Pass *pass, Points points, void *context) {
  (void)context;
  Builder *b = pass->l->b;
  Point row = points.items[0];
  int bytes = elem_bytes(term_at(pass->f, pass->target)->elem);
  hoist(pass, points);
  Value *short_of = build_unary(b, OP_NEG, m_reinterpret(b, row.at[pass->target], ELEM_I64));
  Value *head = m_with_int(b, OP_AND, m_with_int(b, OP_DIV, short_of, bytes), pass->lanes - 1);
  Value *length = m_index(b, pass->f->dims[pass->lane_axis]);
  Value *tail = m_with_int(b, OP_AND, m_sub(b, length, head), pass->lanes - 1);
  write_row_end(pass, row, head, true);
  Value *end = m_sub(b, length, tail), *rest = head;
  int lines = lines_in_turn(pass);
  if (lines > 1) {
    rest =
        m_sub(b, end, m_with_int(b, OP_AND, m_sub(b, end, head), (int64_t)lines * pass->lanes - 1));
    stream_lines(pass, row, head, rest, lines);
  }
  stream_lines(pass, row, rest, end, 1);
  write_row_end(pass, row, tail, false);
}

static bool can_stream(const Pass *pass) {
  const Term *target = term_at(pass->f, pass->target);
  if (!target->storage || !target->storage->streams || pass->lanes == 1) return false;
  int bytes = elem_bytes(target->elem);
  // A turn of the loop fills a line, and each row ends in masked stores.
  int registers_for_line = CACHE_LINE_BYTES / (bytes * pass->lanes);
  int64_t least_row =
      masks_are_cheap(pass->l->cpu, target->elem) ? MIN_STREAMED_ROW : 8 * MIN_STREAMED_ROW;
  return registers_for_line <= MAX_UNROLL && is_int(target->strides[pass->lane_axis], bytes) &&
         pass->f->dims[pass->lane_axis] * bytes >= least_row;
}

static void stream_pass(Pass pass) {
  pass.lanes = CACHE_LINE_BYTES / elem_bytes(term_at(pass.f, pass.target)->elem);
  sweep(&pass, origin_of(&pass), ~(1U << pass.lane_axis), 1, stream_row, NULL);
  pass.l->has_streamed = true;
}

static void write_pass(Pass *pass) {
  Builder *b = pass->l->b;
  bool streams = can_stream(pass);
  Nest choice = {0};
  if (streams) {
    choice = open_if(b, term_at(pass->f, pass->target)->storage->streams);
    stream_pass(*pass);
    open_else(b, &choice, 0, NULL);
  }
  widen_lanes(pass);
  sweep(pass, origin_of(pass), ~0U, unroll_for(pass), write_points, NULL);
  if (streams) close_loop(b, &choice);
}

// A block is transposed from many copies of the formula, so a long one goes through a buffer.
static void write_across(Pass *pass, Formula *f, int target_axis) {
  if (formula_work(f) <= MAX_TRANSPOSED_WORK) {
    write_transposed(pass, target_axis);
    return;
  }
  Term target = *term_at(f, pass->target), buffer = buffer_along(f, &target, pass->lane_axis);
  replace_term(f, pass->target, buffer);
  write_pass(pass);
  Formula copy = formula_like(f);
  copy.root = add_term(&copy, buffer);
  Pass second = new_pass(&copy, target);
  set_lane_axis(&second, pass->lane_axis);
  write_transposed(&second, target_axis);
}

void write_formula(Formula f, const Region *region) {
  Term target = memory_term(&f, region, NULL);
  if (same_elements(&f, term_at(&f, f.root), &target)) return;
  if (reads_elsewhere(&f, &target)) {
    Region buffer = write_to_buffer(f);
    f = formula_like(&f);
    f.root = add_memory(&f, &buffer, NULL);
  }
  if (f.dot != NO_TERM) {
    write_dot(f, region);
    return;
  }
  Pass pass = new_pass(&f, target);
  merge_axes(&f);
  choose_lanes(&pass, &f, NULL);
  int across = crossing_axis(&f, term_at(&f, pass.target), pass.lane_axis);
  int between = interleaved_axis(&f, term_at(&f, pass.target), pass.lane_axis);
  if (between != NO_AXIS)
    write_interleaved(&pass, between);
  else if (across != NO_AXIS)
    write_across(&pass, &f, across);
  else
    write_pass(&pass);
}

Region write_to_buffer(Formula f) {
  Region buffer = new_buffer(f.l, formula_type(&f, term_at(&f, f.root)->elem), f.l->now);
  write_formula(f, &buffer);
  return buffer;
}
