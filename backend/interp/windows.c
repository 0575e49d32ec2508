// Moves blocks between arrays and the buffers that steps work on, and checks the visits to them.
// The simulator rotates through the planned copies of each buffer, and fetches inputs ahead.
#include "backend/interp/faults.h"
#include "backend/interp/grid.h"
#include "backend/interp/lookahead.h"
#include "backend/interp/observe.h"
#include "backend/interp/races.h"
#include "backend/interp/scratch.h"

#include <inttypes.h>
#include <string.h>

// The part of a block that is inside its array, as it lies in each of the two.
typedef struct Overlap {
  View in_array, in_block;
  int64_t corner[MAX_RANK]; // in the array
} Overlap;

static int rank_of(const WindowRun *w) { return w->source->shape.rank; }

static bool same_index(const WindowRun *w, const int64_t *a, const int64_t *b) {
  return !memcmp(a, b, (size_t)rank_of(w) * sizeof *a);
}

static bool is_output(const WindowRun *w) { return w->window->mode & MODE_OUT; }

static const char *block_text(const GridRun *run, const WindowRun *w, const int64_t *index) {
  return tuple_text(run->frame->run->arena, "()", rank_of(w), index);
}

static Overlap find_overlap(const WindowRun *w, const Slot *slot) {
  Overlap overlap = {.in_array = *w->source, .in_block = *slot->block};
  for (int axis = 0; axis < rank_of(w); axis++) {
    Wide start = (Wide)slot->index[axis] * (w->window->by_offset ? 1 : w->block[axis]);
    Wide end = start + w->block[axis], length = w->source->shape.dims[axis];
    Wide low = start > 0 ? start : 0, high = end < length ? end : length;
    int64_t count = high > low ? (int64_t)(high - low) : 0;
    overlap.corner[axis] = count ? (int64_t)low : 0;
    narrow_strided(&overlap.in_array.shape, axis, overlap.corner[axis], count);
    narrow_strided(&overlap.in_block.shape, axis, count ? (int64_t)(low - start) : 0, count);
  }
  return overlap;
}

static bool check_in_bounds(GridRun *run, const WindowRun *w, const int64_t *index) {
  for (int axis = 0; axis < rank_of(w) && !w->window->by_offset; axis++) {
    int64_t length = w->source->shape.dims[axis];
    Wide start = (Wide)index[axis] * w->block[axis];
    if (index[axis] == 0 || (index[axis] > 0 && start < length)) continue;
    Diagnostic *outside =
        fault(run->frame, CODE_OUT_OF_BOUNDS, w->window->loc,
              "block %s of `%s` starts outside the array, whose axis %d has %" PRId64
              " elements in blocks of %" PRId64,
              block_text(run, w, index), w->window->name, axis, length, w->block[axis]);
    if (w->block[axis] > 1 && index[axis] > 0 && index[axis] < length)
      add_help(outside, "`at` counts in blocks, not in elements");
    return false;
  }
  return true;
}

static bool evaluate_map(GridRun *run, const WindowRun *w, int64_t *index) {
  if (!run_sequence(run->frame, w->map, NULL)) return false;
  for (int axis = 0; axis < rank_of(w); axis++)
    if (!deciding_int(run->frame, w->map->block->results.items[axis], w->window->loc,
                      "a block's index", &index[axis]))
      return false;
  return check_in_bounds(run, w, index);
}

// The interpreter need not copy an input that is seen whole, and that nothing can change.
static bool is_seen_in_place(const GridRun *run, const WindowRun *w) {
  return w->window->whole && w->source->memory->read_only && !is_output(w) &&
         !run->frame->run->simulates;
}

static Slot *ready_slot(GridRun *run, WindowRun *w, int number) {
  Slot *slot = &w->slots[number];
  if (slot->block) return slot;
  const Window *window = w->window;
  Arena *arena = run->frame->run->arena;
  slot->block = is_seen_in_place(run, w)
                    ? new_view(arena, w->source->memory, w->source->shape)
                    : new_core_buffer(run->frame->core, window->view, window->name, rank_of(w),
                                      w->block, number);
  Strided seen = slot->block->shape;
  for (int axis = rank_of(w) - 1; axis >= 0; axis--)
    if (window->dropped[axis]) drop_strided_axis(&seen, axis);
  slot->view = new_view(arena, slot->block->memory, seen);
  return slot;
}

static bool fetch(GridRun *run, WindowRun *w, Slot *slot) {
  Frame *frame = run->frame;
  const View *block = slot->block;
  Overlap overlap = find_overlap(w, slot);
  if (!touch(frame->core, &overlap.in_array, ACCESS_FETCH, &w->window->loc)) return false;
  slot->ready_at = observe_block(frame, w->window, "fetch", view_bytes(&overlap.in_array));
  if (is_seen_in_place(run, w)) return true;
  if (!strided_same_dims(&overlap.in_block.shape, &block->shape)) {
    uint64_t pad = 0;
    store_scalar(convert_scalar(w->window->pad, block->memory->elem), &pad, 0);
    fill_strided(block->memory->elements, &block->shape, &pad, elem_bytes(block->memory->elem));
    set_states(frame->run->arena, block, ELEMENT_DEFINED);
  }
  move_elements(frame->run->arena, &overlap.in_block, &overlap.in_array);
  return true;
}

static bool check_first_visit(GridRun *run, WindowRun *w) {
  size_t key_bytes = (size_t)rank_of(w) * sizeof *w->wanted;
  const int64_t *earlier = map_get(&w->visits, w->wanted, key_bytes);
  if (!earlier) {
    map_put(&w->visits, w->wanted, key_bytes,
            arena_copy(run->arena, &run->step, 1, sizeof run->step));
    return true;
  }
  const char *first = grid_step_text(run->frame->run->arena, run, *earlier);
  const char *block = block_text(run, w, w->wanted), *name = w->window->name;
  if (*earlier / run->steps_per_chain != run->step / run->steps_per_chain)
    add_help(fault(run->frame, CODE_RACE, w->window->loc,
                   "block %s of `%s` is written by step %s and by another chain", block, name,
                   first),
             "give each chain its own blocks, or mark the axes that they differ in as `seq`");
  else
    add_help(fault(run->frame, CODE_REVISITED_OUTPUT, w->window->loc,
                   "block %s of `%s` is visited at step %s, left, and visited again", block, name,
                   first),
             "order the steps so that those of one block follow each other");
  return false;
}

static bool begin_visit(GridRun *run, WindowRun *w) {
  if (is_output(w) && !check_first_visit(run, w)) return false;
  w->current = (w->current + 1) % w->slot_count;
  w->in_visit = true;
  Slot *slot = ready_slot(run, w, w->current);
  set_view(run->frame, w->window->view, retain_view(slot->view));
  if (w->fetched_ahead > 0) {
    w->fetched_ahead--;
    return true;
  }
  memcpy(slot->index, w->wanted, sizeof slot->index);
  if (w->window->mode & MODE_IN) return fetch(run, w, slot);
  set_states(run->frame->run->arena, slot->block, ELEMENT_UNWRITTEN);
  return true;
}

// The first element of the block in that state, by its place in the array; or NULL.
static const char *find_element(const GridRun *run, const Overlap *overlap, ElementState state) {
  int64_t position = find_state(&overlap->in_block, state), at[MAX_RANK];
  if (position < 0) return NULL;
  const Strided *shape = &overlap->in_block.shape;
  strided_coordinates(shape, position, at);
  for (int axis = 0; axis < shape->rank; axis++) at[axis] += overlap->corner[axis];
  return tuple_text(run->frame->run->arena, "[]", shape->rank, at);
}

static bool write_back(GridRun *run, WindowRun *w, Slot *slot) {
  Frame *frame = run->frame;
  const Window *window = w->window;
  Overlap overlap = find_overlap(w, slot);
  // What a pipeline writes may yet be overwritten, so that waits for the end of the kernel.
  const char *undefined = run->is_pipeline ? NULL : find_element(run, &overlap, ELEMENT_UNDEFINED);
  if (undefined) {
    report_unfinished(frame, window->name, window->loc, slot->block->memory, undefined,
                      ELEMENT_UNDEFINED);
    return false;
  }
  // This one waits too: a later visit to the block would be the real fault.
  if (window->mode == MODE_OUT && !w->unwritten) {
    w->unwritten = find_element(run, &overlap, ELEMENT_UNWRITTEN);
    w->unwritten_at_step = run->step;
  }
  if (!touch(frame->core, &overlap.in_array, ACCESS_WRITE_BACK, &window->loc)) return false;
  move_elements(frame->run->arena, &overlap.in_array, &overlap.in_block);
  slot->ready_at = observe_block(frame, window, "write", view_bytes(&overlap.in_array));
  return true;
}

static bool end_visit(GridRun *run, WindowRun *w) {
  if (!w->in_visit) return true;
  w->in_visit = false;
  Slot *slot = &w->slots[w->current];
  return touch(run->frame->core, slot->block, ACCESS_END_VISIT, &w->window->loc) &&
         (!is_output(w) || write_back(run, w, slot));
}

// Keeps the free slots filled with the blocks of the coming steps. A map that faults there stops
// this, and reports its fault when that step comes.
static void fetch_ahead(GridRun *run, WindowRun *w) {
  if (w->looked_at < run->step) w->looked_at = run->step;
  run->frame->is_guessing = true;
  while (w->looked_at - run->step < w->lookahead && w->looked_at + 1 < run->steps) {
    int64_t index[MAX_RANK] = {0};
    int newest = (w->current + w->fetched_ahead) % w->slot_count;
    bind_step(run, ++w->looked_at);
    if (!evaluate_map(run, w, index)) w->lookahead = 0;
    if (!w->lookahead || same_index(w, index, w->slots[newest].index)) continue;
    Slot *slot = ready_slot(run, w, (newest + 1) % w->slot_count);
    memcpy(slot->index, index, sizeof index);
    w->fetched_ahead += fetch(run, w, slot);
  }
  run->frame->is_guessing = false;
  bind_step(run, run->step);
}

bool advance_windows(GridRun *run) {
  WindowRun *end = run->windows + run->grid->windows.count;
  for (WindowRun *w = run->windows; w < end; w++)
    if (!evaluate_map(run, w, w->wanted)) return false;
  run->step--; // a visit's faults are told at its last step
  for (WindowRun *w = run->windows; w < end; w++)
    if (!same_index(w, w->wanted, w->slots[w->current].index) && !end_visit(run, w)) return false;
  run->step++;
  for (WindowRun *w = run->windows; w < end; w++)
    if (!w->in_visit && !begin_visit(run, w)) return false;
  for (WindowRun *w = run->windows; w < end; w++)
    if (w->lookahead) fetch_ahead(run, w);
  for (WindowRun *w = run->windows; w < end; w++)
    trace_wait(run->frame->core, "wait for a block", w->slots[w->current].ready_at);
  return true;
}

bool end_output_visits(GridRun *run) {
  for (WindowRun *w = run->windows; w < run->windows + run->grid->windows.count; w++)
    if (is_output(w) && !end_visit(run, w)) return false;
  return true;
}

bool finish_windows(GridRun *run) {
  WindowRun *end = run->windows + run->grid->windows.count;
  for (WindowRun *w = run->windows; w < end; w++)
    if (!end_visit(run, w)) return false;
  for (WindowRun *w = run->windows; w < end; w++) {
    trace_wait(run->frame->core, "wait for a block", w->slots[w->current].ready_at);
    if (!w->unwritten) continue;
    run->step = w->unwritten_at_step;
    report_unfinished(run->frame, w->window->name, w->window->loc, NULL, w->unwritten,
                      ELEMENT_UNWRITTEN);
    return false;
  }
  return true;
}

void open_windows(GridRun *run, const Instruction *grid) {
  run->windows = NEW_ARRAY(run->arena, WindowRun, run->grid->windows.count);
  for (int i = 0; i < run->grid->windows.count; i++) {
    const Window *window = &run->grid->windows.items[i];
    WindowRun *w = &run->windows[i];
    *w = (WindowRun){.window = window,
                     .map = grid->maps[i],
                     .source = view_of(run->frame, window->source),
                     .slot_count = buffer_copies(run->frame->core, window->view),
                     .visits = {.arena = run->arena}};
    memcpy(w->block, window->whole ? w->source->shape.dims : window->block, sizeof w->block);
    w->slots = NEW_ARRAY(run->arena, Slot, w->slot_count);
    w->current = w->slot_count - 1;
    w->lookahead = fetch_lookahead(run->frame->call->f, window, w->slot_count);
  }
}

void close_windows(GridRun *run) {
  for (WindowRun *w = run->windows; w < run->windows + run->grid->windows.count; w++) {
    set_view(run->frame, w->window->view, NULL);
    for (Slot *slot = w->slots; slot < w->slots + w->slot_count; slot++) {
      release_view(slot->block);
      release_view(slot->view);
    }
  }
}
