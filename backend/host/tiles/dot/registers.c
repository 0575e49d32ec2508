// The register tiles of a product. A tile keeps a few rows of one panel's sums in registers through
// the whole inner axis: each turn loads one row of the panel, and one element from each left row.
// Those rows stay in the first-level cache while the panels stream from the second.
#include "backend/host/tiles/dot/product.h"

#include "backend/host/tiles/loops/access.h"
#include "backend/host/tiles/loops/prefetch.h"

enum { MAX_HEIGHT = 8, MAX_VECTORS = 4, MAX_SUMS = MAX_HEIGHT * MAX_VECTORS };
enum { UNROLL = 2 };

// The columns `first..end` of panels that are `panel_width` wide, in tiles of `width`.
typedef struct Columns {
  Value *first, *end;
  int width, panel_width;
} Columns;

typedef struct Tile {
  const Product *p;
  int height, width, vectors, panel_width;
  Value *row, *column;
  Value *left, *next_left, *right;
  Pass *packing; // over the words, if this tile is the one to pack them
  Point first_word;
  Value *sums[MAX_SUMS];
} Tile;

static int widest_panel(const Cpu *cpu) { return cpu->vector_registers >= 32 ? MAX_VECTORS : 2; }

int choose_panel_width(const Cpu *cpu, int lanes, int64_t n) {
  int64_t vectors = divide_up(n, lanes), most = widest_panel(cpu);
  bool by_threes = most == MAX_VECTORS && vectors % most != 0 && vectors % 3 == 0;
  return lanes * (int)(by_threes ? 3 : smaller(vectors, most));
}

// A quarter of the registers is left for the operands.
static int tallest_tile(const Product *p, int width) {
  int64_t sums = p->l->cpu->vector_registers * 3 / 4;
  return (int)smaller(smaller(sums / divide_up(width, p->lanes), MAX_HEIGHT), p->m);
}

bool suits_tiles(const Formula *f, int most_work) {
  VEC_EACH (term, f->terms) {
    if (term->kind == TERM_MEMORY && access_cost(term->strides[f->rank - 1], term->elem, 1) > 1)
      return false;
  }
  return formula_work(f) <= most_work;
}

static int word_bytes(const Product *p) { return elem_bytes(p->scheme.sum); }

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

static Value *pack_columns(const Tile *t, Value *word, Value *row, int vector) {
  const Product *p = t->p;
  Builder *b = p->l->b;
  Point point = move_point(t->packing, t->first_word, 0, word);
  point = move_point(t->packing, point, 1, m_index(b, (int64_t)vector * p->lanes));
  Value *words = m_splat(b, evaluate_term(t->packing, point, p->words.root), p->lanes);
  m_write(b, m_offset_by(b, row, (int64_t)vector * p->lanes * word_bytes(p)), words, NULL);
  return m_reinterpret(b, words, p->scheme.sum);
}

static void add_turn(Tile *t, Value *word) {
  const Product *p = t->p;
  Builder *b = p->l->b;
  int64_t row_bytes = packed_width(p, t->panel_width) * word_bytes(p);
  Value *right = m_offset(b, t->right, m_with_int(b, OP_MUL, word, row_bytes));
  Value *columns[MAX_VECTORS];
  for (int v = 0; v < t->vectors; v++)
    columns[v] = t->packing ? pack_columns(t, word, right, v) : read_columns(t, right, v);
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

static int64_t words_in_line(const Product *p) { return CACHE_LINE_BYTES / word_bytes(p); }

static int64_t unroll_of(const Product *p) { return p->k / p->scheme.group % UNROLL ? 1 : UNROLL; }

Value *depth_read(const Product *p) {
  int64_t turn = unroll_of(p) * p->scheme.group;
  return m_with_int(p->l->b, OP_MUL, m_with_int(p->l->b, OP_CDIV, p->depth, turn), turn);
}

// One more row than is needed spares the code of a tile of one row.
Value *rows_read(const Product *p) {
  Builder *b = p->l->b;
  return p->m % 2 ? p->rows : m_with_int(b, OP_AND, m_with_int(b, OP_ADD, p->rows, 1), ~1);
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
  int64_t stretch = t->next_left || p->upcoming_count ? words_in_line(p) : words;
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
  if (!storage || !storage->ahead || !is_int(p->left.strides[1], 1)) return NULL;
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

static void multiply_tile(Tile t, Pass *pass, Point corner) {
  const Product *p = t.p;
  Builder *b = p->l->b;
  t.left = m_offset(b, p->left.pointer, m_mul(b, t.row, left_stride(p, 0)));
  t.next_left = find_next_left(&t);
  Value *within =
      t.width == t.panel_width ? m_index(b, 0) : m_with_int(b, OP_MOD, t.column, t.panel_width);
  Value *panel = m_with_int(b, OP_MUL, m_sub(b, t.column, within), p->k / p->scheme.group);
  t.right = m_element(b, p->packed, p->scheme.sum, m_add(b, panel, within));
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

// Tiles of one height, over the rows `first..end`.
typedef struct Bands {
  Value *first, *end;
  int height;
  bool packs;
} Bands;

static void multiply_bands(const Product *p, Bands bands, Columns columns, Pass *pass,
                           Point corner) {
  Builder *b = p->l->b;
  if (is_constant(bands.first) && is_int(bands.end, constant_int(bands.first))) return;
  Nest down = open_for(b, bands.first, bands.end, bands.height, 0, NULL);
  Nest across = open_for(b, columns.first, columns.end, columns.width, 0, NULL);
  Tile tile = {p,
               bands.height,
               columns.width,
               (int)divide_up(columns.width, p->lanes),
               columns.panel_width,
               .row = down.counter,
               .column = across.counter};
  Pass packing = {p->l, &p->words, NO_TERM, .lane_axis = 1, .lanes = p->lanes};
  if (bands.packs) {
    tile.packing = &packing;
    tile.first_word = move_point(&packing, origin_of(&packing).items[0], 1, tile.column);
  }
  multiply_tile(tile, pass, corner);
  close_loop(b, &across);
  close_loop(b, &down);
}

// The height of the tiles that follow the tallest. Two rows hardly keep the multipliers busy, and
// sixes and fours make up any even count past two.
static int second_height(const Product *p, int tallest) {
  return tallest == 6 && p->m % 2 == 0 ? 4 : 2;
}

static Value *end_of_tallest(const Product *p, int tallest) {
  Builder *b = p->l->b;
  Value *rows = rows_read(p), *rest = m_with_int(b, OP_MOD, rows, tallest);
  if (second_height(p, tallest) == 4)
    rest = m_select(b, m_with_int(b, OP_EQ, rest, 2), m_index(b, 8), rest);
  return m_sub(b, rows, rest);
}

Value *has_whole_band(const Product *p) {
  Builder *b = p->l->b;
  Value *is_whole = m_binary(b, OP_AND, m_with_int(b, OP_GE, p->depth, p->k),
                             m_with_int(b, OP_GE, p->columns, p->n));
  Value *tall_rows = end_of_tallest(p, tallest_tile(p, p->panel_width));
  return m_binary(b, OP_AND, is_whole, m_with_int(b, OP_GT, tall_rows, 0));
}

static void multiply_columns(const Product *p, Columns columns, Pass *pass, Point corner) {
  Builder *b = p->l->b;
  int tallest = tallest_tile(p, columns.width), second = second_height(p, tallest);
  Value *top = m_index(b, 0), *rows = rows_read(p), *tall_end = end_of_tallest(p, tallest);
  Value *packed = columns.width == p->panel_width
                      ? m_select(b, p->packs_in_tiles, m_index(b, tallest), top)
                      : top;
  multiply_bands(p, (Bands){top, packed, tallest, true}, columns, pass, corner);
  multiply_bands(p, (Bands){packed, tall_end, tallest, false}, columns, pass, corner);
  bool has_odd_row = p->m % 2 || tallest % 2;
  Value *pairs_end =
      has_odd_row ? m_sub(b, rows, m_with_int(b, OP_MOD, m_sub(b, rows, tall_end), 2)) : rows;
  multiply_bands(p, (Bands){tall_end, pairs_end, second, false}, columns, pass, corner);
  if (has_odd_row) multiply_bands(p, (Bands){pairs_end, rows, 1, false}, columns, pass, corner);
}

// All rows go over as many panels as stay in the second-level cache before the next ones.
static void multiply_panels(const Product *p, Value *end, Pass *pass, Point corner) {
  Builder *b = p->l->b;
  int width = p->panel_width;
  int64_t panel_bytes = p->k / p->scheme.group * width * word_bytes(p);
  int64_t together = larger(1, p->l->cpu->l2_bytes / 2 / panel_bytes) * width;
  Nest group = open_loop(b, end, together);
  Value *stop = m_binary(b, OP_MIN, m_with_int(b, OP_ADD, group.counter, together), end);
  multiply_columns(p, (Columns){group.counter, stop, width, width}, pass, corner);
  close_loop(b, &group);
}

// At an edge, the part of a panel that is needed goes a vector at a time.
static void multiply_needed_panels(const Product *p, Value *end, Pass *pass, Point corner) {
  Builder *b = p->l->b;
  Value *vectors_end = m_with_int(b, OP_MUL, m_with_int(b, OP_CDIV, end, p->lanes), p->lanes);
  Value *panels_end = m_sub(b, vectors_end, m_with_int(b, OP_MOD, vectors_end, p->panel_width));
  multiply_panels(p, panels_end, pass, corner);
  Nest some = open_if(b, m_binary(b, OP_LT, panels_end, end));
  multiply_columns(p, (Columns){panels_end, end, p->lanes, p->panel_width}, pass, corner);
  close_loop(b, &some);
}

static Value *count_stretches(const Product *p) {
  Builder *b = p->l->b;
  Value *bands = m_with_int(b, OP_CDIV, p->rows, tallest_tile(p, p->panel_width));
  Value *tiles = m_mul(b, bands, m_with_int(b, OP_CDIV, p->columns, p->panel_width));
  return m_mul(b, tiles, m_with_int(b, OP_CDIV, p->depth, words_in_line(p) * p->scheme.group));
}

void multiply_tiles(Product *p, Pass *pass, Point corner) {
  Builder *b = p->l->b;
  pace_upcoming(p, count_stretches(p));
  int64_t whole = p->n / p->panel_width * p->panel_width;
  int rest = (int)(p->n - whole);
  Value *end = m_with_int(b, OP_MIN, p->columns, whole);
  if (whole && !is_constant(end) && p->panel_width > p->lanes)
    multiply_needed_panels(p, end, pass, corner);
  else if (whole)
    multiply_panels(p, end, pass, corner);
  if (rest) multiply_columns(p, (Columns){m_index(b, whole), p->columns, rest, rest}, pass, corner);
}
