// Copies a flat program's scalar code and control flow to the loop level, and leaves the rest of
// its operations to the pass. Arrays have no values there: they are addresses that the plan gives.
#include "backend/host/entry/parts.h"

Value *pass_scalar(Pass *pass, Value *value) {
  Value *made = mapped(&pass->r, value);
  if (made) return made;
  Value *args[3] = {0};
  for (int i = 0; i < value->op->args.count; i++) args[i] = pass_scalar(pass, op_arg(value->op, i));
  return build_elementwise(&pass->r.b, value->op->code, value->type->elem, value->op->args.count,
                           args);
}

Value *pass_bytes(Pass *pass, const Value *array) {
  Value *bytes = m_index(&pass->r.b, elem_bytes(array->type->elem));
  for (int axis = 0; axis < array->type->rank; axis++)
    bytes = m_mul(&pass->r.b, bytes, pass_scalar(pass, array->dims[axis]));
  return bytes;
}

void fail_pass_if(Pass *pass, Value *condition, int status, FaultSite site, Value *const *values) {
  if (is_constant(condition) && !constant_int(condition)) return;
  Builder *b = &pass->r.b;
  Nest failing = open_if(b, m_rarely(b, condition));
  Value *failure = m_offset_by(b, pass->call, offsetof(PkCall, failure));
  write_slot(b, failure, 0, m_index(b, add_site(pass->e, site)));
  for (int i = 0; i < site.value_count; i++)
    write_slot(b, failure, 1 + i, build_convert(b, values[i], ELEM_I64));
  m_return_if(b, condition, m_int(b, ELEM_I32, status));
  close_nest(b, &failing, 0, NULL);
}

static void copy_control_flow(Pass *pass, const Op *op) {
  Builder *b = &pass->r.b;
  bool *is_scalar = NEW_ARRAY(b->c->arena, bool, op->results.count + 1);
  for (int i = 0; i < op->results.count; i++)
    is_scalar[i] = op->results.items[i]->type->kind == TYPE_SCALAR;
  const Op *copy = copy_nest(&pass->r, op, is_scalar);
  Block *outer = b->block;
  for (int i = 0; i < 2 && op->regions[i]; i++) {
    b->block = copy->regions[i];
    pass->emit(pass, site_at(pass->plan, op->regions[i]), NULL);
  }
  b->block = outer;
}

static bool emit_op(Rewriter *r, const Op *op) {
  if (is_elementwise(op->code)) return false;
  Pass *pass = r->context;
  pass->emit(pass, site_at(pass->plan, op), op);
  if (op->regions[0]) copy_control_flow(pass, op);
  return true;
}

void begin_pass(Pass *pass, const char *suffix) {
  Arena *arena = pass->e->c->arena;
  const Function *program = pass->plan->program;
  const char *name = arena_printf(arena, "%s.%s", program->name, suffix);
  Builder start = define_function(pass->e->module, name, LINKAGE_OUTLINED, program->loc);
  pass->r = new_rewriter(start, program, emit_op, pass);
  pass->signature = signature_of(arena, program);
  pass->call = add_function_param(&pass->r.b, ELEM_POINTER, "call");
}

static void map_arguments(Pass *pass) {
  Builder *b = &pass->r.b;
  const Function *program = pass->plan->program;
  pass->arguments =
      read_slot(b, pass->call, offsetof(PkCall, arguments) / SLOT_BYTES, ELEM_POINTER);
  for (int i = 0; i < program->sizes.count; i++)
    if (pass->signature.sizes[i] >= 0)
      map_value(&pass->r, program->sizes.items[i].value,
                read_slot(b, pass->arguments, pass->signature.sizes[i], ELEM_I64));
  for (int i = 0; i < program->params.count; i++) {
    const Value *param = program->params.items[i].value;
    map_value(&pass->r, param,
              read_slot(b, pass->arguments, pass->signature.params[i], param->type->elem));
  }
  Value *position = read_slot(b, pass->call, offsetof(PkCall, device_index) / SLOT_BYTES, ELEM_I64);
  for (int i = program->mesh.count - 1; i >= 0; i--) {
    const MeshAxis *axis = &program->mesh.items[i];
    int64_t length = axis->is_core ? 1 : axis->length;
    map_value(&pass->r, axis->index, m_with_int(b, OP_MOD, position, length));
    position = m_with_int(b, OP_DIV, position, length);
  }
}

void emit_header(Pass *pass) {
  map_arguments(pass);
  rewrite_ops(&pass->r, pass->plan->program->header);
}

const char *finish_pass(Pass *pass) {
  const Block *body = pass->plan->program->body;
  rewrite_ops(&pass->r, body);
  pass->emit(pass, site_at(pass->plan, body), NULL);
  set_function_result(&pass->r.b, m_int(&pass->r.b, ELEM_I32, PK_OK));
  return pass->r.b.f->name;
}

Value *pass_thread_bytes(Pass *pass, const Site *call) {
  Value **scratch = NEW_ARRAY(pass->e->c->arena, Value *, call->sized_scratch.count);
  for (int i = 0; i < call->sized_scratch.count; i++)
    scratch[i] = pass_bytes(pass, call->sized_scratch.items[i]);
  return build_thread_bytes(&pass->r.b, call, scratch);
}
