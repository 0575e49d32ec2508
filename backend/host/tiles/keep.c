// A kept result has a slot in lasting memory, and a tag made of the indices it was computed for.
// When it changes along a chain but not from one chain to the next, each step gets its own slot.
#include "backend/host/tiles/keep.h"

#include "backend/host/tiles/memory.h"

enum { MAX_SLOTS = 64, NO_TAG = -1 };

// The row-major position among some of the grid's axes, and the count of such positions.
typedef struct Position {
  Value *index, *count;
} Position;

static Position position_among(Lowering *l, AxisSet axes) {
  Builder *b = l->b;
  const Grid *grid = l->plan->reuse.grid;
  Position position = {m_index(b, 0), m_index(b, 1)};
  for (int i = 0; i < grid->axes.count; i++) {
    if (!(axes >> i & 1)) continue;
    Value *length = lowered_scalar(l, grid->axes.items[i].length);
    Value *index = lowered_scalar(l, grid->axes.items[i].index);
    position.index = m_add(b, m_mul(b, position.index, length), index);
    position.count = m_mul(b, position.count, length);
  }
  return position;
}

static Value *new_tags(Lowering *l, int64_t slots) {
  Builder *b = l->b;
  Block *here = b->block;
  b->block = l->prologue;
  Value *tags = storage_pointer(l, take_lasting_memory(l, slots * elem_bytes(ELEM_I64)));
  Nest loop = open_loop(b, m_select(b, l->resumes, m_index(b, 0), m_index(b, slots)), 1);
  m_write(b, m_element(b, tags, ELEM_I64, loop.counter), m_index(b, NO_TAG), NULL);
  close_loop(b, &loop);
  b->block = here;
  return tags;
}

// Slots that cannot be used again would only push other data out of the cache.
static Value *choose_slot(Lowering *l, Position step, int64_t slots) {
  Builder *b = l->b;
  const Reuse *reuse = &l->plan->reuse;
  Position chain = position_among(l, 1U << reuse->order[reuse->parallel_count - 1]);
  Value *pays = m_binary(b, OP_AND, m_with_int(b, OP_LE, step.count, slots),
                         m_with_int(b, OP_GT, chain.count, 1));
  return m_select(b, pays, step.index, m_index(b, 0));
}

Kept find_kept(Lowering *l, AxisSet axes, int64_t bytes, int until) {
  Builder *b = l->b;
  const Reuse *reuse = &l->plan->reuse;
  bytes = round_up(bytes, MEMORY_ALIGNMENT);
  bool by_chain = repeats_next_chain(reuse, axes);
  if (!l->prologue || bytes > l->keep_budget || !(by_chain || repeats_next_step(reuse, axes)))
    return (Kept){storage_pointer(l, take_memory(l, bytes, until)), bool_constant(b->c, true)};

  Position step = position_among(l, axes & ~parallel_axes(reuse));
  int64_t room = smaller(l->keep_budget, l->cpu->l2_bytes / 2);
  int64_t slots = by_chain ? larger(1, smaller(room / bytes, MAX_SLOTS)) : 1;
  if (is_constant(step.count))
    slots = constant_int(step.count) <= slots ? larger(1, constant_int(step.count)) : 1;
  l->keep_budget -= slots * bytes;

  Value *slot = slots > 1 ? choose_slot(l, step, slots) : m_index(b, 0);
  Value *first = storage_pointer(l, take_lasting_memory(l, slots * bytes));
  Value *tag = m_element(b, new_tags(l, slots), ELEM_I64, slot);
  Value *wanted = position_among(l, axes).index;
  Value *is_stale = m_binary(b, OP_NE, m_read(b, tag, ELEM_I64, 1, NULL), wanted);
  m_write(b, tag, wanted, NULL);
  return (Kept){m_offset(b, first, m_with_int(b, OP_MUL, slot, bytes)), is_stale};
}
