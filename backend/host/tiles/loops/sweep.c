// The loops of a pass. Shapes are constant, so each loop is whole unrolled turns and then one turn
// for the rest, whose last vector may be masked.
#include "backend/host/tiles/loops/sweep.h"

#include "backend/host/tiles/loops/access.h"

#include <string.h>

typedef struct Sweep {
  unsigned axes;
  int unroll;
  Visitor visit;
  void *context;
} Sweep;

Pass new_pass(Formula *f, Term target) {
  return (Pass){f->l,          f, .target = add_term(f, target), .lane_axis = NO_AXIS, .lanes = 1,
                .registers = 1};
}

void set_lane_axis(Pass *pass, int axis) {
  pass->lane_axis = axis;
  pass->lanes = pass->registers = 1;
  if (axis == NO_AXIS) return;
  int64_t widest = 1;
  VEC_EACH (term, pass->f->terms) {
    if (term->axes >> axis & 1) widest = larger(widest, elem_bytes(term->elem));
    if (term->axes >> axis & 1 && elem_is_float(term->elem) && term->kind == TERM_OP)
      widest = larger(widest, elem_bytes(ELEM_F32));
  }
  pass->lanes = lanes_for(smaller(pass->l->cpu->vector_bytes / widest, pass->f->dims[axis]));
}

void widen_lanes(Pass *pass) {
  enum { CHAINED_WORK = 15 };
  const Formula *f = pass->f;
  if (pass->lanes == 1 || formula_work(f) < CHAINED_WORK) return;
  if (2L * pass->lanes > smaller(MAX_LANES, f->dims[pass->lane_axis])) return;
  VEC_EACH (term, f->terms) {
    if (term->kind == TERM_MEMORY &&
        (term->arg_count || access_cost(term->strides[pass->lane_axis], term->elem, 1) > 1))
      return;
  }
  pass->registers = 2;
  pass->lanes *= 2;
}

unsigned long_axes(const Formula *f) {
  unsigned axes = 0;
  for (int axis = 0; axis < f->rank; axis++) axes |= (unsigned)(f->dims[axis] > 1) << axis;
  return axes;
}

Points origin_of(Pass *pass) {
  Arena *arena = pass->l->arena;
  int count = pass->f->terms.count;
  Point *point = NEW(arena, Point);
  *point = (Point){NEW_ARRAY(arena, Value *, count), NEW_ARRAY(arena, Value *, count), pass->lanes};
  for (int i = 0; i < count; i++) point->at[i] = term_at(pass->f, i)->base;
  return (Points){point, 1, .open = long_axes(pass->f)};
}

Point move_point(Pass *pass, Point point, int axis, Value *distance) {
  Builder *b = pass->l->b;
  size_t count = (size_t)pass->f->terms.count;
  point.at = arena_copy(pass->l->arena, point.at, count, sizeof *point.at);
  point.values = arena_copy(pass->l->arena, point.values, count, sizeof *point.values);
  for (size_t i = 0; i < count; i++) {
    const Term *term = term_at(pass->f, (int)i);
    if (!(term->axes >> axis & 1)) continue;
    point.values[i] = NULL;
    if (!has_strides(term)) continue;
    Value *step = m_mul(b, distance, term->strides[axis]);
    point.at[i] =
        term->kind == TERM_MEMORY ? m_offset(b, point.at[i], step) : m_add(b, point.at[i], step);
  }
  return point;
}

void hoist(Pass *pass, Points points) {
  for (int i = 0; i < points.count; i++)
    for (int term = 0; term < pass->f->terms.count; term++)
      if (term != pass->target && !(term_at(pass->f, term)->axes & points.open))
        evaluate_term(pass, points.items[i], term);
}

// `points` at each of the places that cover `length` positions from `start`.
static Points spread(Pass *pass, Points points, int axis, Value *start, int64_t length) {
  int step = axis == pass->lane_axis ? pass->lanes : 1, places = (int)divide_up(length, step);
  Points all = {NEW_ARRAY(pass->l->arena, Point, places * points.count), places * points.count,
                points.open & ~(1U << axis), axis == pass->lane_axis && points.count == 1};
  for (int i = 0; i < points.count; i++) {
    Point first = move_point(pass, points.items[i], axis, start);
    for (int place = 0; place < places; place++) {
      Point *point = &all.items[place * points.count + i];
      int64_t distance = (int64_t)place * step;
      *point = place ? move_point(pass, first, axis, m_index(pass->l->b, distance)) : first;
      if (axis == pass->lane_axis) point->active = (int)smaller(step, length - distance);
    }
  }
  return all;
}

static void sweep_from(Pass *pass, Points points, Sweep rest);

static void loop_over(Pass *pass, Points points, int axis, Value *end, int64_t turn, Sweep rest) {
  Builder *b = pass->l->b;
  Value **carried = pass->carried;
  int count = pass->carried_count;
  Nest loop = open_for(b, m_index(b, 0), end, turn, count, carried);
  for (int i = 0; i < count; i++) carried[i] = loop.carried[i];
  sweep_from(pass, spread(pass, points, axis, loop.counter, turn), rest);
  Value **results = close_nest(b, &loop, count, carried);
  for (int i = 0; i < count; i++) carried[i] = results[i];
}

static int outermost(const Pass *pass, unsigned axes) {
  for (int axis = 0; axis < pass->f->rank; axis++)
    if (axes >> axis & 1 && axis != pass->lane_axis) return axis;
  return pass->lane_axis;
}

static void sweep_from(Pass *pass, Points points, Sweep rest) {
  Builder *b = pass->l->b;
  if (!rest.axes) {
    rest.visit(pass, points, rest.context);
    return;
  }
  hoist(pass, points);
  int axis = outermost(pass, rest.axes);
  rest.axes &= ~(1U << axis);
  int64_t turn =
      (int64_t)(rest.axes ? 1 : rest.unroll) * (axis == pass->lane_axis ? pass->lanes : 1);
  int64_t length = pass->f->dims[axis], whole = length / turn * turn;
  Value *end = m_index(b, whole), *needed = pass->f->needed[axis];
  if (needed && axis != pass->lane_axis) end = m_binary(b, OP_MIN, end, needed);
  if (whole == turn)
    sweep_from(pass, spread(pass, points, axis, m_index(b, 0), turn), rest);
  else if (whole)
    loop_over(pass, points, axis, end, turn, rest);
  if (whole < length)
    sweep_from(pass, spread(pass, points, axis, m_index(b, whole), length - whole), rest);
}

void sweep(Pass *pass, Points points, unsigned axes, int unroll, Visitor visit, void *context) {
  sweep_from(pass, points, (Sweep){axes & points.open, unroll, visit, context});
}
