// The tracer's views: which elements of which buffer each one stands for.
#include "backend/verify/tracer.h"

#include "ir/query.h"

#include <inttypes.h>
#include <string.h>

static View *view_slot(Tracer *t, const Value *value) {
  Slot *slot = &t->slots[value->id];
  if (!slot->view) slot->view = NEW(t->model->arena, View);
  slot->data = NULL;
  return slot->view;
}

void trace_root(Tracer *t, const Value *root) {
  View *view = view_slot(t, root);
  memset(view, 0, sizeof *view);
  view->root = root->op && root->op->code == OP_BARRIER_SEM ? NULL : root;
  for (int axis = 0; axis < root->type->rank; axis++) {
    Slot length = traced(t, root->dims[axis]);
    if (length.data) t->slots[root->id].data = length.data;
    view->spans[axis] = (Span){0, length.data ? INT32_MAX : scalar_int(length.scalar), 1};
    view->axes[axis] = (int8_t)axis;
    view->guessed[axis] = length.data != NULL;
  }
}

void narrow_view(View *view, int axis, Span span) {
  Span *whole = &view->spans[view->axes[axis]];
  if (view->guessed[view->axes[axis]]) return;
  *whole = (Span){whole->start + span.start * whole->step, span.count,
                  span.count > 1 ? whole->step * span.step : 1};
}

static bool lies_inside(Span span, int64_t length) {
  if (span.start < 0 || span.count < 0 || span.start > length) return false;
  return !span.count ||
         (span.start < length && span.count - 1 <= (length - 1 - span.start) / span.step);
}

static bool report_outside(Tracer *t, const Op *op, int axis, Span span, int64_t length) {
  const char *name = view_root(op_arg(op, 0))->name;
  const char *picked =
      arena_printf(t->model->arena, op_int(op, axis) ? "%" PRId64 " +: %" PRId64 : "%" PRId64,
                   span.start, span.count);
  add_fault_event(t, CODE_OUT_OF_BOUNDS, op->loc,
                  "`%s` is outside axis %d (length %" PRId64 ") of `%s`", picked, axis, length,
                  name ? name : "?");
  return false;
}

bool slice_traced_view(Tracer *t, const Op *op) {
  const Value *base = op_arg(op, 0);
  View *view = view_slot(t, op_result(op));
  memcpy(view, traced(t, base).view, sizeof *view);
  const Value *data = traced(t, base).data;
  int kept = 0;
  for (int axis = 0; axis < op->ints.count; axis++) {
    Slot start = traced(t, slice_start(op, axis)), count = traced(t, slice_count(op, axis));
    Slot length = traced(t, base->dims[axis]);
    const Value *unknown = start.data ? start.data : count.data ? count.data : length.data;
    Span span = {scalar_int(start.scalar), scalar_int(count.scalar),
                 op_int(op, axis) ? op_int(op, axis) : 1};
    if (!unknown && !lies_inside(span, scalar_int(length.scalar))) {
      if (!t->undecided) return report_outside(t, op, axis, span, scalar_int(length.scalar));
      unknown = t->undecided_by;
    }
    if (unknown) view->guessed[view->axes[axis]] = true;
    if (!data) data = unknown;
    narrow_view(view, axis, span);
    if (op_int(op, axis)) view->axes[kept++] = view->axes[axis];
  }
  t->slots[op_result(op)->id].data = data;
  return true;
}

Memory *memory_behind(Tracer *t, const Value *root, int owner) {
  bool is_operand = root && t->outline->uses[root->id].is_operand;
  if (is_operand) owner -= owner % (int)core_count(t->outline->f);
  Memory *memory = intern_memory(t->model, root, owner);
  memory->is_operand = is_operand;
  memory->is_scoped = root && root->op;
  for (int axis = 0; root && axis < root->type->rank; axis++)
    memory->dims[axis] = traced(t, root).view->spans[axis].count;
  return memory;
}
