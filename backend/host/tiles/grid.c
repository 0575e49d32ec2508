// One loop runs over the chains, and one inside it for each sequential axis. A window is opened in
// the innermost loop that its map depends on, so a block that stays put costs nothing at each step.
#include "backend/host/tiles/grid.h"

#include "backend/host/tiles/memory.h"
#include "backend/host/tiles/random.h"
#include "backend/host/tiles/statements.h"
#include "backend/host/tiles/window.h"
#include "ir/query.h"

typedef struct Walk {
  Lowering *l;
  const Op *op;
  const Grid *grid;
  int order[MAX_GRID_AXES]; // slowest first
  int outer_count;          // the axes that the chain fixes
  OpenWindow *windows;
  int *depths; // by window: how many axes are placed when it opens
} Walk;

static const Axis *axis_at(const Walk *walk, int place) {
  return &walk->grid->axes.items[walk->order[place]];
}

static void bind_indices(const Walk *walk, int count, Value *const *indices) {
  for (int place = 0; place < count; place++)
    bind_scalar(walk->l, axis_at(walk, place)->index, indices[place]);
}

// Counts the first `count` indices up by one, as an odometer does; after the last comes the first.
static void advance(const Walk *walk, int count, Value *const *indices, Value **next) {
  Builder *b = walk->l->b;
  Value *carry = bool_constant(b->c, true);
  for (int place = count - 1; place >= 0; place--) {
    Value *raised = m_add(b, indices[place], build_convert(b, carry, ELEM_I64));
    carry = m_binary(b, OP_GE, raised, lowered_scalar(walk->l, axis_at(walk, place)->length));
    next[place] = m_select(b, carry, m_index(b, 0), raised);
  }
}

static void look_ahead(const Walk *walk, int depth) {
  Value *indices[MAX_GRID_AXES], *next[MAX_GRID_AXES];
  for (int place = 0; place < depth; place++)
    indices[place] = lowered_scalar(walk->l, axis_at(walk, place)->index);
  advance(walk, depth, indices, next);
  bind_indices(walk, depth, next);
  for (int i = 0; i < walk->grid->windows.count; i++)
    if (walk->depths[i] == depth) guess_next_block(walk->l, &walk->windows[i]);
  bind_indices(walk, depth, indices);
}

// The part of an axis that this core runs.
static void find_range(Lowering *l, const Axis *axis, Value **from, Value **to) {
  Builder *b = l->b;
  *from = m_index(b, 0);
  *to = lowered_scalar(l, axis->length);
  if (axis->kind != AXIS_CORE) return;
  const MeshAxis *cores = &VEC_LAST(l->kernel->mesh);
  Value *core = lowered_scalar(l, cores->index);
  Value *share = m_with_int(b, OP_DIV, *to, cores->length);
  Value *spare = m_with_int(b, OP_MOD, *to, cores->length);
  *from = m_add(b, m_mul(b, core, share), m_binary(b, OP_MIN, core, spare));
  *to =
      m_add(b, m_add(b, *from, share), build_convert(b, m_binary(b, OP_LT, core, spare), ELEM_I64));
}

static void lower_from(const Walk *walk, int depth) {
  Lowering *l = walk->l;
  int count = walk->grid->windows.count;
  // Outputs go first: their edges say how much of each input is needed.
  for (int outputs = 1; outputs >= 0; outputs--)
    for (int i = 0; i < count; i++)
      if (walk->depths[i] == depth && (walk->windows[i].window->mode != MODE_IN) == outputs)
        open_window(l, &walk->windows[i]);
  if (depth > 0) look_ahead(walk, depth);

  if (depth == walk->grid->axes.count) {
    lower_block(l, walk->op->regions[0]);
  } else {
    Value *from = NULL, *to = NULL;
    find_range(l, axis_at(walk, depth), &from, &to);
    Nest loop = open_for(l->b, from, to, 1, 0, NULL);
    bind_scalar(l, axis_at(walk, depth)->index, loop.counter);
    lower_from(walk, depth + 1);
    close_loop(l->b, &loop);
  }
  for (int i = 0; i < count; i++)
    if (walk->depths[i] == depth) close_window(l, &walk->windows[i]);
}

static int depth_of(const Walk *walk, const Window *window) {
  int depth = walk->grid->axes.count;
  // A pipeline's map may read memory that its steps write.
  if (walk->op->code == OP_PIPELINE && contains_op(window->map, OP_LOAD)) return depth;
  while (depth > walk->outer_count && !block_uses(window->map, axis_at(walk, depth - 1)->index))
    depth--;
  return depth;
}

// Whether one side of the step writes the window's source while another reads or writes it.
static bool shares_source(const Walk *walk, const Window *window) {
  Value *root = view_root(window->source);
  VEC_EACH (other, walk->grid->windows) {
    if (other != window && view_root(other->source) == root &&
        (other->mode | window->mode) & MODE_OUT)
      return true;
  }
  const Usage *usage = usage_of(walk->l, root);
  Span span = span_of(&walk->l->plan->fusion, walk->op);
  return (usage->is_written || window->mode & MODE_OUT) && usage->accesses.start < span.end &&
         usage->accesses.end > span.start;
}

static void prepare_windows(Walk *walk) {
  Lowering *l = walk->l;
  int count = walk->grid->windows.count;
  walk->windows = NEW_ARRAY(l->arena, OpenWindow, count);
  walk->depths = NEW_ARRAY(l->arena, int, count);
  for (int i = 0; i < count; i++) {
    const Window *window = &walk->grid->windows.items[i];
    walk->windows[i] = prepare_window(l, window, walk->op, shares_source(walk, window));
    walk->depths[i] = depth_of(walk, window);
  }
}

static void lower_chain(const Walk *walk) {
  Lowering *l = walk->l;
  const RuntimeHooks *hooks = l->hooks;
  VEC_EACH (scratch, walk->grid->scratch) {
    if (elem_is_semaphore(scratch->view->type->elem))
      hooks->begin_semaphores(l, scratch->view, true, scratch->loc, hooks->context);
  }
  for (int i = 0; i < walk->grid->windows.count; i++) forget_block(l, &walk->windows[i]);
  lower_from(walk, walk->outer_count);
  VEC_EACH (scratch, walk->grid->scratch) {
    if (elem_is_semaphore(scratch->view->type->elem))
      hooks->end_semaphores(l, scratch->view, true, scratch->loc, hooks->context);
  }
}

void lower_chains(Lowering *l, const Op *grid, Value *first, Value *end) {
  Builder *b = l->b;
  const Reuse *reuse = &l->plan->reuse;
  Walk walk = {l, grid, grid->grid, .outer_count = reuse->parallel_count};
  for (int place = 0; place < walk.grid->axes.count; place++)
    walk.order[place] = reuse->order[place];
  VEC_EACH (scratch, walk.grid->scratch) {
    b->loc = scratch->loc;
    place_scratch(l, scratch->view, l->plan->fusion.end_time);
  }
  prepare_windows(&walk);

  Value *indices[MAX_GRID_AXES], *rest = first;
  for (int place = walk.outer_count - 1; place >= 0; place--) {
    Value *length = m_with_int(b, OP_MAX, lowered_scalar(l, axis_at(&walk, place)->length), 1);
    indices[place] = m_binary(b, OP_REMAINDER, rest, length);
    rest = m_binary(b, OP_QUOTIENT, rest, length);
  }
  Nest chains = open_for(b, first, end, 1, walk.outer_count, indices);
  bind_indices(&walk, walk.outer_count, chains.carried);
  if (contains_op(grid->regions[0], OP_PRNG_SEED) || contains_op(grid->regions[0], OP_PRNG_BITS) ||
      contains_op(grid->regions[0], OP_PRNG_SKIP))
    reset_random(l);
  lower_chain(&walk);
  advance(&walk, walk.outer_count, chains.carried, indices);
  close_nest(b, &chains, walk.outer_count, indices);
}

void lower_pipeline(Lowering *l, const Op *pipeline) {
  Builder *b = l->b;
  Walk walk = {l, pipeline, .grid = pipeline->grid};
  Value *has_steps = bool_constant(b->c, true);
  for (int place = 0; place < walk.grid->axes.count; place++) {
    walk.order[place] = place;
    Value *from = NULL, *to = NULL;
    find_range(l, axis_at(&walk, place), &from, &to);
    has_steps = m_binary(b, OP_AND, has_steps, m_binary(b, OP_LT, from, to));
  }
  Nest some = open_if(b, has_steps);
  VEC_EACH (scratch, walk.grid->scratch) {
    place_scratch(l, scratch->view, span_of(&l->plan->fusion, pipeline).end);
  }
  prepare_windows(&walk);
  lower_chain(&walk);
  close_loop(b, &some);
}
