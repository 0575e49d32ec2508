// Covers a product with register tiles: bands of rows, each across several panels. Every shape of
// tile is code of its own, so there are few.
#include "backend/host/tiles/dot/product.h"

enum { MAX_HEIGHT = 8, MAX_VECTORS = 4, ROW_VECTORS = 8 };

// The columns `first..end` of panels that are `panel_width` wide, in tiles of `width`.
typedef struct Columns {
  Value *first, *end;
  int width, panel_width;
} Columns;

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

// One more row than is needed spares the code of a tile of one row.
Value *rows_read(const Product *p) {
  Builder *b = p->l->b;
  return p->m % 2 ? p->rows : m_with_int(b, OP_AND, m_with_int(b, OP_ADD, p->rows, 1), ~1);
}

// Tiles of one height, over the rows `first..end`.
typedef struct Bands {
  Value *first, *end;
  int height;
  bool reads_words;
} Bands;

static void multiply_bands(const Product *p, Bands bands, Columns columns, Pass *pass,
                           Point corner) {
  Builder *b = p->l->b;
  if (is_constant(bands.first) && is_int(bands.end, constant_int(bands.first))) return;
  Nest down = open_for(b, bands.first, bands.end, bands.height, 0, NULL);
  Nest across = open_for(b, columns.first, columns.end, columns.width, 0, NULL);
  Place place = {down.counter,  across.counter,      bands.height,
                 columns.width, columns.panel_width, bands.reads_words};
  multiply_tile(p, place, pass, corner);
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
  return m_mul(b, tiles, m_with_int(b, OP_CDIV, p->depth, words_in_stretch(p) * p->scheme.group));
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

void multiply_rows(Product *p, Pass *pass, Point corner) {
  Builder *b = p->l->b;
  int width = ROW_VECTORS * p->lanes, rest = (int)(p->n % width);
  Value *whole = m_index(b, p->n - rest), *end = m_binary(b, OP_MIN, p->columns, whole);
  Value *tiles = m_mul(b, p->rows, m_with_int(b, OP_CDIV, p->columns, width));
  pace_upcoming(p, m_mul(b, tiles, m_with_int(b, OP_CDIV, p->depth, words_in_stretch(p))));
  Bands rows = {m_index(b, 0), p->rows, 1, true};
  if (p->n > rest)
    multiply_bands(p, rows, (Columns){m_index(b, 0), end, width, width}, pass, corner);
  if (rest) multiply_bands(p, rows, (Columns){whole, p->columns, rest, rest}, pass, corner);
}
