// Gives storage to a program's arrays. A slice needs none, nor does an array that is updated in
// place or made in the output that it becomes.
#include "ir/analysis/cost/planner.h"

#include "ir/calls.h"

enum { READ_ONLY = -1, CALLERS = -2 };

typedef struct Storage {
  Planner *p;
  int *buffers;        // by id: an index into the plan's, READ_ONLY or CALLERS
  const Value **bases; // by id: the array that it is updated in place from, or NULL
  bool *is_output;     // by id
} Storage;

static bool dies_at(const Storage *s, const Value *array, int time) {
  return s->p->lives->last[storage_root(array)->id] == time;
}

static bool overlaps_another(const Op *call, int operand) {
  const Value *root = storage_root(call_input(call, operand));
  for (int i = 0; i < call->callee->operands.count; i++)
    if (i != operand && call_input(call, i) && storage_root(call_input(call, i)) == root)
      return true;
  return false;
}

static void find_bases(Storage *s, const Event *event) {
  const Op *op = event->op;
  if (op->code == OP_INSERT && dies_at(s, op_arg(op, 0), event->begin))
    s->bases[op_result(op)->id] = op_arg(op, 0);
  for (int i = 0; op->callee && i < op->callee->operands.count; i++) {
    const Value *input = call_input(op, i), *output = call_output(op, i);
    if (input && output && dies_at(s, input, event->begin) && !overlaps_another(op, i))
      s->bases[output->id] = input;
  }
  for (int i = 0; op->code == OP_FOR && i < op->results.count; i++) {
    const Value *initial = op_arg(op, 2 + i);
    if (initial->type->kind == TYPE_ARRAY && dies_at(s, initial, event->begin))
      s->bases[op->regions[0]->params.items[1 + i]->id] = initial;
  }
}

// Follows an output back to all that can be made in its place.
static void mark_output(Storage *s, const Value *array) {
  while (array->op && array->op->code == OP_RESHAPE) array = op_arg(array->op, 0);
  if (s->is_output[array->id]) return;
  s->is_output[array->id] = true;
  if (s->bases[array->id]) mark_output(s, s->bases[array->id]);
  const Op *op = array->op;
  if (!op) return;
  if (op->code == OP_INSERT && dies_at(s, VEC_LAST(op->args), s->p->lives->first[array->id]))
    mark_output(s, VEC_LAST(op->args));
  for (int i = 0; (op->code == OP_IF || op->code == OP_FOR) && i < op->results.count; i++)
    for (int r = 0; op->results.items[i] == array && r < 2 && op->regions[r]; r++)
      mark_output(s, op->regions[r]->results.items[i]);
}

static void store(Storage *s, const Value *array, Loc loc, const char *fallback_name) {
  if (!array || array->type->kind != TYPE_ARRAY || storage_root(array) != array) return;
  MemoryPlan *plan = s->p->plan;
  Space space = plan->homes[array->id];
  const Value *base = s->bases[array->id];
  int *buffer = &s->buffers[array->id];
  *buffer = base && plan->homes[base->id] == space ? s->buffers[storage_root(base)->id] : READ_ONLY;
  if (*buffer == READ_ONLY && s->is_output[array->id]) *buffer = CALLERS;
  if (*buffer == READ_ONLY) {
    *buffer = plan->buffers.count;
    Buffer *added = add_buffer(s->p, BUFFER_ARRAY, array, space, loc);
    if (!array->name) added->name = fallback_name;
  }
  if (*buffer >= 0) plan->buffers.items[*buffer].last = s->p->lives->last[array->id];
}

static void store_event(Storage *s, const Op *op) {
  for (int i = 0; op->callee && i < op->callee->operands.count; i++)
    store(s, call_output(op, i), op->loc,
          arena_printf(s->p->arena, "%s.%s", op->callee->name, op->callee->operands.items[i].name));
  if (op->callee) return;
  for (int r = 0; r < 2 && op->regions[r]; r++)
    VEC_EACH (param, op->regions[r]->params) store(s, *param, op->loc, "array");
  VEC_EACH (result, op->results) store(s, *result, op->loc, "array");
}

void add_arrays(Planner *p) {
  const Function *f = p->plan->f;
  Storage s = {p, NEW_ARRAY(p->scratch, int, f->value_count),
               NEW_ARRAY(p->scratch, const Value *, f->value_count),
               NEW_ARRAY(p->scratch, bool, f->value_count)};
  VEC_EACH (event, p->lives->events) find_bases(&s, event);
  for (int i = 0, slot = 0; i < f->operands.count; i++) {
    const Operand *operand = &f->operands.items[i];
    const OperandHome *home = &p->plan->operands[i];
    int *buffer = &s.buffers[operand->value->id];
    *buffer = operand->mode == MODE_INOUT ? CALLERS : READ_ONLY;
    if (home->copied_in) {
      *buffer = p->plan->buffers.count;
      Space space = p->plan->homes[operand->value->id];
      add_buffer(p, BUFFER_ARRAY, operand->value, space, operand->loc)->name = operand->name;
    }
    if (!(operand->mode & MODE_OUT)) continue;
    const Value *output = f->body->results.items[slot++];
    if (p->plan->homes[output->id] == home->given) mark_output(&s, output);
  }
  VEC_EACH (event, p->lives->events) store_event(&s, event->op);
}
