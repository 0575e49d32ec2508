// Lowers a kernel's copies, semaphores, devices and prints to calls of the runtime.
#include "backend/host/entry/parts.h"

static Value *core_of(Lowering *l) {
  return read_slot(lowering_builder(l), lowering_frame(l), FRAME_RUNTIME_SLOT, ELEM_POINTER);
}

static Value *pointer_of(Lowering *l, const Op *op, int arg) {
  return lowered_region(l, op_arg(op, arg)).pointer;
}

static Value *index_of(Lowering *l, const Op *op, int arg) {
  return build_convert(lowering_builder(l), lowered_scalar(l, op_arg(op, arg)), ELEM_I64);
}

static Value *element_total(Builder *b, const Region *region) {
  Value *count = m_index(b, 1);
  for (int axis = 0; axis < region->rank; axis++) count = m_mul(b, count, region->dims[axis]);
  return count;
}

// For a status that says no more than that other cores have failed, or are stuck.
static void pass_on(Lowering *l, Value *status, Loc loc) {
  fail_if(l, m_with_int(lowering_builder(l), OP_NE, status, PK_OK), status,
          (FaultSite){CODE_DEADLOCK, loc, "another device failed", 0}, NULL);
}

static void require_below(Lowering *l, Value *position, int64_t length, FaultSite site) {
  Builder *b = lowering_builder(l);
  Value *outside = m_with_int(b, OP_GE, build_convert(b, position, ELEM_U64), length);
  fail_if(l, outside, m_int(b, ELEM_I32, PK_ERR_BOUNDS), site, &position);
}

static Value *checked_device(Lowering *l, const Op *op) {
  const Function *kernel = lowering_kernel(l);
  int64_t count = device_count(kernel) * core_count(kernel);
  Value *device = index_of(l, op, op->args.count - 1);
  const char *message = arena_printf(lowering_builder(l)->c->arena,
                                     "device {} is outside a mesh of %lld", (long long)count);
  require_below(l, device, count, (FaultSite){CODE_OUT_OF_BOUNDS, op->loc, message, 1});
  return device;
}

static void lower_device(Lowering *l, const Op *op) {
  Builder *b = lowering_builder(l);
  Value *position = m_index(b, 0);
  for (int i = 0; i < op->args.count; i++) {
    const MeshAxis *axis = &lowering_kernel(l)->mesh.items[i];
    Value *at = index_of(l, op, i);
    const char *message =
        arena_printf(b->c->arena, "position {} is outside the mesh axis `%s`, of length %lld",
                     axis->name, (long long)axis->length);
    require_below(l, at, axis->length, (FaultSite){CODE_OUT_OF_BOUNDS, op->loc, message, 1});
    position = m_add(b, m_with_int(b, OP_MUL, position, axis->length), at);
  }
  bind_scalar(l, op_result(op), position);
}

static void lower_copy(Lowering *l, const Op *op) {
  Builder *b = lowering_builder(l);
  Region from = lowered_region(l, op_arg(op, 0)), to = lowered_region(l, op_arg(op, 1));
  for (int axis = 0; axis < to.rank; axis++) {
    if (same_expression(op_arg(op, 0)->dims[axis], op_arg(op, 1)->dims[axis])) continue;
    FaultSite site = {CODE_SHAPE, op->loc, "this copies an axis of length {} to one of length {}",
                      2};
    fail_if(l, m_binary(b, OP_NE, from.dims[axis], to.dims[axis]),
            m_int(b, ELEM_I32, PK_ERR_BOUNDS), site, (Value *[]){from.dims[axis], to.dims[axis]});
  }
  Value *shape = borrow_memory(l, sizeof(PkShape));
  write_shape(b, shape, &to, &from);
  if (op->code == OP_REMOTE_START) {
    Value *sent = pointer_of(l, op, 2), *received = pointer_of(l, op, 3);
    Value *device = checked_device(l, op), *core = core_of(l);
    m_invoke(b, "pk_copy_remote", NO_RESULT,
             VALUES(core, to.pointer, from.pointer, shape, sent, received, device));
    return;
  }
  Value *bytes = m_invoke(b, "pk_copy", ELEM_I64, VALUES(to.pointer, from.pointer, shape));
  if (op->code != OP_COPY_START) return;
  Value *done = pointer_of(l, op, 2);
  m_invoke(b, "pk_signal", NO_RESULT, VALUES(done, bytes));
}

static Value *checked_count(Lowering *l, const Op *op) {
  Builder *b = lowering_builder(l);
  Value *count = index_of(l, op, 1);
  fail_if(l, m_with_int(b, OP_LT, count, 0), m_int(b, ELEM_I32, PK_ERR_SYNC),
          (FaultSite){CODE_SEMAPHORE, op->loc, "the count is negative: {}", 1}, &count);
  return count;
}

static Value *awaited_count(Lowering *l, const Op *op) {
  if (op->code == OP_WAIT) return checked_count(l, op);
  Builder *b = lowering_builder(l);
  Region view = lowered_region(l, op_arg(op, 1));
  return m_with_int(b, OP_MUL, element_total(b, &view), elem_bytes(view.elem));
}

static void lower_wait(Lowering *l, const Op *op) {
  Builder *b = lowering_builder(l);
  Value *semaphore = pointer_of(l, op, 0), *count = awaited_count(l, op), *core = core_of(l);
  Value *held = borrow_memory(l, SLOT_BYTES);
  Value *status = m_invoke(b, "pk_wait", ELEM_I32, VALUES(core, semaphore, count, held));
  const char *message = op->code == OP_WAIT
                            ? "this waits for a count of {}, but the semaphore holds {} and "
                              "nothing that could add to it is left to run"
                            : "this waits for {} bytes, but the semaphore holds {} and nothing "
                              "that could add to it is left to run";
  fail_if(l, m_with_int(b, OP_NE, status, PK_OK), status,
          (FaultSite){CODE_DEADLOCK, op->loc, message, 2},
          (Value *[]){count, read_slot(b, held, 0, ELEM_I64)});
}

static void lower_signal(Lowering *l, const Op *op) {
  Builder *b = lowering_builder(l);
  Value *semaphore = pointer_of(l, op, 0), *count = checked_count(l, op);
  if (op->code == OP_SIGNAL) {
    m_invoke(b, "pk_signal", NO_RESULT, VALUES(semaphore, count));
    return;
  }
  Value *device = checked_device(l, op), *core = core_of(l);
  m_invoke(b, "pk_signal_remote", NO_RESULT, VALUES(core, semaphore, count, device));
}

static void lower_sem_read(Lowering *l, const Op *op) {
  Builder *b = lowering_builder(l);
  Value *semaphore = pointer_of(l, op, 0), *core = core_of(l), *held = borrow_memory(l, SLOT_BYTES);
  pass_on(l, m_invoke(b, "pk_read_semaphore", ELEM_I32, VALUES(core, semaphore, held)), op->loc);
  bind_scalar(l, op_result(op), build_convert(b, read_slot(b, held, 0, ELEM_I64), ELEM_I32));
}

static void note_effect(Op *op, void *has_effect) {
  Effects effects = op_info(op->code)->effects;
  bool only_looks = op->code == OP_SEM_READ || op->code == OP_DELAY || op->code == OP_ASSERT;
  if (effects > EFFECTS_READS && effects != EFFECTS_NESTED && !only_looks)
    *(bool *)has_effect = true;
}

// Whether the loop reads semaphores, and changes nothing but integers and bools that it carries.
static bool only_polls(const Op *loop) {
  const Block *test = loop->regions[0], *body = loop->regions[1];
  if (!contains_op(test, OP_SEM_READ) && !contains_op(body, OP_SEM_READ)) return false;
  for (int i = 0; i < test->params.count; i++) {
    const Value *carried = test->params.items[i];
    if (test->results.items[1 + i] != carried || carried->type->kind != TYPE_SCALAR ||
        elem_is_float(carried->type->elem))
      return false;
  }
  bool has_effect = false;
  walk_ops(test, note_effect, &has_effect);
  walk_ops(body, note_effect, &has_effect);
  return !has_effect;
}

// A trip that changed nothing would repeat until something lands. So it waits for that, and a
// deadlock is found as for any wait.
static void end_trip(Lowering *l, const Op *loop) {
  if (!only_polls(loop)) return;
  Builder *b = lowering_builder(l);
  const Block *body = loop->regions[1];
  Value *is_idle = bool_constant(b->c, true), *core = core_of(l);
  for (int i = 0; i < body->params.count; i++)
    is_idle = m_binary(b, OP_AND, is_idle,
                       m_binary(b, OP_EQ, lowered_scalar(l, body->params.items[i]),
                                lowered_scalar(l, body->results.items[i])));
  Nest idle = open_if(b, is_idle);
  Value *status = m_invoke(b, "pk_await_arrival", ELEM_I32, 1, &core);
  fail_if(l, m_with_int(b, OP_NE, status, PK_OK), status,
          (FaultSite){CODE_DEADLOCK, loop->loc,
                      "this loop repeats with nothing changing, and nothing else is left to run",
                      0},
          NULL);
  close_nest(b, &idle, 0, NULL);
}

static void lower_barrier(Lowering *l, const Op *op) {
  Value *core = core_of(l);
  Value *pointer = m_invoke(lowering_builder(l), "pk_barrier_semaphore", ELEM_POINTER, 1, &core);
  bind_region(l, op_result(op), (Region){.pointer = pointer, .elem = ELEM_SEM});
}

static void lower_print(Lowering *l, const Op *op) {
  Builder *b = lowering_builder(l);
  Region *regions = NEW_ARRAY(b->c->arena, Region, op->args.count);
  for (int i = 0; i < op->args.count; i++) {
    const Value *arg = op_arg(op, i);
    regions[i] = arg->type->kind == TYPE_TILE ? lowered_region(l, arg)
                                              : scalar_region(b, lowered_scalar(l, arg));
  }
  emit_print(b, op, regions);
}

static void lower_op(Lowering *l, const Op *op, void *context) {
  (void)context;
  switch (op->code) {
  case OP_COPY:
  case OP_COPY_START:
  case OP_REMOTE_START: lower_copy(l, op); break;
  case OP_WAIT:
  case OP_WAIT_BYTES: lower_wait(l, op); break;
  case OP_SIGNAL:
  case OP_REMOTE_SIGNAL: lower_signal(l, op); break;
  case OP_SEM_READ: lower_sem_read(l, op); break;
  case OP_BARRIER_SEM: lower_barrier(l, op); break;
  case OP_DEVICE: lower_device(l, op); break;
  case OP_PRINT: lower_print(l, op); break;
  case OP_WHILE: end_trip(l, op); break;
  default: break; // a DELAY changes no result
  }
}

static bool is_last_in_header(const Function *kernel, const Value *view) {
  const Value *last = NULL;
  VEC_EACH (scratch, kernel_grid(kernel)->grid->scratch)
    if (elem_is_semaphore(scratch->view->type->elem)) last = scratch->view;
  return view == last;
}

static void begin_semaphores(Lowering *l, const Value *view, bool in_header, Loc loc,
                             void *context) {
  (void)loc, (void)context;
  Builder *b = lowering_builder(l);
  Region region = lowered_region(l, view);
  Value *bytes = m_with_int(b, OP_MUL, element_total(b, &region), sizeof(PkSemaphore));
  m_invoke(b, "pk_zero", NO_RESULT, VALUES(region.pointer, bytes));
  if (!in_header || !lowering_kernel(l)->mesh.count || !is_last_in_header(lowering_kernel(l), view))
    return;
  Value *core = core_of(l);
  m_invoke(b, "pk_enter", NO_RESULT, 1, &core);
}

static void end_semaphores(Lowering *l, const Value *view, bool in_header, Loc loc, void *context) {
  (void)context;
  Builder *b = lowering_builder(l);
  bool on_mesh = in_header && lowering_kernel(l)->mesh.count;
  if (on_mesh) {
    Value *core = core_of(l);
    pass_on(l, m_invoke(b, "pk_leave", ELEM_I32, 1, &core), loc);
  }
  Region region = lowered_region(l, view);
  Value *count = element_total(b, &region);
  Value *left = m_invoke(b, "pk_left_over", ELEM_I64, VALUES(region.pointer, count));
  const char *end = on_mesh     ? "all devices have ended"
                    : in_header ? "its chain ends"
                                : "its scope ends";
  const char *message =
      arena_printf(b->c->arena, "`%s` is {}, not 0, when %s", view->name ? view->name : "sem", end);
  fail_if(l, m_with_int(b, OP_NE, left, 0), m_int(b, ELEM_I32, PK_ERR_SYNC),
          (FaultSite){CODE_SEMAPHORE, loc, message, 1}, &left);
}

RuntimeHooks runtime_hooks(void) {
  return (RuntimeHooks){lower_op, begin_semaphores, end_semaphores, sizeof(PkSemaphore), NULL};
}
