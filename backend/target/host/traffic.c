// The memory that a kernel touches on a CPU. Blocks are views of their arrays, so only what the
// body loads, stores or copies moves at all.
#include "backend/target/host/model.h"

#include "backend/host/tiles/loops/write.h"
#include "ir/analysis/cost/lifetimes.h"
#include "ir/calls.h"
#include "ir/query.h"

#include <math.h>
#include <string.h>

typedef struct Touched {
  double read, written, rows;
  bool has_short_writes;
} Touched;

typedef struct Tracker {
  Touched *operands;
  const Window **windows; // by the id of their views
} Tracker;

// The bytes that lie together in the array, of a view of `dims` in a block or array of `whole`.
static double run_bytes(const Type *view, int rank, const int64_t *whole) {
  double bytes = elem_bytes(view->elem);
  for (int i = 1; i <= view->rank && i <= rank; i++) {
    if (view->dims[view->rank - i] == DYNAMIC) return INFINITY;
    bytes *= (double)view->dims[view->rank - i];
    if (view->dims[view->rank - i] != whole[rank - i]) break;
  }
  return bytes;
}

static double view_bytes(const Type *view) { return run_bytes(view, view->rank, view->dims); }

// The parts of a `concat` are written one after the other.
static bool writes_short_rows(const Value *tile) {
  const Op *op = tile->op;
  int last = tile->type->rank - 1;
  if (!op || op->code != OP_CONCAT || op_int(op, 0) != last)
    return view_bytes(tile->type) < MIN_STREAMED_ROW;
  return op_arg(op, 0)->type->dims[last] * elem_bytes(tile->type->elem) < MIN_STREAMED_ROW;
}

static void touch(const Model *m, Tracker *t, const Op *op, Value *view, Mode mode, double runs) {
  const Value *root = view_root(view);
  const Window *window = t->windows[root->id];
  const Buffer *block = window ? find_buffer(m->cost->memory, root) : NULL;
  double bytes = runs * view_bytes(view->type);
  double run =
      block ? run_bytes(view->type, block->rank, block->array_dims) : view_bytes(view->type);
  for (int axis = 0; block && axis < block->rank; axis++) bytes *= inside_share(m, window, axis);
  if (window) root = view_root(window->source);
  for (int i = 0; i < m->cost->f->operands.count; i++) {
    if (m->cost->f->operands.items[i].value != root) continue;
    *(mode == MODE_IN ? &t->operands[i].read : &t->operands[i].written) += fmin(bytes, 1e30);
    t->operands[i].has_short_writes |= op->code == OP_STORE && writes_short_rows(op_arg(op, 1));
    t->operands[i].rows += isfinite(run) ? bytes / run : runs;
  }
}

static void track(const Model *m, const Op *op, double runs, void *context) {
  Tracker *t = context;
  if (op->grid)
    VEC_EACH (window, op->grid->windows) t->windows[window->view->id] = window;
  bool is_copy = op_info(op->code)->rule == RULE_COPY;
  if (op->code == OP_LOAD || is_copy) touch(m, t, op, op_arg(op, 0), MODE_IN, runs);
  if (op->code == OP_STORE || is_copy) touch(m, t, op, op_arg(op, is_copy), MODE_OUT, runs);
}

// An array that a program has just made is likely still in the cache.
static bool is_lasting(const MemoryPlan *plan, int operand) {
  const Value *argument = plan->call ? call_input(plan->call, operand) : NULL;
  return !plan->call || (argument && !storage_root(argument)->op);
}

// What is touched inside one run of a block is not far apart. 1 for an operand that has no blocks.
static double block_run_bytes(const Model *m, int operand) {
  const Operand *declared = &m->cost->f->operands.items[operand];
  const Window *window = operand_window(m->cost->f, declared);
  if (!window) return declared->value->type->space == SPACE_SMEM ? INFINITY : 1;
  const Buffer *block = find_buffer(m->cost->memory, window->view);
  Type shape = {.elem = block->elem, .rank = block->rank};
  memcpy(shape.dims, block->dims, sizeof shape.dims);
  return fmax(run_bytes(&shape, block->rank, block->array_dims), 1);
}

static bool is_streamed(const Model *m, int operand, const Touched *touched) {
  const Operand *declared = &m->cost->f->operands.items[operand];
  return declared->mode == MODE_OUT && touched->read <= 0 && !touched->has_short_writes &&
         operand_window(m->cost->f, declared) &&
         (double)m->cost->memory->operands[operand].bytes >= m->cpu->streaming_from_bytes;
}

Traffic kernel_traffic(const Model *m, Arena *arena) {
  const Cost *cost = m->cost;
  Tracker t = {NEW_ARRAY(arena, Touched, cost->f->operands.count),
               NEW_ARRAY(arena, const Window *, cost->f->value_count)};
  visit_runs(m, track, &t);
  Traffic all = {0};
  double touched = 0, fetched = known_figure(cost, FIGURE_BYTES_ACCESSED);
  for (int i = 0; i < cost->f->operands.count; i++) {
    const Touched *each = &t.operands[i];
    double size = (double)cost->memory->operands[i].bytes * (double)cost->runs;
    double read = cost->f->operands.items[i].mode & MODE_IN ? fmin(each->read, size) : 0;
    double written = fmin(each->written, size);
    // A pin takes an array out of the count, but a CPU moves it all the same.
    if (cost->memory->operands[i].given != SPACE_HBM) fetched += read + written;
    if (read + written <= 0) continue;
    if (is_streamed(m, i, each)) {
      all.streamed += written;
      continue;
    }
    all.read += read;
    all.written += written;
    all.rows += fmin(each->rows * (read + written) / (each->read + each->written),
                     size / block_run_bytes(m, i));
    all.lasting += is_lasting(cost->memory, i) ? read + written : 0;
    touched += each->read + each->written;
  }
  fetched = fmax(fetched - all.streamed, 0);
  double first = fmax(all.read + all.written, 1), scale = fmin(fetched / first, 1);
  return (Traffic){.read = scale * all.read,
                   .written = scale * all.written,
                   .streamed = all.streamed,
                   .rows = scale * all.rows,
                   .again = fmax(fmin(fetched, touched) - first, 0),
                   .lasting = all.lasting / first};
}
