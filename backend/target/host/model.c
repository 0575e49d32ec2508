// How often each operation of a kernel runs, and on how much of its tiles.
#include "backend/target/host/model.h"

#include "ir/query.h"

double known_length(const Model *m, const Value *length) {
  int64_t value;
  return evaluate_int(m->bindings, length, &value) && value > 1 ? (double)value : 1;
}

// The count follows only what costs flops or bytes, so for scalar code this is a guess from the
// sizes.
static double guessed_trips(const Model *m, const Op *op) {
  int64_t from, to;
  double trips = op->code == OP_IF ? 0.5 : 1;
  if (op->grid)
    VEC_EACH (axis, op->grid->axes) trips *= known_length(m, axis->length);
  if (op->code == OP_FOR && evaluate_int(m->bindings, op_arg(op, 0), &from) &&
      evaluate_int(m->bindings, op_arg(op, 1), &to))
    trips = to > from ? ((double)to - (double)from) / (double)op_int(op, 0) : 0;
  return trips;
}

typedef struct Visit {
  RunVisitor visit;
  void *context;
} Visit;

static void visit_block(const Model *m, const Block *block, double guess, Visit v) {
  const Load *load = &m->cost->load;
  double scale = hint_scale(m->cost), runs = scale * block_runs(load, block, RESOURCE_VECTOR);
  if (runs > 0) guess = runs;
  VEC_EACH (each, block->ops) {
    const Op *op = *each;
    double times = op->code == OP_DOT ? scale * block_runs(load, block, RESOURCE_MATRIX)
                   : is_priced(op)    ? runs
                                      : guess;
    if (times > 0 || op->grid) v.visit(m, op, times, v.context);
    for (int r = 0; r < 2 && op->regions[r]; r++)
      visit_block(m, op->regions[r], guess * guessed_trips(m, op), v);
  }
}

void visit_runs(const Model *m, RunVisitor visit, void *context) {
  visit_block(m, m->cost->f->body, (double)m->cost->runs, (Visit){visit, context});
}

double inside_share(const Model *m, const Window *window, int axis) {
  const Buffer *block = find_buffer(m->cost->memory, window->view);
  int64_t length = block->array_dims[axis];
  if (length <= 0 || window->whole) return 1;
  return (double)length / padded_length(length, block->dims[axis]);
}

double needed_length_share(const Model *m, const Value *value, int axis) {
  int edge = edge_of(&m->demand, value, axis);
  if (edge == NO_EDGE) return 1;
  return inside_share(m, m->demand.edges[edge].window, m->demand.edges[edge].axis);
}

double needed_share(const Model *m, const Value *value) {
  double share = 1;
  for (int axis = 0; axis < value->type->rank; axis++) share *= needed_length_share(m, value, axis);
  return share;
}
