// First fit over a list of gaps. Control flow is structured and lifetimes cover whole loops, so the
// order of the source is all the time that is needed.
#include "backend/host/tiles/memory.h"

#include <string.h>

static void remove_gap(Memory *memory, int at) {
  Gap *gaps = memory->gaps.items;
  memmove(gaps + at, gaps + at + 1, (size_t)(--memory->gaps.count - at) * sizeof *gaps);
}

static void join_with_next(Memory *memory, int at) {
  Gap *gaps = memory->gaps.items;
  if (at < 0 || at + 1 >= memory->gaps.count) return;
  if (gaps[at].offset + gaps[at].bytes != gaps[at + 1].offset) return;
  gaps[at].bytes += gaps[at + 1].bytes;
  remove_gap(memory, at + 1);
}

static void give_back(Lowering *l, const Storage *storage) {
  Memory *memory = &l->memory;
  Gap gap = {storage->offset, storage->bytes};
  VEC_PUSH(l->arena, memory->gaps, gap);
  int at = memory->gaps.count - 1;
  for (Gap *gaps = memory->gaps.items; at > 0 && gaps[at - 1].offset > gap.offset; at--)
    gaps[at] = gaps[at - 1];
  memory->gaps.items[at] = gap;
  join_with_next(memory, at);
  join_with_next(memory, at - 1);
}

static int64_t find_room(Memory *memory, int64_t bytes) {
  for (int at = 0; at < memory->gaps.count; at++) {
    Gap *gap = &memory->gaps.items[at];
    int64_t offset = gap->offset;
    if (gap->bytes < bytes && offset + gap->bytes < memory->bytes) continue;
    memory->bytes = larger(memory->bytes, offset + bytes);
    gap->offset += bytes;
    gap->bytes -= bytes;
    if (gap->bytes <= 0) remove_gap(memory, at);
    return offset;
  }
  memory->bytes += bytes;
  return memory->bytes - bytes;
}

static void expire_later(Memory *memory, Storage *storage) {
  Storage **list = &memory->expiring[larger(storage->until, memory->swept)];
  storage->later = *list;
  *list = storage;
}

static Storage *new_storage(Lowering *l, int64_t bytes) {
  Storage *storage = NEW(l->arena, Storage);
  storage->bytes = round_up(larger(bytes, 1), MEMORY_ALIGNMENT);
  return storage;
}

Storage *take_memory(Lowering *l, int64_t bytes, int until) {
  Storage *storage = new_storage(l, bytes);
  storage->offset = find_room(&l->memory, storage->bytes);
  storage->until = until;
  expire_later(&l->memory, storage);
  return storage;
}

Storage *take_lasting_memory(Lowering *l, int64_t bytes) {
  Storage *storage = new_storage(l, bytes);
  storage->offset = l->memory.bytes;
  l->memory.bytes += storage->bytes;
  return storage;
}

void advance_time(Lowering *l, int now) {
  Memory *memory = &l->memory;
  l->now = now;
  for (; memory->swept < now; memory->swept++) {
    Storage *next = NULL;
    for (Storage *storage = memory->expiring[memory->swept]; storage; storage = next) {
      next = storage->later;
      if (storage->until > memory->swept)
        expire_later(memory, storage);
      else
        give_back(l, storage);
    }
  }
}

Value *storage_pointer(Lowering *l, const Storage *storage) {
  return m_offset_by(l->b, l->memory.pointer, storage->offset);
}

Region dense_region(Lowering *l, Value *pointer, Elem elem, int rank, Value *const *dims) {
  Region region = {.pointer = pointer, .elem = elem, .rank = rank};
  for (int axis = rank - 1; axis >= 0; axis--) {
    region.dims[axis] = dims[axis];
    region.strides[axis] =
        axis == rank - 1 ? m_index(l->b, 1) : m_mul(l->b, region.strides[axis + 1], dims[axis + 1]);
  }
  return region;
}

Region region_at(Lowering *l, Value *pointer, const Type *type) {
  Value *dims[MAX_RANK];
  for (int axis = 0; axis < type->rank; axis++) dims[axis] = m_index(l->b, type->dims[axis]);
  return dense_region(l, pointer, type->elem, type->rank, dims);
}

Region new_buffer(Lowering *l, const Type *type, int until) {
  Storage *storage = take_memory(l, element_count(type) * element_bytes(l, type->elem), until);
  Region region = region_at(l, storage_pointer(l, storage), type);
  region.storage = storage;
  return region;
}

int64_t tile_bytes(const Type *type) { return element_count(type) * elem_bytes(type->elem); }

int element_bytes(const Lowering *l, Elem elem) {
  return elem_is_semaphore(elem) ? l->hooks->semaphore_bytes : elem_bytes(elem);
}

void narrow_region(Lowering *l, Region *region, int axis, Value *start, Value *count,
                   int64_t step) {
  Builder *b = l->b;
  Value *position = is_int(start, 0) ? start : m_mul(b, start, region->strides[axis]);
  Value *bytes = m_with_int(b, OP_MUL, position, element_bytes(l, region->elem));
  region->pointer = m_offset(b, region->pointer, bytes);
  region->dims[axis] = count;
  region->strides[axis] = m_with_int(b, OP_MUL, region->strides[axis], step);
}

void drop_axis(Region *region, int axis) {
  for (region->rank--; axis < region->rank; axis++) {
    region->dims[axis] = region->dims[axis + 1];
    region->strides[axis] = region->strides[axis + 1];
  }
}

void slice_region(Lowering *l, const Op *op, Region *region) {
  for (int axis = region->rank - 1; axis >= 0; axis--) {
    narrow_region(l, region, axis, lowered_scalar(l, slice_start(op, axis)),
                  lowered_scalar(l, slice_count(op, axis)), op_int(op, axis));
    if (!op_int(op, axis)) drop_axis(region, axis);
  }
}

const Region *take_over(Lowering *l, const Value *tile, int deadline, int until) {
  if (!is_tile(tile) || usage_of(l, tile)->deferred || usage_of(l, tile)->last_read > deadline)
    return NULL;
  const Region *region = l->values[tile->id].region;
  if (!region->storage || region->storage->owner != tile) return NULL;
  region->storage->until = (int)larger(region->storage->until, until);
  return region;
}

void bind_buffer(Lowering *l, const Value *tile, Region buffer) {
  buffer.storage->owner = tile;
  bind_region(l, tile, buffer);
}
