// Calls, and the arrays that programs pass between them. An array is immutable: a callee writes
// one in place only when it holds the last reference to it.
#include "ir/calls.h"
#include "backend/interp/faults.h"
#include "backend/interp/observe.h"
#include "ir/query.h"

#include <inttypes.h>
#include <stdlib.h>

bool run_new_array(Frame *frame, const Op *op) {
  int64_t dims[MAX_RANK];
  const Type *type = op_result(op)->type;
  if (!read_lengths(frame, op->args.items, type->rank, op->loc, dims)) return false;
  View *array = new_dense_memory(frame->run->arena, type->elem, type->rank, dims);
  if (op->code == OP_UNDEFINED) set_states(frame->run->arena, array, ELEMENT_UNWRITTEN);
  set_view(frame, op_result(op), array);
  return true;
}

bool run_array_reshape(Frame *frame, const Op *op) {
  Arena *arena = frame->run->arena;
  int rank = op_result(op)->type->rank;
  int64_t dims[MAX_RANK];
  if (!read_lengths(frame, op->args.items + 1, rank, op->loc, dims)) return false;
  View *array = view_of(frame, op_arg(op, 0));
  Strided shape = dense_strided(rank, dims);
  if (strided_count(&shape) != strided_count(&array->shape)) {
    fault(frame, CODE_SHAPE, op->loc, "an array of %" PRId64 " elements cannot take the shape %s",
          strided_count(&array->shape), tuple_text(arena, "[]", rank, dims));
    return false;
  }
  array = dense_array(arena, retain_view(array));
  shape.offset = array->shape.offset;
  set_view(frame, op_result(op), new_view(arena, array->memory, shape));
  release_view(array);
  return true;
}

static bool check_sizes(Frame *frame, Loc loc) {
  const Call *call = frame->call;
  for (int i = 0; i < call->f->sizes.count; i++) {
    if (scalar_int(call->sizes[i]) >= 0) continue;
    fault(frame, CODE_SHAPE, loc, "the size `%s` is negative: %" PRId64,
          call->f->sizes.items[i].name, scalar_int(call->sizes[i]));
    return false;
  }
  return true;
}

static bool prepare_operand(Frame *frame, int index) {
  Call *call = frame->call;
  Arena *arena = frame->run->arena;
  const Operand *operand = &call->f->operands.items[index];
  const Type *type = operand->value->type;
  View **array = &call->arrays[index];
  int64_t dims[MAX_RANK];
  if (!read_lengths(frame, operand->value->dims, type->rank, operand->loc, dims)) return false;
  Strided declared = dense_strided(type->rank, dims);
  if (*array && !strided_same_dims(&declared, &(*array)->shape))
    return check_same_dims(frame, operand->loc, arena_printf(arena, "`%s`", operand->name),
                           &declared, &(*array)->shape);
  if (call->f->kind == FUNCTION_PROGRAM || operand->mode == MODE_NONE) return true;
  if (!*array) *array = new_dense_memory(arena, type->elem, type->rank, dims);
  *array = operand->mode & MODE_OUT ? writable_array(arena, *array) : dense_array(arena, *array);
  if (operand->mode == MODE_OUT) set_states(arena, *array, ELEMENT_UNWRITTEN);
  return true;
}

static bool enter_call(Frame *frame, Call *call) {
  *frame = (Frame){.call = call, .run = call->run};
  bool ok = check_sizes(frame, call->f->loc) && open_frame(frame, call, NULL);
  for (int i = 0; ok && i < call->f->operands.count; i++) ok = prepare_operand(frame, i);
  return ok;
}

bool prepare_call(Call *call) {
  Frame frame;
  bool ok = enter_call(&frame, call);
  close_frame(&frame);
  return ok;
}

static bool run_program(Frame *frame) {
  Call *call = frame->call;
  const Function *f = call->f;
  observe_pinned_operands(frame);
  for (int i = 0; i < f->operands.count; i++) {
    set_view(frame, f->operands.items[i].value, call->arrays[i]);
    call->arrays[i] = NULL;
  }
  Datum *results = heap_alloc(frame->run->arena, f->body->results.count, sizeof *results);
  bool ran = run_sequence(frame, frame->routine->body, results), ok = ran;
  for (int i = 0, next = 0; ran && i < f->operands.count; i++) {
    if (!(f->operands.items[i].mode & MODE_OUT)) continue;
    call->arrays[i] = results[next++].view;
    ok = ok && check_output(frame, &f->operands.items[i], call->arrays[i]);
  }
  free(results);
  return ok;
}

// A kernel over several devices runs once they have all come to call it.
static bool run_kernel(Call *call) {
  if (device_count(call->f) == 1) return launch_kernel(&call, 1);
  call->device->waiting = call;
  suspend_fiber(call->device->fiber);
  return !call->run->failed;
}

bool make_call(Call *call) {
  Frame frame;
  bool ok = enter_call(&frame, call);
  if (ok && call->f->kind == FUNCTION_PROGRAM) ok = run_program(&frame);
  if (ok && call->f->kind == FUNCTION_EXTERN) ok = run_extern_kernel(&frame);
  close_frame(&frame);
  return ok && (call->f->kind != FUNCTION_KERNEL || run_kernel(call));
}

Call new_call(Run *run, Device *device, const Function *f) {
  return (Call){.run = run,
                .device = device,
                .f = f,
                .sizes = heap_alloc(run->arena, f->sizes.count, sizeof(Scalar)),
                .params = heap_alloc(run->arena, f->params.count, sizeof(Scalar)),
                .arrays = heap_alloc(run->arena, f->operands.count, sizeof(View *))};
}

void release_call(Call *call) {
  for (int i = 0; i < call->f->operands.count; i++) release_view(call->arrays[i]);
  free(call->sizes);
  free(call->params);
  free(call->arrays);
}

bool run_call(Frame *frame, const Instruction *instruction) {
  const Op *op = instruction->op;
  const Function *f = op->callee;
  const Call *caller = frame->call;
  if (device_count(f) > 1 && device_count(f) != device_count(frame->run->entry)) {
    fault(frame, CODE_GRID, op->loc, "`%s` needs another mesh than its caller's", f->name);
    return false;
  }
  Call call = new_call(frame->run, caller->device, f);
  call.caller = caller;
  call.op = op;
  call.plan = caller->plan ? call_plan(caller->plan, op) : NULL;
  call.ledger = caller->ledger ? call_ledger(caller->ledger, op) : NULL;
  for (int i = 0; i < f->sizes.count; i++) call.sizes[i] = datum_of(frame, call_size(op, i)).scalar;
  for (int i = 0; i < f->params.count; i++)
    call.params[i] = datum_of(frame, call_param(op, i)).scalar;
  for (int i = 0; i < f->operands.count; i++)
    if (call_input(op, i)) call.arrays[i] = retain_view(view_of(frame, call_input(op, i)));
  release_values(frame, &instruction->spent);

  bool ok = make_call(&call);
  for (int i = 0; ok && i < f->operands.count; i++) {
    if (!call_output(op, i)) continue;
    forget_states(call.arrays[i]);
    set_view(frame, call_output(op, i), retain_view(call.arrays[i]));
  }
  release_call(&call);
  return ok;
}
