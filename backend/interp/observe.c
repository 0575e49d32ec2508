// Counts work and traffic as they happen, and gives each its stretch of the timeline. The matrix
// unit, the vector unit, the memory and the link work at the same time, each on one thing at once.
#include "backend/interp/observe.h"

#include "backend/interp/faults.h"
#include "backend/target/estimate.h"
#include "ir/query.h"

#include <math.h>

static bool is_traced(const Core *core) { return core->launch->run->options->trace != NULL; }

static const Target *target_of(const Core *core) { return core->launch->run->options->target; }

static void count(const Core *core, Figure figure, int64_t amount) {
  Ledger *ledger = core->frame.call->ledger;
  if (ledger) record_figure(ledger, core->place, figure, amount);
}

static bool is_in_hbm(const Frame *frame, Value *view) {
  return frame->call->plan && home_space(frame->call->plan, view) == SPACE_HBM;
}

void observe_op(Frame *frame, const Op *op) {
  Core *core = frame->core;
  if (frame->call->ledger) record_op(frame->call->ledger, core->place, op, 1);
  if (!is_traced(core) || op_info(op->code)->unit == UNIT_DMA) return;
  double seconds = op_seconds(target_of(core), op);
  if (seconds <= 0) return;
  bool is_matrix = op_info(op->code)->unit == UNIT_MATRIX;
  double *free_at = is_matrix ? &core->times.matrix : &core->times.vector;
  double start = fmax(*free_at, core->times.now);
  *free_at = start + seconds;
  trace_slice(core, is_matrix ? TRACK_MATRIX : TRACK_VECTOR, op_info(op->code)->name, start,
              *free_at, &op->loc, 0);
}

void observe_delay(Frame *frame, const Op *op) {
  double seconds = 1e-9 * scalar_float(datum_of(frame, op_arg(op, 0)).scalar);
  trace_wait(frame->core, "delay", trace_now(frame->core) + seconds);
}

void observe_step(GridRun *run, double started) {
  Core *core = run->frame->core;
  count(core, FIGURE_STEPS, 1);
  if (!is_traced(core)) return;
  core->times.now = trace_now(core) + target_of(core)->step_seconds;
  Arena arena = arena_like(run->arena);
  const char *name = arena_printf(&arena, "%s %s", run->is_pipeline ? "pipeline step" : "step",
                                  grid_step_text(&arena, run, run->step));
  trace_slice(core, TRACK_STEPS, name, started, core->times.now, NULL, 0);
  arena_free(&arena);
}

// Queues the bytes behind those that are moving already.
static double move_bytes(Core *core, Track track, const char *verb, const char *name,
                         const Loc *loc, int64_t bytes) {
  if (!is_traced(core)) return 0;
  const Target *target = target_of(core);
  bool is_link = track == TRACK_LINK;
  double *free_at = is_link ? &core->times.link : &core->times.memory;
  double rate = is_link                      ? target->link_bytes_per_second
                : target->kind == TARGET_TPU ? target->hbm_bytes_per_second
                                             : target->core_memory_bytes_per_second;
  double start = fmax(*free_at, trace_now(core));
  *free_at = start + (rate > 0 ? (double)bytes / rate : 0);
  char label[128];
  snprintf(label, sizeof label, "%s %s", verb, name);
  trace_slice(core, track, label, start, *free_at, loc, bytes);
  return *free_at;
}

double observe_block(Frame *frame, const Window *window, const char *verb, int64_t bytes) {
  if (!is_in_hbm(frame, window->source)) return 0;
  count(frame->core, FIGURE_BYTES_ACCESSED, bytes);
  return move_bytes(frame->core, TRACK_MEMORY, verb, window->name, &window->loc, bytes);
}

double observe_copy(Frame *frame, const Op *copy, int64_t bytes) {
  Core *core = frame->core;
  bool is_remote = copy->code == OP_REMOTE_START;
  if (is_in_hbm(frame, op_arg(copy, 0))) count(core, FIGURE_BYTES_ACCESSED, bytes);
  if (is_remote)
    count(core, FIGURE_REMOTE_BYTES, bytes);
  else if (is_in_hbm(frame, op_arg(copy, 1)))
    count(core, FIGURE_BYTES_ACCESSED, bytes);
  return move_bytes(core, is_remote ? TRACK_LINK : TRACK_MEMORY, is_remote ? "send to" : "copy to",
                    view_of(frame, op_arg(copy, 1))->memory->name, &copy->loc, bytes);
}

void observe_tables(Frame *frame) {
  const Call *call = frame->call;
  for (int i = 0; call->plan && i < call->f->operands.count; i++) {
    const Operand *operand = &call->f->operands.items[i];
    bool is_table = operand->mode != MODE_NONE && operand->value->type->space == SPACE_SMEM;
    if (!is_table || call->plan->operands[i].pinned != SPACE_HBM) continue;
    int64_t bytes = view_bytes(call->arrays[i]);
    count(frame->core, FIGURE_BYTES_ACCESSED, bytes);
    trace_wait(frame->core, "wait for a table",
               move_bytes(frame->core, TRACK_MEMORY, "fetch", operand->name, &operand->loc, bytes));
  }
}

void observe_pinned_operands(Frame *program) {
  const Call *call = program->call;
  for (int i = 0; call->ledger && i < call->f->operands.count; i++) {
    const OperandHome *home = &call->plan->operands[i];
    const Value *array = call->f->operands.items[i].value;
    if (home->given != SPACE_HBM || (!home->copied_in && !home->copied_out)) continue;
    Wide bytes = (Wide)elem_bytes(array->type->elem) * (home->copied_in + home->copied_out);
    for (int axis = 0; axis < array->type->rank; axis++)
      bytes = wide_product(bytes, scalar_int(datum_of(program, array->dims[axis]).scalar));
    record_figure(call->ledger, call->device->index * (int)core_count(call->f),
                  FIGURE_BYTES_ACCESSED, bytes);
  }
}

void observe_launch_start(Launch *launch) {
  double start = 0;
  Core *end = launch->cores + launch->core_count;
  for (Core *core = launch->cores; core < end; core++)
    start = fmax(start, core->frame.call->device->now);
  for (Core *core = launch->cores; core < end; core++)
    core->times = (CoreTimes){.launched = start, .now = start};
}

void observe_launch_end(Launch *launch) {
  for (Core *core = launch->cores; core < launch->cores + launch->core_count; core++) {
    const Call *call = core->frame.call;
    trace_slice(core, TRACK_STEPS, call->f->name, core->times.launched, trace_now(core),
                &call->f->loc, 0);
    call->device->now = fmax(call->device->now, trace_now(core));
  }
}
