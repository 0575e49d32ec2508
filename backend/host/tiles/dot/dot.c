// Chooses how to multiply. Register tiles over a packed right operand serve most shapes. With few
// rows packing would cost more than the product, so tiles of one row read the operand as it lies,
// or, if its columns are contiguous, the product is a plain reduction. At the edge of an array the
// count of rows is known only at run time, so two ways are emitted.
#include "backend/host/tiles/dot/dot.h"

#include "backend/host/tiles/dot/blocks.h"
#include "backend/host/tiles/dot/product.h"
#include "backend/host/tiles/loops/access.h"
#include "backend/host/tiles/loops/reduce.h"
#include "backend/host/tiles/loops/tile.h"
#include "backend/host/tiles/loops/write.h"
#include "backend/host/tiles/memory.h"

enum { THIN_COLUMNS = 2, MIN_ROW_VECTORS = 4, MIN_REDUCED_DEPTH = 64, MAX_EPILOGUE_WORK = 60 };

typedef struct Operands {
  const Op *op;
  Region left;
  Formula right;
} Operands;

static Region reduce_products(const Formula *result, const Region *left, const Formula *right) {
  Lowering *l = result->l;
  int rank = result->rank, row = rank - 2, column = rank - 1, inner = rank;
  Elem elem = dot_result_elem(left->elem);
  Formula f = formula_like(result);
  f.dims[f.rank++] = right->dims[row];
  Mapping to_left = identity_mapping(rank), to_right = identity_mapping(rank);
  to_left.steps[column][column] = to_right.steps[row][row] = 0;
  to_left.steps[column][inner] = to_right.steps[row][inner] = 1;
  int x = add_convert(&f, add_memory(&f, left, &to_left), elem);
  f.root = add_op(&f, OP_MUL, x, add_convert(&f, add_formula(&f, right, &to_right), elem));
  Region sums = new_buffer(l, formula_type(result, elem), l->now);
  reduce_formula(f, OP_ADD, 1U << inner, memory_term(&f, &sums, NULL));
  return sums;
}

// A copy that has its own terms.
static Formula copy_formula(const Formula *f) {
  Formula copy = *f;
  copy.terms.items = arena_copy(f->l->arena, f->terms.items, (size_t)f->terms.count, sizeof(Term));
  copy.terms.capacity = copy.terms.count;
  return copy;
}

static void write_with_sums(Formula f, const Region *sums, const Region *target) {
  replace_term(&f, f.dot, memory_term(&f, sums, NULL));
  write_formula(f, target);
}

// The first columns of the right operand, each as a run of neighbours.
static Formula gather_columns(const Formula *right, int64_t count) {
  int row = right->rank - 2, column = right->rank - 1;
  Formula columns = formula_like(right);
  columns.dims[column] = count;
  columns.root = add_formula(&columns, right, NULL);
  Type type = *formula_type(&columns, term_at(right, right->root)->elem);
  Region buffer = new_buffer(right->l, &type, right->l->now);
  buffer.strides[row] = m_index(right->l->b, 1);
  buffer.strides[column] = m_index(right->l->b, type.dims[row]);
  write_formula(columns, &buffer);
  return formula_of_region(right->l, &buffer);
}

static void write_reduced(Formula f, const Operands *operands, const Region *target) {
  VEC_EACH (tile, operands->op->args) fetch_operand(f.l, *tile);
  int64_t columns = f.dims[f.rank - 1];
  bool is_reread = columns <= THIN_COLUMNS && f.dims[f.rank - 2] > THIN_ROWS;
  Formula right = is_reread ? gather_columns(&operands->right, columns) : operands->right;
  Region sums = reduce_products(&f, &operands->left, &right);
  write_with_sums(f, &sums, target);
}

static Product describe(const Formula *f, const Operands *operands, bool is_packed) {
  Lowering *l = f->l;
  Builder *b = l->b;
  int row = f->rank - 2, column = f->rank - 1;
  Product p = {l, .m = f->dims[row], .k = operands->right.dims[row], .n = f->dims[column]};
  p.rows = f->needed[row] ? f->needed[row] : m_index(b, p.m);
  p.columns = f->needed[column] ? f->needed[column] : m_index(b, p.n);
  // Zero times infinity is not zero, so both sides must be padding.
  Value *left = nonzero_length(l, op_arg(operands->op, 0), column);
  Value *right = nonzero_length(l, op_arg(operands->op, 1), row);
  p.depth = left && right ? m_binary(b, OP_MAX, left, right) : m_index(b, p.k);
  Elem elem = operands->left.elem;
  p.scheme = is_packed ? choose_scheme(l->cpu, elem, p.k) : plain_scheme(elem);
  p.lanes = l->cpu->vector_bytes / elem_bytes(p.scheme.sum);
  if (p.scheme.group == 1) p.lanes = lanes_for(smaller(p.lanes, p.n));
  p.panel_width = choose_panel_width(l->cpu, p.lanes, p.n);
  return p;
}

static Value *batch_length(const Formula *f) {
  return f->needed[0] ? f->needed[0] : m_index(f->l->b, f->dims[0]);
}

static Region fetch_left(const Product *p, const Formula *f, const Operands *operands,
                         Value *rows) {
  const Value *tile = op_arg(operands->op, 0);
  if (!is_read_in_place(p->scheme, &operands->left)) {
    fetch_operand(p->l, tile);
    return operands->left;
  }
  Value *lengths[] = {batch_length(f), rows, depth_read(p)};
  return fetch_part(p->l, tile, &operands->left, lengths + COUNT_OF(lengths) - f->rank);
}

// The operands at one position of the batch.
typedef struct Matrices {
  Region left;
  Formula right, in_array; // what the step reads, and where that came from
  const Value *right_tile;
  AxisSet right_axes;
} Matrices;

static void multiply_packed(Product *p, const Matrices *x, Pass *pass, Point corner) {
  Lowering *l = p->l;
  p->left = prepare_left(l, p->scheme, &x->left, p->rows);
  // A block that was packed in this step will likely be packed in the next.
  add_upcoming(p, &x->in_array, pack_right(p, &x->right, x->right_tile, x->right_axes));
  // The register tiles themselves look ahead along rows.
  if (!is_int(p->left.strides[1], 1)) {
    Formula across = formula_of_region(l, &p->left);
    add_upcoming(p, &across, bool_constant(l->b->c, true));
  }
  multiply_tiles(p, pass, corner);
}

static void multiply_unpacked(Product *p, const Matrices *x, Pass *pass, Point corner) {
  Lowering *l = p->l;
  p->left = prepare_left(l, p->scheme, &x->left, p->rows);
  fetch_operand(l, x->right_tile);
  p->words = words_of(p->scheme, &x->right);
  add_upcoming(p, &x->in_array, bool_constant(l->b->c, true));
  multiply_rows(p, pass, corner);
}

static Formula one_of_batch(const Formula *all, Value *position) {
  Formula f = new_formula(all->l, 2, all->dims + 1);
  Mapping one = {.start = {position}, .steps = {[1] = {1, 0}, [2] = {0, 1}}};
  f.root = add_formula(&f, all, &one);
  return f;
}

static void write_tiled(Formula f, const Operands *operands, const Region *target, bool is_packed) {
  Lowering *l = f.l;
  Builder *b = l->b;
  Product p = describe(&f, operands, is_packed);
  Pass pass = new_pass(&f, memory_term(&f, target, NULL));
  pass.lane_axis = f.rank - 1;
  pass.lanes = p.lanes;
  Point corner = origin_of(&pass).items[0];
  const Value *tile = op_arg(operands->op, 1);
  Matrices x = {fetch_left(&p, &f, operands, is_packed ? rows_read(&p) : p.rows), operands->right,
                formula_in_array(tile, &operands->right), tile, needed_dependence(l, tile)};
  Nest batch = {0};
  if (f.rank == 3) {
    batch = open_loop(b, batch_length(&f), 1);
    narrow_region(l, &x.left, 0, batch.counter, m_index(b, 1), 1);
    drop_axis(&x.left, 0);
    x.right = one_of_batch(&x.right, batch.counter);
    x.in_array = one_of_batch(&x.in_array, batch.counter);
    x.right_axes = ON_INNER_LOOP;
    corner = move_point(&pass, corner, 0, batch.counter);
  }
  (is_packed ? multiply_packed : multiply_unpacked)(&p, &x, &pass, corner);
  if (f.rank == 3) close_loop(b, &batch);
}

// One row's tile needs several vectors of sums to keep busy.
static void write_thin(Formula f, const Operands *operands, const Region *target) {
  int64_t row_bytes = f.dims[f.rank - 1] * elem_bytes(term_at(&f, f.dot)->elem);
  if (row_bytes >= MIN_ROW_VECTORS * f.l->cpu->vector_bytes &&
      suits_tiles(&operands->right, MAX_WORK_IN_TILES))
    write_tiled(f, operands, target, false);
  else
    write_reduced(f, operands, target);
}

// Opens a branch that writes the product if no more than `few` positions of the axis are needed,
// and goes on in its `else`.
static Nest open_unless_thin(const Formula *f, int axis, int64_t few, const Operands *operands,
                             const Region *target) {
  Builder *b = f->l->b;
  Nest is_thin = open_if(b, m_with_int(b, OP_LE, f->needed[axis], few));
  Formula thin = copy_formula(f);
  thin.dims[axis] = few;
  write_thin(thin, operands, target);
  open_else(b, &is_thin, 0, NULL);
  return is_thin;
}

static void write_product(Formula f, const Operands *operands, const Region *target) {
  int row = f.rank - 2, column = f.rank - 1, open = 0;
  if (f.dims[row] <= THIN_ROWS || f.dims[column] <= THIN_COLUMNS) {
    write_thin(f, operands, target);
    return;
  }
  Nest branches[2];
  if (f.needed[row]) branches[open++] = open_unless_thin(&f, row, THIN_ROWS, operands, target);
  if (f.needed[column] && operands->right.dims[row] >= MIN_REDUCED_DEPTH)
    branches[open++] = open_unless_thin(&f, column, 1, operands, target);
  write_tiled(f, operands, target, true);
  while (open) close_loop(f.l->b, &branches[--open]);
}

static bool reads_storage(const Operands *operands, const Storage *storage) {
  if (!storage) return false;
  VEC_EACH (term, operands->right.terms) {
    if (term->storage == storage) return true;
  }
  return operands->left.storage == storage;
}

void write_dot(Formula f, const Region *target) {
  Lowering *l = f.l;
  Term dot = *term_at(&f, f.dot);
  Operands operands = {.op = dot.op, .left = tile_in_memory(l, op_arg(dot.op, 0))};
  operands.right = formula_of(l, op_arg(dot.op, 1), false);
  if (suits_tiles(&f, MAX_EPILOGUE_WORK) && is_int(target->strides[f.rank - 1], 1) &&
      !reads_storage(&operands, target->storage)) {
    write_product(f, &operands, target);
    return;
  }
  Formula bare = formula_like(&f);
  bare.root = bare.dot = add_term(&bare, dot);
  Region sums = new_buffer(l, formula_type(&f, dot.elem), l->now);
  write_product(bare, &operands, &sums);
  write_with_sums(f, &sums, target);
}
