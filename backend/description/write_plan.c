// What the lowering decides for a chip: the unit of each operation, the place of each buffer, and
// when each block moves.
#include "backend/description/lowering.h"
#include "backend/interp/lookahead.h"
#include "ir/query.h"

const char *const AXIS_SEMANTICS[AXIS_CORE + 1] = {
    [AXIS_PARALLEL] = "parallel", [AXIS_SEQUENTIAL] = "sequential", [AXIS_CORE] = "core"};

static bool has_tile(const ValueList *values) {
  VEC_EACH (value, *values)
    if ((*value)->type->kind == TYPE_TILE) return true;
  return false;
}

const char *unit_of(const Op *op) {
  static const char *const names[] = {[UNIT_SCALAR] = "scalar",
                                      [UNIT_VECTOR] = "vector",
                                      [UNIT_TRANSCENDENTAL] = "transcendental",
                                      [UNIT_CROSS_LANE] = "cross-lane",
                                      [UNIT_MATRIX] = "matrix",
                                      [UNIT_DMA] = "dma"};
  Unit unit = op_info(op->code)->unit;
  return names[unit == UNIT_DMA || has_tile(&op->args) || has_tile(&op->results) ? unit
                                                                                 : UNIT_SCALAR];
}

json_t *buffers_json(const Lowering *l) {
  json_t *list = json_array();
  VEC_EACH (buffer, l->plan->buffers)
    json_array_append_new(
        list, json_pack("{so ss so ss ss so so si sI sI}", "name",
                        text_json(l, buffer->name ? buffer->name : ""), "kind",
                        buffer_kind_name(buffer->kind), "value",
                        buffer->value ? reference_json(l, buffer->value) : json_null(), "space",
                        space_name(buffer->space), "type", elem_name(buffer->elem), "shape",
                        integers_json(buffer->rank, buffer->dims), "padded_shape",
                        integers_json(buffer->rank, buffer->padded), "copies", buffer->copies,
                        "bytes", (json_int_t)buffer->bytes, "offset", (json_int_t)buffer->offset));
  return list;
}

int planned_copies(const Lowering *l, const Window *window) {
  const Buffer *buffer = find_buffer(l->plan, window->view);
  return buffer ? buffer->copies : 0;
}

json_t *pin_json(const Lowering *l, Value *view) {
  Space home = home_space(l->plan, view);
  return home == SPACE_HBM ? json_null() : json_string(space_name(home));
}

static void add_semaphores(const Lowering *l, const char *name, Elem elem, int64_t count,
                           const char *used_by, const Value *value) {
  json_array_append_new(l->semaphores,
                        json_pack("{so ss sI ss so}", "name", text_json(l, name ? name : ""),
                                  "type", elem_name(elem), "count", (json_int_t)count, "used_by",
                                  used_by, "value", reference_json(l, value)));
}

void list_semaphore(const Lowering *l, const Value *view) {
  OpCode made_by = view->op ? view->op->code : OP_SCRATCH;
  if (elem_is_semaphore(view->type->elem) && made_by != OP_SLICE)
    add_semaphores(l, view->name, view->type->elem, element_count(view->type),
                   made_by == OP_BARRIER_SEM ? "barrier" : "body", view);
}

// The chains, in row-major order, are dealt out in contiguous ranges.
int64_t axis_cores(const Lowering *l, const Axis *axis) {
  if (axis->kind == AXIS_CORE) return core_count(l->plan->f);
  return axis->kind == AXIS_PARALLEL ? l->chip->cores : 1;
}

// `step` counts from the first step in a prologue, and from the present one in the steady state.
static void add_action(const Lowering *l, json_t *phase, const char *action, const char *buffer,
                       const char *when, int step) {
  json_array_append_new(phase, json_pack("{ss so ss si}", "action", action, "buffer",
                                         text_json(l, buffer), "when", when, "step", step));
}

static void add_table_fetches(const Lowering *l, json_t *prologue) {
  VEC_EACH (buffer, l->plan->buffers) {
    if (buffer->kind != BUFFER_TABLE || buffer->copies == 0) continue;
    add_action(l, prologue, "start_fetch", buffer->name, "always", 0);
    add_action(l, prologue, "wait_fetch", buffer->name, "always", 0);
  }
}

json_t *schedule_json(const Lowering *l, const Op *grid) {
  json_t *prologue = json_array(), *steady = json_array(), *epilogue = json_array();
  json_t *waits = json_array(), *writes = json_array();
  if (grid->code == OP_GRID) add_table_fetches(l, prologue);
  VEC_EACH (window, grid->grid->windows) {
    const char *name = window->name;
    int copies = planned_copies(l, window);
    if (copies == 0) continue; // the step works on the pinned array itself
    add_semaphores(l, name, ELEM_DMA_SEM, copies, "schedule", window->view);
    if (window->mode & MODE_OUT) {
      add_action(l, steady, "wait_write", name, "buffer_reused", 0);
      add_action(l, writes, "start_write", name, "visit_ends", 0);
      add_action(l, epilogue, "wait_write", name, "always", 0);
    }
    if (!(window->mode & MODE_IN)) continue;
    int ahead = fetch_lookahead(l->plan->f, window, copies);
    for (int step = 0; step < ahead; step++)
      add_action(l, prologue, "start_fetch", name, "visit_begins", step);
    add_action(l, steady, "start_fetch", name, "visit_begins", ahead);
    add_action(l, waits, "wait_fetch", name, "visit_begins", 0);
  }
  json_array_extend(steady, waits);
  json_array_append_new(steady,
                        json_pack("{ss ss si}", "action", "run_body", "when", "always", "step", 0));
  json_array_extend(steady, writes);
  json_decref(waits);
  json_decref(writes);
  return json_pack("{so so so}", "prologue", prologue, "steady_state", steady, "epilogue",
                   epilogue);
}
