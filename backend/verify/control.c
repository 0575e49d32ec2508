// The tracer's scalars, branches, loops and calls.
#include "backend/verify/tracer.h"

#include "ir/calls.h"
#include "ir/eval/elementwise.h"
#include "ir/query.h"

#include <inttypes.h>

enum { MAX_EVENTS = 1000000, MAX_WORK = 100000000 };

bool is_too_large(const Model *model) {
  return model->event_count > MAX_EVENTS || model->work > MAX_WORK;
}

Slot known_index(int64_t number) { return (Slot){.scalar = int_scalar(ELEM_I64, number)}; }

Slot traced(const Tracer *t, const Value *value) {
  if (is_constant(value)) return (Slot){.scalar = value->constant};
  return value->type->kind == TYPE_TILE ? (Slot){.data = value} : t->slots[value->id];
}

void set_traced_index(Tracer *t, const Value *index, Slot slot) {
  t->slots[index->id] = slot;
  t->step = NULL;
}

void enter_traced_loop(Tracer *t, const Value *index) {
  VEC_PUSH(t->model->arena, t->indices, index);
}

void leave_traced_loop(Tracer *t) {
  t->indices.count--;
  t->step = NULL;
}

Undecided begin_undecided(Tracer *t, const Op *op, const Value *data) {
  Undecided before = {t->undecided, t->undecided_by};
  t->undecided = op;
  t->undecided_by = data;
  return before;
}

void end_undecided(Tracer *t, Undecided before) {
  t->undecided = before.op;
  t->undecided_by = before.by;
}

// Gives the last `count` of one list to the last of another, all at once.
static void pass_on(Tracer *t, ValueList from, ValueList to, int count) {
  if (!count) return;
  Slot slots[count];
  for (int i = 0; i < count; i++) slots[i] = traced(t, from.items[from.count - count + i]);
  for (int i = 0; i < count; i++) t->slots[to.items[to.count - count + i]->id] = slots[i];
}

static void make_data(Tracer *t, ValueList values, const Value *data) {
  VEC_EACH (value, values) t->slots[(*value)->id] = (Slot){.data = data};
}

// Runs each region once, with nothing known of what it takes or gives.
static bool run_undecided(Tracer *t, const Part *part, const Value *data) {
  Undecided before = begin_undecided(t, part->op, data);
  for (int i = 0; i < 2 && part->regions[i]; i++) {
    make_data(t, part->regions[i]->block->params, data);
    if (!trace_stretch(t, part->regions[i])) return false;
  }
  end_undecided(t, before);
  make_data(t, part->op->results, data);
  return true;
}

static bool run_if(Tracer *t, const Part *part) {
  const Op *op = part->op;
  Slot condition = traced(t, op_arg(op, 0));
  if (condition.data) return run_undecided(t, part, condition.data);
  const Stretch *branch = part->regions[!condition.scalar.bits];
  if (!trace_stretch(t, branch)) return false;
  pass_on(t, branch->block->results, op->results, op->results.count);
  return true;
}

static bool run_for(Tracer *t, const Part *part) {
  const Op *op = part->op;
  const Block *body = op->regions[0];
  Slot from = traced(t, op_arg(op, 0)), to = traced(t, op_arg(op, 1));
  if (from.data || to.data) return run_undecided(t, part, from.data ? from.data : to.data);
  int carried = op->results.count;
  pass_on(t, op->args, body->params, carried);
  enter_traced_loop(t, body->params.items[0]);
  for (int64_t counter = scalar_int(from.scalar); counter < scalar_int(to.scalar);) {
    set_traced_index(t, body->params.items[0], known_index(counter));
    if (!trace_stretch(t, part->regions[0])) return false;
    pass_on(t, body->results, body->params, carried);
    if (__builtin_add_overflow(counter, op_int(op, 0), &counter)) break;
  }
  leave_traced_loop(t);
  pass_on(t, body->params, op->results, carried);
  return true;
}

static bool run_while(Tracer *t, const Part *part) {
  const Op *op = part->op;
  const Block *test = op->regions[0], *body = op->regions[1];
  int carried = op->results.count;
  pass_on(t, op->args, test->params, carried);
  while (trace_stretch(t, part->regions[0])) {
    Slot go_on = traced(t, test->results.items[0]);
    if (go_on.data) return run_undecided(t, part, go_on.data);
    pass_on(t, test->results, go_on.scalar.bits ? body->params : op->results, carried);
    if (!go_on.scalar.bits) return true;
    if (!trace_stretch(t, part->regions[1])) break;
    pass_on(t, body->results, test->params, carried);
  }
  return false;
}

static Slot compute(const Tracer *t, const Op *op) {
  if (op->code == OP_SELECT && !traced(t, op_arg(op, 0)).data)
    return traced(t, op_arg(op, traced(t, op_arg(op, 0)).scalar.bits ? 1 : 2));
  Scalar args[3];
  const Value *data = NULL;
  bool is_logic =
      op_result(op)->type->elem == ELEM_BOOL && (op->code == OP_AND || op->code == OP_OR);
  for (int i = 0; i < op->args.count; i++) {
    Slot arg = traced(t, op_arg(op, i));
    if (is_logic && !arg.data && arg.scalar.bits == (op->code == OP_OR)) return arg;
    if (!data) data = arg.data;
    args[i] = arg.scalar;
  }
  if (data) return (Slot){.data = data};
  return (Slot){.scalar = eval_elementwise(op->code, op_result(op)->type->elem, args)};
}

static bool run_device(Tracer *t, const Op *op) {
  Slot *result = &t->slots[op_result(op)->id];
  int64_t position = 0;
  for (int i = 0; i < op->args.count; i++) {
    const MeshAxis *axis = &t->outline->f->mesh.items[i];
    *result = traced(t, op_arg(op, i));
    if (result->data) return true;
    int64_t coordinate = scalar_int(result->scalar);
    if (coordinate < 0 || coordinate >= axis->length) {
      result->data = t->undecided_by;
      if (t->undecided) return true;
      Diagnostic *fault =
          add_fault_event(t, CODE_OUT_OF_BOUNDS, op->loc, "`%s` = %" PRId64 " is outside the mesh",
                          axis->name, coordinate);
      add_help(fault, "coordinates do not wrap round: take `%% %" PRId64 "` for a ring",
               axis->length);
      return false;
    }
    position = position * axis->length + coordinate;
  }
  *result = known_index(position);
  return true;
}

static bool run_check(Tracer *t, const Op *op) {
  Slot condition = traced(t, op_arg(op, 0));
  if (condition.data || condition.scalar.bits || t->undecided) return true;
  add_fault_event(t, op->code == OP_ASSERT ? CODE_ASSERT : (Code)op_int(op, 0), op->loc, "%s",
                  op->text);
  return false;
}

static bool run_call(Tracer *t, const Op *op) {
  const Function *callee = op->callee;
  if (t->undecided && device_count(callee) > 1)
    return fault_of_data(t, op, "whether this call is made", t->undecided_by);
  Arguments arguments = new_arguments(t->model->arena, callee);
  for (int i = 0; i < callee->sizes.count; i++) {
    Slot size = traced(t, call_size(op, i));
    if (size.data) return fault_of_data(t, op, "a size of this call", size.data);
    arguments.sizes[i] = (Given){true, size.scalar};
  }
  for (int i = 0; i < callee->params.count; i++) {
    Slot param = traced(t, call_param(op, i));
    if (!param.data) arguments.params[i] = (Given){true, param.scalar};
  }
  VEC_PUSH(t->model->arena, t->calls, (Call){op, arguments});
  t->model->event_count++;
  return true;
}

// The view's own slot keeps the variable's value.
static void move_variable(Tracer *t, const Op *op) {
  bool stores = op->code == OP_STORE;
  Slot from = traced(t, op_arg(op, stores));
  Slot *to = &t->slots[(stores ? op_arg(op, 0) : op_result(op))->id];
  to->scalar = from.scalar;
  to->data = t->undecided ? t->undecided_by : from.data;
}

static bool run_part(Tracer *t, const Part *part) {
  const Op *op = part->op;
  if (is_elementwise(op->code)) {
    t->slots[op_result(op)->id] = compute(t, op);
    return true;
  }
  switch (op->code) {
  case OP_IF: return run_if(t, part);
  case OP_FOR: return run_for(t, part);
  case OP_WHILE: return run_while(t, part);
  case OP_GRID:
  case OP_PIPELINE: return trace_grid(t, part);
  case OP_DEVICE: return run_device(t, op);
  case OP_ASSERT:
  case OP_REQUIRE: return run_check(t, op);
  case OP_CALL: return run_call(t, op);
  case OP_SLICE:
    if (op_result(op)->type->kind == TYPE_VIEW) return slice_traced_view(t, op);
    break;
  case OP_LOAD:
  case OP_STORE:
    if (!holds_variable(op_arg(op, 0))) break;
    move_variable(t, op);
    return true;
  case OP_SCRATCH:
  case OP_BARRIER_SEM: trace_root(t, op_result(op)); return true;
  default: break;
  }
  VEC_EACH (result, op->results) t->slots[(*result)->id] = (Slot){.data = *result};
  return trace_effect(t, part);
}

bool trace_stretch(Tracer *t, const Stretch *stretch) {
  t->model->work += 1 + stretch->parts.count;
  if (is_too_large(t->model)) return false;
  VEC_EACH (part, stretch->parts)
    if (!run_part(t, *part)) return false;
  return true;
}

static void bind_given(Tracer *t, const Value *value, Given given) {
  if (!is_constant(value))
    t->slots[value->id] = (Slot){given.known ? NULL : value, given.value, NULL};
}

static bool run_function(Tracer *t) {
  const Function *f = t->outline->f;
  for (int i = 0; i < f->sizes.count; i++)
    bind_given(t, f->sizes.items[i].value, t->arguments->sizes[i]);
  for (int i = 0; i < f->params.count; i++)
    bind_given(t, f->params.items[i].value, t->arguments->params[i]);
  int64_t rest = t->position;
  for (int i = f->mesh.count - 1; i >= 0; rest /= f->mesh.items[i--].length)
    bind_given(t, f->mesh.items[i].index,
               (Given){true, int_scalar(ELEM_I64, rest % f->mesh.items[i].length)});
  if (!trace_stretch(t, t->outline->header)) return false;
  VEC_EACH (operand, f->operands)
    if (t->outline->uses[operand->value->id].needed) trace_root(t, operand->value);
  return trace_stretch(t, t->outline->body);
}

void trace_actor(Tracer *t) {
  Arena *arena = t->model->arena;
  t->states = (Map){.arena = arena};
  VEC_PUSH(arena, t->paths, (Path){.link = &t->actor->first});
  while (t->paths.count && !is_too_large(t->model)) {
    t->path = t->paths.items[--t->paths.count];
    t->link = t->path.link;
    t->polls_made = t->indices.count = 0;
    t->step = NULL;
    t->undecided = NULL;
    if (run_function(t)) add_event(t, (Event){.kind = EVENT_END, .loc = t->outline->f->loc});
  }
}
