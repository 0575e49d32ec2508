// Finds the space of each array of a program. A pin holds for the whole array: for its slices, for
// what is updated in place from it, and for all that a loop or a branch passes on as it.
#include "ir/analysis/cost/planner.h"

#include "ir/calls.h"

// Sets of arrays, by id, each with a leader.
typedef struct Families {
  int *leaders;
  Space *pins;    // by leader
  Space *outputs; // by leader: where the caller keeps the output that it becomes
} Families;

static int leader_of(Families *all, const Value *array) {
  int id = array->id;
  while (all->leaders[id] != id) id = all->leaders[id] = all->leaders[all->leaders[id]];
  return id;
}

static void unite(Families *all, const Value *a, const Value *b) {
  if (!a || !b || a->type->kind != TYPE_ARRAY) return;
  int kept = leader_of(all, a), joined = leader_of(all, b);
  all->leaders[joined] = kept;
  if (!all->pins[kept]) all->pins[kept] = all->pins[joined];
}

// Both lists end in the operation's carried values.
static void unite_carried(Families *all, const ValueList *results, const ValueList *others) {
  for (int i = 1; i <= results->count && i <= others->count; i++)
    unite(all, results->items[results->count - i], others->items[others->count - i]);
}

static void unite_event(Families *all, const Op *op) {
  if (op->code == OP_SLICE || op->code == OP_RESHAPE || op->code == OP_INSERT)
    unite(all, op_result(op), op_arg(op, 0));
  if (op->code == OP_INSERT) unite(all, op_result(op), VEC_LAST(op->args));
  if (op->code == OP_FOR || op->code == OP_WHILE) unite_carried(all, &op->results, &op->args);
  for (int r = 0; r < 2 && op->regions[r]; r++) {
    unite_carried(all, &op->results, &op->regions[r]->params);
    unite_carried(all, &op->results, &op->regions[r]->results);
  }
  for (int i = 0; op->callee && i < op->callee->operands.count; i++) {
    const Value *input = call_input(op, i);
    unite(all, input, call_output(op, i));
    if (input && call_pin(op, i)) all->pins[leader_of(all, input)] = call_pin(op, i);
  }
}

// With no pin, an array stays with what it is made from, or is made where it is wanted.
static void house(Planner *p, Families *all, const Value *array, const Value *made_from) {
  if (!array || array->type->kind != TYPE_ARRAY) return;
  int leader = leader_of(all, array);
  Space space = all->pins[leader];
  if (!space) space = made_from ? p->plan->homes[made_from->id] : all->outputs[leader];
  p->plan->homes[array->id] = space ? space : SPACE_HBM;
}

static void house_event(Planner *p, Families *all, const Op *op) {
  for (int i = 0; op->callee && i < op->callee->operands.count; i++)
    house(p, all, call_output(op, i), call_input(op, i));
  if (op->callee) return;
  bool is_view = op->code == OP_SLICE || op->code == OP_RESHAPE;
  VEC_EACH (result, op->results) house(p, all, *result, is_view ? op_arg(op, 0) : NULL);
  for (int r = 0; r < 2 && op->regions[r]; r++)
    VEC_EACH (param, op->regions[r]->params) house(p, all, *param, NULL);
}

static void house_operands(Planner *p, Families *all) {
  const Function *f = p->plan->f;
  for (int i = 0, slot = 0; i < f->operands.count; i++) {
    const Operand *operand = &f->operands.items[i];
    OperandHome *home = &p->plan->operands[i];
    Space pin = operand->mode & MODE_IN ? all->pins[leader_of(all, operand->value)] : SPACE_NONE;
    home->copied_in = pin && pin != home->given;
    p->plan->homes[operand->value->id] = home->pinned = pin ? pin : home->given;
    if (!(operand->mode & MODE_OUT)) continue;
    int leader = leader_of(all, f->body->results.items[slot++]);
    home->copied_out = all->pins[leader] && all->pins[leader] != home->given;
    if (home->copied_out) home->pinned = all->pins[leader];
    if (home->given != SPACE_HBM) all->outputs[leader] = home->given;
  }
}

void find_homes(Planner *p) {
  int count = p->plan->f->value_count;
  Families all = {NEW_ARRAY(p->scratch, int, count), NEW_ARRAY(p->scratch, Space, count),
                  NEW_ARRAY(p->scratch, Space, count)};
  for (int id = 0; id < count; id++) all.leaders[id] = id;
  p->plan->homes = NEW_ARRAY(p->arena, Space, count);
  VEC_EACH (event, p->lives->events) unite_event(&all, event->op);
  house_operands(p, &all);
  VEC_EACH (event, p->lives->events) house_event(p, &all, event->op);
}
