// Fetching early must not change what a step sees, so both the block and its index have to come
// from memory that the kernel cannot write.
#include "backend/interp/lookahead.h"

#include "ir/query.h"

typedef struct Foresight {
  const Function *kernel;
  bool is_sure;
} Foresight;

static bool is_input(const Function *kernel, Value *view) {
  const Value *root = view_root(view);
  VEC_EACH (operand, kernel->operands)
    if (operand->value == root) return operand->mode == MODE_IN;
  return false;
}

static void check_foreseeable(Op *op, void *context) {
  Foresight *foresight = context;
  if (op->code == OP_LOAD)
    foresight->is_sure &= is_input(foresight->kernel, op_arg(op, 0));
  else if (op->code != OP_IF && op->code != OP_FOR)
    foresight->is_sure &= op_info(op->code)->effects == EFFECTS_PURE;
}

int fetch_lookahead(const Function *kernel, const Window *window, int copies) {
  if (copies < 2 || window->mode != MODE_IN || !is_input(kernel, window->source)) return 0;
  Foresight foresight = {kernel, true};
  walk_ops(window->map, check_foreseeable, &foresight);
  return foresight.is_sure ? copies - 1 : 0;
}
