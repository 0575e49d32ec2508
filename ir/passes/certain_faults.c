// Finds the checks that fail once an entry's fixed sizes have reached its callees.
#include "ir/passes/passes.h"

typedef struct Path {
  const Op *call;
  const struct Path *outer;
} Path;

typedef struct Search {
  Compiler *c;
  Map seen; // functions
} Search;

static void refuse_check(Compiler *c, const Op *op, const Path *path) {
  Diagnostic *error =
      op->code == OP_ASSERT
          ? report_error(c->diagnostics, CODE_ASSERT, op->loc, "assertion failed: %s", op->text)
          : report_error(c->diagnostics, (Code)op_int(op, 0), op->loc, "%s", op->text);
  for (; path; path = path->outer)
    add_note(error, path->call->loc, "in this call of `%s`", path->call->callee->name);
}

// As in the source, a run-time length of a grid does not count as a condition on its step.
static bool enters_body(const Op *op) {
  if (op->code == OP_FOR)
    return is_constant(op_arg(op, 0)) && is_constant(op_arg(op, 1)) &&
           constant_int(op_arg(op, 0)) < constant_int(op_arg(op, 1));
  if (op->code != OP_GRID) return false;
  VEC_EACH (axis, op->grid->axes)
    if (is_constant(axis->length) && constant_int(axis->length) == 0) return false;
  return true;
}

static bool search_function(Search *search, const Function *f, const Path *path);

// False at the first fault, since what comes after it relies on that check.
static bool search_block(Search *search, const Block *block, const Path *path) {
  VEC_EACH (item, block->ops) {
    const Op *op = *item;
    bool checks = op->code == OP_REQUIRE || op->code == OP_ASSERT;
    if (checks && is_constant(op_arg(op, 0)) && !constant_int(op_arg(op, 0))) {
      refuse_check(search->c, op, path);
      return false;
    }
    if (enters_body(op) && !search_block(search, op->regions[0], path)) return false;
    if (op->code == OP_CALL && !search_function(search, op->callee, &(Path){op, path}))
      return false;
  }
  return true;
}

static bool search_function(Search *search, const Function *f, const Path *path) {
  if (map_get_pointer(&search->seen, f)) return true;
  map_put_pointer(&search->seen, f, search);
  return search_block(search, f->header, path) && search_block(search, f->body, path);
}

void refuse_certain_faults(Compiler *c, const Function *f) {
  search_function(&(Search){c, {.arena = c->arena}}, f, NULL);
}
