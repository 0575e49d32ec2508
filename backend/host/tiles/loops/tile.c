// Puts tiles into memory. Terms go through a formula; the operations that put a tile together from
// parts write each part where it belongs.
#include "backend/host/tiles/loops/tile.h"

#include "backend/host/tiles/keep.h"
#include "backend/host/tiles/loops/reduce.h"
#include "backend/host/tiles/loops/write.h"
#include "backend/host/tiles/memory.h"

static Region part_of(Lowering *l, Region whole, int axis, int64_t start, int64_t count,
                      int64_t step) {
  narrow_region(l, &whole, axis, m_index(l->b, start), m_index(l->b, count), step);
  return whole;
}

static void compute_concat(Lowering *l, const Op *op, const Region *target) {
  int axis = (int)op_int(op, 0);
  int64_t start = 0;
  VEC_EACH (part, op->args) {
    int64_t length = (*part)->type->dims[axis];
    Region place = part_of(l, *target, axis, start, length, 1);
    store_tile(l, *part, &place);
    start += length;
  }
}

static void compute_repeat(Lowering *l, const Op *op, const Region *target) {
  int axis = (int)op_int(op, 0);
  Value *length = m_index(l->b, op_arg(op, 0)->type->dims[axis]);
  Nest loop = open_loop(l->b, target->dims[axis], constant_int(length));
  Region place = *target;
  narrow_region(l, &place, axis, loop.counter, length, 1);
  store_tile(l, op_arg(op, 0), &place);
  close_loop(l->b, &loop);
}

// By a constant shift: two parts change places.
static void compute_roll(Lowering *l, const Op *op, const Region *target) {
  int axis = (int)op_int(op, 0);
  Formula source = formula_of(l, op_arg(op, 0), false);
  int64_t length = source.dims[axis];
  int64_t shift = (constant_int(op_arg(op, 1)) % length + length) % length;
  const struct {
    int64_t from, to, count;
  } parts[] = {{length - shift, 0, shift}, {0, shift, length - shift}};
  for (int i = shift == 0; i < COUNT_OF(parts); i++) {
    Formula f = formula_like(&source);
    f.dims[axis] = parts[i].count;
    Mapping moved = identity_mapping(f.rank);
    moved.start[axis] = m_index(l->b, parts[i].from);
    f.root = add_formula(&f, &source, &moved);
    Region place = part_of(l, *target, axis, parts[i].to, parts[i].count, 1);
    write_formula(f, &place);
  }
}

static void join_rows(const Formula *narrow, int parts, const Type *type, const Region *target) {
  Formula f = new_formula(narrow->l, type->rank, type->dims);
  int axis = type->rank - 2, wide = elem_bytes(type->elem), bits = 8 * wide / parts;
  for (int part = 0; part < parts; part++) {
    Mapping rows = identity_mapping(type->rank);
    rows.start[axis] = m_index(f.l->b, part);
    rows.steps[axis][axis] = parts;
    int row = add_bitcast(&f, add_formula(&f, narrow, &rows), unsigned_elem(wide / parts));
    row = add_with_int(&f, OP_SHL, add_convert(&f, row, unsigned_elem(wide)), (int64_t)part * bits);
    f.root = part ? add_op(&f, OP_OR, f.root, row) : row;
  }
  f.root = add_bitcast(&f, f.root, type->elem);
  write_formula(f, target);
}

static void split_rows(const Formula *wide, int parts, const Region *target) {
  int axis = wide->rank - 2, narrow = elem_bytes(target->elem);
  for (int part = 0; part < parts; part++) {
    Formula f = formula_like(wide);
    int row = add_bitcast(&f, add_formula(&f, wide, NULL), unsigned_elem(narrow * parts));
    row = add_with_int(&f, OP_SHR, row, (int64_t)part * 8 * narrow);
    f.root = add_bitcast(&f, add_convert(&f, row, unsigned_elem(narrow)), target->elem);
    Region rows = part_of(f.l, *target, axis, part, wide->dims[axis], parts);
    write_formula(f, &rows);
  }
}

static void compute_repack(Lowering *l, const Op *op, const Region *target) {
  Formula source = formula_of(l, op_arg(op, 0), false);
  int from = elem_bytes(op_arg(op, 0)->type->elem), to = elem_bytes(target->elem);
  if (from < to)
    join_rows(&source, to / from, op_result(op)->type, target);
  else
    split_rows(&source, from / to, target);
}

static void insert_part(Lowering *l, const Op *op, Region place) {
  slice_region(l, op, &place);
  store_tile(l, VEC_LAST(op->args), &place);
}

// Only for a dense target.
static void compute_reshape(Lowering *l, const Op *op, const Region *target) {
  Region place = region_at(l, target->pointer, op_arg(op, 0)->type);
  store_tile(l, op_arg(op, 0), &place);
}

void compute_op(Lowering *l, const Op *op, const Region *target) {
  if (is_term(op)) {
    write_formula(formula_of_op(l, op), target);
    return;
  }
  switch (op->code) {
  case OP_CONCAT: compute_concat(l, op, target); break;
  case OP_ROLL: compute_roll(l, op, target); break;
  case OP_REPEAT: compute_repeat(l, op, target); break;
  case OP_REPACK: compute_repack(l, op, target); break;
  case OP_RESHAPE: compute_reshape(l, op, target); break;
  case OP_CUMSUM: compute_cumsum(l, op, target); break;
  case OP_INSERT:
    store_tile(l, op_arg(op, 0), target);
    insert_part(l, op, *target);
    break;
  default: compute_reduction(l, op, target); break;
  }
}

void store_tile(Lowering *l, const Value *tile, const Region *target) {
  bool unread = target->storage && target->storage->write_only;
  if (!is_tile(tile))
    m_write(l->b, target->pointer, lowered_scalar(l, tile), NULL);
  else if (unread && usage_of(l, tile)->deferred)
    compute_op(l, tile->op, target);
  else
    write_formula(formula_of(l, tile, true), target);
}

Region copy_to_buffer(Lowering *l, const Value *tile, int until) {
  Region buffer = new_buffer(l, tile->type, until);
  if (usage_of(l, tile)->deferred)
    compute_op(l, tile->op, &buffer);
  else
    store_tile(l, tile, &buffer);
  return buffer;
}

static Region formula_in_memory(const Formula *f) {
  Lowering *l = f->l;
  const Term *root = term_at(f, f->root);
  if (!is_plain_memory(root)) return write_to_buffer(*f);
  Region region = region_at(l, root->base, formula_type(f, root->elem));
  region.storage = root->storage;
  for (int axis = 0; axis < f->rank; axis++)
    region.strides[axis] = m_with_int(l->b, OP_DIV, root->strides[axis], elem_bytes(root->elem));
  return region;
}

Region tile_in_memory(Lowering *l, const Value *tile) {
  Formula f = formula_of(l, tile, true);
  return formula_in_memory(&f);
}

static void compute_kept(Lowering *l, const Op *op, int until) {
  const Value *tile = op_result(op);
  Kept kept = find_kept(l, needed_dependence(l, tile), tile_bytes(tile->type), until);
  Region region = region_at(l, kept.pointer, tile->type);
  Nest work = open_if(l->b, kept.is_stale);
  compute_op(l, op, &region);
  close_loop(l->b, &work);
  bind_region(l, tile, region);
}

void lower_tile_op(Lowering *l, const Op *op) {
  const Value *tile = op_result(op);
  int until = usage_of(l, tile)->last_read;
  if (l->plan->reuse.kept[tile->id]) {
    compute_kept(l, op, until);
    return;
  }
  bool in_place = op->code == OP_INSERT || op->code == OP_RESHAPE;
  const Region *old = in_place ? take_over(l, op_arg(op, 0), l->now, until) : NULL;
  Region buffer = old ? region_at(l, old->pointer, tile->type) : new_buffer(l, tile->type, until);
  if (old) buffer.storage = old->storage;
  if (!old) compute_op(l, op, &buffer);
  if (old && op->code == OP_INSERT) insert_part(l, op, buffer);
  bind_buffer(l, tile, buffer);
}
