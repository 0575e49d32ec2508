// Lays out the operands of a product. The right one is copied into panels that a register tile
// reads from end to end; whatever computes it, transposes and conversions included, fuses into that
// copy. The left one is read an element at a time, so it mostly stays where it is.
#include "backend/host/tiles/dot/product.h"

#include "backend/host/tiles/dot/blocks.h"
#include "backend/host/tiles/keep.h"
#include "backend/host/tiles/loops/reduce.h"
#include "backend/host/tiles/loops/write.h"
#include "backend/host/tiles/memory.h"

Scheme plain_scheme(Elem elem) {
  Elem sum = dot_result_elem(elem);
  return (Scheme){sum, sum, sum, 1, false};
}

Scheme choose_scheme(const Cpu *cpu, Elem elem, int64_t k) {
  Elem sum = dot_result_elem(elem);
  bool fits_i16 = elem == ELEM_I8 || elem == ELEM_U8 || elem == ELEM_I16;
  if (elem == ELEM_BF16 && cpu->has_bf16_dot && k % 2 == 0)
    return (Scheme){elem, elem, sum, 2, false};
  if (elem == ELEM_I8 && cpu->has_i8_dot && k % 4 == 0)
    return (Scheme){ELEM_U8, elem, sum, 4, true};
  if (fits_i16 && cpu->has_i16_dot && k % 2 == 0)
    return (Scheme){ELEM_I16, ELEM_I16, sum, 2, false};
  return plain_scheme(elem);
}

bool is_read_in_place(Scheme scheme, const Region *left) {
  bool is_along_rows = is_int(left->strides[left->rank - 1], 1);
  return left->elem == scheme.left && (scheme.group == 1 || is_along_rows);
}

Region prepare_left(Lowering *l, Scheme scheme, const Region *left, Value *needed_rows) {
  if (is_read_in_place(scheme, left)) return *left;
  Formula f = formula_of_region(l, left);
  f.needed[0] = needed_rows;
  f.root = add_convert(&f, f.root, scheme.left);
  if (scheme.is_biased) f.root = add_with_int(&f, OP_ADD, f.root, LEFT_BIAS);
  return write_to_buffer(f);
}

Formula words_of(Scheme scheme, const Formula *right) {
  Formula f = new_formula(right->l, 2, (int64_t[]){right->dims[0] / scheme.group, right->dims[1]});
  f.needed[1] = right->needed[1];
  Mapping rows = identity_mapping(2);
  rows.steps[0][0] = scheme.group;
  const Term *root = term_at(right, right->root);
  int bytes = elem_bytes(scheme.right);
  if (scheme.group == 1) {
    f.root = add_convert(&f, add_formula(&f, right, NULL), scheme.sum);
  } else if (is_plain_memory(root) && root->elem == scheme.right &&
             is_int(root->strides[0], bytes)) {
    f.root = add_formula(&f, right, &rows);
    term_at(&f, f.root)->elem = ELEM_U32;
  } else {
    for (int part = 0; part < scheme.group; part++) {
      rows.start[0] = m_index(f.l->b, part);
      int bits = add_convert(&f, add_formula(&f, right, &rows), scheme.right);
      bits = add_convert(&f, add_bitcast(&f, bits, unsigned_elem(bytes)), ELEM_U32);
      bits = add_with_int(&f, OP_SHL, bits, (int64_t)part * 8 * bytes);
      f.root = part ? add_op(&f, OP_OR, f.root, bits) : bits;
    }
  }
  return f;
}

// Its order of axes reads the source row by row.
static void pack_panels(const Product *p, const Formula *words, int64_t first, int64_t panels,
                        int64_t width) {
  Builder *b = p->l->b;
  if (!panels || !width) return;
  int64_t depth = words->dims[0], stride = packed_width(p, width);
  Formula f = new_formula(p->l, 3, (int64_t[]){depth, panels, width});
  if (words->needed[1] && panels > 1) f.needed[1] = m_with_int(b, OP_CDIV, words->needed[1], width);
  Mapping split = {.start = {NULL, m_index(b, first)}, .steps = {{1, 0, 0}, {0, width, 1}}};
  f.root = add_formula(&f, words, &split);
  // The register tiles do the prefetching, where there is time for it.
  VEC_EACH (term, f.terms) {
    if (is_plain_memory(term)) term->storage = NULL;
  }
  Elem elem = term_at(&f, f.root)->elem;
  Region target = {m_element(b, p->packed, elem, m_index(b, first * depth)), elem, 3,
                   .strides = {m_index(b, stride), m_index(b, depth * stride), m_index(b, 1)}};
  write_formula(f, &target);
}

static void sum_biases(const Product *p, const Formula *right) {
  Builder *b = p->l->b;
  Formula f = new_formula(p->l, 2, right->dims);
  int element = add_convert(&f, add_formula(&f, right, NULL), ELEM_I32);
  f.root = add_with_int(&f, OP_MUL, element, -LEFT_BIAS);
  Region starts = {p->column_starts, ELEM_I32, 2, .strides = {m_index(b, 0), m_index(b, 1)}};
  reduce_formula(f, OP_ADD, 1, memory_term(&f, &starts, NULL));
}

Value *pack_right(Product *p, const Formula *right, const Value *tile, AxisSet axes) {
  Lowering *l = p->l;
  int64_t row_bytes = packed_width(p, p->n) * elem_bytes(p->scheme.sum);
  int64_t bytes = p->k / p->scheme.group * row_bytes, whole = p->n / p->panel_width;
  Kept kept = find_kept(l, axes, bytes + (p->scheme.is_biased ? row_bytes : 0), l->now);
  p->packed = kept.pointer;
  if (p->scheme.is_biased) p->column_starts = m_offset_by(l->b, p->packed, bytes);
  p->words = words_of(p->scheme, right);
  p->packs_in_tiles = whole && suits_tiles(&p->words, MAX_WORK_IN_TILES)
                          ? m_binary(l->b, OP_AND, kept.is_stale, has_whole_band(p))
                          : bool_constant(l->b->c, false);
  Nest work = open_if(l->b, kept.is_stale);
  fetch_operand(l, tile);
  Nest apart = open_if(l->b, build_unary(l->b, OP_NOT, p->packs_in_tiles));
  pack_panels(p, &p->words, 0, whole, p->panel_width);
  close_loop(l->b, &apart);
  pack_panels(p, &p->words, whole * p->panel_width, 1, p->n % p->panel_width);
  if (p->scheme.is_biased) sum_biases(p, right);
  close_loop(l->b, &work);
  return kept.is_stale;
}
