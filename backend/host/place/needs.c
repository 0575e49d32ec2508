// The size of each buffer and of the threads' memory, from an entry's sizes alone. Each operation
// is looked at once, however often it runs, so the answer is in closed form.
#include "backend/host/place/plan.h"
#include "backend/host/place/ranges.h"

typedef struct Measurer {
  Plan *plan;
  Builder *b;
  Ranges ranges;
  Value *threads;
  Needs needs;
} Measurer;

// What is known of whether a block runs.
typedef struct Reach {
  Value *may_run;
  bool is_certain; // it runs whenever it may
} Reach;

bool refuses_arguments(Code code) { return code != CODE_ASSERT && code != CODE_OUT_OF_BOUNDS; }

// The product in f64 says whether the one in i64 has wrapped.
Value *build_byte_count(Builder *b, Elem elem, int rank, Value *const *dims) {
  Value *bytes = index_constant(b->c, elem_bytes(elem));
  Value *rough = build_convert(b, bytes, ELEM_F64);
  for (int axis = 0; axis < rank; axis++) {
    Value *length = build_with_int(b, OP_MAX, dims[axis], 0);
    bytes = build_binary(b, OP_MUL, bytes, length);
    rough = build_binary(b, OP_MUL, rough, build_convert(b, length, ELEM_F64));
  }
  Value *limit = constant(b->c, float_scalar(ELEM_F64, 0x1p63 - 0x1p14));
  return build_select(b, build_binary(b, OP_LT, rough, limit), bytes,
                      index_constant(b->c, INT64_MAX));
}

static Value *build_saturated_sum(Builder *b, Value *x, Value *y) {
  Value *room = build_binary(b, OP_SUB, index_constant(b->c, INT64_MAX), x);
  return build_binary(b, OP_ADD, x, build_binary(b, OP_MIN, y, room));
}

static Value *build_aligned(Builder *b, Value *bytes) {
  bytes = build_saturated_sum(b, bytes, index_constant(b->c, MEMORY_ALIGNMENT - 1));
  return build_with_int(b, OP_AND, bytes, -MEMORY_ALIGNMENT);
}

Value *build_thread_bytes(Builder *b, const Site *call, Value *const *scratch_bytes) {
  Value *bytes = build_aligned(b, index_constant(b->c, call->code->fixed_bytes));
  for (int i = 0; i < call->sized_scratch.count; i++)
    bytes = build_saturated_sum(b, bytes, build_aligned(b, scratch_bytes[i]));
  return bytes;
}

// 0 for an array that has no bound.
static Value *most_bytes(Measurer *m, const Value *array) {
  Value *dims[MAX_RANK];
  for (int axis = 0; axis < array->type->rank; axis++) {
    dims[axis] = bounds_of(&m->ranges, array->dims[axis]).high;
    if (!dims[axis]) return index_constant(m->b->c, 0);
  }
  return build_byte_count(m->b, array->type->elem, array->type->rank, dims);
}

static Value *if_reached(Measurer *m, Reach reach, Value *bytes) {
  return build_select(m->b, reach.may_run, bytes, index_constant(m->b->c, 0));
}

static void measure_buffers(Measurer *m, const Site *site, Reach reach) {
  VEC_EACH (home, site->buffers)
    m->needs.bytes[(*home)->buffer] = if_reached(m, reach, most_bytes(m, (*home)->shape));
}

static Value *most_workers(Measurer *m, const Op *call, const Site *site) {
  if (call->callee->mesh.count) return index_constant(m->b->c, core_count(call->callee));
  Value *chains = site->chains ? exact_value(&m->ranges, site->chains) : NULL;
  if (!chains) return m->threads;
  return build_binary(m->b, OP_MIN, m->threads, build_with_int(m->b, OP_MAX, chains, 1));
}

static void measure_threads(Measurer *m, const Op *call, const Site *site, Reach reach) {
  Value **scratch = NEW_ARRAY(m->b->c->arena, Value *, site->sized_scratch.count);
  for (int i = 0; i < site->sized_scratch.count; i++)
    scratch[i] = most_bytes(m, site->sized_scratch.items[i]);
  Value *factors[] = {build_thread_bytes(m->b, site, scratch), most_workers(m, call, site)};
  Value *bytes = if_reached(m, reach, build_byte_count(m->b, ELEM_U8, 2, factors));
  Value **most = &m->needs.bytes[m->plan->buffers.count];
  *most = build_binary(m->b, OP_MAX, *most, bytes);
}

static void measure_require(Measurer *m, const Op *op, Reach reach) {
  assume_true(&m->ranges, op_arg(op, 0));
  Value *holds = exact_value(&m->ranges, op_arg(op, 0));
  if (!holds || !reach.is_certain || !refuses_arguments((Code)op_int(op, 0))) return;
  holds = build_binary(m->b, OP_OR, holds, build_unary(m->b, OP_NOT, reach.may_run));
  m->needs.is_accepted = build_binary(m->b, OP_AND, m->needs.is_accepted, holds);
}

static Reach within(Measurer *m, Reach outer, Value *condition, bool is_certain) {
  if (!condition) return (Reach){outer.may_run, false};
  return (Reach){build_binary(m->b, OP_AND, outer.may_run, condition),
                 outer.is_certain && is_certain};
}

static void measure_block(Measurer *m, const Block *block, Reach reach);

static void measure_if(Measurer *m, const Op *op, Reach reach) {
  Value *condition = exact_value(&m->ranges, op_arg(op, 0));
  Value *opposite = condition ? build_unary(m->b, OP_NOT, condition) : NULL;
  measure_block(m, op->regions[0], within(m, reach, condition, true));
  measure_block(m, op->regions[1], within(m, reach, opposite, true));
  for (int i = 0; i < op->results.count; i++)
    m->ranges.by_id[op->results.items[i]->id] =
        bound_either(&m->ranges, condition, bounds_of(&m->ranges, op->regions[0]->results.items[i]),
                     bounds_of(&m->ranges, op->regions[1]->results.items[i]));
}

static void measure_for(Measurer *m, const Op *op, Reach reach) {
  Value *from = bounds_of(&m->ranges, op_arg(op, 0)).low;
  Value *to = bounds_of(&m->ranges, op_arg(op, 1)).high;
  m->ranges.by_id[op->regions[0]->params.items[0]->id] =
      (Bounds){from, to ? build_with_int(m->b, OP_SUB, to, 1) : NULL};
  Value *has_trips = from && to ? build_binary(m->b, OP_LT, from, to) : NULL;
  bool is_certain =
      exact_value(&m->ranges, op_arg(op, 0)) && exact_value(&m->ranges, op_arg(op, 1));
  measure_block(m, op->regions[0], within(m, reach, has_trips, is_certain));
}

static void measure_block(Measurer *m, const Block *block, Reach reach) {
  VEC_EACH (item, block->ops) {
    const Op *op = *item;
    m->b->loc = op->loc;
    if (is_elementwise(op->code)) {
      bound_result(&m->ranges, op);
      continue;
    }
    const Site *site = site_at(m->plan, op);
    if (op->code == OP_REQUIRE) measure_require(m, op, reach);
    if (op->code == OP_SLICE || op->code == OP_INSERT)
      assume_ordered(&m->ranges, slice_count(op, 0), op_arg(op, 0)->dims[0]);
    if (op->code == OP_IF) measure_if(m, op, reach);
    if (op->code == OP_FOR) measure_for(m, op, reach);
    if (site->code) measure_threads(m, op, site, reach);
    measure_buffers(m, site, reach);
  }
  measure_buffers(m, site_at(m->plan, block), reach);
}

Needs build_needs(Builder *b, Plan *plan, Value *const *sizes, Value *threads) {
  Compiler *c = b->c;
  const Function *program = plan->program;
  Measurer m = {plan,
                b,
                {b, NEW_ARRAY(c->arena, Bounds, program->value_count)},
                threads,
                {bool_constant(c, true), NEW_ARRAY(c->arena, Value *, plan->buffers.count + 1)}};
  m.needs.bytes[plan->buffers.count] = index_constant(c, 0);
  for (int i = 0; i < program->sizes.count; i++)
    if (!is_constant(program->sizes.items[i].value))
      m.ranges.by_id[program->sizes.items[i].value->id] = (Bounds){sizes[i], sizes[i]};
  VEC_EACH (axis, program->mesh)
    m.ranges.by_id[axis->index->id] =
        (Bounds){index_constant(c, 0), index_constant(c, axis->length - 1)};
  Reach always = {bool_constant(c, true), true};
  measure_block(&m, program->header, always);
  measure_block(&m, program->body, always);
  return m.needs;
}
