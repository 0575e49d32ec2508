// Walks the box of a formula with loops over vectors, and evaluates its terms on the way. A term is
// evaluated outside every loop that it does not vary along.
#pragma once

#include "backend/host/tiles/loops/formula.h"

enum { NO_AXIS = -1 };

typedef struct Pass {
  Lowering *l;
  const Formula *f;
  int target; // the memory term that is written, and never evaluated
  int lane_axis, lanes;
  int registers; // that one vector of the widest term fills
  // What the loops that are opened from now on carry. Visitors replace the values.
  Value **carried;
  int carried_count;
} Pass;

// One vector's place in the box.
typedef struct Point {
  Value **at;     // by term: the address or the number that its strides have come to
  Value **values; // by term: what has been evaluated
  int active;     // the lanes that are inside the box
} Point;

// Points that move together, as the copies of an unrolled body do.
typedef struct Points {
  Point *items;
  int count;
  unsigned open;       // the axes that they have not been placed on yet
  bool is_along_lanes; // each follows the one before along the lane axis
} Points;

typedef void (*Visitor)(Pass *pass, Points points, void *context);

// Appends the target to the formula. The lanes still have to be chosen.
Pass new_pass(Formula *f, Term target);
void set_lane_axis(Pass *pass, int axis);
// Gives a long formula vectors of two registers. Their chains of dependent instructions are
// then interleaved, where an unrolled loop would put each too far from the next to overlap.
void widen_lanes(Pass *pass);
// The axes that are longer than 1.
unsigned long_axes(const Formula *f);
Points origin_of(Pass *pass);
Point move_point(Pass *pass, Point point, int axis, Value *distance);

// Loops over `axes`, with the lane axis innermost. The innermost loop is unrolled: the visitor gets
// `points` at up to `unroll` places in a row, one place after another.
void sweep(Pass *pass, Points points, unsigned axes, int unroll, Visitor visit, void *context);
// Evaluates what does not vary along the open axes.
void hoist(Pass *pass, Points points);

// A scalar when the term does not vary along the lane axis.
Value *evaluate_term(Pass *pass, Point point, int index);
void write_target(Pass *pass, Point point, Value *value);
