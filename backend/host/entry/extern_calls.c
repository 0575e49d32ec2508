// Calls extern kernels and their queries, by the C convention.
#include "backend/host/entry/parts.h"
#include "ir/calls.h"

// The sizes, then the integer consts and tunes.
static void add_integers(Builder *b, ValueList *args, const Function *kernel, Value *const *sizes) {
  Arena *arena = b->c->arena;
  for (int i = 0; i < kernel->sizes.count; i++) VEC_PUSH(arena, *args, sizes[i]);
  VEC_EACH (setting, kernel->settings)
    if (is_extern_argument(setting)) VEC_PUSH(arena, *args, m_index(b, scalar_int(setting->value)));
}

static Value **sizes_of(Pass *pass, const Op *call) {
  Value **sizes = NEW_ARRAY(pass->e->c->arena, Value *, call->callee->sizes.count);
  for (int i = 0; i < call->callee->sizes.count; i++)
    sizes[i] = pass_scalar(pass, call_size(call, i));
  return sizes;
}

static Value *part_bytes(Pass *pass, const Op *call) {
  const Value *part = site_at(pass->plan, call)->extern_part;
  return part ? pass_bytes(pass, part) : m_index(&pass->r.b, 0);
}

void call_extern(Pass *pass, const Op *call, Value *part, Value *const *operands) {
  Builder *b = &pass->r.b;
  Arena *arena = b->c->arena;
  const Function *f = call->callee;
  Value *bytes = part_bytes(pass, call);
  if (!part) part = m_zero(b, ELEM_POINTER, 1);
  ValueList args = {0};
  VEC_PUSH(arena, args,
           m_invoke(b, "pk_extern_context", ELEM_POINTER, VALUES(pass->call, part, bytes)));
  add_integers(b, &args, f, sizes_of(pass, call));
  for (int i = 0; i < f->params.count; i++) {
    Value *param = pass_scalar(pass, call_param(call, i));
    Elem elem = c_elem(elem_of(param));
    VEC_PUSH(arena, args, elem == elem_of(param) ? param : build_bitcast(b, param, elem));
  }
  for (int i = 0; i < f->operands.count; i++) VEC_PUSH(arena, args, operands[i]);
  Value *result = m_invoke(b, f->symbol, ELEM_I32, args.count, args.items);
  const char *message = arena_printf(arena, "`%s` returned {}", f->symbol);
  fail_pass_if(pass, m_with_int(b, OP_NE, result, 0), PK_ERR_EXTERN,
               (FaultSite){CODE_EXTERN, call->loc, message, 1}, &result);
}

Value *emit_query(Builder *b, const Function *kernel, Value *const *sizes) {
  ValueList args = {0};
  add_integers(b, &args, kernel, sizes);
  return m_invoke(b, kernel->query, ELEM_U64, args.count, args.items);
}

void check_query(Pass *pass, const Op *call) {
  Builder *b = &pass->r.b;
  Value *reserved = m_offset_by(b, pass->call, offsetof(PkCall, context.reserved));
  Nest asking =
      open_if(b, m_with_int(b, OP_NE, read_slot(b, reserved, PK_ASK_QUERIES, ELEM_I64), 0));
  Value *need = emit_query(b, call->callee, sizes_of(pass, call));
  Value *bytes = build_convert(b, part_bytes(pass, call), ELEM_U64);
  const char *message = arena_printf(
      b->c->arena, "`%s` asks for {} bytes of workspace, but its bound is {}", call->callee->query);
  fail_pass_if(pass, m_binary(b, OP_GT, need, bytes), PK_ERR_EXTERN,
               (FaultSite){CODE_EXTERN, call->callee->loc, message, 2}, (Value *[]){need, bytes});
  close_nest(b, &asking, 0, NULL);
}
