// Builds a kernel, program or extern kernel from its header and its statements.
#include "frontend/routines.h"

static void run_kernel_body(Elaborator *e, const Stmt *routine) {
  Builder body = {e->c, e->b.f, e->b.f->body, e->b.f->loc};
  Op *grid = append_op(&body, OP_GRID, 0, NULL);
  grid->grid = e->grid.grid;
  grid->regions[0] = new_block(e->c);
  enter_region(e, grid->regions[0], false, true);
  e->grid.stepping = e->in_step = true;
  run_statements(e, routine->body, routine->header_length);
  close_scope(e);
}

void run_program_body(Elaborator *e, StmtList stmts, int first, SymbolList outputs) {
  Function *f = e->b.f;
  enter_region(e, f->body, false, true);
  VEC_EACH (operand, f->operands) {
    Value *declared = operand->value;
    VEC_EACH (output, outputs) {
      if (operand->declared != MODE_OUT || (*output)->term.value != declared) continue;
      e->b.loc = operand->loc;
      set_variable(e, *output,
                   build_new_array(&e->b, OP_UNDEFINED, declared->type->elem, declared->type->rank,
                                   declared->dims));
    }
  }
  e->in_step = true;
  run_statements(e, stmts, first);
  close_scope(e);
  VEC_EACH (output, outputs) VEC_PUSH(e->c->arena, f->body->results, (*output)->term.value);
}

static SymbolList declared_outputs(Elaborator *e) {
  SymbolList outputs = {0};
  VEC_EACH (symbol, e->scope->symbols)
    if ((*symbol)->is_output) VEC_PUSH(e->c->arena, outputs, *symbol);
  return outputs;
}

Function *build_declared(Session *session, Compiler *c, Binding *binding, const Item *item) {
  const Stmt *routine = item->stmt;
  FunctionKind kind = routine->kind == STMT_KERNEL    ? FUNCTION_KERNEL
                      : routine->kind == STMT_PROGRAM ? FUNCTION_PROGRAM
                                                      : FUNCTION_EXTERN;
  Elaborator *e = begin_part(session, c, binding, item, kind);
  declare_header(e, routine);
  if (kind == FUNCTION_KERNEL) run_kernel_body(e, routine);
  if (kind == FUNCTION_PROGRAM)
    run_program_body(e, routine->body, routine->header_length, declared_outputs(e));
  Function *f = end_part(e, e->b.f);
  if (f && kind == FUNCTION_EXTERN) {
    f->symbol = f->name;
    apply_recorded_needs(e);
  }
  return f;
}
