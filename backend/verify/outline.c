// Slices a function backwards from the operations that a model needs, so that loops which only
// compute are never run.
#include "backend/verify/outline.h"

#include "ir/query.h"

typedef struct Outliner {
  Outline *outline;
  VEC(Part *) parts;
  VEC(Stretch *) stretches;
  int position;
} Outliner;

bool synchronises(OpCode code) {
  TypeRule rule = op_info(code)->rule;
  return rule == RULE_COPY || rule == RULE_WAIT_BYTES || rule == RULE_SEMAPHORE ||
         rule == RULE_SEM_READ;
}

bool holds_variable(const Value *view) {
  return view->op && view->op->code == OP_SCRATCH && view->type->rank == 0 &&
         !elem_is_semaphore(view->type->elem);
}

static void find_synchronising(Op *op, void *found) {
  *(bool *)found |= synchronises(op->code) || op->code == OP_PIPELINE;
}

bool has_interleavings(Arena *arena, const Function *f) {
  bool found = false;
  FunctionList functions = reachable_functions(arena, (Function *)f);
  VEC_EACH (each, functions) {
    found |= (*each)->kind == FUNCTION_KERNEL && (*each)->mesh.count;
    walk_ops((*each)->body, find_synchronising, &found);
  }
  return found;
}

static void define(Outliner *o, const Value *value, Part *owner) {
  o->outline->uses[value->id].owner = owner;
  o->outline->uses[value->id].born = o->position;
}

static Stretch *list_block(Outliner *o, const Block *block, Part *parent);

static void list_grid(Outliner *o, Part *part) {
  const Grid *grid = part->op->grid;
  VEC_EACH (axis, grid->axes) define(o, axis->index, part);
  VEC_EACH (scratch, grid->scratch) define(o, scratch->view, part);
  part->maps = NEW_ARRAY(o->outline->arena, Stretch *, grid->windows.count);
  for (int i = 0; i < grid->windows.count; i++) {
    define(o, grid->windows.items[i].view, part);
    part->maps[i] = list_block(o, grid->windows.items[i].map, part);
  }
}

static Stretch *list_block(Outliner *o, const Block *block, Part *parent) {
  Arena *arena = o->outline->arena;
  Stretch *stretch = NEW(arena, Stretch);
  stretch->block = block;
  VEC_PUSH(arena, o->stretches, stretch);
  VEC_EACH (param, block->params) define(o, *param, parent);
  VEC_EACH (op, block->ops) {
    Part *part = NEW(arena, Part);
    *part = (Part){.op = *op, .parent = parent, .position = ++o->position};
    VEC_PUSH(arena, stretch->parts, part);
    VEC_PUSH(arena, o->parts, part);
    if ((*op)->grid) list_grid(o, part);
    for (int i = 0; i < 2 && (*op)->regions[i]; i++)
      part->regions[i] = list_block(o, (*op)->regions[i], part);
    part->end = ++o->position;
    VEC_EACH (result, (*op)->results) define(o, *result, part);
    if ((*op)->code == OP_STORE && holds_variable(op_arg(*op, 0)))
      VEC_PUSH(arena, o->outline->uses[op_arg(*op, 0)->id].stores, part);
  }
  return stretch;
}

static void need_part(Outline *outline, Part *part);
static void need_value(Outline *outline, const Value *value, const Part *user, const int *when);

static void need_all(Outline *outline, ValueList values, const Part *user, const int *when) {
  VEC_EACH (value, values) need_value(outline, *value, user, when);
}

static int position_in(ValueList list, const Value *value) {
  for (int i = 0; i < list.count; i++)
    if (list.items[i] == value) return i;
  return -1;
}

// All that stands for one carried value of a loop, or for one result of an IF.
static void need_strand(Outline *outline, Part *part, const Value *value) {
  const Op *op = part->op;
  int strand = position_in(op->results, value), count = op->results.count;
  for (int i = 0; strand < 0 && i < 2 && op->regions[i]; i++) {
    int found = position_in(op->regions[i]->params, value);
    if (found >= 0) strand = found - (op->regions[i]->params.count - count);
  }
  if (strand < 0) return;
  if (op->code != OP_IF)
    need_value(outline, op_arg(op, op->args.count - count + strand), part, &part->position);
  for (int i = 0; i < 2 && op->regions[i]; i++) {
    ValueList results = op->regions[i]->results, params = op->regions[i]->params;
    need_value(outline, results.items[results.count - count + strand], part, &part->end);
    if (params.count)
      need_value(outline, params.items[params.count - count + strand], part, &part->position);
  }
}

// A use inside a loop lasts until the loop ends, for a value that comes from outside it.
static void note_use(Use *use, const Part *user, const int *when) {
  for (; user && user->position > use->born; user = user->parent)
    if (user->regions[0] && user->op->code != OP_IF) when = &user->end;
  if (!use->dies || *when > *use->dies) use->dies = when;
}

static void need_value(Outline *outline, const Value *value, const Part *user, const int *when) {
  TypeKind kind = value->type->kind;
  if (is_constant(value) || kind == TYPE_TILE || kind == TYPE_ARRAY) return;
  Use *use = &outline->uses[value->id];
  if (outline->polls && when) note_use(use, user, when);
  if (kind == TYPE_VIEW)
    for (int axis = 0; axis < value->type->rank; axis++)
      need_value(outline, value->dims[axis], user, when);
  if (use->needed) return;
  use->needed = true;
  VEC_PUSH(outline->arena, outline->needed, (Value *)value);
  if (!use->owner) return;
  need_part(outline, use->owner);
  VEC_EACH (store, use->stores) need_part(outline, *store);
  if (use->owner->regions[0] && !use->owner->op->grid) need_strand(outline, use->owner, value);
}

static bool is_watched(const Outline *outline, const Value *view) {
  return outline->uses[view_root((Value *)view)->id].watched;
}

bool window_is_needed(const Outline *outline, const Op *op, const Window *window) {
  return op->code == OP_PIPELINE || is_watched(outline, window->view) ||
         (window->mode & MODE_OUT && core_count(outline->f) > 1);
}

static void need_grid(Outline *outline, Part *part) {
  const Grid *grid = part->op->grid;
  VEC_EACH (axis, grid->axes) {
    need_value(outline, axis->length, part, &part->end);
    need_value(outline, axis->index, part, &part->end);
  }
  VEC_EACH (window, grid->windows) {
    if (!window_is_needed(outline, part->op, window)) continue;
    need_value(outline, window->source, part, &part->end);
    need_value(outline, window->view, part, &part->end);
    need_all(outline, window->map->results, part, &part->end);
  }
}

static void need_part(Outline *outline, Part *part) {
  if (!part || part->needed) return;
  part->needed = true;
  need_part(outline, part->parent);
  const Op *op = part->op;
  switch (op->code) {
  case OP_IF: need_value(outline, op_arg(op, 0), part, &part->position); break;
  case OP_FOR:
    for (int i = 0; i < 2; i++) need_value(outline, op_arg(op, i), part, &part->end);
    need_value(outline, op->regions[0]->params.items[0], part, &part->end);
    break;
  case OP_WHILE: need_value(outline, op->regions[0]->results.items[0], part, &part->end); break;
  case OP_GRID:
  case OP_PIPELINE: need_grid(outline, part); break;
  case OP_LOAD:
  case OP_STORE:
    if (holds_variable(op_arg(op, 0)))
      need_all(outline, op->args, part, &part->position);
    else if (is_watched(outline, op_arg(op, 0)))
      need_value(outline, op_arg(op, 0), part, &part->position);
    break;
  default: need_all(outline, op->args, part, &part->position);
  }
}

static bool is_in_while(const Part *part) {
  while (part && part->op->code != OP_WHILE) part = part->parent;
  return part != NULL;
}

static bool is_seed(const Outline *outline, const Part *part) {
  const Op *op = part->op;
  switch (op->code) {
  case OP_LOAD:
  case OP_STORE:
  case OP_PRETEND: return is_watched(outline, op_arg(op, 0));
  case OP_RELEASE:
    return is_watched(outline, op_arg(op, 0)) || elem_is_semaphore(op_arg(op, 0)->type->elem);
  case OP_CALL: return has_interleavings(outline->arena, op->callee);
  case OP_SEM_READ: return is_in_while(part); // elsewhere it matters only through what it decides
  case OP_GRID:
  case OP_PIPELINE:
  case OP_ASSERT:
  case OP_REQUIRE: return true;
  default: return synchronises(op->code);
  }
}

// Nothing writes an `in`, and only a copy that runs by itself can race with a core's own memory.
static void watch_memory(Outliner *o) {
  Outline *outline = o->outline;
  VEC_EACH (part, o->parts) {
    const Op *op = (*part)->op;
    outline->polls |= op->code == OP_SEM_READ;
    if (op->code != OP_COPY_START && op->code != OP_REMOTE_START) continue;
    for (int side = 0; side < 2; side++)
      outline->uses[view_root(op_arg(op, side))->id].watched = true;
  }
  VEC_EACH (operand, outline->f->operands) {
    outline->uses[operand->value->id].is_operand = true;
    outline->uses[operand->value->id].watched = operand->mode & MODE_OUT;
  }
}

Outline *outline_function(Arena *arena, const Function *f) {
  Outline *outline = NEW(arena, Outline);
  *outline = (Outline){.arena = arena, .f = f, .uses = NEW_ARRAY(arena, Use, f->value_count)};
  Outliner o = {.outline = outline};
  outline->header = list_block(&o, f->header, NULL);
  outline->body = list_block(&o, f->body, NULL);
  watch_memory(&o);
  VEC_EACH (part, o.parts)
    if (is_seed(outline, *part)) need_part(outline, *part);
  VEC_EACH (each, o.stretches) {
    Stretch *stretch = *each;
    int kept = 0;
    VEC_EACH (part, stretch->parts)
      if ((*part)->needed) stretch->parts.items[kept++] = *part;
    stretch->parts.count = kept;
  }
  return outline;
}
