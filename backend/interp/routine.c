// Finds last uses by walking each block backwards: the first use met is the last one run.
#include "backend/interp/routine.h"

#include "ir/query.h"

typedef struct Level {
  Instruction *at; // the instruction being walked at this depth
  int loops;       // how many loops are around its block
} Level;

typedef struct Liveness {
  Arena *arena;
  Routine *routine;
  bool tracking; // false in the header, whose values the body may use
  int *depths;   // of each value's block, by id
  bool *live;
  ValueList marked; // the values made live, in that order
  VEC(Level) levels;
  ValueList *spent; // receives the uses being walked, if they are last ones
} Liveness;

// Operands, blocks and the header's scratch belong to their kernel, which releases them itself.
static bool is_tracked(const Liveness *l, const Value *value) {
  TypeKind kind = value->type->kind;
  return l->tracking && kind != TYPE_SCALAR && (kind != TYPE_VIEW || value->op);
}

static void note_use(Value *value, void *context) {
  Liveness *l = context;
  if (!is_tracked(l, value) || l->live[value->id]) return;
  l->live[value->id] = true;
  VEC_PUSH(l->arena, l->marked, value);
  Level *home = &l->levels.items[l->depths[value->id]], *here = &VEC_LAST(l->levels);
  // A later trip of a loop would read it again, and a branch that is not taken cannot release it.
  if (home->loops == here->loops) VEC_PUSH(l->arena, *l->spent, value);
  if (home != here) VEC_PUSH(l->arena, home->at->after, value);
}

static void note_unused(Liveness *l, const ValueList *values, ValueList *unused) {
  VEC_EACH (value, *values)
    if (is_tracked(l, *value) && !l->live[(*value)->id]) VEC_PUSH(l->arena, *unused, *value);
}

static void note_remote_root(Liveness *l, Value *view) {
  Value *root = view_root(view);
  if (map_get_pointer(&l->routine->is_remote_root, root)) return;
  map_put_pointer(&l->routine->is_remote_root, root, root);
  VEC_PUSH(l->arena, l->routine->remote_roots, root);
}

static Sequence *walk_block(Liveness *l, const Block *block, bool is_loop);

// Each branch may hold a last use of the same value.
static void walk_branches(Liveness *l, Instruction *branch) {
  int first = l->marked.count;
  branch->regions[0] = walk_block(l, branch->op->regions[0], false);
  int end = l->marked.count;
  for (int i = first; i < end; i++) l->live[l->marked.items[i]->id] = false;
  branch->regions[1] = walk_block(l, branch->op->regions[1], false);
  for (int i = first; i < end; i++) l->live[l->marked.items[i]->id] = true;
}

static void walk_loops(Liveness *l, Instruction *loop) {
  const Op *op = loop->op;
  for (int i = 0; i < 2; i++)
    if (op->regions[i]) loop->regions[i] = walk_block(l, op->regions[i], true);
  if (!op->grid) return;
  loop->maps = NEW_ARRAY(l->arena, Sequence *, op->grid->windows.count);
  for (int i = 0; i < op->grid->windows.count; i++)
    loop->maps[i] = walk_block(l, op->grid->windows.items[i].map, true);
}

static void walk_instruction(Liveness *l, Instruction *instruction) {
  const Op *op = instruction->op;
  VEC_LAST(l->levels).at = instruction;
  note_unused(l, &op->results, &instruction->after);
  if (op->code == OP_IF)
    walk_branches(l, instruction);
  else
    walk_loops(l, instruction);
  l->spent = &instruction->spent;
  walk_uses(op, note_use, l);
  if (op->code == OP_REMOTE_SIGNAL) note_remote_root(l, op_arg(op, 0));
  if (op->code == OP_REMOTE_START) {
    note_remote_root(l, op_arg(op, 1));
    note_remote_root(l, op_arg(op, 3));
  }
}

static Sequence *walk_block(Liveness *l, const Block *block, bool is_loop) {
  Sequence *sequence = NEW(l->arena, Sequence);
  sequence->block = block;
  sequence->instructions = NEW_ARRAY(l->arena, Instruction, block->ops.count);
  int depth = l->levels.count;
  Level level = {.loops = (depth > 0 ? VEC_LAST(l->levels).loops : 0) + is_loop};
  VEC_PUSH(l->arena, l->levels, level);
  if (depth > l->routine->depth) l->routine->depth = depth;
  VEC_EACH (param, block->params) l->depths[(*param)->id] = depth;
  VEC_EACH (op, block->ops)
    VEC_EACH (result, (*op)->results) l->depths[(*result)->id] = depth;

  l->spent = &sequence->spent;
  VEC_EACH (result, block->results) note_use(*result, l);
  for (int i = block->ops.count - 1; i >= 0; i--) {
    sequence->instructions[i].op = block->ops.items[i];
    walk_instruction(l, &sequence->instructions[i]);
  }
  note_unused(l, &block->params, &sequence->unused);
  l->levels.count--;
  return sequence;
}

Routine *new_routine(Arena *arena, const Function *f) {
  Routine *routine = NEW(arena, Routine);
  routine->is_remote_root.arena = arena;
  Liveness l = {.arena = arena,
                .routine = routine,
                .depths = NEW_ARRAY(arena, int, f->value_count),
                .live = NEW_ARRAY(arena, bool, f->value_count)};
  routine->header = walk_block(&l, f->header, false);
  l.tracking = true;
  routine->body = walk_block(&l, f->body, false);
  return routine;
}
