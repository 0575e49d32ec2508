// The function that goes through a program before anything is written. No scalar of a program
// depends on an array's contents, so this meets every check that the real run would, and every
// buffer's true size.
#include "backend/host/entry/parts.h"

typedef struct CheckPass {
  Pass pass;
  Value *bytes;
} CheckPass;

static int status_of(Code code) {
  if (refuses_arguments(code)) return PK_ERR_ARGUMENT;
  return code == CODE_ASSERT ? PK_ERR_ASSERT : PK_ERR_BOUNDS;
}

static void check_slice(Pass *pass, const Op *op) {
  Builder *b = &pass->r.b;
  for (int axis = 0; axis < op->ints.count; axis++) {
    Value *start = pass_scalar(pass, slice_start(op, axis));
    Value *count = pass_scalar(pass, slice_count(op, axis));
    Value *length = pass_scalar(pass, op_arg(op, 0)->dims[axis]);
    if (count == length && is_constant(start) && !constant_int(start)) continue;
    Value *negative = m_with_int(b, OP_LT, m_binary(b, OP_MIN, start, count), 0);
    Value *outside =
        m_binary(b, OP_OR, negative, m_binary(b, OP_GT, count, m_sub(b, length, start)));
    FaultSite range = {CODE_OUT_OF_BOUNDS, op->loc, "{} +: {} is outside an axis of length {}", 3};
    FaultSite one = {CODE_OUT_OF_BOUNDS, op->loc, "index {} is outside an axis of length {}", 2};
    if (op_int(op, axis))
      fail_pass_if(pass, outside, PK_ERR_BOUNDS, range, (Value *[]){start, count, length});
    else
      fail_pass_if(pass, outside, PK_ERR_BOUNDS, one, (Value *[]){start, length});
  }
}

static void raise_need(CheckPass *check, int item, Value *bytes) {
  Builder *b = &check->pass.r.b;
  Value *so_far = read_slot(b, check->bytes, item, ELEM_I64);
  write_slot(b, check->bytes, item, m_binary(b, OP_MAX, so_far, bytes));
}

static void emit(Pass *pass, const Site *site, const Op *op) {
  CheckPass *check = (CheckPass *)pass;
  Builder *b = &pass->r.b;
  if (op && op->code == OP_REQUIRE) {
    Code code = (Code)op_int(op, 0);
    fail_pass_if(pass, build_unary(b, OP_NOT, pass_scalar(pass, op_arg(op, 0))), status_of(code),
                 (FaultSite){code, op->loc, op->text, 0}, NULL);
  }
  if (op && (op->code == OP_SLICE || op->code == OP_INSERT)) check_slice(pass, op);
  VEC_EACH (home, site->buffers)
    raise_need(check, (*home)->buffer, pass_bytes(pass, (*home)->shape));
  if (op && site->extern_part && op->callee->query && pass->e->is_for_loading)
    check_query(pass, op);
  if (op && site->code) {
    Value *factors[] = {pass_thread_bytes(pass, site), m_index(b, core_count(op->callee))};
    raise_need(check, pass->plan->buffers.count, build_byte_count(b, ELEM_U8, 2, factors));
  }
}

const char *emit_check(Emitter *e, Plan *plan) {
  CheckPass check = {{.e = e, .plan = plan, .emit = emit}, NULL};
  Pass *pass = &check.pass;
  begin_pass(pass, "check");
  Value *operand_bytes = add_function_param(&pass->r.b, ELEM_POINTER, "operand_bytes");
  check.bytes = add_function_param(&pass->r.b, ELEM_POINTER, "bytes");
  emit_header(pass);
  int live = 0;
  VEC_EACH (operand, plan->program->operands)
    if (operand->mode != MODE_NONE)
      write_slot(&pass->r.b, operand_bytes, live++, pass_bytes(pass, operand->value));
  return finish_pass(pass);
}
