// Batches a function. A kernel gains a grid axis where it can. Anything else, and a kernel whose
// grid or blocks differ from one element to the next, becomes a program that loops over it.
#include "ir/calls.h"
#include "ir/passes/passes.h"
#include "ir/passes/wrap.h"
#include "ir/query.h"
#include "ir/verifier.h"

typedef struct Batch {
  const char *size_name;
  Value *length; // a constant, or NULL until the size is declared
  const int *positions;
  Loc loc;
  Value **arrays; // by operand: the batched array, or NULL for a shared one
} Batch;

static void add_batched_operands(Rewriter *r, Batch *batch) {
  batch->arrays = NEW_ARRAY(r->b.c->arena, Value *, r->from->operands.count);
  for (int i = 0; i < r->from->operands.count; i++) {
    const Value *old = r->from->operands.items[i].value;
    int position = batch->positions[i], rank = old->type->rank + 1;
    if (position < 0) continue;
    Value *dims[MAX_RANK] = {0};
    for (int axis = 0; axis < rank; axis++)
      dims[axis] =
          axis == position ? batch->length : mapped(r, old->dims[axis - (axis > position)]);
    Space space = r->b.f->kind == FUNCTION_KERNEL ? old->type->space : SPACE_NONE;
    batch->arrays[i] = new_shaped_value(&r->b, old->type->elem, space, rank, dims);
    batch->arrays[i]->name = old->name;
    map_value(r, old, batch->arrays[i]);
  }
}

static void rewrite_batched_header(Rewriter *r, Batch *batch) {
  if (!batch->length)
    batch->length = new_value(&r->b, scalar_type(r->b.c, ELEM_I64), batch->size_name);
  VEC_PUSH(r->b.c->arena, r->b.f->sizes,
           (Size){batch->size_name, batch->loc, batch->length, false});
  r->b.f->loc = batch->loc;
  rewrite_header(r);
  add_batched_operands(r, batch);
}

// Counts grow with the batch; limits on memory do not.
static void scale_claims(Rewriter *r, const Batch *batch, ClaimList *claims) {
  Builder header = {r->b.c, r->b.f, r->b.f->header, batch->loc};
  VEC_EACH (claim, *claims) {
    if (claim->figure >= FIGURE_VMEM) continue;
    Value *factors[] = {claim->value, batch->length};
    // Not folded, so that the report can tell when the product overflows.
    claim->value = add_result(&header, append_op(&header, OP_MUL, 2, factors), claim->value->type);
  }
}

static Range *element_ranges(Rewriter *r, const Batch *batch, int operand, Value *element) {
  const Value *array = batch->arrays[operand];
  Range *ranges = NEW_ARRAY(r->b.c->arena, Range, array->type->rank);
  for (int axis = 0; axis < array->type->rank; axis++)
    ranges[axis] = whole_range(r->b.c, array, axis);
  ranges[batch->positions[operand]] = single_position(r->b.c, element);
  return ranges;
}

static Value *element_of(Rewriter *r, const Batch *batch, int operand, Value *array,
                         Value *element) {
  Value *part = build_slice(&r->b, array, element_ranges(r, batch, operand, element));
  part->name = batch->arrays[operand]->name;
  return part;
}

static Function *batch_by_loop(Compiler *c, Function *f, Batch batch) {
  Rewriter r = start_wrapper(c, f);
  rewrite_batched_header(&r, &batch);
  wrap_operands(&r);
  Function *program = r.b.f;
  scale_claims(&r, &batch, &program->hints);
  scale_claims(&r, &batch, &program->budgets);
  r.b.loc = batch.loc;
  ValueList outputs = {0};
  VEC_EACH (operand, program->operands) {
    Value *array = operand->value;
    if (operand->mode == MODE_OUT)
      array =
          build_new_array(&r.b, OP_UNDEFINED, array->type->elem, array->type->rank, array->dims);
    if (operand->mode & MODE_OUT) VEC_PUSH(c->arena, outputs, array);
  }
  Nest loop = open_for(&r.b, index_constant(c, 0), batch.length, 1, outputs.count, outputs.items);
  Value **arguments = NEW_ARRAY(c->arena, Value *, f->operands.count);
  for (int i = 0, slot = 0; i < f->operands.count; i++) {
    const Operand *operand = &program->operands.items[i];
    arguments[i] = operand->mode & MODE_OUT ? loop.carried[slot++] : operand->value;
    if (batch.arrays[i] && operand->mode & MODE_IN)
      arguments[i] = element_of(&r, &batch, i, arguments[i], loop.counter);
  }
  const Op *call = call_wrapped(&r, f, arguments);
  for (int i = 0, slot = 0; i < f->operands.count; i++) {
    if (!call_output(call, i)) continue;
    const Range *ranges = element_ranges(&r, &batch, i, loop.counter);
    outputs.items[slot] = build_insert(&r.b, loop.carried[slot], ranges, call_output(call, i));
    slot++;
  }
  Value **results = close_nest(&r.b, &loop, outputs.count, outputs.items);
  for (int slot = 0; slot < outputs.count; slot++)
    VEC_PUSH(c->arena, program->body->results, results[slot]);
  return program;
}

// Fills `block` from `old`, in which each batched operand stands for one element of its array.
static void rewrite_for_element(Rewriter *r, const Batch *batch, const Block *old, Block *block,
                                Value *element) {
  Block *outside = r->b.block;
  r->b.block = block;
  r->b.loc = batch->loc;
  for (int i = 0; i < r->from->operands.count; i++) {
    const Value *array = r->from->operands.items[i].value;
    if (batch->arrays[i] && block_uses(old, array))
      map_value(r, array, element_of(r, batch, i, batch->arrays[i], element));
  }
  rewrite_ops(r, old);
  VEC_EACH (result, old->results) VEC_PUSH(r->b.c->arena, block->results, mapped(r, *result));
  r->b.block = outside;
}

static Window batch_window(Rewriter *r, const Batch *batch, const Window *old, Value *element) {
  int operand = 0;
  while (r->from->operands.items[operand].value != old->source) operand++;
  Window window = *old;
  window.source = r->b.f->operands.items[operand].value;
  window.view = copy_value(r, old->view);
  window.map = new_block(r->b.c);
  rewrite_for_element(r, batch, old->map, window.map, element);
  int position = batch->positions[operand];
  if (position < 0) return window;
  VEC_PUSH(r->b.c->arena, window.map->results, element);
  Value **index = window.map->results.items;
  for (int axis = old->source->type->rank; axis > position; axis--) {
    window.block[axis] = window.block[axis - 1];
    window.dropped[axis] = window.dropped[axis - 1];
    index[axis] = index[axis - 1];
  }
  window.block[position] = 1;
  window.dropped[position] = true;
  index[position] = element;
  window.whole = false;
  return window;
}

static bool batch_grid(Rewriter *r, const Op *op) {
  if (op->code != OP_GRID) return false;
  const Batch *batch = r->context;
  Arena *arena = r->b.c->arena;
  Op *copy = append_op(&r->b, OP_GRID, 0, NULL);
  Grid *grid = copy->grid = NEW(arena, Grid);
  Value *element = new_value(&r->b, batch->length->type, batch->size_name);
  AxisKind kind = r->from->mesh.count ? AXIS_SEQUENTIAL : AXIS_PARALLEL;
  VEC_PUSH(arena, grid->axes, (Axis){batch->size_name, batch->loc, kind, batch->length, element});
  VEC_EACH (axis, op->grid->axes) copy_axis(r, grid, axis);
  VEC_EACH (window, op->grid->windows)
    VEC_PUSH(arena, grid->windows, batch_window(r, batch, window, element));
  VEC_EACH (scratch, op->grid->scratch) copy_scratch(r, grid, scratch);
  copy->regions[0] = new_block(r->b.c);
  rewrite_for_element(r, batch, op->regions[0], copy->regions[0], element);
  return true;
}

static bool can_gain_axis(const Function *f, const int *positions) {
  if (f->kind != FUNCTION_KERNEL || kernel_grid(f)->grid->axes.count == MAX_GRID_AXES) return false;
  Block before_grid = *f->body;
  before_grid.ops.count--;
  for (int i = 0; i < f->operands.count; i++) {
    if (positions[i] < 0) continue;
    const Window *window = operand_window(f, &f->operands.items[i]);
    if (block_uses(&before_grid, f->operands.items[i].value)) return false;
    if (window && element_count(window->view->type) < 1) return false;
  }
  return true;
}

static Function *batch_by_axis(Compiler *c, const Function *f, Batch batch) {
  Batch of_rules = batch;
  Rewriter r = start_rewrite(c, f, batch_grid, &batch);
  rewrite_batched_header(&r, &batch);
  rewrite_operands(&r);
  Function *kernel = r.b.f;
  scale_claims(&r, &batch, &kernel->hints);
  scale_claims(&r, &batch, &kernel->budgets);
  rewrite_ops(&r, f->body);
  VEC_EACH (rule, kernel->rules) {
    rule->program->stands_in = true;
    rule->program = batch_by_loop(c, rule->program, of_rules);
  }
  return kernel;
}

Function *batch(Compiler *c, const Function *f, const char *size_name, Value *length,
                const int *positions, Loc loc) {
  Batch request = {size_name, length, positions, loc, NULL};
  Function *folded = fold(c, f);
  Function *batched = can_gain_axis(folded, positions) ? batch_by_axis(c, folded, request)
                                                       : batch_by_loop(c, folded, request);
  return verified(c, batched, "batching");
}
