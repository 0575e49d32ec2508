// The wording that the run's faults share.
#include "backend/interp/faults.h"

#include "backend/interp/grid.h"
#include "ir/query.h"

#include <inttypes.h>

const char *tuple_text(Arena *arena, const char *brackets, int count, const int64_t *numbers) {
  Text text = {.arena = arena};
  text_append(&text, brackets, 1);
  for (int i = 0; i < count; i++) text_printf(&text, "%s%" PRId64, i ? ", " : "", numbers[i]);
  text_append(&text, brackets + 1, 1);
  return text_string(&text);
}

const char *element_text(Arena *arena, const Strided *shape, int64_t position) {
  int64_t coordinates[MAX_RANK];
  strided_coordinates(shape, position, coordinates);
  return tuple_text(arena, "[]", shape->rank, coordinates);
}

const char *name_or(const Value *value, const char *fallback) {
  return value->name ? value->name : fallback;
}

const char *grid_step_text(Arena *arena, const GridRun *grid, int64_t step) {
  int64_t indices[MAX_GRID_AXES];
  step_indices(grid, step, indices);
  Text text = {.arena = arena};
  for (int i = 0; i < grid->grid->axes.count; i++)
    text_printf(&text, "%s%s=%" PRId64, i ? ", " : "", grid->grid->axes.items[i].name, indices[i]);
  return arena_printf(arena, "(%s)", text_string(&text));
}

static const char *mesh_text(Arena *arena, const Function *f, int axes, int64_t position) {
  const char *text = ")";
  for (int i = axes - 1; i >= 0; i--) {
    const MeshAxis *axis = &f->mesh.items[i];
    text = arena_printf(arena, "%s%s=%" PRId64 "%s", i ? ", " : "(", axis->name,
                        position % axis->length, text);
    position /= axis->length;
  }
  return text;
}

static const char *device_text(const Call *call) {
  const Function *entry = call->run->entry;
  int axes = entry->mesh.count - (entry->mesh.count > 0 && VEC_LAST(entry->mesh).is_core);
  if (axes == 0) return NULL;
  Arena *arena = call->run->arena;
  return arena_printf(arena, "device %s", mesh_text(arena, entry, axes, call->device->index));
}

const char *core_text(const Core *core) {
  const Call *call = core->frame.call;
  const Function *f = call->f;
  if (f->mesh.count == 0 || !VEC_LAST(f->mesh).is_core) return device_text(call);
  Arena *arena = call->run->arena;
  return arena_printf(arena, "core %s", mesh_text(arena, f, f->mesh.count, core->index));
}

static void put_steps(Text *text, const GridRun *grid) {
  if (!grid) return;
  put_steps(text, grid->outer);
  if (grid->grid->axes.count > 0)
    text_printf(text, ", at %sstep %s", grid->is_pipeline ? "pipeline " : "",
                grid_step_text(text->arena, grid, grid->step));
}

Diagnostic *fault(Frame *frame, Code code, Loc loc, const char *format, ...) {
  Run *run = frame->run;
  Text message = {.arena = run->arena};
  va_list arguments;
  va_start(arguments, format);
  text_vprintf(&message, format, arguments);
  va_end(arguments);
  put_steps(&message, frame->grid);
  const char *where = frame->core ? core_text(frame->core) : device_text(frame->call);
  if (where) text_printf(&message, ", on %s", where);

  Diagnostics unheard = {.arena = run->arena};
  Diagnostics *all = frame->is_guessing ? &unheard : run->c->diagnostics;
  if (!frame->is_guessing) run->failed = true;
  Diagnostic *diagnostic = report_error(all, code, loc, "%s", text_string(&message));
  for (const Call *call = frame->call; call->caller; call = call->caller)
    if (!call->caller->f->stands_in)
      add_note(diagnostic, call->op->loc, "in this call of `%s`", call->f->name);
  return diagnostic;
}

bool check_same_dims(Frame *frame, Loc loc, const char *what, const Strided *own,
                     const Strided *given) {
  if (strided_same_dims(own, given)) return true;
  Arena *arena = frame->run->arena;
  fault(frame, CODE_SHAPE, loc, "%s has the shape %s, but is given %s", what,
        tuple_text(arena, "[]", own->rank, own->dims),
        tuple_text(arena, "[]", given->rank, given->dims));
  return false;
}

void report_unfinished(Frame *frame, const char *name, Loc declared, const Memory *memory,
                       const char *element, ElementState state) {
  if (state == ELEMENT_UNWRITTEN) {
    add_help(fault(frame, CODE_UNWRITTEN_OUTPUT, declared, "element %s of `%s` is never written",
                   element, name),
             "write every element, or declare it `inout` to keep the data that it has");
    return;
  }
  Loc store = memory->undefined_store ? *memory->undefined_store : declared;
  add_help(fault(frame, CODE_UNINITIALIZED, store, "element %s of `%s` is left undefined", element,
                 name),
           "it comes from scratch or an `out` block that was read before it was written");
}

bool check_output(Frame *frame, const Operand *operand, const View *array) {
  ElementState state = ELEMENT_UNDEFINED;
  int64_t position = find_state(array, state);
  // An `inout` may pass on the unwritten part of an array that its caller has yet to fill.
  if (position < 0 && operand->declared == MODE_OUT) {
    state = ELEMENT_UNWRITTEN;
    position = find_state(array, state);
  }
  if (position < 0) return true;
  report_unfinished(frame, operand->name, operand->loc, array->memory,
                    element_text(frame->run->arena, &array->shape, position), state);
  return false;
}
