// Halves block dimensions until the buffers fit, the one that saves most first. Dimensions of one
// length shrink together, since they most likely come from one const.
#include "backend/tpu/shrink.h"

#include "backend/tpu/block_rules.h"
#include "ir/analysis/cost/ledger.h"
#include "ir/analysis/cost/units.h"

enum { MAX_BUFFERS = 512, MAX_NAMED = 8 };

typedef struct Shapes {
  BufferList old;
  Buffer *new;
  Wide fixed; // what cannot shrink
} Shapes;

// A dimension that spans its whole array has no grid axis to make up for a shorter block.
static bool is_cut(const Buffer *block, int axis) {
  return block->kind == BUFFER_BLOCK && !block->window->whole &&
         !is_constant(block->window->map->results.items[axis]);
}

static bool follows(const Buffer *old, int axis, int64_t length, bool any_block) {
  if (old->dims[axis] != length) return false;
  return old->kind == BUFFER_SCRATCH || is_cut(old, axis) ||
         (any_block && old->kind == BUFFER_BLOCK);
}

// The next length for all dimensions that were `length` in the source; 0 if there is none.
static int64_t next_length(const Shapes *s, int64_t length, bool any_block) {
  int64_t next = 0;
  for (int i = 0; i < s->old.count; i++)
    for (int axis = 0; axis < s->new[i].rank; axis++) {
      const Buffer *block = &s->new[i];
      if (block->kind != BUFFER_BLOCK || !follows(s->old.items[i], axis, length, any_block))
        continue;
      int64_t half = next ? next : block->dims[axis] / 2;
      next = legal_length_below(block, axis, half, DYNAMIC);
      if (next == 0) next = legal_length_above(block, axis, 1, DYNAMIC);
      if (next >= block->dims[axis]) return 0;
    }
  return next;
}

// The total with those dimensions at `next`, which is kept if `commit`.
static Wide resized_total(Shapes *s, int64_t length, int64_t next, bool any_block, bool commit) {
  Wide total = s->fixed;
  for (int i = 0; i < s->old.count; i++) {
    Buffer buffer = s->new[i];
    for (int axis = 0; axis < buffer.rank; axis++)
      if (follows(s->old.items[i], axis, length, any_block)) buffer.dims[axis] = next;
    size_buffer(&buffer, true);
    total += buffer_total(&buffer);
    if (commit) s->new[i] = buffer;
  }
  return total;
}

// Gives the new total, which is `total` when nothing shrinks.
static Wide shrink_once(Shapes *s, Wide total, bool any_block) {
  int64_t best = 0;
  for (int i = 0; i < s->old.count && i < MAX_NAMED; i++)
    for (int axis = 0; axis < s->new[i].rank; axis++) {
      int64_t length = s->old.items[i]->dims[axis], next = next_length(s, length, any_block);
      Wide smaller = next ? resized_total(s, length, next, any_block, false) : total;
      if (smaller >= total) continue;
      total = smaller;
      best = length;
    }
  return best ? resized_total(s, best, next_length(s, best, any_block), any_block, true) : total;
}

static const char *advice_text(Arena *arena, const Shapes *s, Wide total) {
  Text text = {.arena = arena};
  int named = 0;
  for (int i = 0; i < s->old.count; i++) {
    const Buffer *buffer = &s->new[i];
    if (buffer->bytes == s->old.items[i]->bytes || named++ >= MAX_NAMED) continue;
    text_printf(&text, "%s`%s` as %s", named > 1 ? ", " : "", buffer->name,
                buffer->window ? block_clause(arena, buffer->window, buffer->dims)
                               : dims_text(arena, buffer->rank, buffer->dims));
  }
  if (named > MAX_NAMED) text_printf(&text, " and %d more alike", named - MAX_NAMED);
  text_printf(&text, " would take %s", bytes_text(arena, narrowed(total)));
  return text_string(&text);
}

const char *smaller_blocks(Arena *arena, const MemoryPlan *plan, Space space, int64_t allowed) {
  Shapes s = {.old = buffers_at_peak(arena, plan, space), .fixed = plan->peak[space]};
  if (s.old.count > MAX_BUFFERS) s.old.count = MAX_BUFFERS;
  s.new = NEW_ARRAY(arena, Buffer, s.old.count);
  for (int i = 0; i < s.old.count; i++) {
    s.new[i] = *s.old.items[i];
    s.fixed -= buffer_total(&s.new[i]);
  }
  if (s.fixed < 0) s.fixed = 0;
  Wide total = resized_total(&s, 0, 0, false, false);
  // First the dimensions that the grid already runs along, then any.
  for (int any_block = 0; any_block < 2; any_block++)
    for (Wide before = total + 1; total > allowed && total < before;) {
      before = total;
      total = shrink_once(&s, total, any_block);
    }
  return total <= allowed ? advice_text(arena, &s, total) : NULL;
}
