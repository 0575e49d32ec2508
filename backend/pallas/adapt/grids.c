// Grids and pipelines. Each window becomes BlockSpecs or a buffer that is copied, and the step
// gains what starts and ends its visits.
#include "backend/pallas/adapt/adapter.h"
#include "backend/pallas/adapt/specs.h"

// How one old window is served: by new ones, or by a buffer.
typedef struct Service {
  const Reach *reach;
  Value *in, *out, *buffer;
} Service;

static Value *block_view(Adapter *a, const Window *old, bool keeps_dropped, const char *suffix) {
  Builder *b = &a->r.b;
  Value *dims[MAX_RANK];
  int rank = 0;
  for (int axis = 0; axis < old->source->type->rank; axis++)
    if (keeps_dropped || !old->dropped[axis]) dims[rank++] = index_constant(b->c, old->block[axis]);
  Value *view = new_shaped_value(b, old->view->type->elem, old->view->type->space, rank, dims);
  view->name = arena_printf(b->c->arena, "%s%s", old->name, suffix);
  return view;
}

static Value *without_dropped(Builder *b, const Window *old, Value *view) {
  if (!view || view->type->rank == old->view->type->rank) return view;
  Range ranges[MAX_RANK];
  for (int axis = 0; axis < view->type->rank; axis++)
    ranges[axis] = old->dropped[axis] ? single_position(b->c, index_constant(b->c, 0))
                                      : whole_range(b->c, view, axis);
  return build_slice(b, view, ranges);
}

// A halo's map mostly ends by subtracting what is added here.
static Value *plus(Builder *b, Value *x, int64_t amount) {
  const Op *op = x->op;
  bool cancels = op && op->code == OP_SUB && is_constant(op_arg(op, 1)) &&
                 constant_int(op_arg(op, 1)) == amount;
  return cancels ? op_arg(op, 0) : build_with_int(b, OP_ADD, x, amount);
}

static Value *add_window(Adapter *a, Grid *grid, const Steps *steps, const Window *old, Mode mode,
                         const Reach *reach) {
  Builder *b = &a->r.b;
  Window window = *old;
  // A Ref with squeezed axes cannot be copied whole, and VMEM has no Ref of rank 0.
  bool keeps_dropped = a->is_copied[old->view->id] || old->view->type->rank == 0;
  for (int axis = 0; keeps_dropped && axis < MAX_RANK; axis++) window.dropped[axis] = false;
  window.mode = mode;
  window.source = mapped(&a->r, old->source);
  window.view =
      block_view(a, old, keeps_dropped, mode == MODE_IN && old->mode != mode ? "_in" : "");
  Block *outside = b->block;
  b->block = window.map = new_block(b->c);
  enter_step(a, steps);
  Value **index = map_results(a, old);
  for (int axis = 0; axis < old->map->results.count; axis++) {
    Value *result = plus(b, index[axis], reach->before[axis]);
    VEC_PUSH(b->c->arena, window.map->results, result);
  }
  b->block = outside;
  if (grid == a->grid) a->result.reaches[grid->windows.count] = *reach;
  VEC_PUSH(b->c->arena, grid->windows, window);
  return window.view;
}

static Service serve_by_specs(Adapter *a, Grid *grid, const Steps *steps, const Window *old,
                              const Reach *reach) {
  Service service = {.reach = reach};
  if (old->mode & MODE_IN) service.in = add_window(a, grid, steps, old, MODE_IN, reach);
  if (old->mode & MODE_OUT) service.out = add_window(a, grid, steps, old, MODE_OUT, reach);
  return service;
}

static void start_visit(Adapter *a, const Steps *steps, const Window *old, const Service *service) {
  Builder *b = &a->r.b;
  b->loc = old->loc;
  Value *in = without_dropped(b, old, service->in);
  Value *view = service->out || service->buffer
                    ? without_dropped(b, old, service->out ? service->out : service->buffer)
                    : in;
  map_value(&a->r, old->view, view);
  if (!(old->mode & MODE_IN)) return;
  Nest when = open_when(b, view == in ? bool_constant(b->c, true) : starts_visit(a, steps, old));
  if (service->buffer)
    fetch_block(a, old, service->buffer);
  else
    pad_block(a, old, service->reach, in, view);
  close_when(b, &when);
}

static void adapt_step(Adapter *a, const Op *op, const Steps *steps, const Service *services) {
  Builder *b = &a->r.b;
  const Window *windows = op->grid->windows.items;
  enter_step(a, steps);
  for (int i = 0; i < op->grid->windows.count; i++)
    start_visit(a, steps, &windows[i], &services[i]);
  rewrite_ops(&a->r, op->regions[0]);
  for (int i = 0; i < op->grid->windows.count; i++) {
    if (!services[i].buffer || !(windows[i].mode & MODE_OUT)) continue;
    Nest when = open_when(b, ends_visit(a, steps, &windows[i]));
    write_block_back(a, &windows[i], services[i].buffer);
    close_when(b, &when);
  }
}

// Appends a GRID or PIPELINE with the axes of `steps`.
static Op *add_axes(Builder *b, OpCode code, Grid *grid, Steps *steps) {
  Op *op = append_op(b, code, 0, NULL);
  op->grid = grid;
  op->regions[0] = new_block(b->c);
  for (int i = 0; i < steps->old->axes.count; i++) {
    Axis axis = steps->old->axes.items[i];
    axis.length = steps->lengths[i];
    axis.index = steps->indices[i] = new_value(b, axis.index->type, axis.name);
    VEC_PUSH(b->c->arena, op->grid->axes, axis);
  }
  return op;
}

void adapt_grid(Adapter *a, const Op *grid) {
  Builder *b = &a->r.b;
  const Grid *old = grid->grid;
  Steps steps = count_steps(a, old);
  Op *op = add_axes(b, OP_GRID, a->grid, &steps);
  // Pallas takes blocks only in a grid that has an axis.
  bool has_blocks = false;
  VEC_EACH (window, old->windows) has_blocks |= !window->whole;
  if (has_blocks && !old->axes.count) {
    Value *one = index_constant(b->c, 1);
    VEC_PUSH(b->c->arena, a->grid->axes,
             (Axis){"step", grid->loc, AXIS_SEQUENTIAL, one, new_value(b, one->type, "step")});
  }
  a->result.reaches = NEW_ARRAY(b->c->arena, Reach, 2 * old->windows.count);
  b->block = op->regions[0];
  const Reach **reaches = describe_grid(b->c, a->r.from, a->result.is_simulated);
  Service *services = NEW_ARRAY(b->c->arena, Service, old->windows.count);
  for (int i = 0; i < old->windows.count; i++) {
    const Window *window = &old->windows.items[i];
    if (reaches[i]) {
      services[i] = serve_by_specs(a, op->grid, &steps, window, reaches[i]);
      continue;
    }
    services[i].buffer = block_view(a, window, true, "_block");
    VEC_PUSH(b->c->arena, op->grid->scratch, (Scratch){window->loc, services[i].buffer});
    a->result.is_simulated = true;
  }
  VEC_EACH (scratch, old->scratch) adapt_scratch(a, scratch->view, scratch->loc);
  if (b->f->mesh.count) {
    Nest when = open_when(b, is_first_step(a, &steps));
    append_op(b, OP_BARRIER_SEM, 0, NULL);
    close_when(b, &when);
  }
  adapt_step(a, grid, &steps, services);
}

// Plain loops, whose copies do not overlap the work.
static void pipeline_by_loops(Adapter *a, const Op *pipeline, Steps *steps, Service *services) {
  Builder *b = &a->r.b;
  const Grid *old = pipeline->grid;
  for (int i = 0; i < old->windows.count; i++) {
    const Value *view = block_view(a, &old->windows.items[i], true, "");
    services[i].buffer =
        build_scratch(b, view->type->elem, view->type->space, view->type->rank, view->dims);
    services[i].buffer->name = view->name;
  }
  Nest loops[MAX_GRID_AXES];
  for (int i = 0; i < old->axes.count; i++) {
    loops[i] = open_for(b, index_constant(b->c, 0), steps->lengths[i], 1, 0, NULL);
    loops[i].counter->name = old->axes.items[i].name;
    steps->indices[i] = loops[i].counter;
  }
  adapt_step(a, pipeline, steps, services);
  for (int i = old->axes.count - 1; i >= 0; i--) close_nest(b, &loops[i], 0, NULL);
  for (int i = old->windows.count - 1; i >= 0; i--) APPEND(b, OP_RELEASE, services[i].buffer);
}

void adapt_pipeline(Adapter *a, const Op *pipeline) {
  static const Reach no_reach;
  Builder *b = &a->r.b;
  const Grid *old = pipeline->grid;
  Steps steps = count_steps(a, old);
  for (int i = 0; i < old->axes.count; i++)
    if (is_constant(steps.lengths[i]) && constant_int(steps.lengths[i]) == 0) return;
  bool suits = old->axes.count > 0 && old->windows.count > 0;
  VEC_EACH (window, old->windows) {
    if (!check_fixed_shape(b->c, window->view, window->loc)) return;
    suits = suits && suits_emit_pipeline(window, mapped(&a->r, window->source));
  }
  Service *services = NEW_ARRAY(b->c->arena, Service, old->windows.count);
  if (!suits) {
    pipeline_by_loops(a, pipeline, &steps, services);
    return;
  }
  Block *outside = b->block;
  Op *op = add_axes(b, OP_PIPELINE, NEW(b->c->arena, Grid), &steps);
  for (int i = 0; i < old->windows.count; i++)
    services[i] = serve_by_specs(a, op->grid, &steps, &old->windows.items[i], &no_reach);
  b->block = op->regions[0];
  adapt_step(a, pipeline, &steps, services);
  b->block = outside;
}
