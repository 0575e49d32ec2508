// Writes the structures of stdlib/runtime/abi.h. Every target lays them out as this compiler does.
#include "backend/host/entry/parts.h"

_Static_assert((int)PK_MAX_RANK == MAX_RANK && (int)PK_ALIGNMENT == MEMORY_ALIGNMENT &&
                   (int)PK_FAULT_VALUES == MAX_FAULT_VALUES &&
                   sizeof(PkGridSize) == MEASURE_COUNT * sizeof(int64_t),
               "kernels and the runtime agree");

Value *read_slot(Builder *b, Value *slots, int slot, Elem elem) {
  return m_read(b, m_offset_by(b, slots, (int64_t)slot * SLOT_BYTES), elem, 1, NULL);
}

void write_slot(Builder *b, Value *slots, int slot, Value *value) {
  write_field(b, slots, (size_t)slot * SLOT_BYTES, value);
}

void write_field(Builder *b, Value *record, size_t offset, Value *value) {
  m_write(b, m_offset_by(b, record, (int64_t)offset), value, NULL);
}

Value *constant_record(Builder *b, const void *record, size_t bytes) {
  if (!bytes) return m_zero(b, ELEM_POINTER, 1);
  return m_data(b, SLOT_BYTES, (int)(bytes / SLOT_BYTES),
                arena_copy(b->c->arena, record, bytes, 1));
}

void write_shape(Builder *b, Value *shape, const Region *to, const Region *from) {
  Value *bytes = m_index(b, elem_bytes(to->elem));
  write_field(b, shape, offsetof(PkShape, run_bytes), bytes);
  write_field(b, shape, offsetof(PkShape, rank), m_index(b, to->rank));
  for (int i = 0; i < to->rank; i++) {
    Value *axis = m_offset_by(b, shape, (int64_t)(offsetof(PkShape, axes) + i * sizeof(PkAxis)));
    write_field(b, axis, offsetof(PkAxis, length), m_binary(b, OP_MIN, to->dims[i], from->dims[i]));
    write_field(b, axis, offsetof(PkAxis, to_stride), m_mul(b, to->strides[i], bytes));
    write_field(b, axis, offsetof(PkAxis, from_stride), m_mul(b, from->strides[i], bytes));
  }
}

Elem c_elem(Elem elem) { return elem == ELEM_F16 || elem == ELEM_BF16 ? ELEM_U16 : elem; }

uint64_t function_key(Arena *arena, const Function *f) {
  Text text = {.arena = arena};
  text_put(&text, f->name);
  VEC_EACH (size, f->sizes)
    text_printf(&text, " %s",
                is_constant(size->value) ? scalar_text(arena, size->value->constant) : "?");
  VEC_EACH (setting, f->settings)
    text_printf(&text, " %s:%llx", elem_name(setting->value.elem),
                (unsigned long long)setting->value.bits);
  VEC_EACH (axis, f->mesh) text_printf(&text, " <%lld", (long long)axis->length);
  VEC_EACH (operand, f->operands)
    text_printf(&text, " %d %s", operand->mode, type_name(arena, operand->value->type));
  uint64_t key = 0;
  for (size_t i = 0; i < text.length; i++) key = pk_mix(key, (unsigned char)text.bytes[i]);
  return key;
}
