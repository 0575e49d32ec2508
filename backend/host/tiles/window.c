// Where a block is, whether it is at an edge, and what the step's loops may assume of it.
#include "backend/host/tiles/window.h"

#include "backend/host/tiles/dot/blocks.h"
#include "backend/host/tiles/memory.h"
#include "backend/host/tiles/statements.h"

enum { NO_BLOCK = INT32_MIN };

static int rank_of(const OpenWindow *open) { return open->source.rank; }

static Value *held_start(Lowering *l, const OpenWindow *open, int axis) {
  return m_element(l->b, open->held, ELEM_I64, m_index(l->b, axis));
}

// An output that would fill much of the last cache is not going to be read from there.
static Value *is_worth_streaming(Lowering *l, const Region *array) {
  Builder *b = l->b;
  Value *elements = m_mul(b, array->dims[0], array->strides[0]);
  Value *is_large = m_with_int(b, OP_GE, elements, l->cpu->l3_bytes / 2 / elem_bytes(array->elem));
  return is_int(is_large, false) ? NULL : is_large;
}

OpenWindow prepare_window(Lowering *l, const Window *window, const Op *grid, bool always_buffered) {
  OpenWindow open = {window, grid->code == OP_GRID, always_buffered,
                     .source = *l->values[window->source->id].region,
                     .storage = NEW(l->arena, Storage)};
  bool needs_buffer = always_buffered;
  Type block = {.elem = open.source.elem, .rank = rank_of(&open)};
  for (int axis = 0; axis < block.rank; axis++) {
    block.dims[axis] = window->block[axis];
    needs_buffer |= may_overhang(window, axis);
  }
  if (needs_buffer && element_count(&block) > 0) {
    int until = span_of(&l->plan->fusion, grid).end;
    open.buffer = new_buffer(l, &block, until);
    open.held = storage_pointer(l, take_memory(l, (int64_t)MAX_RANK * elem_bytes(ELEM_I64), until));
  }
  open.is_lazy = open.buffer.pointer && window->mode == MODE_IN && !always_buffered &&
                 !window->by_offset && only_feeds_dots(l, grid, window);
  open.storage->write_only = !usage_of(l, window->view)->is_read;
  return open;
}

void forget_block(Lowering *l, const OpenWindow *open) {
  if (open->buffer.pointer && open->window->mode & MODE_IN)
    m_write(l->b, held_start(l, open, 0), m_index(l->b, NO_BLOCK), NULL);
}

static void check_index(Lowering *l, const OpenWindow *open, int axis, Value *index) {
  Builder *b = l->b;
  Value *blocks = m_with_int(b, OP_CDIV, open->source.dims[axis], open->window->block[axis]);
  Value *limit = build_convert(b, m_with_int(b, OP_MAX, blocks, 1), ELEM_U64);
  const char *message =
      arena_printf(b->c->arena, "block index {} is outside `%s`, which has {} blocks along axis %d",
                   open->window->name, axis);
  fail_bounds(l, m_binary(b, OP_GE, build_convert(b, index, ELEM_U64), limit), message,
              VALUES(index, blocks));
}

// Runs the map, and gives the bytes from the source's first element to the block's.
static Value *locate(Lowering *l, const OpenWindow *open, Value **starts) {
  Builder *b = l->b;
  const Window *window = open->window;
  lower_block(l, window->map);
  b->loc = window->loc;
  Value *elements = m_index(b, 0);
  for (int axis = 0; axis < rank_of(open); axis++) {
    Value *index = lowered_scalar(l, window->map->results.items[axis]);
    starts[axis] = index;
    if (is_int(index, 0)) continue;
    // A block that is far outside is all padding, as one that is just outside is.
    if (window->by_offset) {
      starts[axis] =
          clamp_index(b, index, m_index(b, -window->block[axis]), open->source.dims[axis]);
    } else {
      if (!l->speculating) check_index(l, open, axis, index);
      starts[axis] = m_with_int(b, OP_MUL, index, window->block[axis]);
    }
    elements = m_add(b, elements, m_mul(b, starts[axis], open->source.strides[axis]));
  }
  return m_with_int(b, OP_MUL, elements, elem_bytes(open->source.elem));
}

Value *length_inside(Lowering *l, const OpenWindow *open, int axis) {
  Value *rest = m_sub(l->b, open->source.dims[axis], open->starts[axis]);
  return m_with_int(l->b, OP_MIN, rest, open->window->block[axis]);
}

Value *passes_edge(Lowering *l, const OpenWindow *open, Value *const *lengths) {
  Builder *b = l->b;
  Value *passes = bool_constant(b->c, false);
  for (int axis = 0; axis < rank_of(open); axis++) {
    Value *length = open->window->dropped[axis] ? m_index(b, 1) : *lengths++;
    if (!may_overhang(open->window, axis)) continue;
    passes = m_binary(b, OP_OR, passes, m_binary(b, OP_LT, length_inside(l, open, axis), length));
    if (open->window->by_offset)
      passes = m_binary(b, OP_OR, passes, m_with_int(b, OP_LT, open->starts[axis], 0));
  }
  return passes;
}

static void note_edges(Lowering *l, const OpenWindow *open) {
  const Window *window = open->window;
  const Demand *demand = &l->plan->demand;
  for (int i = 0; i < demand->edge_count; i++)
    if (demand->edges[i].window == window)
      l->edge_lengths[i] = length_inside(l, open, demand->edges[i].axis);
  if (window->mode != MODE_IN || window->pad.bits) return;
  for (int axis = 0, kept = 0; axis < rank_of(open); axis++) {
    if (window->dropped[axis]) continue;
    if (may_overhang(window, axis)) open->storage->nonzero[kept] = length_inside(l, open, axis);
    kept++;
  }
}

// The buffer keeps its contents through a visit.
void buffer_block(Lowering *l, const OpenWindow *open, Value *condition) {
  Builder *b = l->b;
  Nest buffered = open_if(b, condition);
  Value *is_new = bool_constant(b->c, false);
  for (int axis = 0; axis < rank_of(open); axis++) {
    Value *held = held_start(l, open, axis);
    Value *moved = m_binary(b, OP_NE, m_read(b, held, ELEM_I64, 1, NULL), open->starts[axis]);
    is_new = m_binary(b, OP_OR, is_new, moved);
    m_write(b, held, open->starts[axis], NULL);
  }
  Nest fetch = open_if(b, is_new);
  fetch_edge(l, open);
  close_loop(b, &fetch);
  close_loop(b, &buffered);
}

Region choose_region(Lowering *l, Value *condition, const Region *chosen, const Region *otherwise) {
  Region region = *otherwise;
  region.pointer = m_select(l->b, condition, chosen->pointer, region.pointer);
  for (int axis = 0; axis < region.rank; axis++) {
    Value *x = chosen->strides[axis], *y = region.strides[axis];
    if (!is_constant(x) || !is_int(y, constant_int(x)))
      region.strides[axis] = m_select(l->b, condition, x, y);
  }
  return region;
}

// The block that starts at the region's first element, as the step sees it.
static Region as_view(Lowering *l, const Window *window, Region region) {
  for (int axis = region.rank - 1; axis >= 0; axis--) {
    if (!window->whole) region.dims[axis] = m_index(l->b, window->block[axis]);
    if (window->dropped[axis]) drop_axis(&region, axis);
  }
  return region;
}

void open_window(Lowering *l, OpenWindow *open) {
  Builder *b = l->b;
  const Window *window = open->window;
  Region block = open->in_array = as_view(l, window, open->source);
  open->in_array.pointer = block.pointer =
      m_offset(b, block.pointer, locate(l, open, open->starts));
  open->in_array.storage = NEW(l->arena, Storage);
  open->is_buffered = bool_constant(b->c, open->buffer.pointer && open->always_buffered);
  note_edges(l, open);
  if (open->buffer.pointer) {
    open->is_buffered = m_binary(b, OP_OR, open->is_buffered, passes_edge(l, open, block.dims));
    if (open->is_lazy) open->storage->unfetched = open;
    if (window->mode & MODE_IN && !open->is_lazy) buffer_block(l, open, open->is_buffered);
    Region buffer = as_view(l, window, open->buffer);
    block = choose_region(l, open->is_buffered, &buffer, &block);
  }
  Value *is_large = is_worth_streaming(l, &open->source);
  if (is_large && open->is_top && window->mode == MODE_OUT && open->storage->write_only)
    open->storage->streams =
        m_binary(b, OP_AND, is_large, build_unary(b, OP_NOT, open->is_buffered));
  block.storage = open->storage;
  bind_region(l, window->view, block);
}

// Whether the map only does arithmetic and reads single elements, and so cannot fail or be seen.
static bool can_guess(const Block *map) {
  VEC_EACH (item, map->ops) {
    const Op *op = *item;
    bool is_simple = is_elementwise(op->code) || op->code == OP_LOAD || op->code == OP_SLICE;
    if (!is_simple || op_result(op)->type->rank) return false;
    if (op->code == OP_SLICE && is_tile(op_arg(op, 0))) return false;
  }
  return true;
}

void guess_next_block(Lowering *l, const OpenWindow *open) {
  Builder *b = l->b;
  const Window *window = open->window;
  bool moves = false;
  VEC_EACH (index, window->map->results) moves |= !is_constant(*index);
  if (!moves || !can_guess(window->map)) return;
  Value *starts[MAX_RANK];
  l->speculating = true;
  Value *next = m_offset(b, open->source.pointer, locate(l, open, starts));
  l->speculating = false;
  Value *distance = m_sub(b, m_reinterpret(b, next, ELEM_I64),
                          m_reinterpret(b, open->in_array.pointer, ELEM_I64));
  open->in_array.storage->ahead = distance;
  open->storage->ahead = m_select(b, open->is_buffered, m_index(b, 0), distance);
}

void close_window(Lowering *l, const OpenWindow *open) {
  if (!open->buffer.pointer || !(open->window->mode & MODE_OUT)) return;
  Nest buffered = open_if(l->b, open->is_buffered);
  write_back_edge(l, open);
  close_loop(l->b, &buffered);
}
