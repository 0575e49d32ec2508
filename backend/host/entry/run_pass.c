// The function that runs a program whose checks have passed: it makes the moves that the plan has
// left, and launches the kernels.
#include "backend/host/entry/parts.h"
#include "ir/calls.h"

typedef struct RunPass {
  Pass pass;
  Value *workspace, *offsets;
  Value *frame, *launch; // every launch uses these in turn
} RunPass;

static Region dense_region(Pass *pass, Value *pointer, const Value *array) {
  Region region = {.pointer = pointer, .elem = array->type->elem, .rank = array->type->rank};
  Value *stride = m_index(&pass->r.b, 1);
  for (int axis = region.rank - 1; axis >= 0; axis--) {
    region.dims[axis] = pass_scalar(pass, array->dims[axis]);
    region.strides[axis] = stride;
    stride = m_mul(&pass->r.b, stride, region.dims[axis]);
  }
  return region;
}

// Where a SLICE or INSERT begins, in a base that is at `pointer`.
static Value *slice_address(Pass *pass, Value *pointer, const Op *slice) {
  Builder *b = &pass->r.b;
  Region base = dense_region(pass, pointer, op_arg(slice, 0));
  Value *position = m_index(b, 0);
  for (int axis = 0; axis < base.rank; axis++)
    position = m_add(b, position,
                     m_mul(b, pass_scalar(pass, slice_start(slice, axis)), base.strides[axis]));
  return m_element(b, pointer, base.elem, position);
}

static Region slice_region(Pass *pass, Value *pointer, const Op *slice) {
  Region base = dense_region(pass, pointer, op_arg(slice, 0));
  Region region = {.pointer = slice_address(pass, pointer, slice), .elem = base.elem};
  for (int axis = 0; axis < base.rank; axis++) {
    if (!op_int(slice, axis)) continue;
    region.dims[region.rank] = pass_scalar(pass, slice_count(slice, axis));
    region.strides[region.rank++] =
        m_with_int(&pass->r.b, OP_MUL, base.strides[axis], op_int(slice, axis));
  }
  return region;
}

static Value *home_address(RunPass *run, const Home *home) {
  Pass *pass = &run->pass;
  Builder *b = &pass->r.b;
  if (home->parent) return slice_address(pass, home_address(run, home->parent), home->insert);
  if (home->operand >= 0)
    return read_slot(b, pass->arguments, pass->signature.operands[home->operand], ELEM_POINTER);
  return m_offset(b, run->workspace, read_slot(b, run->offsets, home->buffer, ELEM_I64));
}

static Value *address(RunPass *run, const Value *array) {
  if (!is_view_of_array(array)) return home_address(run, home_of(run->pass.plan, array));
  Value *base = address(run, op_arg(array->op, 0));
  return array->op->code == OP_SLICE ? slice_address(&run->pass, base, array->op) : base;
}

static void copy_region(Builder *b, Region to, Region from) {
  Value *shape = m_stack(b, sizeof(PkShape));
  write_shape(b, shape, &to, &from);
  m_invoke(b, "pk_copy", ELEM_I64, VALUES(to.pointer, from.pointer, shape));
}

static void copy_array(Pass *pass, Value *to, Value *from, const Value *array) {
  Value *bytes = pass_bytes(pass, array);
  m_invoke(&pass->r.b, "pk_move", NO_RESULT, VALUES(to, from, bytes));
}

static void emit_moves(RunPass *run, const Site *site) {
  Pass *pass = &run->pass;
  VEC_EACH (move, site->moves) {
    if (!move->stage) continue;
    Value *from = address(run, move->from);
    copy_array(pass, home_address(run, move->stage), from, move->from);
  }
  VEC_EACH (move, site->moves) {
    if (move->is_needless) continue;
    Value *from = move->stage ? home_address(run, move->stage) : address(run, move->from);
    Value *to = address(run, move->to);
    if (move->into && !is_contiguous(move->into)) {
      Region source = dense_region(pass, from, move->from);
      copy_region(&pass->r.b, slice_region(pass, to, move->into), source);
    } else {
      copy_array(pass, move->into ? slice_address(pass, to, move->into) : to, from, move->from);
    }
  }
}

// An `inout` is where its result goes. NULL for a dead operand.
static Value *array_of(const Op *call, int operand) {
  return call_output(call, operand) ? call_output(call, operand) : call_input(call, operand);
}

static Value *operand_address(RunPass *run, const Op *call, int operand) {
  const Value *array = array_of(call, operand);
  return array ? address(run, array) : m_zero(&run->pass.r.b, ELEM_POINTER, 1);
}

static Value *describe_kernel(Builder *b, const Function *f, const HostKernel *kernel) {
  size_t bytes = sizeof(PkKernel) + (size_t)f->operands.count * sizeof(int64_t);
  PkKernel *record = arena_alloc(b->c->arena, 1, bytes);
  *record = (PkKernel){.step_work = kernel->code.step_work,
                       .first_site = kernel->first_site,
                       .operand_slot = frame_slot_count(f) - f->operands.count,
                       .operand_count = f->operands.count,
                       .size_count = f->sizes.count,
                       .devices = device_count(f),
                       .cores = core_count(f),
                       .barrier_site = kernel->barrier_site,
                       .key = kernel->is_on_mesh ? function_key(b->c->arena, f) : 0};
  if (f->mesh.count && VEC_LAST(f->mesh).is_core)
    record->core_slot = frame_mesh_slot(f, f->mesh.count - 1);
  for (int i = 0; i < f->operands.count; i++)
    record->is_out[i] = f->operands.items[i].mode == MODE_OUT;
  return constant_record(b, record, bytes);
}

static void write_frame(RunPass *run, const Op *call) {
  Pass *pass = &run->pass;
  Builder *b = &pass->r.b;
  const Function *f = call->callee;
  write_slot(b, run->frame, FRAME_RUNTIME_SLOT, m_zero(b, ELEM_POINTER, 1));
  for (int i = 0; i < f->sizes.count; i++)
    write_slot(b, run->frame, frame_size_slot(f, i), pass_scalar(pass, call_size(call, i)));
  for (int i = 0; i < f->params.count; i++)
    write_slot(b, run->frame, frame_param_slot(f, i), pass_scalar(pass, call_param(call, i)));
  for (int i = 0; i < f->mesh.count; i++)
    if (!f->mesh.items[i].is_core)
      write_slot(b, run->frame, frame_mesh_slot(f, i),
                 pass_scalar(pass, pass->plan->program->mesh.items[i].index));
  for (int i = 0; i < f->operands.count; i++) {
    const Value *array = array_of(call, i);
    write_slot(b, run->frame, frame_operand_slot(f, i), operand_address(run, call, i));
    write_slot(b, run->frame, frame_slot_count(f) + i,
               array ? pass_bytes(pass, array) : m_index(b, 0));
  }
}

static void launch_kernel(RunPass *run, const Site *site, const Op *call) {
  Pass *pass = &run->pass;
  Builder *b = &pass->r.b;
  const HostKernel *kernel = map_get_pointer(&pass->e->kernels, call->callee);
  write_frame(run, call);
  write_field(b, run->launch, offsetof(PkLaunch, kernel), describe_kernel(b, call->callee, kernel));
  write_field(b, run->launch, offsetof(PkLaunch, measure),
              m_address(b, kernel->code.measure->name));
  write_field(b, run->launch, offsetof(PkLaunch, run), m_address(b, kernel->code.run->name));
  write_field(b, run->launch, offsetof(PkLaunch, memory_bytes), pass_thread_bytes(pass, site));
  Value *status = m_invoke(b, kernel->is_on_mesh ? "pk_launch_on_mesh" : "pk_launch", ELEM_I32,
                           VALUES(pass->call, run->launch, run->frame));
  m_return_if(b, m_with_int(b, OP_NE, status, PK_OK), status);
}

static void run_extern(RunPass *run, const Site *site, const Op *call) {
  Value **operands = NEW_ARRAY(run->pass.e->c->arena, Value *, call->callee->operands.count);
  for (int i = 0; i < call->callee->operands.count; i++)
    operands[i] = operand_address(run, call, i);
  call_extern(&run->pass, call, site->extern_part ? address(run, site->extern_part) : NULL,
              operands);
}

static void emit(Pass *pass, const Site *site, const Op *op) {
  RunPass *run = (RunPass *)pass;
  emit_moves(run, site);
  if (!op) return;
  if (op->code == OP_CALL) (site->code ? launch_kernel : run_extern)(run, site, op);
  if (op->code == OP_ZEROS) {
    Value *to = address(run, op_result(op)), *bytes = pass_bytes(pass, op_result(op));
    m_invoke(&pass->r.b, "pk_zero", NO_RESULT, VALUES(to, bytes));
  }
  if (op->code == OP_SLICE && !is_contiguous(op)) {
    Region from = slice_region(pass, address(run, op_arg(op, 0)), op);
    copy_region(&pass->r.b, dense_region(pass, address(run, op_result(op)), op_result(op)), from);
  }
}

static void find_largest_frame(Op *op, void *context) {
  int *slots = context;
  if (op->code == OP_CALL && launch_slot_count(op->callee) > *slots)
    *slots = launch_slot_count(op->callee);
}

const char *emit_run(Emitter *e, Plan *plan) {
  RunPass run = {.pass = {.e = e, .plan = plan, .emit = emit}};
  begin_pass(&run.pass, "run");
  Builder *b = &run.pass.r.b;
  run.workspace = add_function_param(b, ELEM_POINTER, "workspace");
  run.offsets = add_function_param(b, ELEM_POINTER, "offsets");
  int slots = 1;
  walk_ops(plan->program->body, find_largest_frame, &slots);
  run.frame = m_stack(b, (int64_t)slots * SLOT_BYTES);
  run.launch = m_stack(b, sizeof(PkLaunch));
  emit_header(&run.pass);
  return finish_pass(&run.pass);
}
