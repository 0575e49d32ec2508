// How often each operation of a kernel runs, and on how much of its tiles.
#include "backend/target/host/model.h"

static void visit_block(const Model *m, const Block *block, RunVisitor visit, void *context) {
  VEC_EACH (each, block->ops) {
    const Op *op = *each;
    double runs =
        block_runs(&m->cost->load, block, op->code == OP_DOT ? RESOURCE_MATRIX : RESOURCE_VECTOR);
    if (runs > 0 || op->grid) visit(m, op, runs * hint_scale(m->cost), context);
    for (int r = 0; r < 2 && op->regions[r]; r++) visit_block(m, op->regions[r], visit, context);
  }
}

void visit_runs(const Model *m, RunVisitor visit, void *context) {
  visit_block(m, m->cost->f->body, visit, context);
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
