// `if`, `for` and `while`. Scalars are carried by the loop level's own control flow. Each carried
// tile has one buffer, which it takes over from its first value where it can, and is updated there.
#include "backend/host/tiles/statements.h"

#include "backend/host/tiles/loops/tile.h"
#include "backend/host/tiles/loops/write.h"
#include "backend/host/tiles/memory.h"

// The results of one operation.
typedef struct Carried {
  const Op *op;
  int count;
  Region *buffers; // by result; of the tiles
  Value **scalars; // of the others, in order
  int scalar_count;
} Carried;

// Marks the buffers that results are about to be written to, with their place in that order.
static void claim(Storage *storage, const void *token, int result) {
  storage->claim = token;
  storage->claimed_result = result;
}

static Carried new_carried(Lowering *l, const Op *op) {
  int count = op->results.count;
  return (Carried){op, count, NEW_ARRAY(l->arena, Region, count),
                   NEW_ARRAY(l->arena, Value *, count), 0};
}

static int lifetime(const Lowering *l, const Carried *carried, int result) {
  return (int)larger(span_of(&l->plan->fusion, carried->op).end,
                     usage_of(l, carried->op->results.items[result])->last_read);
}

// Starts from `values`. The buffer of a tile that nothing reads after `deadline` is taken over.
static void start_from(Lowering *l, Carried *carried, Value *const *values, int deadline) {
  for (int i = 0; i < carried->count; i++) {
    if (!is_tile(values[i])) {
      carried->scalars[carried->scalar_count++] = lowered_scalar(l, values[i]);
      continue;
    }
    int until = lifetime(l, carried, i);
    const Region *own = take_over(l, values[i], deadline, until);
    bool is_free = own && own->storage->claim != carried;
    carried->buffers[i] = is_free ? *own : copy_to_buffer(l, values[i], until);
    claim(carried->buffers[i].storage, carried, i);
  }
  for (int i = 0; i < carried->count; i++)
    if (is_tile(values[i])) claim(carried->buffers[i].storage, NULL, 0);
}

static void bind_carried(Lowering *l, const Carried *carried, Value *const *values,
                         Value *const *scalars) {
  for (int i = 0; i < carried->count; i++) {
    if (is_tile(values[i]))
      bind_buffer(l, values[i], carried->buffers[i]);
    else
      bind_scalar(l, values[i], *scalars++);
  }
}

static bool reads_claimed(const Formula *f, const void *token, int before) {
  if (f->dot != NO_TERM && before > 0) return true;
  VEC_EACH (term, f->terms) {
    const Storage *storage = term->storage;
    if (storage && storage->claim == token && storage->claimed_result < before) return true;
  }
  return false;
}

// Writes what a block gives into the buffers, as if all at once.
static void give(Lowering *l, Carried *carried, Value *const *values) {
  Formula *formulas = NEW_ARRAY(l->arena, Formula, carried->count);
  carried->scalar_count = 0;
  for (int i = 0; i < carried->count; i++) {
    if (!is_tile(values[i])) {
      carried->scalars[carried->scalar_count++] = lowered_scalar(l, values[i]);
      continue;
    }
    formulas[i] = formula_of(l, values[i], true);
  }
  // A product hides what it reads, so it goes first.
  int *order = NEW_ARRAY(l->arena, int, carried->count), count = 0;
  for (int products = 1; products >= 0; products--)
    for (int i = 0; i < carried->count; i++)
      if (is_tile(values[i]) && (formulas[i].dot != NO_TERM) == products &&
          !is_there_already(&formulas[i], &carried->buffers[i]))
        order[count++] = i;
  for (int place = 0; place < count; place++) {
    Formula *f = &formulas[order[place]];
    if (reads_claimed(f, formulas, place)) {
      Region saved = write_to_buffer(*f);
      *f = formula_like(f);
      f->root = add_memory(f, &saved, NULL);
    }
    claim(carried->buffers[order[place]].storage, formulas, place);
  }
  for (int place = 0; place < count; place++)
    write_formula(formulas[order[place]], &carried->buffers[order[place]]);
}

static void finish(Lowering *l, const Carried *carried, Nest *nest) {
  Value **scalars = close_nest(l->b, nest, carried->scalar_count, carried->scalars);
  bind_carried(l, carried, carried->op->results.items, scalars);
}

void lower_if(Lowering *l, const Op *op) {
  const Block *then = op->regions[0], *otherwise = op->regions[1];
  Carried carried = new_carried(l, op), before = carried;
  // With nothing to do in the `else`, its results are put in place before the branch.
  bool starts_as_else = !otherwise->ops.count;
  if (starts_as_else) {
    before.scalars = NEW_ARRAY(l->arena, Value *, carried.count);
    start_from(l, &before, otherwise->results.items, span_of(&l->plan->fusion, then).end);
  }
  for (int i = 0; i < carried.count && !starts_as_else; i++)
    if (is_tile(op->results.items[i]))
      carried.buffers[i] = new_buffer(l, op->results.items[i]->type, lifetime(l, &carried, i));

  Nest nest = open_if(l->b, lowered_scalar(l, op_arg(op, 0)));
  lower_block(l, then);
  give(l, &carried, then->results.items);
  open_else(l->b, &nest, carried.scalar_count, carried.scalars);
  if (!starts_as_else) {
    lower_block(l, otherwise);
    give(l, &carried, otherwise->results.items);
  }
  finish(l, starts_as_else ? &before : &carried, &nest);
}

void lower_for(Lowering *l, const Op *op) {
  const Block *body = op->regions[0];
  Carried carried = new_carried(l, op);
  start_from(l, &carried, op->args.items + 2, l->now);
  Nest nest = open_for(l->b, lowered_scalar(l, op_arg(op, 0)), lowered_scalar(l, op_arg(op, 1)),
                       op_int(op, 0), carried.scalar_count, carried.scalars);
  bind_scalar(l, body->params.items[0], nest.counter);
  bind_carried(l, &carried, body->params.items + 1, nest.carried);
  lower_block(l, body);
  give(l, &carried, body->results.items);
  finish(l, &carried, &nest);
}

void lower_while(Lowering *l, const Op *op) {
  const Block *test = op->regions[0], *body = op->regions[1];
  Carried carried = new_carried(l, op);
  start_from(l, &carried, op->args.items, l->now);
  Nest nest = open_while(l->b, carried.scalar_count, carried.scalars);
  bind_carried(l, &carried, test->params.items, nest.carried);
  lower_block(l, test);
  give(l, &carried, test->results.items + 1);
  open_while_body(l->b, &nest, lowered_scalar(l, test->results.items[0]));
  // The builder passes the test's parameters on, but the kernel's test may have changed them.
  for (int i = 0; i < carried.scalar_count; i++)
    nest.op->regions[0]->results.items[1 + i] = carried.scalars[i];
  bind_carried(l, &carried, body->params.items, nest.carried);
  lower_block(l, body);
  l->hooks->lower_op(l, op, l->hooks->context);
  give(l, &carried, body->results.items);
  finish(l, &carried, &nest);
}
