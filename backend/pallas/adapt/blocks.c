// Edge blocks. Pallas leaves their overhang undefined, where Peak fills it with `pad`.
#include "backend/pallas/adapt/adapter.h"

// How a block lies along one axis of its array.
typedef struct Overlap {
  Value *index, *start, *length; // the last is the array's
  bool may_start_early, may_end_late;
} Overlap;

static bool is_ragged(const Value *length, int64_t block) {
  return !is_constant(length) || constant_int(length) % block || constant_int(length) == 0;
}

// With no `reach`, an `offset` block may hang over anywhere.
static Overlap *find_overlaps(Adapter *a, const Window *old, const Reach *reach) {
  Builder *b = &a->r.b;
  const Value *source = mapped(&a->r, old->source);
  Value **index = map_results(a, old);
  Overlap *overlaps = NEW_ARRAY(b->c->arena, Overlap, source->type->rank);
  for (int axis = 0; axis < source->type->rank; axis++) {
    Value *length = source->dims[axis];
    if (old->by_offset)
      overlaps[axis] = (Overlap){NULL, index[axis], length, !reach || reach->before[axis],
                                 !reach || reach->after[axis]};
    else
      overlaps[axis] =
          (Overlap){index[axis], build_with_int(b, OP_MUL, index[axis], old->block[axis]), length,
                    false, !old->whole && is_ragged(length, old->block[axis])};
  }
  return overlaps;
}

static Value *ends_late(Builder *b, const Overlap *overlap, int64_t block) {
  if (overlap->index)
    return build_binary(b, OP_EQ, overlap->index,
                        build_with_int(b, OP_DIV, overlap->length, block));
  return build_binary(b, OP_GT, overlap->start, build_with_int(b, OP_SUB, overlap->length, block));
}

static Value *hangs_over(Builder *b, const Window *old, const Overlap *overlaps) {
  Value *hangs = bool_constant(b->c, false);
  for (int axis = 0; axis < old->source->type->rank; axis++) {
    const Overlap *overlap = &overlaps[axis];
    if (overlap->may_start_early)
      hangs = build_binary(b, OP_OR, hangs, build_with_int(b, OP_LT, overlap->start, 0));
    if (overlap->may_end_late)
      hangs = build_binary(b, OP_OR, hangs, ends_late(b, overlap, old->block[axis]));
  }
  return hangs;
}

static Value *with_index(Builder *b, OpCode code, Value *tile, Value *index) {
  Value *word = build_convert(b, index, ELEM_I32);
  return build_binary(b, code, tile, build_broadcast(b, word, tile->type->rank, tile->type->dims));
}

static Value *both(Builder *b, Value *mask, Value *more) {
  return mask ? build_binary(b, OP_AND, mask, more) : more;
}

// NULL when the block never hangs over.
static Value *inside_mask(Builder *b, const Window *old, const Overlap *overlaps) {
  const Type *type = tile_type(b->c, ELEM_I32, old->view->type->rank, old->view->type->dims);
  Value *mask = NULL;
  for (int axis = 0, kept = 0; axis < old->source->type->rank; axis++) {
    const Overlap *overlap = &overlaps[axis];
    if (old->dropped[axis]) continue;
    Value *at = build_iota(b, type, kept++);
    if (!is_constant(overlap->start) || constant_int(overlap->start))
      at = with_index(b, OP_ADD, at, overlap->start);
    at->name = kept == type->rank ? "column" : kept == type->rank - 1 ? "row" : "position";
    if (overlap->may_start_early)
      mask = both(b, mask, with_index(b, OP_GE, at, index_constant(b->c, 0)));
    if (overlap->may_end_late) mask = both(b, mask, with_index(b, OP_LT, at, overlap->length));
  }
  if (mask) mask->name = "inside";
  return mask;
}

void pad_block(Adapter *a, const Window *old, const Reach *reach, Value *from, Value *to) {
  Builder *b = &a->r.b;
  if (element_count(to->type) == 0) return;
  Value *pad = constant(b->c, old->pad);
  if (element_count(old->source->type) == 0) {
    store_value(b, to, pad);
    return;
  }
  const Overlap *overlaps = find_overlaps(a, old, reach);
  Nest when = open_when(b, from == to ? hangs_over(b, old, overlaps) : bool_constant(b->c, true));
  Value *mask = inside_mask(b, old, overlaps), *block = build_load(b, from);
  if (mask)
    block = build_select(b, mask, block, build_broadcast(b, pad, to->type->rank, to->type->dims));
  store_value(b, to, block);
  close_when(b, &when);
}

// SMEM takes one scalar at a time.
static void fill(Builder *b, Value *view, Value *value) {
  if (view->type->space != SPACE_SMEM || view->type->rank == 0) {
    store_value(b, view, value);
    return;
  }
  Range ranges[MAX_RANK];
  for (int axis = 1; axis < view->type->rank; axis++) ranges[axis] = whole_range(b->c, view, axis);
  Nest loop = open_for(b, index_constant(b->c, 0), view->dims[0], 1, 0, NULL);
  ranges[0] = single_position(b->c, loop.counter);
  fill(b, slice_view(b, view, ranges), value);
  close_nest(b, &loop, 0, NULL);
}

static void copy_overlap(Adapter *a, const Window *old, const Overlap *overlaps, Value *buffer,
                         bool is_fetch) {
  Builder *b = &a->r.b;
  Range in_array[MAX_RANK], in_buffer[MAX_RANK];
  Value *has_any = bool_constant(b->c, element_count(old->source->type) != 0);
  for (int axis = 0; axis < old->source->type->rank; axis++) {
    const Overlap *overlap = &overlaps[axis];
    Value *skip = index_constant(b->c, 0), *stop = index_constant(b->c, old->block[axis]);
    if (overlap->may_start_early)
      skip = build_binary(b, OP_MAX, build_unary(b, OP_NEG, overlap->start), skip);
    if (overlap->may_end_late)
      stop =
          build_binary(b, OP_MIN, build_binary(b, OP_SUB, overlap->length, overlap->start), stop);
    Value *count = build_binary(b, OP_SUB, stop, skip);
    in_array[axis] = (Range){build_binary(b, OP_ADD, overlap->start, skip), count, 1};
    in_buffer[axis] = (Range){skip, count, 1};
    if (old->by_offset || old->source->type->dims[axis] == DYNAMIC)
      has_any = build_binary(b, OP_AND, has_any, build_with_int(b, OP_GT, count, 0));
  }
  Nest when = open_when(b, has_any);
  Value *ends[] = {slice_view(b, mapped(&a->r, old->source), in_array),
                   slice_view(b, buffer, in_buffer)};
  add_transfer(a, OP_COPY, VALUES(ends[!is_fetch], ends[is_fetch]));
  close_when(b, &when);
}

void fetch_block(Adapter *a, const Window *old, Value *buffer) {
  Builder *b = &a->r.b;
  const Overlap *overlaps = find_overlaps(a, old, NULL);
  Nest when = open_when(b, hangs_over(b, old, overlaps));
  fill(b, buffer, constant(b->c, old->pad));
  close_when(b, &when);
  copy_overlap(a, old, overlaps, buffer, true);
}

void write_block_back(Adapter *a, const Window *old, Value *buffer) {
  copy_overlap(a, old, find_overlaps(a, old, NULL), buffer, false);
}
