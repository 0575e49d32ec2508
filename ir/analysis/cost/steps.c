// Walks the steps of a grid or a pipeline. A block moves when its index differs from that of the
// step before, and only its part inside the array moves.
#include "ir/analysis/cost/walk.h"

#include "ir/query.h"

#include <string.h>

typedef struct Steps {
  const Stop *stop;
  const Grid *grid;
  Form first[MAX_GRID_AXES], count[MAX_GRID_AXES], index[MAX_GRID_AXES];
  Doubt doubts[MAX_GRID_AXES]; // of each length
  bool lengths_known;
  bool in_order; // the sequential steps are taken one by one, since they pass scalars on
  // Of a pipeline that is taken in order: where each window was at the step before.
  Symbol (*positions)[MAX_RANK];
} Steps;

typedef struct AxisWalk {
  Steps *steps;
  int axis;
} AxisWalk;

// The step before this one, in row-major order.
typedef struct Previous {
  bool exists;
  Form index[MAX_GRID_AXES];
  uint32_t changed; // a bit for each axis whose index differs
} Previous;

static Form last_index(Walker *w, const Steps *s, int axis) {
  return form_plus(form_sum(&w->domain, s->first[axis], 1, s->count[axis]), -1);
}

static void bind_indices(Walker *w, const Steps *s, const Form *index) {
  for (int axis = 0; axis < s->grid->axes.count; axis++) {
    Symbol symbol = known_symbol(index[axis]);
    if (s->doubts[axis] > DOUBT_BOUNDED)
      symbol = unknown_symbol(s->doubts[axis]);
    else if (w->hides_indices)
      symbol = bounded_symbol(DOUBT_DATA, s->first[axis], last_index(w, s, axis));
    bind_symbol(w, s->grid->axes.items[axis].index, symbol);
  }
}

static Previous previous_step(Walker *w, const Steps *s) {
  Previous previous = {.changed = ON_CHANGING_CELLS};
  for (int axis = s->grid->axes.count - 1; axis >= 0; axis--) {
    previous.index[axis] = s->index[axis];
    if (previous.exists) continue;
    previous.exists = !is_at_least(&w->domain, s->first[axis], s->index[axis]);
    previous.index[axis] = previous.exists ? form_plus(s->index[axis], -1) : last_index(w, s, axis);
    if (s->doubts[axis] || !forms_equal(&w->domain, previous.index[axis], s->index[axis]))
      previous.changed |= 1U << axis;
  }
  return previous;
}

// Gives the worst doubt among the map's results.
static Doubt walk_map(Walker *w, const Steps *s, int window, const Form *index, Symbol *position) {
  const Passage *map = s->stop->maps[window];
  Doubt doubt = DOUBT_NONE;
  bind_indices(w, s, index);
  walk_passage(w, map);
  for (int axis = 0; axis < map->block->results.count; axis++) {
    bool valid = !is_unwinding(&w->domain);
    position[axis] = valid ? symbol_of(w, map->block->results.items[axis]) : (Symbol){0};
    doubt = worse_doubt(doubt, position[axis].doubt);
  }
  return doubt;
}

static Doubt previous_position(Walker *w, const Steps *s, const Previous *previous, int window,
                               Symbol *position) {
  if (!s->lengths_known) return DOUBT_DATA;
  if (!(s->stop->map_axes[window] & ON_CHANGING_CELLS))
    return walk_map(w, s, window, previous->index, position);
  Doubt doubt = s->positions ? DOUBT_NONE : DOUBT_DATA;
  for (int axis = 0; !doubt && axis < s->grid->windows.items[window].source->type->rank; axis++) {
    position[axis] = s->positions[window][axis];
    doubt = position[axis].doubt;
  }
  return doubt;
}

// Whether the window holds another block than at the step before. When it cannot be known, `doubt`
// is raised and the answer is the dearer one.
static bool block_changes(Walker *w, const Steps *s, const Previous *previous, int window,
                          const Symbol *position, Doubt *doubt) {
  if (!previous->exists) return true;
  if (!(previous->changed & s->stop->map_axes[window])) return false;
  Symbol before[MAX_RANK];
  if (!*doubt) *doubt = previous_position(w, s, previous, window, before);
  if (*doubt) return true;
  for (int axis = s->grid->windows.items[window].source->type->rank - 1; axis >= 0; axis--)
    if (!forms_equal(&w->domain, position[axis].low, before[axis].low)) return true;
  return false;
}

// How much of the block lies inside the array, along one axis.
static Symbol length_inside(Walker *w, const Window *window, int axis, const Symbol *position) {
  Domain *d = &w->domain;
  Symbol length = symbol_of(w, window->source->dims[axis]);
  if (window->whole) return length;
  int64_t block = window->block[axis];
  if (length.doubt || position->doubt) {
    Symbol most = {.doubt = worse_doubt(length.doubt, position->doubt),
                   .has_high = true,
                   .high = constant_form(block)};
    if (length.has_high) most.high = form_min(d, most.high, length.high);
    // Wherever data puts it, an `at` block that divides the array lies wholly inside.
    bool divides = !length.doubt && !window->by_offset && length.low.term_count == 0 &&
                   (length.low.constant % block == 0 || length.low.constant < block);
    return divides ? known_symbol(most.high) : most;
  }
  Form start = window->by_offset ? position->low : form_scaled(d, position->low, block);
  Form end = form_min(d, form_plus(start, block), length.low);
  return known_symbol(form_sum(d, end, -1, form_max(d, start, constant_form(0))));
}

static void walk_window(Walker *w, const Steps *s, const Previous *previous, int index) {
  const Window *window = &s->grid->windows.items[index];
  if (home_space(w->frame->plan, window->source) != SPACE_HBM) return;
  if (previous->exists && !(previous->changed & s->stop->map_axes[index])) return;
  Symbol position[MAX_RANK];
  Doubt doubt = walk_map(w, s, index, s->index, position);
  bool changes = block_changes(w, s, previous, index, position, &doubt);
  if (s->positions) memcpy(s->positions[index], position, sizeof position);
  if (!changes) return;
  // Neither the first fetch nor the last write overlaps any work, nor does a lone buffer's traffic.
  bool exposed = !previous->exists || window->buffers == 1;
  int mark = tally_mark(&w->tally),
      trips = !!(window->mode & MODE_IN) + !!(window->mode & MODE_OUT);
  charge(&w->tally, &w->frame->units[exposed ? MEASURE_EXPOSED_BYTES : FIGURE_BYTES_ACCESSED],
         (Wide)trips * elem_bytes(window->source->type->elem));
  for (int axis = 0; axis < window->source->type->rank; axis++)
    scale_by_symbol(w, mark, length_inside(w, window, axis, &position[axis]));
  if (previous->exists) doubt_charges(&w->tally, mark, doubt == DOUBT_DATA ? DOUBT_BOUNDED : doubt);
}

static void walk_step(Walker *w, const Steps *s) {
  int mark = tally_mark(&w->tally);
  charge(&w->tally, &w->frame->units[FIGURE_STEPS], 1);
  if (s->grid->windows.count > 0) {
    Previous previous = previous_step(w, s);
    for (int i = 0; i < s->grid->windows.count && !is_unwinding(&w->domain); i++)
      walk_window(w, s, &previous, i);
  }
  bind_indices(w, s, s->index);
  walk_passage(w, s->stop->regions[0]);
  charge(&w->tally, &w->frame->units[MEASURE_BUSY_TIME], uncharged_busy_time(&w->tally, mark));
}

static void walk_axis(Walker *w, Steps *s, int axis);

static void walk_index(Walker *w, Form index, void *context) {
  const AxisWalk *walk = context;
  walk->steps->index[walk->axis] = index;
  walk_axis(w, walk->steps, walk->axis + 1);
}

static void walk_axis(Walker *w, Steps *s, int axis) {
  const Grid *grid = s->grid;
  bool is_parallel = axis < grid->axes.count && grid->axes.items[axis].kind == AXIS_PARALLEL;
  bool starts_chain =
      !is_parallel && (axis == 0 || grid->axes.items[axis - 1].kind == AXIS_PARALLEL);
  if (starts_chain && s->stop->op->code == OP_GRID) {
    charge(&w->tally, &w->frame->units[MEASURE_CHAINS], 1);
    forget_all_cells(w);
  }
  if (axis == grid->axes.count) {
    walk_step(w, s);
    return;
  }
  int mark = tally_mark(&w->tally);
  IndexRange range = {s->first[axis], s->count[axis], 1, walk_index, &(AxisWalk){s, axis}};
  if (s->in_order && !is_parallel)
    step_through(w, range);
  else
    sum_range(w, range);
  doubt_charges(&w->tally, mark, s->doubts[axis]);
}

// This core's range of an axis that is dealt out. The first cores take what is left over.
static void deal_out(Walker *w, Steps *s, int axis) {
  Domain *d = &w->domain;
  int64_t cores = core_count(w->frame->outline->f);
  Form each = form_quotient(d, s->count[axis], cores);
  Form spare = form_sum(d, s->count[axis], -cores, each);
  s->first[axis] = form_sum(d, form_min(d, spare, constant_form(w->core)), w->core, each);
  s->count[axis] = form_plus(each, is_positive(d, form_plus(spare, -w->core)));
}

static void charge_tables(Walker *w) {
  const Frame *frame = w->frame;
  for (int i = 0; i < frame->outline->f->operands.count; i++) {
    const Operand *operand = &frame->outline->f->operands.items[i];
    if (operand->value->type->space == SPACE_SMEM && operand->mode != MODE_NONE &&
        frame->plan->operands[i].given == SPACE_HBM)
      charge_bytes(w, MEASURE_EXPOSED_BYTES, operand->value);
  }
}

void walk_grid(Walker *w, const Stop *stop) {
  Steps s = {.stop = stop, .grid = stop->op->grid, .lengths_known = true};
  Wide sequential_steps = 1;
  for (int axis = 0; axis < s.grid->axes.count; axis++) {
    Symbol length = symbol_of(w, s.grid->axes.items[axis].length);
    if (length.overflowed) {
      charge(&w->tally, &w->frame->units[FIGURE_STEPS], WIDE_MAX);
      return;
    }
    s.count[axis] = walked_length(&length, &s.doubts[axis]);
    s.lengths_known &= !s.doubts[axis];
    AxisKind kind = s.grid->axes.items[axis].kind;
    if (kind == AXIS_CORE && s.doubts[axis] <= DOUBT_BOUNDED) deal_out(w, &s, axis);
    // With only a bound on the length, any index may fall to this core.
    if (kind == AXIS_CORE && s.doubts[axis]) s.first[axis] = constant_form(0);
    if (!is_positive(&w->domain, s.count[axis])) return;
    if (kind != AXIS_PARALLEL)
      sequential_steps = wide_product(sequential_steps, s.count[axis].constant);
  }
  if (stop->op->code == OP_GRID) charge_tables(w);
  s.in_order = stop->writes_cells && s.lengths_known && may_step(&w->domain, sequential_steps);
  bool loses_cells = stop->writes_cells && !s.in_order;
  if (loses_cells) forget_all_cells(w);
  Arena scratch = arena_like(w->arena);
  if (s.in_order && stop->op->code == OP_PIPELINE)
    s.positions = (void *)NEW_ARRAY(&scratch, Symbol, s.grid->windows.count * MAX_RANK);
  w->unsure += loses_cells;
  walk_axis(w, &s, 0);
  w->unsure -= loses_cells;
  arena_free(&scratch);
}
