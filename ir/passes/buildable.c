// Refuses tiles and scratch that no thread could hold. `check` and `cost` allow them.
#include "ir/passes/passes.h"
#include "ir/query.h"

enum { MAX_TILE_ELEMENTS = 1 << 28 };

typedef struct Check {
  Compiler *c;
  bool failed;
} Check;

static void check_value(Check *check, const Value *value, Loc loc) {
  const Type *type = value->type;
  if (check->failed || type->space == SPACE_HBM || element_count(type) <= MAX_TILE_ELEMENTS) return;
  check->failed = true;
  add_help(report_error(check->c->diagnostics, CODE_LIMIT, loc, "%s has more than 2^28 elements",
                        type_name(check->c->arena, type)),
           "work on smaller blocks, with a grid axis or a loop over them");
}

static void check_op(Op *op, void *check) {
  VEC_EACH (result, op->results) {
    if ((*result)->type->kind == TYPE_TILE || op->code == OP_SCRATCH)
      check_value(check, *result, op->loc);
  }
  if (!op->grid) return;
  VEC_EACH (scratch, op->grid->scratch) check_value(check, scratch->view, scratch->loc);
  VEC_EACH (window, op->grid->windows) {
    if (!window->whole) check_value(check, window->view, window->loc);
  }
}

bool check_buildable(Compiler *c, Function *f) {
  Check check = {c, false};
  FunctionList functions = reachable_functions(c->arena, f);
  VEC_EACH (function, functions) walk_ops((*function)->body, check_op, &check);
  return !check.failed;
}
