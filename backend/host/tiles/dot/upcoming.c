// Brings what the next step will read into the cache, a few lines between every two stretches of
// multiplying. The pace is set at run time, since an edge block has fewer stretches.
#include "backend/host/tiles/dot/product.h"

#include "backend/host/tiles/loops/prefetch.h"

enum { PIECE_LINES = 4, PIECE_BYTES = PIECE_LINES * CACHE_LINE_BYTES };

static int64_t pieces_in_row(const Upcoming *next) {
  return divide_up(next->row_bytes, PIECE_BYTES);
}

void add_upcoming(Product *p, const Formula *operand, Value *is_wanted) {
  Builder *b = p->l->b;
  VEC_EACH (term, operand->terms) {
    if (!is_plain_memory(term) || !term->storage || !term->storage->ahead || term->axes != 3)
      continue;
    int bytes = elem_bytes(term->elem), across = is_int(term->strides[1], bytes) ? 0 : 1;
    if (!is_int(term->strides[1 - across], bytes)) continue;
    Upcoming *next = &p->upcoming[p->upcoming_count++];
    *next = (Upcoming){m_offset(b, term->base, term->storage->ahead), term->strides[across],
                       .row_bytes = operand->dims[1 - across] * bytes};
    Value *moves = m_binary(b, OP_AND, is_wanted, m_with_int(b, OP_NE, term->storage->ahead, 0));
    Value *pieces = m_index(b, operand->dims[across] * pieces_in_row(next));
    next->pieces = m_select(b, moves, pieces, m_index(b, 0));
    return;
  }
}

void pace_upcoming(Product *p, Value *stretches) {
  Builder *b = p->l->b;
  stretches = m_with_int(b, OP_MAX, stretches, 1);
  for (Upcoming *next = p->upcoming; next < p->upcoming + p->upcoming_count; next++) {
    Value *rounded_up = m_add(b, next->pieces, m_with_int(b, OP_SUB, stretches, 1));
    next->pace = m_binary(b, OP_QUOTIENT, rounded_up, stretches);
    next->done = m_stack(b, elem_bytes(ELEM_I64));
    m_write(b, next->done, m_index(b, 0), NULL);
  }
}

static void prefetch_piece(Builder *b, const Upcoming *next, Value *piece) {
  piece = build_convert(b, piece, ELEM_U64);
  Value *row = build_convert(b, m_with_int(b, OP_QUOTIENT, piece, pieces_in_row(next)), ELEM_I64);
  Value *part = build_convert(b, m_with_int(b, OP_REMAINDER, piece, pieces_in_row(next)), ELEM_I64);
  int64_t bytes = round_up(divide_up(next->row_bytes, pieces_in_row(next)), CACHE_LINE_BYTES);
  Value *first = m_offset(
      b, next->pointer, m_add(b, m_mul(b, row, next->stride), m_with_int(b, OP_MUL, part, bytes)));
  for (int64_t at = 0; at < bytes; at += CACHE_LINE_BYTES)
    m_prefetch(b, m_offset_by(b, first, at), 2, false);
  // One more for a row that does not start on a line.
  m_prefetch(b, m_offset_by(b, first, bytes - 1), 2, false);
}

void prefetch_upcoming(const Product *p) {
  Builder *b = p->l->b;
  for (const Upcoming *next = p->upcoming; next < p->upcoming + p->upcoming_count; next++) {
    Value *from = m_read(b, next->done, ELEM_I64, 1, NULL);
    Value *to = m_binary(b, OP_MIN, m_add(b, from, next->pace), next->pieces);
    m_write(b, next->done, to, NULL);
    Nest loop = open_for(b, from, to, 1, 0, NULL);
    prefetch_piece(b, next, loop.counter);
    close_loop(b, &loop);
  }
}
