// Refuses what a TPU cannot run at all: blocks that are not whole registers, 64-bit tiles and
// arrays, extern kernels, and more cores than the chip has.
#include "backend/tpu/block_rules.h"
#include "backend/tpu/checks.h"
#include "ir/query.h"

#include <inttypes.h>

typedef struct Checker {
  Compiler *c;
  const Target *chip;
  Severity severity;
  Map seen;          // the functions and windows that need no second look
  bool found_64_bit; // all that follows from the first would only repeat it
} Checker;

PRINTF_LIKE(4)
static Diagnostic *report(const Checker *k, Code code, Loc loc, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  Diagnostic *diagnostic = report_v(k->c->diagnostics, k->severity, code, loc, format, arguments);
  va_end(arguments);
  return diagnostic;
}

static void check_width(Checker *k, const Value *value, Loc loc) {
  const Type *type = value->type;
  if (k->found_64_bit || type->rank == 0 || elem_is_semaphore(type->elem) ||
      elem_bytes(type->elem) <= WORD_BYTES)
    return;
  k->found_64_bit = true;
  const char *narrower = elem_is_float(type->elem)    ? "f32"
                         : elem_is_signed(type->elem) ? "i32"
                                                      : "u32";
  add_help(report(k, CODE_UNSUPPORTED, loc, "%s has no `%s` tiles or arrays", k->chip->name,
                  elem_name(type->elem)),
           "use `%s`, or build for the host", narrower);
}

static void check_op_widths(Op *op, void *context) {
  VEC_EACH (result, op->results) check_width(context, *result, op->loc);
  if (op->grid)
    VEC_EACH (scratch, op->grid->scratch) check_width(context, scratch->view, scratch->loc);
}

static void check_cores(Checker *k, const Function *f) {
  VEC_EACH (axis, f->mesh)
    if (axis->is_core && axis->length > k->chip->cores)
      add_help(report(k, CODE_UNSUPPORTED, axis->loc,
                      "`%s` runs over %" PRId64 " cores, and a %s chip has %" PRId64, axis->name,
                      axis->length, k->chip->name, k->chip->cores),
               "shorten the axis, or pick a chip with more cores; `pkc targets` lists them");
}

static void check_function(Checker *k, const MemoryPlan *plan) {
  const Function *f = plan->f;
  if (f->kind == FUNCTION_EXTERN) {
    add_help(report(k, CODE_UNSUPPORTED, plan->call ? plan->call->loc : f->loc,
                    "`%s` is an extern kernel: C code, which a TPU cannot run", f->name),
             "write it in Peak, or build for the host");
    return;
  }
  if (map_get_pointer(&k->seen, f)) return;
  map_put_pointer(&k->seen, f, k);
  VEC_EACH (operand, f->operands)
    if (operand->mode != MODE_NONE) check_width(k, operand->value, operand->loc);
  walk_ops(f->body, check_op_widths, k);
  check_cores(k, f);
}

static const char *rule_text(Arena *arena, const Buffer *block, int axis) {
  int64_t whole = block->array_dims[axis];
  if (block->rank == 1)
    return arena_printf(arena,
                        "its length must be a multiple of %d, a power of two from %" PRId64
                        " up, or the array's (%" PRId64 ")",
                        SUBLANES * LANES, shortest_strip(block->elem), whole);
  bool is_last = axis == block->rank - 1;
  return arena_printf(arena,
                      "its %s dimension must be a multiple of %d, or the array's (%" PRId64 ")%s",
                      is_last ? "last" : "second-last", is_last ? LANES : SUBLANES, whole,
                      block->window->dropped[axis] ? ", and `_` counts as 1" : "");
}

static void check_block(Checker *k, const Buffer *block) {
  Arena *arena = k->c->arena;
  int64_t below[MAX_RANK], above[MAX_RANK];
  const char *rule = NULL;
  for (int axis = 0; axis < block->rank; axis++) {
    int64_t length = block->dims[axis], whole = block->array_dims[axis];
    below[axis] = above[axis] = length;
    if (is_legal_length(block, axis, length, whole)) continue;
    rule = rule ? arena_printf(arena, "%s; %s", rule, rule_text(arena, block, axis))
                : rule_text(arena, block, axis);
    above[axis] = legal_length_above(block, axis, length, whole);
    below[axis] = legal_length_below(block, axis, length, whole);
    if (below[axis] == 0) below[axis] = above[axis];
  }
  if (!rule || map_get_pointer(&k->seen, block->window)) return;
  map_put_pointer(&k->seen, block->window, k);
  Diagnostic *error = report(k, CODE_LAYOUT, block->loc, "a TPU cannot lay out `%s` of `%s`: %s",
                             block_clause(arena, block->window, block->dims), block->name, rule);
  const char *smaller = block_clause(arena, block->window, below);
  const char *larger = block_clause(arena, block->window, above);
  if (same_string(smaller, larger))
    add_help(error, "the nearest shape that works is `%s`", larger);
  else
    add_help(error, "the nearest shapes that work are `%s` and `%s`", smaller, larger);
}

static void check_plan(Checker *k, const MemoryPlan *plan) {
  check_function(k, plan);
  VEC_EACH (buffer, plan->buffers)
    if (buffer->window && !buffer->window->whole && elem_bytes(buffer->elem) <= WORD_BYTES)
      check_block(k, buffer);
  VEC_EACH (call, plan->calls) check_plan(k, *call);
}

void note_tpu_layout(Compiler *c, const Target *chip, const MemoryPlan *plan) {
  check_plan(&(Checker){c, chip, SEVERITY_NOTE, .seen = {.arena = c->arena}}, plan);
}

bool check_tpu_layout(Compiler *c, const Target *chip, const Function *f,
                      const Arguments *arguments) {
  int errors_before = c->diagnostics->error_count;
  const MemoryPlan *plan = plan_memory(c, f, arguments, true);
  if (plan) check_plan(&(Checker){c, chip, SEVERITY_ERROR, .seen = {.arena = c->arena}}, plan);
  return c->diagnostics->error_count == errors_before;
}
