// The small services of a lowering: the frame's layout, what values have become, and faults.
#include "backend/host/tiles/lowering.h"

#include "backend/host/tiles/loops/tile.h"
#include "backend/host/tiles/memory.h"

int frame_size_slot(const Function *kernel, int size) {
  (void)kernel;
  return FRAME_RUNTIME_SLOT + 1 + size;
}
int frame_param_slot(const Function *kernel, int param) {
  return frame_size_slot(kernel, kernel->sizes.count) + param;
}
int frame_mesh_slot(const Function *kernel, int axis) {
  return frame_param_slot(kernel, kernel->params.count) + axis;
}
int frame_operand_slot(const Function *kernel, int operand) {
  return frame_mesh_slot(kernel, kernel->mesh.count) + operand;
}
int frame_slot_count(const Function *kernel) {
  return frame_operand_slot(kernel, kernel->operands.count);
}

Builder *lowering_builder(Lowering *l) { return l->b; }
const Function *lowering_kernel(const Lowering *l) { return l->kernel; }
Value *lowering_frame(const Lowering *l) { return l->frame; }

Value *lowered_scalar(Lowering *l, const Value *value) {
  return is_constant(value) ? (Value *)value : l->values[value->id].scalar;
}

Region lowered_region(Lowering *l, const Value *value) {
  return is_tile(value) ? copy_to_buffer(l, value, l->now) : *l->values[value->id].region;
}

void bind_scalar(Lowering *l, const Value *value, Value *scalar) {
  l->values[value->id].scalar = scalar;
}

void bind_region(Lowering *l, const Value *view, Region region) {
  l->values[view->id].region = arena_copy(l->arena, &region, 1, sizeof region);
}

Value *borrow_memory(Lowering *l, int64_t bytes) {
  return storage_pointer(l, take_memory(l, bytes, l->now));
}

Value *clamp_index(Builder *b, Value *x, Value *low, Value *high) {
  return m_binary(b, OP_MIN, m_binary(b, OP_MAX, x, low), high);
}

Nest open_loop(Builder *b, Value *end, int64_t step) {
  return open_for(b, m_index(b, 0), end, step, 0, NULL);
}

void close_loop(Builder *b, Nest *nest) { close_nest(b, nest, 0, NULL); }

Value *needed_length(const Lowering *l, const Value *value, int axis) {
  int edge = edge_of(&l->plan->demand, value, axis);
  return edge == NO_EDGE ? NULL : l->edge_lengths[edge];
}

AxisSet needed_dependence(const Lowering *l, const Value *value) {
  const Plan *plan = l->plan;
  AxisSet axes = dependence(&plan->reuse, value);
  for (int axis = 0; axis < value->type->rank; axis++) {
    int found = edge_of(&plan->demand, value, axis);
    if (found == NO_EDGE) continue;
    Edge edge = plan->demand.edges[found];
    axes |= dependence(&plan->reuse, edge.window->map->results.items[edge.axis]);
  }
  return axes;
}

void fail_if(Lowering *l, Value *condition, Value *status, FaultSite site, Value *const *values) {
  Builder *b = l->b;
  if (is_int(condition, false)) return;
  Nest failed = open_if(b, m_rarely(b, condition));
  m_write(b, l->fault, m_index(b, l->code->faults.count), NULL);
  for (int i = 0; i < site.value_count; i++)
    m_write(b, m_element(b, l->fault, ELEM_I64, m_index(b, 1 + i)),
            build_convert(b, values[i], ELEM_I64), NULL);
  m_return_if(b, bool_constant(b->c, true), status);
  close_loop(b, &failed);
  VEC_PUSH(b->c->arena, l->code->faults, site);
}

void fail_bounds(Lowering *l, Value *condition, const char *message, int count,
                 Value *const *values) {
  FaultSite site = {CODE_OUT_OF_BOUNDS, l->b->loc, message, count};
  fail_if(l, condition, m_int(l->b, ELEM_I32, STATUS_BOUNDS), site, values);
}
