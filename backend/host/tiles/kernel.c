// Plans a kernel and builds its two functions. Both begin alike: they read the frame, and run the
// scalar code that comes before the grid.
#include "backend/host/machine/module.h"
#include "backend/host/tiles/grid.h"
#include "backend/host/tiles/memory.h"
#include "backend/host/tiles/plan/straighten.h"
#include "backend/host/tiles/statements.h"
#include "ir/query.h"

static Value *read_slot(Lowering *l, int slot, Elem elem) {
  return m_read(l->b, m_element(l->b, l->frame, ELEM_I64, m_index(l->b, slot)), elem, 1, NULL);
}

static void bind_slot(Lowering *l, const Value *value, int slot) {
  if (!is_constant(value)) bind_scalar(l, value, read_slot(l, slot, value->type->elem));
}

static void bind_operand(Lowering *l, int operand) {
  const Value *view = l->kernel->operands.items[operand].value;
  Value *dims[MAX_RANK];
  for (int axis = 0; axis < view->type->rank; axis++)
    dims[axis] = lowered_scalar(l, view->dims[axis]);
  Value *pointer = read_slot(l, frame_operand_slot(l->kernel, operand), ELEM_POINTER);
  Region region = dense_region(l, pointer, view->type->elem, view->type->rank, dims);
  region.storage = NEW(l->arena, Storage);
  bind_region(l, view, region);
}

static void lower_up_to_grid(Lowering *l) {
  const Function *kernel = l->kernel;
  l->values = NEW_ARRAY(l->arena, Lowered, kernel->value_count);
  l->checked.arena = l->arena;
  l->memory.expiring = NEW_ARRAY(l->arena, Storage *, l->plan->fusion.end_time + 1);
  for (int i = 0; i < kernel->sizes.count; i++)
    bind_slot(l, kernel->sizes.items[i].value, frame_size_slot(kernel, i));
  for (int i = 0; i < kernel->params.count; i++)
    bind_slot(l, kernel->params.items[i].value, frame_param_slot(kernel, i));
  for (int i = 0; i < kernel->mesh.count; i++)
    bind_slot(l, kernel->mesh.items[i].index, frame_mesh_slot(kernel, i));
  lower_block(l, kernel->header);
  for (int i = 0; i < kernel->operands.count; i++) bind_operand(l, i);
  const Op *grid = kernel_grid(kernel);
  VEC_EACH (op, kernel->body->ops) {
    if (*op != grid) lower_op(l, *op);
  }
  advance_time(l, span_of(&l->plan->fusion, grid).start);
  l->b->loc = grid->loc;
}

static Builder start_function(Compiler *c, const Function *kernel, const char *name,
                              const char *part) {
  Function *f =
      new_function(c, FUNCTION_MACHINE, arena_printf(c->arena, "%s.%s", name, part), kernel->loc);
  return (Builder){c, f, f->body, kernel->loc};
}

static void append_block(Builder *b, const Block *block) {
  VEC_EACH (op, block->ops) VEC_PUSH(b->c->arena, b->block->ops, *op);
}

static Value *saturating_product(Builder *b, Value *x, Value *y) {
  Value *most = m_binary(b, OP_QUOTIENT, m_index(b, INT64_MAX), m_with_int(b, OP_MAX, y, 1));
  return m_select(b, m_binary(b, OP_GT, x, most), m_index(b, INT64_MAX), m_mul(b, x, y));
}

static void build_measure(Lowering *l) {
  Builder *b = l->b;
  l->frame = add_function_param(b, ELEM_POINTER, "frame");
  Value *measures = add_function_param(b, ELEM_POINTER, "measures");
  l->fault = add_function_param(b, ELEM_POINTER, "fault");
  l->memory.pointer = m_stack(b, MEMORY_ALIGNMENT);
  lower_up_to_grid(l);
  l->memory.pointer->op->ints.items[0] += l->memory.bytes;

  Value *counts[MEASURE_COUNT] = {m_index(b, 1), m_index(b, 1)};
  VEC_EACH (axis, l->plan->reuse.grid->axes) {
    Value **count = &counts[axis->kind == AXIS_PARALLEL ? MEASURE_CHAINS : MEASURE_STEPS_PER_CHAIN];
    *count = saturating_product(b, *count, lowered_scalar(l, axis->length));
  }
  for (int i = 0; i < MEASURE_COUNT; i++)
    m_write(b, m_element(b, measures, ELEM_I64, m_index(b, i)), counts[i], NULL);
  set_function_result(b, m_int(b, ELEM_I32, 0));
}

// Sized scratch follows the fixed part, whose length is known only now.
static void place_sized_scratch(Lowering *l) {
  Builder *b = l->b;
  Value *offset = m_index(b, l->memory.bytes);
  VEC_EACH (scratch, l->sized) {
    adopt_result(b, APPEND(b, OP_OFFSET, l->memory.pointer, offset), scratch->pointer);
    Value *lines = m_with_int(b, OP_CDIV, scratch->bytes, MEMORY_ALIGNMENT);
    offset = m_add(b, offset, m_with_int(b, OP_MUL, lines, MEMORY_ALIGNMENT));
    VEC_PUSH(b->c->arena, l->code->sized_scratch, scratch->view);
  }
}

static void build_run(Lowering *l) {
  Builder *b = l->b;
  l->frame = add_function_param(b, ELEM_POINTER, "frame");
  l->memory.pointer = add_function_param(b, ELEM_POINTER, "memory");
  Value *first = add_function_param(b, ELEM_I64, "first");
  Value *end = add_function_param(b, ELEM_I64, "end");
  l->fault = add_function_param(b, ELEM_POINTER, "fault");
  l->resumes = m_with_int(b, OP_NE, add_function_param(b, ELEM_I64, "resumes"), 0);
  lower_up_to_grid(l);

  // The chains are built aside, since they add to the code that precedes them.
  l->prologue = b->block;
  Block *chains = b->block = new_block(b->c);
  l->keep_budget = l->cpu->l2_bytes;
  lower_chains(l, kernel_grid(l->kernel), first, end);
  b->block = l->prologue;
  place_sized_scratch(l);
  append_block(b, chains);
  if (l->has_streamed) m_fence(b);
  set_function_result(b, m_int(b, ELEM_I32, 0));
  l->code->fixed_bytes = l->memory.bytes;
}

enum { ELEMENTS_PER_CYCLE = 16, PRODUCTS_PER_CYCLE = 32, ASSUMED_TRIPS = 16 };

static double block_work(const Block *block) {
  double work = 0;
  VEC_EACH (item, block->ops) {
    const Op *op = *item;
    for (int i = 0; i < 2 && op->regions[i]; i++)
      work += block_work(op->regions[i]) * (op->code == OP_IF ? 1 : ASSUMED_TRIPS);
    const Value *sized = op->results.count ? op_result(op) : op->args.count ? op_arg(op, 0) : NULL;
    if (!sized || op->code == OP_BROADCAST || op->code == OP_SLICE) continue;
    int64_t count = element_count(sized->type);
    double elements = count == DYNAMIC ? ASSUMED_TRIPS * ASSUMED_TRIPS : (double)count;
    if (op->code == OP_DOT)
      work +=
          elements * (double)op_arg(op, 0)->type->dims[sized->type->rank - 1] / PRODUCTS_PER_CYCLE;
    else
      work += 1 + elements * instruction_count(op->code, sized->type->elem) / ELEMENTS_PER_CYCLE;
  }
  return work < INT32_MAX ? work : INT32_MAX;
}

static void find_sized_scratch(Op *op, void *found) {
  if (op->code == OP_SCRATCH) *(bool *)found |= is_sized_scratch(op_result(op));
  if (op->grid)
    VEC_EACH (scratch, op->grid->scratch) *(bool *)found |= is_sized_scratch(scratch->view);
}

// The caller knows sized scratch by the values of the kernel as it gave it.
static const Function *straightened(Compiler *c, const Function *kernel) {
  bool has_sized_scratch = false;
  walk_ops(kernel->body, find_sized_scratch, &has_sized_scratch);
  return has_sized_scratch ? kernel : merge_stores(c, unroll_updates(c, kernel));
}

bool lower_kernel(Compiler *c, const Function *kernel, const char *name, const Cpu *cpu,
                  const RuntimeHooks *hooks, KernelCode *code) {
  int errors = c->diagnostics->error_count;
  kernel = straightened(c, kernel);
  Arena arena = arena_like(c->arena);
  Plan plan = {.reuse = plan_reuse(&arena, kernel)};
  plan.fusion = plan_fusion(&arena, kernel, plan.reuse.kept);
  plan.demand = plan_demand(&arena, kernel, &plan.reuse);
  plan.runs = plan_strips(&arena, kernel, &plan.fusion, plan.reuse.kept, cpu->l1_bytes / 4);

  Builder measure = start_function(c, kernel, name, "measure");
  Builder run = start_function(c, kernel, name, "run");
  *code = (KernelCode){.measure = measure.f, .run = run.f};
  code->step_work = 1 + (int64_t)block_work(kernel_grid(kernel)->regions[0]);
  Lowering first = {&measure, &arena, cpu, kernel, hooks, &plan, .code = code}, second = first;
  second.b = &run;
  build_measure(&first);
  build_run(&second);
  arena_free(&arena);
  return c->diagnostics->error_count == errors;
}
