// The tracer's grids and pipelines: one chain's steps, and the blocks that they fetch and write
// back.
#include "backend/verify/tracer.h"

#include "ir/query.h"

#include <inttypes.h>
#include <string.h>

typedef struct Visit {
  bool is_open, is_guessed;
  int64_t index[MAX_RANK];
  View block; // in the source
} Visit;

typedef struct Walk {
  Tracer *t;
  const Part *part;
  Visit *visits; // by window
} Walk;

// Chains of one core cannot share a block: the proofs and the run see to that.
static bool shares_source(const Walk *walk) {
  return walk->part->op->code == OP_PIPELINE || core_count(walk->t->outline->f) > 1;
}

// The block's buffer is then taken for the next one, unless the chain is over: a copy that is still
// in flight at that point is a fault of its semaphore.
static void end_visit(Walk *walk, const Window *window, Visit *visit, bool buffer_is_reused) {
  Tracer *t = walk->t;
  const Op *op = walk->part->op;
  if (!visit->is_open) return;
  if (buffer_is_reused) trace_access(t, op, window->loc, traced(t, window->view).view, true);
  if (window->mode & MODE_OUT && shares_source(walk))
    trace_access(t, op, window->loc, &visit->block, true);
  visit->is_open = false;
}

// The part of the block along one axis that is inside the source. False if it may not start there.
static bool place_block(const Window *window, int axis, int64_t index, int64_t length, Span *span) {
  int64_t size = window->whole ? length : window->block[axis], start = index;
  if (!window->by_offset &&
      (__builtin_mul_overflow(index, size, &start) || index < 0 || (index > 0 && start >= length)))
    return false;
  int64_t from = start < 0 ? 0 : start < length ? start : length;
  int64_t to = start > length - size ? length : start + size;
  *span = (Span){from, to > from ? to - from : 0, 1};
  return true;
}

static bool find_block(Tracer *t, const Window *window, Visit *visit) {
  *visit = (Visit){.is_open = true, .block = *traced(t, window->source).view};
  for (int axis = 0; axis < window->source->type->rank; axis++) {
    Slot index = traced(t, window->map->results.items[axis]);
    Slot length = traced(t, window->source->dims[axis]);
    Span span;
    bool known = !index.data && !length.data;
    visit->index[axis] = index.data ? 0 : scalar_int(index.scalar);
    if (known && place_block(window, axis, visit->index[axis], scalar_int(length.scalar), &span)) {
      narrow_view(&visit->block, axis, span);
    } else if (!known || t->undecided) {
      visit->is_guessed = visit->block.guessed[visit->block.axes[axis]] = true;
    } else {
      add_fault_event(t, CODE_OUT_OF_BOUNDS, window->loc,
                      "block %" PRId64 " of `%s` starts outside axis %d (length %" PRId64 ")",
                      visit->index[axis], window->name, axis, scalar_int(length.scalar));
      return false;
    }
  }
  return true;
}

static bool run_step(Walk *walk) {
  Tracer *t = walk->t;
  const Op *op = walk->part->op;
  for (int i = 0; i < op->grid->windows.count; i++) {
    const Window *window = &op->grid->windows.items[i];
    if (!trace_stretch(t, walk->part->maps[i])) return false;
    if (!window_is_needed(t->outline, op, window)) continue;
    Visit next, *visit = &walk->visits[i];
    if (!find_block(t, window, &next)) return false;
    if (visit->is_open && !next.is_guessed && !memcmp(next.index, visit->index, sizeof next.index))
      continue;
    end_visit(walk, window, visit, true);
    *visit = next;
    if (window->mode & MODE_IN && shares_source(walk))
      trace_access(t, op, window->loc, &visit->block, false);
  }
  return trace_stretch(t, walk->part->regions[0]);
}

static bool run_axes(Walk *walk, int first) {
  Tracer *t = walk->t;
  const Op *op = walk->part->op;
  if (first == op->grid->axes.count) return run_step(walk);
  const Axis *axis = &op->grid->axes.items[first];
  Slot length = traced(t, axis->length);
  if (length.data) {
    Undecided before = begin_undecided(t, op, length.data);
    set_traced_index(t, axis->index, length);
    bool goes_on = run_axes(walk, first + 1);
    end_undecided(t, before);
    return goes_on;
  }
  int64_t from = 0, to = scalar_int(length.scalar), cores = core_count(t->outline->f);
  if (axis->kind == AXIS_PARALLEL && to > 0) {
    from = scalar_int(traced(t, axis->index).scalar);
    to = from + 1;
  } else if (axis->kind == AXIS_CORE) {
    from = share_start(to, cores, t->position % cores);
    to = share_start(to, cores, t->position % cores + 1);
  }
  enter_traced_loop(t, axis->index);
  for (int64_t index = from; index < to; index++) {
    set_traced_index(t, axis->index, known_index(index));
    t->model->work++;
    if (is_too_large(t->model) || !run_axes(walk, first + 1)) return false;
  }
  leave_traced_loop(t);
  return true;
}

// Counts the chains, and gives the parallel axes the indices of this one.
static void pick_chain(Tracer *t, const Grid *grid) {
  int64_t rest = t->chain;
  t->chain_count = 1;
  for (int i = grid->axes.count - 1; i >= 0; i--) {
    const Axis *axis = &grid->axes.items[i];
    Slot slot = traced(t, axis->length);
    int64_t length = scalar_int(slot.scalar);
    if (axis->kind != AXIS_PARALLEL || slot.data || length < 1) continue;
    set_traced_index(t, axis->index, known_index(rest % length));
    rest /= length;
    if (__builtin_mul_overflow(t->chain_count, length, &t->chain_count)) t->chain_count = INT64_MAX;
  }
}

bool trace_grid(Tracer *t, const Part *part) {
  const Op *op = part->op;
  const Grid *grid = op->grid;
  if (op->code == OP_GRID) pick_chain(t, grid);
  VEC_EACH (scratch, grid->scratch)
    if (t->outline->uses[scratch->view->id].needed) trace_root(t, scratch->view);
  VEC_EACH (window, grid->windows)
    if (t->outline->uses[window->view->id].needed) trace_root(t, window->view);
  Visit visits[grid->windows.count + 1];
  memset(visits, 0, sizeof visits);
  Walk walk = {t, part, visits};
  if (!run_axes(&walk, 0)) return false;
  for (int i = 0; i < grid->windows.count; i++)
    end_visit(&walk, &grid->windows.items[i], &visits[i], op->code == OP_PIPELINE);
  return true;
}
