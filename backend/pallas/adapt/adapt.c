// Walks a kernel, and replaces the operations that Pallas lacks.
#include "backend/pallas/adapt/adapter.h"

static bool is_transfer(OpCode code) {
  return op_info(code)->rule == RULE_COPY || code == OP_WAIT_BYTES;
}

static void survey_op(Op *op, void *context) {
  Adapter *a = context;
  a->result.is_simulated |=
      is_transfer(op->code) || op_info(op->code)->rule == RULE_SEMAPHORE || op->code == OP_PIPELINE;
  for (int i = 0; is_transfer(op->code) && i < 2; i++)
    a->is_copied[view_root(op_arg(op, i))->id] = true;
}

static Value **mapped_list(Adapter *a, ValueList old) {
  Value **values = NEW_ARRAY(a->r.b.c->arena, Value *, old.count + 1);
  for (int i = 0; i < old.count; i++) values[i] = mapped(&a->r, old.items[i]);
  return values;
}

static void map_list(Adapter *a, ValueList old, Value *const *values) {
  for (int i = 0; i < old.count; i++) map_value(&a->r, old.items[i], values[i]);
}

static void adapt_device(Adapter *a, const Op *op) {
  Builder *b = &a->r.b;
  Value *id = index_constant(b->c, 0);
  for (int i = 0; i < op->args.count; i++)
    id = build_binary(b, OP_ADD, build_with_int(b, OP_MUL, id, b->f->mesh.items[i].length),
                      mapped(&a->r, op_arg(op, i)));
  if (id->op && !id->name) id->name = op_result(op)->name;
  map_value(&a->r, op_result(op), id);
}

static void adapt_remote_signal(Adapter *a, const Op *op) {
  Builder *b = &a->r.b;
  Value **args = mapped_list(a, op->args);
  int64_t cores = core_count(b->f);
  APPEND(b, OP_REMOTE_SIGNAL, args[0], args[1], build_with_int(b, OP_DIV, args[2], cores),
         build_with_int(b, OP_MOD, args[2], cores));
}

static void adapt_prng(Adapter *a, const Op *op) {
  Builder *b = &a->r.b;
  if (!a->prng_state)
    a->prng_state = add_scratch(a, "prng", ELEM_U32, SPACE_SMEM, 1, &(int64_t){4});
  Value **args = mapped_list(a, op->args);
  if (op->code == OP_PRNG_SEED) {
    // A run-time `int` has no high word.
    int64_t high = is_constant(args[2]) ? (int64_t)(args[2]->constant.bits >> 32) : 0;
    APPEND(b, OP_PRNG_SEED, a->prng_state, args[0], args[1],
           constant(b->c, int_scalar(ELEM_U32, high)), build_convert(b, args[2], ELEM_U32));
    return;
  }
  Op *copy = APPEND(b, op->code, a->prng_state);
  copy->ints = op->ints;
  VEC_EACH (result, op->results) adopt_result(b, copy, copy_value(&a->r, *result));
}

static bool has_plain_test(const Op *loop) {
  const Block *test = loop->regions[0];
  VEC_EACH (op, test->ops)
    if (op_info((*op)->code)->effects != EFFECTS_PURE) return false;
  for (int i = 0; i < test->params.count; i++)
    if (test->results.items[1 + i] != test->params.items[i]) return false;
  return test->params.count > 0; // JAX's loop always carries something
}

static Value **inline_block(Adapter *a, const Block *old, Value *const *arguments) {
  map_list(a, old->params, arguments);
  rewrite_ops(&a->r, old);
  return mapped_list(a, old->results);
}

// JAX's test may not touch memory. So it runs before the loop and at the end of each trip, and the
// loop carries its verdict.
static void rotate_while(Adapter *a, const Op *op) {
  Builder *b = &a->r.b;
  int count = 1 + op->args.count;
  Nest loop = open_while(b, count, inline_block(a, op->regions[0], mapped_list(a, op->args)));
  loop.carried[0]->name = "goes_on";
  open_while_body(b, &loop, loop.carried[0]);
  Value **next = inline_block(a, op->regions[1], loop.carried + 1);
  Value **results = close_nest(b, &loop, count, inline_block(a, op->regions[0], next));
  for (int i = 1; i < count; i++) {
    results[i]->name = op->results.items[i - 1]->name;
    loop.carried[i]->name = op->regions[1]->params.items[i - 1]->name;
  }
  map_list(a, op->results, results + 1);
}

// The IF that is all of an `else`, but for scalars that are safe to compute early.
static const Op *else_if(const Op *op) {
  const Block *otherwise = op->regions[1];
  if (op->results.count || !otherwise->ops.count) return NULL;
  for (int i = 0; i < otherwise->ops.count - 1; i++) {
    const Op *before = otherwise->ops.items[i];
    if (!is_elementwise(before->code) || op_result(before)->type->rank) return NULL;
  }
  const Op *last = VEC_LAST(otherwise->ops);
  return last->code == OP_IF && !last->results.count ? last : NULL;
}

static void add_branch(Adapter *a, Value *condition, const Block *old) {
  if (!old->ops.count) return;
  Nest when = open_when(&a->r.b, condition);
  rewrite_ops(&a->r, old);
  close_when(&a->r.b, &when);
}

// A chain of `else if` becomes a row of branches, since Python nests only so deep.
static void flatten_chain(Adapter *a, const Op *op) {
  Builder *b = &a->r.b;
  Value *is_left = bool_constant(b->c, true);
  for (const Op *next = op; next;) {
    op = next;
    next = else_if(op);
    Value *condition = mapped(&a->r, op_arg(op, 0));
    add_branch(a, build_binary(b, OP_AND, is_left, condition), op->regions[0]);
    is_left = build_binary(b, OP_AND, is_left, build_unary(b, OP_NOT, condition));
    for (int i = 0; next && i < op->regions[1]->ops.count - 1; i++)
      copy_op(&a->r, op->regions[1]->ops.items[i]);
  }
  add_branch(a, is_left, op->regions[1]);
}

static bool adapt_memory_op(Adapter *a, const Op *op) {
  Builder *b = &a->r.b;
  if (op->code == OP_SLICE && op_result(op)->type->kind == TYPE_VIEW) {
    adapt_view_slice(a, op);
  } else if (op->code == OP_LOAD) {
    Value *value = load_value(b, mapped(&a->r, op_arg(op, 0)));
    value->name = op_result(op)->name;
    map_value(&a->r, op_result(op), value);
  } else if (op->code == OP_STORE) {
    store_value(b, mapped(&a->r, op_arg(op, 0)), mapped(&a->r, op_arg(op, 1)));
  } else if (op->code == OP_SCRATCH && op_result(op)->type->space == SPACE_HBM) {
    adapt_scratch(a, op_result(op), op->loc); // a kernel cannot allocate HBM
  } else if (is_transfer(op->code)) {
    add_transfer(a, op->code, op->args.count, mapped_list(a, op->args));
  } else {
    return op->code == OP_RELEASE && op_arg(op, 0)->type->space == SPACE_HBM;
  }
  return true;
}

static bool adapt_op(Rewriter *r, const Op *op) {
  Adapter *a = r->context;
  switch (op->code) {
  case OP_GRID: adapt_grid(a, op); return true;
  case OP_PIPELINE: adapt_pipeline(a, op); return true;
  case OP_DEVICE: adapt_device(a, op); return true;
  case OP_REMOTE_SIGNAL: adapt_remote_signal(a, op); return true;
  case OP_PRNG_SEED:
  case OP_PRNG_BITS:
  case OP_PRNG_SKIP: adapt_prng(a, op); return true;
  case OP_BARRIER_SEM:
    // The chip's own is kept for the opening barrier, which a device's next call may signal early.
    if (!a->barrier) a->barrier = add_scratch(a, "barrier", ELEM_SEM, SPACE_VMEM, 0, NULL);
    map_value(r, op_result(op), a->barrier);
    return true;
  case OP_IF:
    if (!else_if(op)) return false;
    flatten_chain(a, op);
    return true;
  case OP_WHILE:
    if (has_plain_test(op)) return false;
    rotate_while(a, op);
    return true;
  case OP_ASSERT:
  case OP_PRINT: return a->is_in_map;
  case OP_PRETEND: return true;
  default: return adapt_handover(a, op) || adapt_memory_op(a, op);
  }
}

// Only the plain interpret mode can read a semaphore.
static void check_semaphore_read(Op *op, void *context) {
  Adapter *a = context;
  Builder *b = &a->r.b;
  if (op->code != OP_SEM_READ) return;
  a->result.is_simulated = false;
  if (b->f->mesh.count || a->has_sized_copies || contains_op(b->f->body, OP_PIPELINE))
    add_help(report_error(b->c->diagnostics, CODE_UNSUPPORTED, op->loc,
                          "Pallas cannot interpret `sem_read` in a kernel that has a mesh, a "
                          "pipeline, or a copy of a run-time length"),
             "`wait` for the semaphore instead");
}

Adapted adapt_kernel(Compiler *c, const Function *kernel) {
  Adapter a = {.grid = NEW(c->arena, Grid),
               .is_copied = NEW_ARRAY(c->arena, bool, kernel->value_count)};
  a.r = start_rewrite(c, kernel, adapt_op, &a);
  a.result = (Adapted){.f = a.r.b.f, .is_simulated = kernel->mesh.count > 0};
  walk_ops(kernel->body, survey_op, &a);
  find_handovers(&a);
  rewrite_signature(&a.r);
  rewrite_ops(&a.r, kernel->body);
  walk_ops(a.result.f->body, check_semaphore_read, &a);
  return a.result;
}
