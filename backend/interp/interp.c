// A run from start to end: hands the caller's arrays to each device, keeps the devices of a mesh
// program in step at its mesh kernels, and hands the results back.
#include "backend/interp/faults.h"
#include "backend/interp/observe.h"
#include "backend/interp/scheduler.h"
#include "ir/query.h"

enum { FIBER_BASE_BYTES = 8 << 20, FIBER_BYTES_PER_LEVEL = 4 << 10 };

static View *borrow_array(const Run *run, const Array *array, int device, Mode mode) {
  char *elements = array->data ? (char *)array->data + device * array_bytes(array) : NULL;
  View *view = new_memory(run->arena, array->elem, dense_strided(array->rank, array->dims),
                          array_elements(array), elements);
  view->memory->read_only = mode == MODE_IN;
  return view;
}

static Call *entry_call(Run *run, const Arguments *arguments, const MemoryPlan *plan, int index) {
  const Function *f = run->entry;
  Device *device = NEW(run->arena, Device);
  device->index = index;
  Call *call = NEW(run->arena, Call);
  *call = new_call(run, device, f);
  call->plan = plan;
  call->ledger = run->options->counted;
  for (int i = 0; i < f->sizes.count; i++) call->sizes[i] = arguments->sizes[i].value;
  for (int i = 0; i < f->params.count; i++) call->params[i] = arguments->params[i].value;
  for (int i = 0; i < f->operands.count; i++) {
    Mode mode = f->operands.items[i].mode;
    if (mode != MODE_NONE)
      call->arrays[i] = borrow_array(run, &arguments->operands[i], index, mode);
  }
  return call;
}

// A program may give one `inout` the memory of another, so none is overwritten before all are read.
static bool return_outputs(Call *call, const Arguments *arguments) {
  Run *run = call->run;
  Frame frame = {.call = call, .run = run};
  View **targets = NEW_ARRAY(run->arena, View *, call->f->operands.count);
  for (int i = 0; i < call->f->operands.count; i++) {
    const Operand *operand = &call->f->operands.items[i];
    if (!(operand->mode & MODE_OUT)) continue;
    View *target = borrow_array(run, &arguments->operands[i], call->device->index, operand->mode);
    View *result = call->arrays[i];
    if (!check_same_dims(&frame, operand->loc, "the output", &target->shape, &result->shape) ||
        (first_element(result) == first_element(target) && strided_is_dense(&result->shape))) {
      release_view(target);
      continue;
    }
    targets[i] = target;
    if (result->memory->owns_elements) continue;
    call->arrays[i] = clone_view(run->arena, result);
    release_view(result);
  }
  for (int i = 0; i < call->f->operands.count; i++) {
    if (targets[i]) move_elements(run->arena, targets[i], call->arrays[i]);
    release_view(targets[i]);
  }
  return !run->failed;
}

static void device_main(void *context) {
  Call *call = context;
  if (!call->run->failed) make_call(call);
}

static bool check_same_kernel(Call *const *waiting, int count) {
  Call *first = NULL;
  for (int i = 0; !first && i < count; i++) first = waiting[i];
  for (int i = 0; first && i < count; i++) {
    if (waiting[i] && waiting[i]->f == first->f) continue;
    Frame frame = {.call = first, .run = first->run};
    add_help(fault(&frame, CODE_DEADLOCK, first->f->loc, "`%s` waits for device %d, which %s",
                   first->f->name, i, waiting[i] ? "calls another kernel" : "has ended"),
             "all devices must call the same mesh kernels, in the same order");
    return false;
  }
  return first != NULL;
}

// Runs each device in turn up to its next call of a mesh kernel, then that kernel on all of them.
static void run_mesh_program(Run *run, Call *const *calls, int count) {
  for (int i = 0; i < count && !run->failed; i++)
    calls[i]->device->fiber = start_fiber(run, device_main, calls[i]);
  Call **waiting = NEW_ARRAY(run->arena, Call *, count);
  do {
    for (int i = 0; i < count && !run->failed; i++) {
      Device *device = calls[i]->device;
      device->waiting = NULL;
      resume_fiber(device->fiber);
      waiting[i] = device->waiting;
    }
  } while (!run->failed && check_same_kernel(waiting, count) && launch_kernel(waiting, count));
  for (int i = 0; i < count; i++) finish_fiber(calls[i]->device->fiber);
}

static void run_devices(Run *run, Call *const *calls, int count) {
  if (count == 1) {
    make_call(calls[0]);
  } else if (run->entry->kind != FUNCTION_KERNEL) {
    run_mesh_program(run, calls, count);
  } else {
    for (int i = 0; i < count && !run->failed; i++) prepare_call(calls[i]);
    if (!run->failed) launch_kernel(calls, count);
  }
}

static bool run_entry(Run *run, const Arguments *arguments) {
  const RunOptions *options = run->options;
  const MemoryPlan *plan = NULL;
  if (run->simulates || options->counted || options->trace) {
    plan = plan_memory(run->c, run->entry, arguments, run->simulates);
    if (!plan) return false;
  }
  int count = (int)device_count(run->entry);
  Call **calls = NEW_ARRAY(run->arena, Call *, count);
  for (int i = 0; i < count; i++) calls[i] = entry_call(run, arguments, plan, i);
  begin_trace(run);
  run_devices(run, calls, count);
  end_trace(run);
  for (int i = 0; i < count; i++) {
    if (!run->failed) return_outputs(calls[i], arguments);
    release_call(calls[i]);
  }
  return !run->failed;
}

bool interpret(Compiler *c, Function *f, const Arguments *arguments, const RunOptions *options) {
  Arena arena = arena_like(c->arena);
  Run run = {.c = c,
             .arena = &arena,
             .options = options,
             .entry = f,
             .simulates = options->target && options->target->kind == TARGET_TPU,
             .routines = {.arena = &arena},
             .symbols = {.arena = &arena},
             .tracks = {.arena = &arena},
             .fiber_stack_bytes = FIBER_BASE_BYTES};
  FunctionList functions = reachable_functions(&arena, f);
  VEC_EACH (function, functions) {
    Routine *routine = new_routine(&arena, *function);
    map_put_pointer(&run.routines, *function, routine);
    run.fiber_stack_bytes += (size_t)(routine->depth + 1) * FIBER_BYTES_PER_LEVEL;
  }
  bool ok =
      link_extern_kernels(&run, functions.count, functions.items) && run_entry(&run, arguments);
  close_libraries(&run);
  arena_free(&arena);
  return ok;
}
