// Frames, and reading the scalars in them that steer a run.
#include "backend/interp/faults.h"
#include "ir/query.h"

#include <inttypes.h>
#include <stdlib.h>

bool open_frame(Frame *frame, Call *call, Core *core) {
  const Function *f = call->f;
  Run *run = call->run;
  *frame = (Frame){.call = call,
                   .run = run,
                   .routine = map_get_pointer(&run->routines, f),
                   .core = core,
                   .values = heap_alloc(run->arena, f->value_count, sizeof(Datum))};
  for (int i = 0; i < f->sizes.count; i++)
    if (!is_constant(f->sizes.items[i].value))
      set_datum(frame, f->sizes.items[i].value, (Datum){.scalar = call->sizes[i]});
  for (int i = 0; i < f->params.count; i++)
    if (!is_constant(f->params.items[i].value))
      set_datum(frame, f->params.items[i].value, (Datum){.scalar = call->params[i]});
  int64_t position = core ? core->place : call->device->index * core_count(f);
  for (int i = f->mesh.count - 1; i >= 0; i--) {
    const MeshAxis *axis = &f->mesh.items[i];
    set_index(frame, axis->index, position % axis->length);
    position /= axis->length;
  }
  return run_sequence(frame, frame->routine->header, NULL);
}

void close_frame(Frame *frame) {
  if (!frame->values) return;
  for (int id = 0; id < frame->call->f->value_count; id++) release_datum(&frame->values[id]);
  free(frame->values);
  frame->values = NULL;
}

void release_values(Frame *frame, const ValueList *values) {
  VEC_EACH (value, *values) release_datum(&frame->values[(*value)->id]);
}

bool deciding_int(Frame *frame, const Value *value, Loc loc, const char *what, int64_t *result) {
  Datum datum = datum_of(frame, value);
  *result = scalar_int(datum.scalar);
  if (!datum.undefined) return true;
  add_help(fault(frame, CODE_UNINITIALIZED, loc, "an undefined value decides %s", what),
           "it comes from scratch or an `out` block that was read before it was written");
  return false;
}

bool read_lengths(Frame *frame, Value *const *values, int rank, Loc loc, int64_t *dims) {
  for (int axis = 0; axis < rank; axis++) {
    if (!deciding_int(frame, values[axis], loc, "a length", &dims[axis])) return false;
    if (dims[axis] >= 0) continue;
    fault(frame, CODE_SHAPE, loc, "dimension %d is negative: %" PRId64, axis, dims[axis]);
    return false;
  }
  return true;
}
