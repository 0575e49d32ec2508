// Places a core's buffers, and keeps track of those that other cores can name.
#include "backend/interp/scratch.h"

#include "backend/interp/faults.h"
#include "backend/interp/semaphores.h"
#include "ir/query.h"

#include <string.h>

// NULL unless the simulator's plan has a place on the chip for it.
static const Buffer *planned_buffer(const Core *core, const Value *value) {
  const Call *call = core->frame.call;
  const Buffer *buffer = call->run->simulates ? find_buffer(call->plan, value) : NULL;
  bool is_placed = buffer && buffer->copies > 0 && buffer->bytes > 0 && buffer->space != SPACE_HBM;
  return is_placed ? buffer : NULL;
}

int buffer_copies(const Core *core, const Value *value) {
  const Buffer *buffer = planned_buffer(core, value);
  return buffer ? buffer->copies : 1;
}

// Alignment and gaps can put the end of the last buffer past the plan's peak, which is only a sum.
static int64_t space_extent(const MemoryPlan *plan, Space space) {
  Wide extent = 0;
  VEC_EACH (buffer, plan->buffers) {
    Wide end = (Wide)buffer->offset + buffer_total(buffer);
    if (buffer->space == space && end > extent) extent = end;
  }
  return narrowed(extent);
}

static View *place_buffer(Core *core, const Buffer *buffer, int copy) {
  const Arena *arena = core->launch->run->arena;
  char **space = &core->spaces[buffer->space];
  if (!*space) *space = heap_alloc(arena, space_extent(core->frame.call->plan, buffer->space), 1);
  Strided shape = dense_strided(buffer->rank, buffer->padded);
  int64_t capacity = strided_count(&shape);
  memcpy(shape.dims, buffer->dims, sizeof shape.dims);
  return new_memory(arena, buffer->elem, shape, capacity,
                    *space + buffer->offset + copy * buffer->bytes);
}

View *new_core_buffer(Core *core, const Value *value, const char *name, int rank,
                      const int64_t *dims, int copy) {
  const Arena *arena = core->launch->run->arena;
  Elem elem = value->type->elem;
  const Buffer *buffer = planned_buffer(core, value);
  // A size that changes from call to call in a loop has no one place in the plan.
  bool is_planned =
      buffer && buffer->rank == rank && !memcmp(buffer->dims, dims, (size_t)rank * sizeof *dims);
  View *view = elem_is_semaphore(elem) ? new_semaphores(arena, elem, rank, dims)
               : is_planned            ? place_buffer(core, buffer, copy)
                                       : new_dense_memory(arena, elem, rank, dims);
  view->memory->name = name;
  if (!elem_is_semaphore(elem)) set_states(arena, view, ELEMENT_UNWRITTEN);
  return view;
}

View *keep_for_launch(Launch *launch, View *view) {
  if (view) VEC_PUSH(&launch->arena, launch->kept, view);
  return view;
}

// Binds a root that lasts for the whole kernel, and takes over the view.
static void bind_lasting(Core *core, const Value *root, View *view) {
  Launch *launch = core->launch;
  keep_for_launch(launch, view);
  set_view(&core->frame, root, retain_view(view));
  if (elem_is_semaphore(view->memory->elem)) VEC_PUSH(&launch->arena, core->semaphores, view);
  if (!map_get_pointer(&core->frame.routine->is_remote_root, root)) return;
  view->memory->is_shared = true;
  map_put_pointer(&core->remote_views, root, view);
}

void bind_operand(Core *core, const Value *value, View *array) {
  if (!array->memory->read_only || !planned_buffer(core, value)) {
    bind_lasting(core, value, retain_view(array));
    return;
  }
  View *table =
      new_core_buffer(core, value, array->memory->name, array->shape.rank, array->shape.dims, 0);
  move_elements(core->launch->run->arena, table, array);
  table->memory->read_only = true;
  bind_lasting(core, value, table);
}

void make_remote_semaphores(Core *core) {
  Launch *launch = core->launch;
  core->barrier = keep_for_launch(launch, new_semaphores(launch->run->arena, ELEM_SEM, 0, NULL));
  core->barrier->memory->name = "barrier_sem()";
  core->barrier->memory->is_shared = true;
  VEC_PUSH(&launch->arena, core->semaphores, core->barrier);
  VEC_EACH (each, core->frame.routine->remote_roots) {
    const Value *root = *each;
    const Type *type = root->type;
    if (!root->op) continue;
    if (root->op->code == OP_BARRIER_SEM) {
      map_put_pointer(&core->remote_views, root, core->barrier);
    } else if (elem_is_semaphore(type->elem) && element_count(type) != DYNAMIC) {
      View *view =
          new_core_buffer(core, root, name_or(root, "semaphore"), type->rank, type->dims, 0);
      view->memory->declared_at = &root->op->loc;
      bind_lasting(core, root, view);
    }
  }
}

View *view_on_peer(Frame *frame, const Op *op, Value *view, Core *peer) {
  const View *own = view_of(frame, view);
  const View *theirs = map_get_pointer(&peer->remote_views, view_root(view));
  if (theirs && strided_same_dims(&theirs->memory->shape, &own->memory->shape))
    return new_view(frame->run->arena, theirs->memory, own->shape);
  add_help(fault(frame, CODE_MEMORY_SPACE, op->loc, "another device has no `%s` like this one's",
                 own->memory->name),
           "declare it in the kernel's header, with the same shape on all devices");
  return NULL;
}

static View *new_scratch(Frame *frame, const Value *value, Value *const *lengths, const Loc *loc) {
  int64_t dims[MAX_RANK] = {0};
  int rank = value->type->rank;
  if (!read_lengths(frame, lengths, rank, *loc, dims)) return NULL;
  View *view = new_core_buffer(frame->core, value, name_or(value, "scratch"), rank, dims, 0);
  view->memory->declared_at = loc;
  return view;
}

bool make_header_scratch(Frame *frame, const Grid *grid) {
  VEC_EACH (scratch, grid->scratch) {
    View *view = new_scratch(frame, scratch->view, scratch->view->dims, &scratch->loc);
    if (!view) return false;
    bind_lasting(frame->core, scratch->view, view);
  }
  return true;
}

void reset_header_scratch(Frame *frame, const Grid *grid) {
  VEC_EACH (scratch, grid->scratch) {
    const View *view = view_of(frame, scratch->view);
    if (!elem_is_semaphore(view->memory->elem))
      set_states(frame->run->arena, view, ELEMENT_UNWRITTEN);
  }
}

bool run_scratch(Frame *frame, const Op *op) {
  const Value *value = op_result(op);
  View *lasting = map_get_pointer(&frame->core->remote_views, value);
  View *view = lasting ? retain_view(lasting) : new_scratch(frame, value, op->args.items, &op->loc);
  set_view(frame, value, view);
  return view != NULL;
}

bool run_release(Frame *frame, const Op *op) {
  const View *view = view_of(frame, op_arg(op, 0));
  if (view->memory->is_shared) return true;
  view->memory->is_released = true;
  return !elem_is_semaphore(view->memory->elem) || check_settled(frame, view, "its scope");
}
