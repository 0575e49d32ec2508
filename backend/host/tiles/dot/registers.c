// The register tiles of a product. A tile keeps a few rows of one panel's sums in registers through
// the whole inner axis: each turn loads one row of the panel, and one element from each left row.
// Those rows stay in the first-level cache while the panels stream from the second.
#include "backend/host/tiles/dot/product.h"

#include "backend/host/tiles/loops/access.h"
#include "backend/host/tiles/loops/prefetch.h"

enum { UNROLL = 2, MAX_SUMS = 24 };

typedef struct Tile {
  const Product *p;
  int height, width, vectors, panel_width;
  Value *row, *column;
  Value *left, *next_left, *right;
  Pass *words; // if the tile evaluates them itself
  Point first_word;
  Value *sums[MAX_SUMS];
} Tile;

bool suits_tiles(const Formula *f, int most_work) {
  VEC_EACH (term, f->terms) {
    if (term->kind == TERM_MEMORY && access_cost(term->strides[f->rank - 1], term->elem, 1) > 1)
      return false;
  }
  return formula_work(f) <= most_work;
}

static Value *left_stride(const Product *p, int axis) {
  int64_t elements = axis == 1 ? p->scheme.group : 1;
  return m_with_int(p->l->b, OP_MUL, p->left.strides[axis], elements * elem_bytes(p->left.elem));
}

static Value *multiply_add(const Product *p, Value *sums, Value *left, Value *right) {
  Builder *b = p->l->b;
  Scheme scheme = p->scheme;
  if (scheme.group == 1) return m_fma(b, left, right, sums);
  return m_lane_dot(b, sums, m_reinterpret(b, left, scheme.left),
                    m_reinterpret(b, right, scheme.right));
}

// The lanes past the last column were never packed.
static Value *read_columns(const Tile *t, Value *row, int vector) {
  const Product *p = t->p;
  Builder *b = p->l->b;
  int first = vector * p->lanes;
  return m_read(b, m_offset_by(b, row, (int64_t)first * word_bytes(p)), p->scheme.sum, p->lanes,
                active_mask(b, p->lanes, (int)smaller(p->lanes, t->width - first)));
}

// Evaluates them, and packs them for the tiles that follow if there is a `row` to put them in.
static Value *fresh_columns(const Tile *t, Value *word, Value *row, int vector) {
  const Product *p = t->p;
  Builder *b = p->l->b;
  int64_t first = (int64_t)vector * p->lanes;
  Point point = move_point(t->words, t->first_word, 0, word);
  point = move_point(t->words, point, 1, m_index(b, first));
  point.active = (int)smaller(p->lanes, t->width - first);
  Value *words = m_splat(b, evaluate_term(t->words, point, p->words.root), p->lanes);
  if (row) m_write(b, m_offset_by(b, row, first * word_bytes(p)), words, NULL);
  return m_reinterpret(b, words, p->scheme.sum);
}

static void add_turn(Tile *t, Value *word) {
  const Product *p = t->p;
  Builder *b = p->l->b;
  int64_t row_bytes = packed_width(p, t->panel_width) * word_bytes(p);
  Value *right = t->right ? m_offset(b, t->right, m_with_int(b, OP_MUL, word, row_bytes)) : NULL;
  Value *columns[MAX_SUMS];
  for (int v = 0; v < t->vectors; v++)
    columns[v] = t->words ? fresh_columns(t, word, right, v) : read_columns(t, right, v);
  for (int r = 0; r < t->height; r++) {
    Value *row = m_offset(b, t->left, m_with_int(b, OP_MUL, left_stride(p, 0), r));
    Value *at = m_offset(b, row, m_mul(b, word, left_stride(p, 1)));
    Value *element = m_splat(b, m_read(b, at, p->scheme.sum, 1, NULL), p->lanes);
    Value **sums = &t->sums[(ptrdiff_t)r * t->vectors];
    for (int v = 0; v < t->vectors; v++) sums[v] = multiply_add(p, sums[v], element, columns[v]);
  }
}

static Nest open_sums_loop(Tile *t, Value *from, Value *to, int64_t step) {
  int count = t->height * t->vectors;
  Nest loop = open_for(t->p->l->b, from, to, step, count, t->sums);
  for (int i = 0; i < count; i++) t->sums[i] = loop.carried[i];
  return loop;
}

static void close_sums_loop(Tile *t, Nest *loop) {
  int count = t->height * t->vectors;
  Value **results = close_nest(t->p->l->b, loop, count, t->sums);
  for (int i = 0; i < count; i++) t->sums[i] = results[i];
}

static int64_t unroll_of(const Product *p) { return p->k / p->scheme.group % UNROLL ? 1 : UNROLL; }

int64_t words_in_stretch(const Product *p) { return CACHE_LINE_BYTES / word_bytes(p); }

Value *depth_read(const Product *p) {
  int64_t turn = unroll_of(p) * p->scheme.group;
  return m_with_int(p->l->b, OP_MUL, m_with_int(p->l->b, OP_CDIV, p->depth, turn), turn);
}

static void prefetch_left(const Tile *t, Value *word) {
  const Product *p = t->p;
  Builder *b = p->l->b;
  Value *first = m_offset(b, t->next_left, m_with_int(b, OP_MUL, word, word_bytes(p)));
  for (int r = 0; r < t->height; r++)
    m_prefetch(b, m_offset(b, first, m_with_int(b, OP_MUL, left_stride(p, 0), r)), 2, false);
}

// The inner axis goes in stretches of one cache line of the left rows, with prefetches between.
static void add_up(Tile *t) {
  const Product *p = t->p;
  Builder *b = p->l->b;
  int64_t words = p->k / p->scheme.group, unroll = unroll_of(p);
  int64_t stretch = t->next_left || p->upcoming_count ? words_in_stretch(p) : words;
  Value *end = m_with_int(b, OP_CDIV, p->depth, p->scheme.group);
  Nest outer = open_sums_loop(t, m_index(b, 0), end, stretch);
  if (t->next_left) prefetch_left(t, outer.counter);
  prefetch_upcoming(p);
  Value *stop = m_binary(b, OP_MIN, m_with_int(b, OP_ADD, outer.counter, stretch), end);
  Nest inner = open_sums_loop(t, outer.counter, stop, unroll);
  for (int i = 0; i < unroll; i++) add_turn(t, m_with_int(b, OP_ADD, inner.counter, i));
  close_sums_loop(t, &inner);
  close_sums_loop(t, &outer);
}

static void write_sums(const Tile *t, Pass *pass, Point corner) {
  Builder *b = pass->l->b;
  int row_axis = pass->lane_axis - 1;
  for (int r = 0; r < t->height; r++) {
    Point row = move_point(pass, corner, row_axis, m_index(b, r));
    hoist(pass, (Points){&row, 1, .open = 1U << pass->lane_axis});
    for (int v = 0; v < t->vectors; v++) {
      int first = v * pass->lanes;
      Point point = move_point(pass, row, pass->lane_axis, m_index(b, first));
      point.active = (int)smaller(pass->lanes, t->width - first);
      point.values[pass->f->dot] = t->sums[r * t->vectors + v];
      write_target(pass, point, evaluate_term(pass, point, pass->f->root));
    }
  }
}

// The rows of the tile below; for the last, the first rows of the next step's block.
static Value *find_next_left(const Tile *t) {
  const Product *p = t->p;
  Builder *b = p->l->b;
  const Storage *storage = p->left.storage;
  if (!p->packed || !storage || !storage->ahead || !is_int(p->left.strides[1], 1)) return NULL;
  Value *below = m_offset(b, t->left, m_with_int(b, OP_MUL, left_stride(p, 0), t->height));
  Value *is_last = m_binary(b, OP_GT, m_with_int(b, OP_ADD, t->row, 2L * t->height), p->rows);
  return m_select(b, is_last, m_offset(b, p->left.pointer, storage->ahead), below);
}

// The caller's arrays, unlike the thread's buffers, are often in no cache.
static void prefetch_target(const Tile *t, Pass *pass, Point corner) {
  Builder *b = pass->l->b;
  const Term *target = term_at(pass->f, pass->target);
  if (!target->storage || target->storage->bytes) return;
  int64_t bytes = (int64_t)t->width * elem_bytes(target->elem);
  for (int r = 0; r < t->height; r++) {
    Value *row = m_offset(b, corner.at[pass->target],
                          m_with_int(b, OP_MUL, target->strides[pass->lane_axis - 1], r));
    for (int64_t at = 0; at < bytes; at += CACHE_LINE_BYTES)
      m_prefetch(b, m_offset_by(b, row, at), 2, false);
  }
}

static Value *find_packed(const Tile *t) {
  const Product *p = t->p;
  Builder *b = p->l->b;
  Value *within =
      t->width == t->panel_width ? m_index(b, 0) : m_with_int(b, OP_MOD, t->column, t->panel_width);
  Value *panel = m_with_int(b, OP_MUL, m_sub(b, t->column, within), p->k / p->scheme.group);
  return m_element(b, p->packed, p->scheme.sum, m_add(b, panel, within));
}

void multiply_tile(const Product *p, Place place, Pass *pass, Point corner) {
  Builder *b = p->l->b;
  Tile t = {p,
            place.height,
            place.width,
            (int)divide_up(place.width, p->lanes),
            place.panel_width,
            place.row,
            .column = place.column};
  t.left = m_offset(b, p->left.pointer, m_mul(b, t.row, left_stride(p, 0)));
  t.next_left = find_next_left(&t);
  if (p->packed) t.right = find_packed(&t);
  Pass words = {p->l, &p->words, NO_TERM, .lane_axis = 1, .lanes = p->lanes};
  if (place.reads_words) {
    t.words = &words;
    t.first_word = move_point(&words, origin_of(&words).items[0], 1, t.column);
  }
  for (int i = 0; i < t.height * t.vectors; i++)
    t.sums[i] =
        p->column_starts
            ? read_columns(&t, m_element(b, p->column_starts, ELEM_I32, t.column), i % t.vectors)
            : m_zero(b, p->scheme.sum, p->lanes);
  corner = move_point(pass, corner, pass->lane_axis - 1, t.row);
  corner = move_point(pass, corner, pass->lane_axis, t.column);
  prefetch_target(&t, pass, corner);
  add_up(&t);
  write_sums(&t, pass, corner);
}
