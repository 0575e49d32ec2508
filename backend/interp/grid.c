// Walks the steps of a kernel's grid or of a pipeline in row-major order, one chain after another.
#include "backend/interp/grid.h"

#include "backend/interp/observe.h"
#include "backend/interp/scheduler.h"
#include "backend/interp/scratch.h"
#include "backend/interp/semaphores.h"
#include "ir/query.h"

void step_indices(const GridRun *run, int64_t step, int64_t *indices) {
  for (int axis = run->grid->axes.count - 1; axis >= 0; axis--) {
    indices[axis] = run->starts[axis] + step % run->lengths[axis];
    step /= run->lengths[axis];
  }
}

void bind_step(GridRun *run, int64_t step) {
  int64_t indices[MAX_GRID_AXES];
  step_indices(run, step, indices);
  for (int axis = 0; axis < run->grid->axes.count; axis++)
    set_index(run->frame, run->grid->axes.items[axis].index, indices[axis]);
}

// Keeps this core's range of an axis.
static void deal_out(const Frame *frame, int64_t *start, int64_t *length) {
  int64_t cores = core_count(frame->call->f), core = frame->core->index % cores;
  *start = share_start(*length, cores, core);
  *length = share_start(*length, cores, core + 1) - *start;
}

static bool measure_axes(GridRun *run) {
  run->steps = run->steps_per_chain = 1;
  for (int i = 0; i < run->grid->axes.count; i++) {
    const Axis *axis = &run->grid->axes.items[i];
    int64_t *length = &run->lengths[i];
    if (!deciding_int(run->frame, axis->length, axis->loc, "an axis's length", length))
      return false;
    if (*length < 0) *length = 0;
    if (axis->kind == AXIS_CORE) deal_out(run->frame, &run->starts[i], length);
    if (__builtin_mul_overflow(run->steps, *length, &run->steps)) run->steps = INT64_MAX;
    if ((axis->kind != AXIS_PARALLEL || run->is_pipeline) &&
        __builtin_mul_overflow(run->steps_per_chain, *length, &run->steps_per_chain))
      run->steps_per_chain = INT64_MAX;
  }
  return true;
}

static bool check_semaphores(Core *core, const char *ending) {
  VEC_EACH (semaphores, core->semaphores)
    if (!check_settled(&core->frame, *semaphores, ending)) return false;
  return true;
}

static bool next_chain(GridRun *run) {
  Core *core = run->frame->core;
  if (!check_semaphores(core, "its chain") || !end_output_visits(run)) return false;
  reset_header_scratch(run->frame, run->grid);
  core->is_seeded = false;
  core->chain++;
  return true;
}

static bool run_steps(GridRun *run, const Sequence *body) {
  Frame *frame = run->frame;
  if (run->steps > 0) frame->grid = run;
  for (int64_t step = 0; step < run->steps; step++) {
    if (step > 0 && step % run->steps_per_chain == 0 && !next_chain(run)) return false;
    run->step = step;
    if (!run->is_pipeline) frame->core->step = step;
    bind_step(run, step);
    if (!advance_windows(run)) return false;
    double started = trace_now(frame->core);
    if (!run_sequence(frame, body, NULL)) return false;
    observe_step(run, started);
  }
  return true;
}

static void fill_outputs_with_zeros(Frame *frame) {
  const Function *f = frame->call->f;
  for (int i = 0; i < f->operands.count; i++) {
    if (f->operands.items[i].mode != MODE_OUT) continue;
    const View *out = frame->core->operands[i];
    fill_strided(out->memory->elements, &out->shape, &(uint64_t){0}, elem_bytes(out->memory->elem));
    set_states(frame->run->arena, out, ELEMENT_DEFINED);
  }
}

// All cores have their scratch before any takes a step, and have ended before any is checked.
static bool run_kernel_steps(GridRun *run, const Instruction *grid) {
  Frame *frame = run->frame;
  Core *core = frame->core;
  if (run->steps == 0)
    fill_outputs_with_zeros(frame);
  else
    observe_tables(frame);
  return make_header_scratch(frame, run->grid) && pause_core(core, CORE_READY, grid->op) &&
         run_steps(run, grid->regions[0]) && pause_core(core, CORE_ENDED, grid->op) &&
         check_semaphores(core, frame->call->f->mesh.count ? "the kernel" : "its chain");
}

bool run_grid(Frame *frame, const Instruction *grid) {
  Arena arena = arena_like(frame->run->arena);
  GridRun pipeline;
  bool is_pipeline = grid->op->code == OP_PIPELINE;
  // A race on another core may have to name a step of the kernel's grid after this has returned.
  GridRun *run = is_pipeline ? &pipeline : NEW(&frame->core->launch->arena, GridRun);
  *run = (GridRun){.frame = frame,
                   .grid = grid->op->grid,
                   .is_pipeline = is_pipeline,
                   .outer = frame->grid,
                   .arena = &arena};
  if (!measure_axes(run)) return false;
  if (!is_pipeline) frame->core->grid = run;
  open_windows(run, grid);
  bool ok = (is_pipeline ? run_steps(run, grid->regions[0]) : run_kernel_steps(run, grid)) &&
            finish_windows(run);
  close_windows(run);
  frame->grid = run->outer;
  arena_free(&arena);
  return ok;
}
