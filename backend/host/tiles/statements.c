// Scalars become the same operations of the loop level. Views become regions, and slicing them is
// where bounds are checked. A deferred tile emits nothing until something reads it.
#include "backend/host/tiles/statements.h"

#include "backend/host/tiles/grid.h"
#include "backend/host/tiles/loops/sweep.h"
#include "backend/host/tiles/loops/tile.h"
#include "backend/host/tiles/memory.h"
#include "backend/host/tiles/random.h"

static void lower_elementwise(Lowering *l, const Op *op) {
  Value *args[MAX_TERM_ARGS];
  for (int i = 0; i < op->args.count; i++) args[i] = lowered_scalar(l, op_arg(op, i));
  bind_scalar(l, op_result(op),
              build_elementwise(l->b, op->code, op_result(op)->type->elem, op->args.count, args));
}

// A scalar that is loaded, reduced or picked from a tile.
static Value *take_scalar(Lowering *l, const Op *op) {
  const Type *type = op_result(op)->type;
  if (op->code == OP_LOAD)
    return m_read(l->b, l->values[op_arg(op, 0)->id].region->pointer, type->elem, 1, NULL);
  Region cell = new_buffer(l, type, l->now);
  compute_op(l, op, &cell);
  return m_read(l->b, cell.pointer, type->elem, 1, NULL);
}

// LLVM takes more than linear time in the number of branches, so a block makes each check once.
static bool is_checked_already(Lowering *l, Value *start, Value *count, int64_t step,
                               Value *length) {
  const Value *parts[] = {start, count, length};
  int64_t key[2 + 2 * COUNT_OF(parts)] = {(intptr_t)l->b->block, step};
  for (int i = 0; i < COUNT_OF(parts); i++) {
    key[2 + 2 * i] = parts[i]->id;
    key[3 + 2 * i] = is_constant(parts[i]) ? constant_int(parts[i]) : 0;
  }
  if (map_get(&l->checked, key, sizeof key)) return true;
  map_put(&l->checked, key, sizeof key, start);
  return false;
}

static void check_range(Lowering *l, Value *start, Value *count, int64_t step, Value *length) {
  Builder *b = l->b;
  if (!is_constant(start) && is_checked_already(l, start, count, step, length)) return;
  Value *span = count;
  if (step > 1)
    span = m_with_int(b, OP_ADD, m_with_int(b, OP_MUL, m_with_int(b, OP_SUB, count, 1), step), 1);
  Value *negative =
      m_binary(b, OP_OR, m_with_int(b, OP_LT, start, 0), m_with_int(b, OP_LT, count, 0));
  Value *outside = m_binary(b, OP_OR, negative, m_binary(b, OP_GT, start, m_sub(b, length, span)));
  if (is_int(count, 1))
    fail_bounds(l, outside, "position {} is outside an axis of length {}", VALUES(start, length));
  else
    fail_bounds(l, outside, "{} positions from {} do not fit in an axis of length {}",
                VALUES(span, start, length));
}

void check_slice(Lowering *l, const Op *op) {
  const Value *base = op_arg(op, 0);
  for (int axis = 0; axis < op->ints.count; axis++) {
    Value *length = is_tile(base) ? m_index(l->b, base->type->dims[axis])
                                  : l->values[base->id].region->dims[axis];
    check_range(l, lowered_scalar(l, slice_start(op, axis)),
                lowered_scalar(l, slice_count(op, axis)), op_int(op, axis), length);
  }
}

// A guess at a later step may go wrong, and then reads the nearest element instead.
static void slice_nearest(Lowering *l, const Op *op, Region *region) {
  Builder *b = l->b;
  for (int axis = region->rank - 1; axis >= 0; axis--) {
    Value *last = m_with_int(b, OP_SUB, region->dims[axis], 1);
    Value *start = clamp_index(b, lowered_scalar(l, slice_start(op, axis)), m_index(b, 0), last);
    narrow_region(l, region, axis, start, m_index(b, 1), 1);
    drop_axis(region, axis);
  }
}

static void lower_view_slice(Lowering *l, const Op *op) {
  Region region = *l->values[op_arg(op, 0)->id].region;
  if (l->speculating) {
    slice_nearest(l, op, &region);
  } else {
    check_slice(l, op);
    slice_region(l, op, &region);
  }
  bind_region(l, op_result(op), region);
}

// Computes a scalar of the kernel again where the builder is, from the sizes and params.
static Value *compute_from_sizes(Lowering *l, const Value *value, Map *done) {
  if (is_constant(value)) return (Value *)value;
  Value *result = map_get_pointer(done, value);
  if (result) return result;
  const Op *op = value->op;
  if (dependence(&l->plan->reuse, value) || (op && !is_elementwise(op->code))) return NULL;
  if (!op) return lowered_scalar(l, value);
  Value *args[MAX_TERM_ARGS];
  for (int i = 0; i < op->args.count; i++)
    if (!(args[i] = compute_from_sizes(l, op_arg(op, i), done))) return NULL;
  result = build_elementwise(l->b, op->code, value->type->elem, op->args.count, args);
  map_put_pointer(done, value, result);
  return result;
}

static Region sized_scratch(Lowering *l, Value *view) {
  Builder *b = l->b;
  Block *here = b->block;
  b->block = l->prologue;
  Map done = {.arena = l->arena};
  Value *dims[MAX_RANK], *bytes = m_index(b, element_bytes(l, view->type->elem));
  for (int axis = 0; axis < view->type->rank; axis++) {
    dims[axis] = compute_from_sizes(l, view->dims[axis], &done);
    if (!dims[axis]) {
      add_help(report_error(b->c->diagnostics, CODE_NOT_CONSTANT, b->loc,
                            "the shape of this scratch is not known when the kernel is called"),
               "compute it from sizes and params alone");
      dims[axis] = m_index(b, 0);
    }
    dims[axis] = m_with_int(b, OP_MAX, dims[axis], 0);
    bytes = m_mul(b, bytes, dims[axis]);
  }
  b->block = here;
  SizedScratch scratch = {view, new_value(b, scalar_type(b->c, ELEM_POINTER), view->name), bytes};
  VEC_PUSH(l->arena, l->sized, scratch);
  Region region = dense_region(l, scratch.pointer, view->type->elem, view->type->rank, dims);
  region.storage = NEW(l->arena, Storage);
  return region;
}

bool is_sized_scratch(const Value *view) {
  return view->type->space == SPACE_HBM && !elem_is_semaphore(view->type->elem);
}

void place_scratch(Lowering *l, Value *view, int until) {
  bind_region(l, view,
              is_sized_scratch(view) ? sized_scratch(l, view) : new_buffer(l, view->type, until));
}

static void lower_scope(Lowering *l, const Op *op) {
  const RuntimeHooks *hooks = l->hooks;
  bool begins = op->code == OP_SCRATCH;
  Value *view = begins ? op_result(op) : op_arg(op, 0);
  if (begins) place_scratch(l, view, usage_of(l, view)->last_read);
  if (elem_is_semaphore(view->type->elem))
    (begins ? hooks->begin_semaphores : hooks->end_semaphores)(l, view, false, op->loc,
                                                               hooks->context);
}

static void lower_assert(Lowering *l, const Op *op) {
  Value *fails = build_unary(l->b, OP_NOT, lowered_scalar(l, op_arg(op, 0)));
  fail_if(l, fails, m_int(l->b, ELEM_I32, STATUS_ASSERT),
          (FaultSite){CODE_ASSERT, op->loc, op->text, 0}, NULL);
}

// An operation that gives one scalar or tile, and has no effect but perhaps a fault.
static void lower_value(Lowering *l, const Op *op) {
  const Value *result = op_result(op);
  if (op->code == OP_SLICE || op->code == OP_INSERT) check_slice(l, op);
  if (is_tile(result)) {
    if (usage_of(l, result)->last_read && !usage_of(l, result)->deferred) lower_tile_op(l, op);
  } else if (is_elementwise(op->code)) {
    lower_elementwise(l, op);
  } else {
    bind_scalar(l, result, take_scalar(l, op));
  }
}

static bool is_for_runtime(const Op *op) {
  switch (op_info(op->code)->rule) {
  case RULE_COPY:
  case RULE_WAIT_BYTES:
  case RULE_SEMAPHORE:
  case RULE_SEM_READ:
  case RULE_BARRIER_SEM:
  case RULE_DEVICE:
  case RULE_ONE_INDEX:
  case RULE_PRINT: return true;
  default: return false;
  }
}

void lower_op_now(Lowering *l, const Op *op) {
  l->b->loc = op->loc;
  switch (op->code) {
  case OP_IF: lower_if(l, op); break;
  case OP_FOR: lower_for(l, op); break;
  case OP_WHILE: lower_while(l, op); break;
  case OP_PIPELINE: lower_pipeline(l, op); break;
  case OP_STORE: store_tile(l, op_arg(op, 1), l->values[op_arg(op, 0)->id].region); break;
  case OP_SCRATCH:
  case OP_RELEASE: lower_scope(l, op); break;
  case OP_ASSERT: lower_assert(l, op); break;
  case OP_PRNG_SEED:
  case OP_PRNG_SKIP: lower_random_op(l, op); break;
  case OP_PRNG_BITS:
    lower_random_op(l, op);
    lower_value(l, op);
    break;
  case OP_REQUIRE:
  case OP_PRETEND: break;
  default:
    if (is_for_runtime(op))
      l->hooks->lower_op(l, op, l->hooks->context);
    else if (op_result(op)->type->kind == TYPE_VIEW)
      lower_view_slice(l, op);
    else
      lower_value(l, op);
  }
}

void lower_op(Lowering *l, const Op *op) {
  advance_time(l, span_of(&l->plan->fusion, op).start);
  lower_op_now(l, op);
}

void lower_block(Lowering *l, const Block *block) {
  for (int at = 0; at < block->ops.count;) {
    const Run *run = map_get_pointer(&l->plan->runs, block->ops.items[at]);
    if (run)
      lower_run(l, block, at, run);
    else
      lower_op(l, block->ops.items[at]);
    at = run ? run->end : at + 1;
  }
  advance_time(l, span_of(&l->plan->fusion, block).end);
}
