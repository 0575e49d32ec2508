// Loads, stores and scratch, and what each memory space allows of them.
#include "frontend/expressions.h"

bool need_step(Elaborator *e, Span span, const char *what) {
  if (e->in_step && e->b.f->kind == FUNCTION_KERNEL) return true;
  refuse(e, CODE_SYNTAX, span, "%s stands only in the body of a kernel", what);
  return false;
}

bool need_mesh(Elaborator *e, Span span, const char *builtin) {
  if (e->b.f->mesh.count) return true;
  add_help(refuse(e, CODE_GRID, span, "this `%s` needs a mesh, and `%s` has none", builtin,
                  e->b.f->name),
           "declare one in the header: `mesh x < 4;`");
  return false;
}

Term need_data_view(Elaborator *e, Term term, const char *what) {
  if (term.kind != TERM_VIEW || elem_is_semaphore(term_elem(term)))
    return refuse_kind(e, term, what, "a view of data");
  return is_reachable(e, term) ? term : POISON;
}

bool is_reachable(Elaborator *e, Term view) {
  const Memory *memory = view.memory;
  if (memory->released) {
    add_help(refuse(e, elem_is_semaphore(term_elem(view)) ? CODE_SEMAPHORE : CODE_TYPE, view.span,
                    "this uses the scratch `%s`, which ended with its scope", memory->name),
             "declare it in the caller, and pass it as a `view`");
    return false;
  }
  if (!memory->owner || memory->owner->stepping || e->drafting) return true;
  add_help(refuse(e, CODE_MEMORY_SPACE, view.span, "`%s` cannot be read before the steps begin",
                  memory->name),
           "a header reads only tables: `in` operands in `@smem`, without `block`");
  return false;
}

static bool may_touch(Elaborator *e, Term view, const char *done) {
  const char *name = view.memory->name;
  Space space = view.memory->space;
  if (elem_is_semaphore(term_elem(view))) {
    add_help(refuse(e, CODE_TYPE, view.span, "the semaphore `%s` cannot be %s", name, done),
             "use `signal`, `wait` and `sem_read`; a `fn` takes it as a `view`");
    return false;
  }
  if (space == SPACE_VMEM || (space == SPACE_SMEM && term_rank(view) == 0))
    return is_reachable(e, view);
  if (space == SPACE_SMEM)
    add_help(refuse(e, CODE_MEMORY_SPACE, view.span,
                    "`%s` is in `@smem`, where only one scalar at a time is %s", name, done),
             "index it down to a scalar, as in `%s[0]`, or keep it in `@vmem`", name);
  else
    add_help(refuse(e, CODE_MEMORY_SPACE, view.span, "`%s` is in `@%s`, so it cannot be %s", name,
                    space_name(space), done),
             "move it through `@vmem` scratch with `sync_copy(from, to)`%s",
             space == SPACE_CMEM ? "" : ", or give it a `block` in place of the space");
  return false;
}

// A view that is loaded or stored whole has the shape of a tile.
static bool has_tile_shape(Elaborator *e, Term view) {
  bool sound = true;
  for (int axis = 0; axis < term_rank(view); axis++) {
    Term length = dim_term(e->c, view, axis);
    if (length.stage > STAGE_SIZES) {
      add_help(refuse(e, CODE_NOT_CONSTANT, view.span,
                      "a view that is loaded or stored needs compile-time lengths"),
               "take a fixed count and mask the rest with `where`; only a copy may move a run-time "
               "count");
      return false;
    }
    length = need_constant(e, length, "a length");
    sound &= !is_poison(length);
    if (!is_poison(length) && constant_int(length.value) < 1) {
      add_help(refuse(e, CODE_SHAPE, view.span, "`%s` is `%s`, and a tile cannot be empty",
                      quote(e, view.span), type_text(e->c, view)),
               "give `%s` a `block`, which serves every size", view.memory->name);
      return false;
    }
  }
  return sound;
}

Term load_term(Elaborator *e, Term term) {
  if (term.kind != TERM_VIEW) return term;
  Term loaded = POISON;
  e->block_loads += term.memory->owner || !term.memory->read_only;
  if (may_touch(e, term, "loaded") && has_tile_shape(e, term))
    loaded = value_term(build_load(builder_at(e, term.span), term.value), STAGE_RUN);
  loaded.span = term.span;
  return loaded;
}

bool may_write(Elaborator *e, Term view) {
  if (!view.memory->read_only) return true;
  add_help(refuse(e, CODE_READ_ONLY, view.span, "`%s` is an `in` operand, so it cannot be written",
                  view.memory->name),
           "declare it `inout` to update it in place, or work on a copy: `var v = %s;`",
           view.memory->name);
  return false;
}

void store_term(Elaborator *e, Term view, Term value, Span span) {
  if (!need_step(e, span, "a store") || !may_write(e, view) || !may_touch(e, view, "stored") ||
      !has_tile_shape(e, view))
    return;
  value = fit_value(e, value, view.value->type, false, view.span);
  if (!is_poison(value)) APPEND(builder_at(e, span), OP_STORE, view.value, value.value);
}

static Space scratch_space(Elaborator *e, const Stmt *stmt, Elem elem) {
  const Clause *clause = stmt->clauses->of[CLAUSE_SPACE];
  if (!clause) return elem_is_semaphore(elem) ? SPACE_SMEM : SPACE_VMEM;
  Space space = space_named(clause->space);
  if (elem_is_semaphore(elem))
    add_help(refuse(e, CODE_MEMORY_SPACE, clause->span, "a semaphore lives in no memory space"),
             "remove `@%s`", clause->space);
  else if (space == SPACE_ANY)
    add_help(refuse(e, CODE_MEMORY_SPACE, clause->span, "only an operand can be in `@any`"),
             "scratch is in `@vmem`, `@smem`, `@cmem` or `@hbm`");
  else
    return space;
  return SPACE_NONE;
}

static bool scratch_dims(Elaborator *e, Term type, Space space, Term *dims) {
  bool sound = true;
  for (int axis = 0; axis < type.shape->rank; axis++) {
    Term length = type.shape->dims[axis];
    length.span = type.span;
    // A size that is fixed at 0 leaves `@hbm` scratch empty, as it does in a run.
    bool may_vary =
        space == SPACE_HBM && (length.stage != STAGE_CONSTANT || constant_int(length.value) >= 0);
    int64_t known = 0;
    if (may_vary)
      dims[axis] = need_early(e, length, STAGE_SIZES, "a dimension of `@hbm` scratch");
    else
      dims[axis] = need_tile_dims(e, 1, &length, &known) ? int_term(e->c, known) : POISON;
    sound &= !is_poison(dims[axis]);
  }
  return sound;
}

Term scratch_term(Elaborator *e, const Stmt *stmt, GridState *owner) {
  const Declarator *name = stmt->names.items;
  Term type = evaluate_one(e, name->type);
  if (type.kind != TERM_TYPE || type.weak) {
    refuse_kind(e, type, "the type of scratch", "one like `f32[8, 128]`, `sem` or `dma_sem`");
    return POISON;
  }
  const Shape *shape = type.shape;
  Space space = scratch_space(e, stmt, shape->elem);
  Term dims[MAX_RANK];
  if (space == SPACE_NONE || !scratch_dims(e, type, space, dims)) return POISON;
  Value *lengths[MAX_RANK] = {0};
  for (int axis = 0; axis < shape->rank; axis++) lengths[axis] = dims[axis].value;
  Builder *b = builder_at(e, name->span);
  Value *view = owner ? new_shaped_value(b, shape->elem, space, shape->rank, lengths)
                      : build_scratch(b, shape->elem, space, shape->rank, lengths);
  if (owner) VEC_PUSH(e->c->arena, owner->grid->scratch, (Scratch){b->loc, view});
  Memory *memory = NEW(e->c->arena, Memory);
  *memory =
      (Memory){.name = name->name, .space = space, .owner = owner, .addressable = owner != NULL};
  return shaped_term(view, dims, memory);
}
