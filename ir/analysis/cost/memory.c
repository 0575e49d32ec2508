// Plans memory: lists a function's buffers with their lifetimes, then sweeps through its time,
// giving each an offset and planning each call above what is live at it.
#include "ir/analysis/cost/heap.h"
#include "ir/analysis/cost/planner.h"
#include "ir/calls.h"
#include "ir/query.h"

#include <stdlib.h>

enum { MAX_PLANS = 100000, DEFAULT_COPIES = 2 };

typedef struct Plans {
  Compiler *c;
  Arena scratch;
  bool padded;
  Map facts; // by function
  int count;
} Plans;

// What holds for a function wherever it is called.
typedef struct Facts {
  Lifetimes lives;
  int64_t temporaries;
} Facts;

// What is live in each space.
typedef struct Occupancy {
  Heap heaps[SPACE_COUNT];
  Wide bytes[SPACE_COUNT];
  int unsized[SPACE_COUNT];
} Occupancy;

static int64_t largest_length(Planner *p, const Value *length) {
  int64_t early, late;
  p->early.overflowed = p->late.overflowed = false;
  if (!evaluate_int(&p->early, length, &early) || !evaluate_int(&p->late, length, &late))
    return DYNAMIC;
  if (p->early.overflowed || p->late.overflowed) return INT64_MAX;
  int64_t largest = early > late ? early : late;
  return largest > 0 ? largest : 0;
}

static Buffer shaped_buffer(Planner *p, const Value *value, Space space) {
  Buffer buffer = {.value = value,
                   .space = space,
                   .elem = value->type->elem,
                   .rank = value->type->rank,
                   .copies = 1};
  for (int axis = 0; axis < buffer.rank; axis++)
    buffer.dims[axis] = largest_length(p, value->dims[axis]);
  size_buffer(&buffer, p->padded);
  return buffer;
}

Buffer *add_buffer(Planner *p, BufferKind kind, const Value *value, Space space, Loc loc) {
  Buffer buffer = shaped_buffer(p, value, space);
  buffer.kind = kind;
  buffer.name = value->name ? value->name : buffer_kind_name(kind);
  buffer.loc = loc;
  buffer.first = p->lives->first[value->id];
  buffer.last = p->lives->last[value->id];
  VEC_PUSH(p->arena, p->plan->buffers, buffer);
  return &VEC_LAST(p->plan->buffers);
}

static int window_copies(const Planner *p, const Grid *grid, const Window *window) {
  if (home_space(p->plan, window->source) == window->view->type->space) return 0;
  if (window->buffers) return window->buffers;
  VEC_EACH (axis, grid->axes)
    if (block_uses(window->map, axis->index)) return DEFAULT_COPIES;
  return 1;
}

static void add_grid_buffers(Planner *p, const Event *event) {
  const Grid *grid = event->op->grid;
  int first = p->plan->buffers.count;
  VEC_EACH (window, grid->windows) {
    Buffer *block =
        add_buffer(p, BUFFER_BLOCK, window->source, window->view->type->space, window->loc);
    block->name = window->name;
    block->value = window->view;
    block->window = window;
    block->copies = window_copies(p, grid, window);
    for (int axis = 0; axis < block->rank; axis++) {
      block->array_dims[axis] = block->dims[axis];
      if (!window->whole) block->dims[axis] = window->block[axis];
    }
    size_buffer(block, p->padded);
  }
  VEC_EACH (scratch, grid->scratch)
    if (!elem_is_semaphore(scratch->view->type->elem))
      add_buffer(p, BUFFER_SCRATCH, scratch->view, scratch->view->type->space, scratch->loc);
  for (int i = first; i < p->plan->buffers.count; i++) {
    p->plan->buffers.items[i].first = event->begin;
    p->plan->buffers.items[i].last = event->end;
  }
}

static void add_kernel_buffers(Planner *p) {
  const Function *f = p->plan->f;
  for (int i = 0; i < f->operands.count; i++) {
    const Operand *operand = &f->operands.items[i];
    if (operand->value->type->space != SPACE_SMEM || operand->mode == MODE_NONE) continue;
    Buffer *table = add_buffer(p, BUFFER_TABLE, operand->value, SPACE_SMEM, operand->loc);
    table->name = operand->name;
    table->copies = p->plan->operands[i].given != SPACE_SMEM;
    table->last = p->lives->end;
  }
  VEC_EACH (event, p->lives->events) {
    const Op *op = event->op;
    if (op->grid) add_grid_buffers(p, event);
    if (op->code == OP_SCRATCH && !elem_is_semaphore(op_result(op)->type->elem))
      add_buffer(p, BUFFER_SCRATCH, op_result(op), op_result(op)->type->space, op->loc);
  }
}

static void add_extern_workspace(Planner *p) {
  const Function *f = p->plan->f;
  if (!f->workspace) return;
  Buffer buffer = {.kind = BUFFER_WORKSPACE,
                   .name = f->name,
                   .loc = f->loc,
                   .space = SPACE_HBM,
                   .elem = ELEM_U8,
                   .rank = 1,
                   .dims = {largest_length(p, f->workspace)},
                   .copies = 1};
  size_buffer(&buffer, false);
  VEC_PUSH(p->arena, p->plan->buffers, buffer);
  if (f->workspace_bound) p->plan->workspace_bound = largest_length(p, f->workspace_bound);
}

static void bind_counters(Planner *p) {
  VEC_EACH (axis, p->plan->f->mesh) {
    bind_value(&p->early, axis->index, int_scalar(ELEM_I64, 0));
    bind_value(&p->late, axis->index, int_scalar(ELEM_I64, axis->length - 1));
  }
  VEC_EACH (event, p->lives->events) {
    const Op *op = event->op;
    int64_t from, to;
    if (op->code != OP_FOR || p->plan->f->kind != FUNCTION_PROGRAM) continue;
    const Value *counter = op->regions[0]->params.items[0];
    if (evaluate_int(&p->early, op_arg(op, 0), &from))
      bind_value(&p->early, counter, int_scalar(ELEM_I64, from));
    if (!evaluate_int(&p->late, op_arg(op, 0), &from) ||
        !evaluate_int(&p->late, op_arg(op, 1), &to))
      continue;
    Wide trips = to > from ? ((Wide)to - from - 1) / op_int(op, 0) : 0;
    bind_value(&p->late, counter, int_scalar(ELEM_I64, (int64_t)(from + trips * op_int(op, 0))));
  }
}

static MemoryPlan *new_plan(Arena *arena, const Function *f, Arguments arguments) {
  MemoryPlan *plan = NEW(arena, MemoryPlan);
  *plan = (MemoryPlan){.f = f,
                       .arguments = arguments,
                       .operands = NEW_ARRAY(arena, OperandHome, f->operands.count),
                       .found = {.arena = arena}};
  for (int i = 0; i < f->operands.count; i++)
    plan->operands[i] = (OperandHome){.given = SPACE_HBM, .pinned = SPACE_HBM};
  return plan;
}

static MemoryPlan *start_call_plan(Planner *p, const Op *call) {
  const Function *f = call->callee;
  MemoryPlan *plan = new_plan(p->arena, f, new_arguments(p->arena, f));
  plan->call = call;
  for (int i = 0; i < f->sizes.count; i++) {
    int64_t size = largest_length(p, call_size(call, i));
    plan->arguments.sizes[i] = (Given){size != DYNAMIC, int_scalar(ELEM_I64, size)};
  }
  for (int i = 0; i < f->params.count; i++) {
    Given *param = &plan->arguments.params[i];
    Scalar early;
    param->known = evaluate(&p->early, call_param(call, i), &early) &&
                   evaluate(&p->late, call_param(call, i), &param->value) &&
                   early.bits == param->value.bits;
  }
  for (int i = 0; i < f->operands.count; i++) {
    const Value *array = call_input(call, i) ? call_input(call, i) : call_output(call, i);
    if (array && f->operands.items[i].value->type->space != SPACE_HBM)
      plan->operands[i].given = plan->operands[i].pinned = p->plan->homes[array->id];
  }
  VEC_PUSH(p->arena, p->plan->calls, plan);
  map_put_pointer(&p->plan->found, call, plan);
  return plan;
}

typedef enum Change { CHANGE_TAKE, CHANGE_CALL, CHANGE_RETURN } Change;

typedef struct Moment {
  int time;
  Change change;
  int index; // of the buffer or the event
} Moment;

typedef VEC(Moment) MomentList;

static int compare_moments(const void *left, const void *right) {
  const Moment *a = left, *b = right;
  if (a->time != b->time) return a->time - b->time;
  return a->change != b->change ? (int)a->change - (int)b->change : a->index - b->index;
}

static MomentList list_moments(Planner *p) {
  MomentList moments = {0};
  for (int i = 0; i < p->plan->buffers.count; i++) {
    const Buffer *buffer = &p->plan->buffers.items[i];
    VEC_PUSH(p->scratch, moments, (Moment){buffer->first, CHANGE_TAKE, i});
    VEC_PUSH(p->scratch, moments, (Moment){buffer->last, CHANGE_RETURN, i});
  }
  for (int i = 0; i < p->lives->events.count; i++)
    if (p->lives->events.items[i].op->callee)
      VEC_PUSH(p->scratch, moments, (Moment){p->lives->events.items[i].begin, CHANGE_CALL, i});
  if (moments.count > 0)
    qsort(moments.items, (size_t)moments.count, sizeof(Moment), compare_moments);
  return moments;
}

static void occupy(Planner *p, Occupancy *live, Buffer *buffer, Change change) {
  Space space = buffer->space;
  int sign = change == CHANGE_TAKE ? 1 : -1;
  bool unsized = false;
  for (int axis = 0; axis < buffer->rank; axis++) unsized |= buffer->dims[axis] == DYNAMIC;
  live->unsized[space] += sign * (unsized && buffer->copies > 0);
  live->bytes[space] += sign * (Wide)buffer_total(buffer);
  if (change == CHANGE_TAKE)
    buffer->offset = narrowed(take_room(&live->heaps[space], buffer_total(buffer)));
  else
    return_room(p->scratch, &live->heaps[space], buffer->offset, buffer_total(buffer));
}

// Gives whether it is a new peak.
static bool raise_peak(MemoryPlan *plan, const Occupancy *live, Space space,
                       const MemoryPlan *call) {
  Wide bytes = live->bytes[space];
  if (call) bytes += call->peak[space] - call->inherited[space];
  plan->incomplete[space] |= live->unsized[space] > 0 || (call && call->incomplete[space]);
  Wide bound = live->bytes[space] + (call ? call->workspace_bound : 0);
  if (space == SPACE_HBM && bound > plan->workspace_bound) plan->workspace_bound = narrowed(bound);
  if (narrowed(bytes) <= plan->peak[space]) return false;
  plan->peak[space] = narrowed(bytes);
  plan->peak_call[space] = call;
  return true;
}

static bool plan_function(Plans *all, MemoryPlan *plan, const Occupancy *outer);

static bool sweep(Plans *all, Planner *p, const Occupancy *outer) {
  MemoryPlan *plan = p->plan;
  Occupancy live = {0};
  int peak_times[SPACE_COUNT] = {0};
  for (Space space = 0; space < SPACE_COUNT; space++) {
    live.heaps[space].top = outer->heaps[space].top;
    if (space == SPACE_HBM) continue;
    live.unsized[space] = outer->unsized[space];
    live.bytes[space] = plan->inherited[space] = narrowed(outer->bytes[space]);
    raise_peak(plan, &live, space, NULL);
  }
  MomentList moments = list_moments(p);
  VEC_EACH (moment, moments) {
    MemoryPlan *call = NULL;
    if (moment->change == CHANGE_CALL) {
      call = start_call_plan(p, p->lives->events.items[moment->index].op);
      if (!plan_function(all, call, &live)) return false;
      if (call->temporaries > plan->temporaries) plan->temporaries = call->temporaries;
    } else {
      occupy(p, &live, &plan->buffers.items[moment->index], moment->change);
    }
    for (Space space = 0; space < SPACE_COUNT; space++)
      if (raise_peak(plan, &live, space, call)) peak_times[space] = moment->time;
  }
  VEC_EACH (buffer, plan->buffers) {
    int time = peak_times[buffer->space];
    buffer->is_at_peak = buffer->first <= time && time <= buffer->last;
    if (buffer->value) map_put_pointer(&plan->found, buffer->value, buffer);
  }
  return true;
}

static const Facts *facts_of(Plans *all, const Function *f) {
  Facts *facts = map_get_pointer(&all->facts, f);
  if (facts) return facts;
  facts = NEW(&all->scratch, Facts);
  facts->lives = find_lifetimes(&all->scratch, f);
  facts->temporaries = peak_tile_bytes(&all->scratch, f, &facts->lives, all->padded);
  map_put_pointer(&all->facts, f, facts);
  return facts;
}

static bool plan_function(Plans *all, MemoryPlan *plan, const Occupancy *outer) {
  const Function *f = plan->f;
  if (++all->count > MAX_PLANS) {
    report_error(all->c->diagnostics, CODE_LIMIT, plan->call->loc,
                 "the entry makes more than %d calls, counting those of each nested program",
                 MAX_PLANS);
    return false;
  }
  const Facts *facts = facts_of(all, f);
  Arena scratch = arena_like(&all->scratch);
  Planner p = {all->c->arena,
               &scratch,
               all->padded,
               plan,
               &facts->lives,
               new_bindings(&scratch, f, &plan->arguments),
               new_bindings(&scratch, f, &plan->arguments)};
  bind_counters(&p);
  plan->temporaries = facts->temporaries;
  for (int i = 0; i < f->operands.count; i++) {
    if (f->operands.items[i].mode == MODE_NONE) continue;
    plan->operands[i].bytes = shaped_buffer(&p, f->operands.items[i].value, SPACE_HBM).bytes;
    plan->operand_bytes = narrowed((Wide)plan->operand_bytes + plan->operands[i].bytes);
  }
  if (f->kind == FUNCTION_KERNEL) add_kernel_buffers(&p);
  if (f->kind == FUNCTION_EXTERN) add_extern_workspace(&p);
  if (f->kind == FUNCTION_PROGRAM) {
    find_homes(&p);
    add_arrays(&p);
  }
  bool planned = sweep(all, &p, outer);
  arena_free(&scratch);
  return planned;
}

MemoryPlan *plan_memory(Compiler *c, const Function *f, const Arguments *arguments, bool padded) {
  Plans all = {.c = c, .scratch = arena_like(c->arena), .padded = padded};
  all.facts.arena = &all.scratch;
  MemoryPlan *plan = new_plan(c->arena, f, *arguments);
  bool planned = plan_function(&all, plan, &(Occupancy){0});
  arena_free(&all.scratch);
  return planned ? plan : NULL;
}
