// Hands the text and the values of a `print` to the runtime as one list, so that it is one line.
#include "backend/host/entry/parts.h"

#include <string.h>

Region scalar_region(Builder *b, Value *scalar) {
  Value *memory = m_stack(b, SLOT_BYTES);
  write_slot(b, memory, 0, scalar);
  return (Region){.pointer = memory, .elem = elem_of(scalar)};
}

static PkPrinted printed_as(Elem elem) {
  if (elem == ELEM_BOOL) return PK_BOOL;
  if (elem_is_float(elem)) return PK_FLOAT;
  return elem_is_signed(elem) ? PK_SIGNED : PK_UNSIGNED;
}

static int fraction_bits(Elem elem) {
  return elem == ELEM_F64 ? 52 : elem == ELEM_F32 ? 23 : elem == ELEM_F16 ? 10 : 7;
}

static void write_piece(Builder *b, Value *pieces, int index, Value *data, PkFormat format) {
  Value *piece = m_offset_by(b, pieces, index * (int64_t)sizeof(PkPiece));
  write_field(b, piece, offsetof(PkPiece, data), data);
  write_field(b, piece, offsetof(PkPiece, format), constant_record(b, &format, sizeof format));
}

void emit_print(Builder *b, const Op *op, const Region *regions) {
  int count = 2 * op->args.count + 1;
  Value *pieces = m_stack(b, count * (int64_t)sizeof(PkPiece));
  size_t start = 0;
  for (int i = 0; i <= op->args.count; i++) {
    size_t end = i < op->args.count ? (size_t)op_int(op, i) : strlen(op->text);
    Value *text = m_string(b, arena_string(b->c->arena, op->text + start, end - start));
    write_piece(b, pieces, 2 * i, text, (PkFormat){.kind = PK_TEXT});
    start = end;
    if (i == op->args.count) break;
    const Type *type = op_arg(op, i)->type;
    PkFormat format = {
        printed_as(type->elem), elem_bytes(type->elem), fraction_bits(type->elem), type->rank, {0}};
    memcpy(format.dims, type->dims, (size_t)type->rank * sizeof(int64_t));
    write_piece(b, pieces, 2 * i + 1, regions[i].pointer, format);
  }
  Value *piece_count = m_index(b, count);
  m_invoke(b, "pk_print", NO_RESULT, VALUES(pieces, piece_count));
}
