// The proofs leave alone what params decide, as in `if p { y = f(x); }`. An `out` that a call would
// never assign is found here, so that the call fails and leaves no garbage in it.
#include "backend/host/place/stages.h"

typedef struct Search {
  Builder *b;
  Map scalars, arrays; // what has been worked out for each
} Search;

// The scalar again, outside its branch. NULL if a loop or a branch has a part in it.
static Value *hoisted(Search *s, Value *scalar) {
  const Op *op = scalar->op;
  if (!op) return scalar;
  Value *made = map_get_pointer(&s->scalars, scalar), *args[3];
  if (made || !is_elementwise(op->code)) return made;
  for (int i = 0; i < op->args.count; i++) {
    args[i] = hoisted(s, op_arg(op, i));
    if (!args[i]) return NULL;
  }
  made = build_elementwise(s->b, op->code, scalar->type->elem, op->args.count, args);
  map_put_pointer(&s->scalars, scalar, made);
  return made;
}

static Value *is_unassigned(Search *s, Value *array);

static Value *is_passed_over(Search *s, const Op *op, int slot) {
  if (op->code == OP_FOR) {
    Value *from = hoisted(s, op_arg(op, 0)), *to = hoisted(s, op_arg(op, 1));
    Value *before = is_unassigned(s, op_arg(op, 2 + slot));
    if (!from || !to) return bool_constant(s->b->c, false);
    return build_binary(s->b, OP_AND, before, build_binary(s->b, OP_GE, from, to));
  }
  Value *condition = hoisted(s, op_arg(op, 0));
  Value *then = is_unassigned(s, op->regions[0]->results.items[slot]);
  Value *otherwise = is_unassigned(s, op->regions[1]->results.items[slot]);
  if (!condition || same_expression(then, otherwise))
    return build_binary(s->b, OP_AND, then, otherwise);
  return build_select(s->b, condition, then, otherwise);
}

// False where that cannot be told.
static Value *is_unassigned(Search *s, Value *array) {
  array = unreshaped(array);
  const Op *op = array->op;
  if (!op || !op->regions[0]) return bool_constant(s->b->c, op && op->code == OP_UNDEFINED);
  Value *answer = map_get_pointer(&s->arrays, array);
  if (answer) return answer;
  int slot = 0;
  while (op->results.items[slot] != array) slot++;
  answer = is_passed_over(s, op, slot);
  map_put_pointer(&s->arrays, array, answer);
  return answer;
}

void require_assigned_outputs(Builder *b) {
  Arena *arena = b->c->arena;
  Search s = {b, {.arena = arena}, {.arena = arena}};
  int slot = 0;
  VEC_EACH (operand, b->f->operands) {
    if (!(operand->mode & MODE_OUT)) continue;
    b->loc = operand->loc;
    Value *is_sound = build_unary(b, OP_NOT, is_unassigned(&s, b->f->body->results.items[slot++]));
    if (is_constant(is_sound) && constant_int(is_sound)) continue;
    for (int axis = 0; axis < operand->value->type->rank; axis++)
      is_sound =
          build_binary(b, OP_OR, is_sound, build_with_int(b, OP_EQ, operand->value->dims[axis], 0));
    build_require(
        b, is_sound, CODE_UNWRITTEN_OUTPUT,
        arena_printf(arena, "with these arguments `%s` is never assigned", operand->name));
  }
}
