// BlockSpecs and scratch types, and the pipeline that takes them inside a kernel.
#include "backend/pallas/code/printer.h"

#include <inttypes.h>

enum { MOST_OUTPUT_BUFFERS = 2 };

const char *space_text(Space space) {
  static const char *const names[SPACE_COUNT] = {[SPACE_VMEM] = "pltpu.VMEM",
                                                 [SPACE_SMEM] = "pltpu.SMEM",
                                                 [SPACE_CMEM] = "pltpu.CMEM",
                                                 [SPACE_HBM] = "pltpu.HBM",
                                                 [SPACE_ANY] = "pl.ANY"};
  return names[space];
}

const char *ref_shape_text(Printer *p, const Type *type) {
  int64_t dims[MAX_RANK];
  for (int axis = 0; axis < type->rank; axis++)
    dims[axis] = type->dims[axis] ? type->dims[axis] : 1;
  return int_tuple(p->arena, type->rank, dims);
}

const char *scratch_text(Printer *p, const Adapted *kernel, const Type *type) {
  const char *shape = ref_shape_text(p, type);
  if (!elem_is_semaphore(type->elem))
    return FORMAT(p, "%s(%s, %s)", space_text(type->space), shape,
                  dtype_text(stored_elem(kernel, type->elem)));
  return FORMAT(p, "pltpu.SemaphoreType.%s%s", type->elem == ELEM_SEM ? "REGULAR" : "DMA",
                type->rank ? FORMAT(p, "(%s)", shape) : "");
}

static const char *block_length(Printer *p, const Window *window, const Reach *reach, int axis) {
  if (window->dropped[axis]) return "None";
  const char *length = FORMAT(p, "%" PRId64, window->block[axis]);
  if (!window->by_offset) return length;
  if (!reach->before[axis] && !reach->after[axis]) return FORMAT(p, "pl.Element(%s)", length);
  return FORMAT(p, "pl.Element(%s, padding=(%" PRId64 ", %" PRId64 "))", length,
                reach->before[axis], reach->after[axis]);
}

const char *block_spec_text(Printer *p, const Window *window, const Reach *reach, const char *map,
                            int most_buffers) {
  if (!map)
    return FORMAT(p, "pl.BlockSpec(memory_space=%s)", space_text(window->view->type->space));
  StringList block = {0};
  for (int axis = 0; axis < window->source->type->rank; axis++)
    PUSH(p, block, block_length(p, window, reach, axis));
  int buffers = window->buffers < most_buffers ? window->buffers : most_buffers;
  return FORMAT(p, "pl.BlockSpec(%s, %s%s)", tuple_of(p->arena, block), map,
                buffers ? FORMAT(p, ", pipeline_mode=pl.Buffered(%d)", buffers) : "");
}

const char *index_text(Printer *p, const Block *map) {
  StringList index = {0};
  VEC_EACH (result, map->results) PUSH(p, index, loose(p, *result).text);
  return tuple_of(p->arena, index);
}

void print_program_ids(Printer *p, const Op *grid, int first, int now) {
  for (int i = 0; i < grid->grid->axes.count; i++) {
    const Value *index = grid->grid->axes.items[i].index;
    if (use_of(p, index)->last > block_span(&p->plan, grid->regions[0])->start)
      put_line(&p->lines, "%s = pl.program_id(%d)", name_variable(p, index, now), first + i);
  }
}

static const char *pipeline_spec(Printer *p, const Op *op, const Window *window) {
  int now = op_span(&p->plan, op)->start;
  const char *name = name_function(p, op, FORMAT(p, "%s_map", window->view->name));
  StringList params = {0};
  enter_function(&p->names, now);
  VEC_EACH (axis, op->grid->axes) PUSH(p, params, name_variable(p, axis->index, now));
  const char *map = function_text(p, name, params, NULL, window->map, index_text);
  return block_spec_text(p, window, NULL, map,
                         window->mode == MODE_IN ? INT_MAX : MOST_OUTPUT_BUFFERS);
}

static const char *define_step(Printer *p, const Op *op) {
  int now = op_span(&p->plan, op)->start;
  const char *name = name_function(p, op, "step");
  StringList params = {0};
  enter_function(&p->names, now);
  for (Mode mode = MODE_IN; mode <= MODE_OUT; mode++)
    VEC_EACH (window, op->grid->windows)
      if (window->mode == mode) PUSH(p, params, name_variable(p, window->view, now));
  open_def(p, NULL, name, params);
  print_program_ids(p, op, 0, now);
  print_ops(p, op->regions[0]);
  close_def(p);
  return name;
}

void print_pipeline(Printer *p, const Op *op) {
  StringList specs[MODE_INOUT] = {{0}}, sources = {0}, lengths = {0};
  VEC_EACH (axis, op->grid->axes) PUSH(p, lengths, loose(p, axis->length).text);
  for (Mode mode = MODE_IN; mode <= MODE_OUT; mode++) {
    VEC_EACH (window, op->grid->windows) {
      if (window->mode != mode) continue;
      PUSH(p, specs[mode], pipeline_spec(p, op, window));
      PUSH(p, sources, exact(p, window->source).text);
    }
  }
  const char *step = define_step(p, op);
  put_line(&p->lines,
           "pltpu.emit_pipeline(%s, grid=%s, in_specs=[%s], out_specs=[%s], "
           "tiling=_pipeline_tiling(interpret))(%s)",
           step, tuple_of(p->arena, lengths), comma_list(p->arena, specs[MODE_IN]),
           comma_list(p->arena, specs[MODE_OUT]), comma_list(p->arena, sources));
}
