// Runs a kernel: sets up a core for each position of its mesh, shows each one its device's arrays,
// and checks the outputs once all have ended.
#include "backend/interp/faults.h"
#include "backend/interp/observe.h"
#include "backend/interp/scheduler.h"
#include "backend/interp/scratch.h"
#include "backend/interp/transfers.h"
#include "ir/query.h"

#include <stdlib.h>

// The kernel's own Memory for an array, which lasts only as long as what it learns about races.
static View *operand_view(const Call *call, int index) {
  const Operand *operand = &call->f->operands.items[index];
  const View *array = call->arrays[index];
  if (!array) return NULL;
  Strided shape = dense_strided(array->shape.rank, array->shape.dims);
  View *view = new_memory(call->run->arena, array->memory->elem, shape, strided_count(&shape),
                          first_element(array));
  Memory *memory = view->memory;
  if (array->memory->states) memory->states = array->memory->states + array->shape.offset;
  memory->name = operand->name;
  memory->read_only = !(operand->mode & MODE_OUT);
  memory->spans_chains = true;
  // On one core, the visits to a window's blocks tell all about its races.
  memory->is_shared =
      !memory->read_only && (core_count(call->f) > 1 || !operand_window(call->f, operand));
  return view;
}

static bool open_core(Launch *launch, int index, Call *call, int cores_per_device) {
  Core *core = &launch->cores[index];
  int sibling = index % cores_per_device;
  *core = (Core){.launch = launch,
                 .index = index,
                 .place = call->device->index * cores_per_device + sibling,
                 .remote_views = {.arena = &launch->arena},
                 .clock = NEW_ARRAY(&launch->arena, int64_t, launch->core_count),
                 .operands = sibling ? launch->cores[index - sibling].operands
                                     : NEW_ARRAY(&launch->arena, View *, call->f->operands.count)};
  core->clock[index] = 1;
  if (!open_frame(&core->frame, call, core)) return false;
  for (int i = 0; i < call->f->operands.count; i++) {
    if (!sibling) core->operands[i] = keep_for_launch(launch, operand_view(call, i));
    if (core->operands[i]) bind_operand(core, call->f->operands.items[i].value, core->operands[i]);
  }
  make_remote_semaphores(core);
  return true;
}

// A remote copy lands at the sender's own position in the receiver's array.
static bool check_same_sizes(Call *call, const Call *first) {
  for (int i = 0; i < call->f->sizes.count; i++) {
    if (call->sizes[i].bits == first->sizes[i].bits) continue;
    Frame frame = {.call = call, .run = call->run};
    fault(&frame, CODE_SHAPE, call->f->sizes.items[i].loc,
          "the size `%s` differs from that of the first device", call->f->sizes.items[i].name);
    return false;
  }
  return true;
}

static bool check_outputs(Core *core) {
  const Function *f = core->frame.call->f;
  for (int i = 0; i < f->operands.count; i++)
    if (f->operands.items[i].mode & MODE_OUT &&
        !check_output(&core->frame, &f->operands.items[i], core->operands[i]))
      return false;
  return true;
}

static void close_launch(Launch *launch) {
  drop_transfers(launch);
  for (int i = 0; i < launch->core_count; i++) {
    Core *core = &launch->cores[i];
    close_frame(&core->frame);
    for (int space = 0; space < SPACE_COUNT; space++) free(core->spaces[space]);
  }
  VEC_EACH (view, launch->kept) release_view(*view);
  arena_free(&launch->arena);
}

bool launch_kernel(Call *const *calls, int count) {
  Run *run = calls[0]->run;
  int cores_per_device = (int)core_count(calls[0]->f);
  Launch launch = {
      .run = run, .arena = arena_like(run->arena), .core_count = count * cores_per_device};
  launch.cores = NEW_ARRAY(&launch.arena, Core, launch.core_count);
  bool ok = true;
  for (int i = 0; ok && i < launch.core_count; i++) {
    Call *call = calls[i / cores_per_device];
    ok = check_same_sizes(call, calls[0]) && open_core(&launch, i, call, cores_per_device);
  }
  if (ok) observe_launch_start(&launch);
  ok = ok && run_cores(&launch);
  if (ok) observe_launch_end(&launch);
  for (int i = 0; ok && i < launch.core_count; i += cores_per_device)
    ok = check_outputs(&launch.cores[i]);
  close_launch(&launch);
  return ok;
}
