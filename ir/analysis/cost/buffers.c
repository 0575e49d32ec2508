// The size of a buffer, and look-ups in a memory plan.
#include "ir/analysis/cost/ledger.h"
#include "ir/analysis/cost/lifetimes.h"
#include "ir/analysis/cost/memory.h"
#include "ir/analysis/cost/units.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_NOTED_BUFFERS = 24 };

static int64_t rounded_up(int64_t length, int64_t unit) {
  return narrowed(((Wide)length + unit - 1) / unit * unit);
}

int vmem_elem_bytes(Elem elem) { return elem == ELEM_BOOL ? WORD_BYTES : elem_bytes(elem); }

static void pad_to_registers(Buffer *buffer) {
  int width = vmem_elem_bytes(buffer->elem);
  int64_t *last = &buffer->padded[buffer->rank - 1];
  if (*last > 0) *last = rounded_up(*last, buffer->rank == 1 ? LANES * WORD_BYTES / width : LANES);
  if (buffer->rank == 1 || last[-1] <= 0) return;
  int64_t rows = width < WORD_BYTES ? WORD_BYTES / width : 1;
  while (rows < last[-1] && rows < SUBLANES) rows *= 2;
  last[-1] = rounded_up(last[-1], rows);
}

void size_buffer(Buffer *buffer, bool padded) {
  padded = padded && buffer->space == SPACE_VMEM;
  for (int axis = 0; axis < buffer->rank; axis++) buffer->padded[axis] = buffer->dims[axis];
  if (padded && buffer->rank > 0) pad_to_registers(buffer);
  Wide bytes = padded ? vmem_elem_bytes(buffer->elem) : elem_bytes(buffer->elem);
  for (int axis = 0; axis < buffer->rank; axis++)
    bytes = wide_product(bytes, buffer->padded[axis] == DYNAMIC ? 0 : buffer->padded[axis]);
  buffer->bytes = narrowed(bytes);
}

int64_t buffer_total(const Buffer *buffer) {
  return narrowed((Wide)buffer->bytes * buffer->copies);
}

const char *buffer_kind_name(BufferKind kind) {
  static const char *const NAMES[] = {"block", "table", "scratch", "array", "workspace"};
  return NAMES[kind];
}

const MemoryPlan *call_plan(const MemoryPlan *caller, const Op *call) {
  return map_get_pointer(&caller->found, call);
}

const Buffer *find_buffer(const MemoryPlan *plan, const Value *value) {
  return map_get_pointer(&plan->found, value);
}

Space home_space(const MemoryPlan *plan, Value *value) {
  if (plan->homes) return plan->homes[value->id];
  if (value->type->space != SPACE_ANY) return value->type->space;
  const Value *root = storage_root(value);
  for (int i = 0; i < plan->f->operands.count; i++)
    if (plan->f->operands.items[i].value == root) return plan->operands[i].given;
  return SPACE_HBM;
}

// Live buffers differ in their offsets, so the order is total.
static int compare_sizes(const void *left, const void *right) {
  const Buffer *a = *(const Buffer *const *)left, *b = *(const Buffer *const *)right;
  if (buffer_total(a) != buffer_total(b)) return buffer_total(a) > buffer_total(b) ? -1 : 1;
  return (a->offset > b->offset) - (a->offset < b->offset);
}

BufferList buffers_at_peak(Arena *arena, const MemoryPlan *plan, Space space) {
  BufferList list = {0};
  for (; plan; plan = plan->peak_call[space])
    VEC_EACH (buffer, plan->buffers)
      if (buffer->space == space && buffer->is_at_peak && buffer->copies > 0)
        VEC_PUSH(arena, list, buffer);
  if (list.count > 0) qsort(list.items, (size_t)list.count, sizeof(const Buffer *), compare_sizes);
  return list;
}

const char *buffer_shape_text(Arena *arena, const Buffer *buffer) {
  Text text = {.arena = arena};
  if (buffer->copies > 1) text_printf(&text, "%d x ", buffer->copies);
  text_printf(&text, "%s%s", elem_name(buffer->elem), dims_text(arena, buffer->rank, buffer->dims));
  if (memcmp(buffer->dims, buffer->padded, (size_t)buffer->rank * sizeof(int64_t)) != 0)
    text_printf(&text, ", padded to %s", dims_text(arena, buffer->rank, buffer->padded));
  return text_string(&text);
}

void note_buffers(Arena *arena, Diagnostic *diagnostic, const MemoryPlan *plan, Space space) {
  BufferList list = buffers_at_peak(arena, plan, space);
  for (int i = 0; i < list.count && i < MAX_NOTED_BUFFERS; i++) {
    const Buffer *buffer = list.items[i];
    add_note(diagnostic, buffer->loc, "%s `%s` takes %s: %s", buffer_kind_name(buffer->kind),
             buffer->name, bytes_text(arena, buffer_total(buffer)),
             buffer_shape_text(arena, buffer));
  }
  if (list.count > MAX_NOTED_BUFFERS)
    add_note(diagnostic, plan->f->loc, "%d smaller buffers take the rest",
             list.count - MAX_NOTED_BUFFERS);
  if (plan->inherited[space] > 0)
    add_note(diagnostic, plan->call->loc, "arrays that its callers pinned take %s",
             bytes_text(arena, plan->inherited[space]));
}
