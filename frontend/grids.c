// What a kernel's grid and a pipeline share: axes, windows with their index maps, and the `let`s of
// a header.
#include "frontend/statements.h"

void declare_index(Elaborator *e, const GridState *owner, const Declarator *name, Value *index,
                   Term length) {
  AxisFacts *facts = NEW(e->c->arena, AxisFacts);
  *facts = (AxisFacts){owner, length};
  Term term = weak_term(index, STAGE_RUN);
  term.axis = facts;
  declare(e, name, SYMBOL_FIXED, "the index of an axis", term);
}

static Term measure_axis(Elaborator *e, const Declarator *name) {
  Term length = need_index(e, evaluate_one(e, name->value), "the length of an axis");
  if (is_poison(length)) return length;
  if (!is_bare_size(length))
    length.value = build_with_int(builder_at(e, length.span), OP_MAX, length.value, 0);
  if (length.stage < STAGE_RUN) length.value = in_header(e, length.value);
  return length;
}

static AxisKind axis_kind(Elaborator *e, const Grid *grid, const Stmt *stmt,
                          const Declarator *name) {
  if (name->marker == MARKER_CORE) return AXIS_CORE;
  if (name->marker == MARKER_SEQ || stmt->kind == STMT_PIPELINE) return AXIS_SEQUENTIAL;
  if (grid->axes.count && VEC_LAST(grid->axes).kind == AXIS_SEQUENTIAL)
    add_help(refuse(e, CODE_GRID, name->span, "the parallel axis `%s` follows the `seq` axis `%s`",
                    name->name, VEC_LAST(grid->axes).name),
             "put the parallel axes first, or mark `%s` as `seq` too", name->name);
  return AXIS_PARALLEL;
}

void declare_axes(Elaborator *e, GridState *state, const Stmt *stmt) {
  Grid *grid = state->grid;
  if (stmt->names.count > MAX_GRID_AXES)
    add_help(refuse(e, CODE_LIMIT, stmt->names.items[MAX_GRID_AXES].span,
                    "a grid has at most %d axes, but this has %d", MAX_GRID_AXES,
                    stmt->names.count),
             "merge two axes into one, and take it apart with `/` and `%%`");
  state->measuring = true;
  VEC_EACH (name, stmt->names) {
    Term length = measure_axis(e, name);
    Axis axis = {name->name, loc_of(e, name->span), axis_kind(e, grid, stmt, name), length.value,
                 new_value(&e->b, scalar_type(e->c, ELEM_I64), name->name)};
    VEC_PUSH(e->c->arena, grid->axes, axis);
    declare_index(e, state, name, axis.index, length);
  }
  state->measuring = false;
}

Mode declared_mode(const Stmt *operand) {
  return operand->kind == STMT_IN ? MODE_IN : operand->kind == STMT_OUT ? MODE_OUT : MODE_INOUT;
}

Term operand_exists(Elaborator *e, const Stmt *operand) {
  static const char WHAT[] = "the condition of an operand";
  if (!operand->value) return bool_term(e->c, true);
  return need_constant(e, need_condition(e, evaluate_one(e, operand->value), WHAT), WHAT);
}

static bool covers_axes(Elaborator *e, const Clause *clause, const char *what, Term source) {
  int count = clause->values.count, rank = term_rank(source);
  if (count == rank) return true;
  add_help(
      refuse(e, CODE_SHAPE, clause->span, "the array is `%s`, but %s covers %d %s",
             type_text(e->c, source), what, count, count == 1 ? "axis" : "axes"),
      "give one entry for each axis of the array; a block dimension `_` is 1 long and is dropped");
  return false;
}

// Fills the window's block, and gives the dimensions that the step sees.
static bool read_block(Elaborator *e, Window *window, const Clause *block, Term source,
                       TermList *dims) {
  bool sound = true;
  for (int axis = 0; axis < term_rank(source); axis++) {
    const Expr *written = block ? block->values.items[axis] : NULL;
    Term length = dim_term(e->c, source, axis);
    window->block[axis] = written ? 1 : source.value->type->dims[axis];
    window->dropped[axis] = written && written->kind == EXPR_BLANK;
    if (window->dropped[axis]) continue;
    if (written) {
      length = evaluate_one(e, written);
      sound &= need_tile_dims(e, 1, &length, &window->block[axis]);
      length = int_term(e->c, window->block[axis]);
    }
    VEC_PUSH(e->c->arena, *dims, length);
  }
  return sound;
}

static void read_map(Elaborator *e, Window *window, const Clause *map, Term source, bool apart) {
  if (map && !covers_axes(e, map, "its index map", source)) return;
  window->map = new_block(e->c);
  bool in_step = e->in_step;
  e->in_step = false;
  enter_region(e, window->map, false, apart);
  for (int axis = 0; axis < term_rank(source); axis++) {
    Term index = map ? need_index(e, evaluate_one(e, map->values.items[axis]), "an index of a map")
                     : int_term(e->c, 0);
    VEC_PUSH(e->c->arena, window->map->results, index.value);
  }
  leave_region(e);
  e->in_step = in_step;
}

void read_pad_and_buffers(Elaborator *e, Window *window, const Stmt *operand, Elem elem) {
  const Clause *pad = operand->clauses->of[CLAUSE_PAD],
               *buffers = operand->clauses->of[CLAUSE_BUFFERS];
  window->pad = (Scalar){.elem = elem};
  if (pad) {
    Term value = need_constant(e, evaluate_one(e, pad->values.items[0]), "a `pad`");
    value = fit_value(e, value, scalar_type(e->c, elem), false, operand->names.items[0].span);
    if (!is_poison(value)) window->pad = value.value->constant;
  }
  int64_t count = 0;
  if (!buffers || !need_int(e, evaluate_one(e, buffers->values.items[0]), "`buffers`", &count))
    return;
  if (count >= 1 && count <= INT32_MAX)
    window->buffers = (int)count;
  else
    refuse(e, CODE_RANGE, buffers->span, "a block needs from 1 to %d buffers, not %lld", INT32_MAX,
           (long long)count);
}

static Space window_space(Elaborator *e, const Clause *clause) {
  Space space = clause ? space_named(clause->space) : SPACE_VMEM;
  if (space == SPACE_VMEM || space == SPACE_SMEM) return space;
  add_help(
      refuse(e, CODE_MEMORY_SPACE, clause->span, "a block cannot be in `@%s`", clause->space),
      "a block is in `@vmem` or `@smem`; an operand without `block` may stay in `@hbm` or `@any`");
  return SPACE_NONE;
}

Term window_term(Elaborator *e, GridState *state, const Stmt *operand, Term source) {
  const Declarator *name = operand->names.items;
  Clause *const *of = operand->clauses->of;
  Window window = {.name = name->name,
                   .loc = loc_of(e, name->span),
                   .mode = declared_mode(operand),
                   .source = source.value,
                   .whole = !of[CLAUSE_BLOCK],
                   .by_offset = of[CLAUSE_OFFSET] != NULL};
  if (!window.whole && !covers_axes(e, of[CLAUSE_BLOCK], "its block", source)) return POISON;
  TermList dims = {0};
  Space space = window_space(e, of[CLAUSE_SPACE]);
  bool sound = read_block(e, &window, of[CLAUSE_BLOCK], source, &dims);
  read_map(e, &window, of[window.by_offset ? CLAUSE_OFFSET : CLAUSE_AT], source, state == &e->grid);
  read_pad_and_buffers(e, &window, operand, term_elem(source));
  if (!sound || space == SPACE_NONE) return POISON;

  Value *lengths[MAX_RANK] = {0};
  for (int axis = 0; axis < dims.count; axis++) lengths[axis] = dims.items[axis].value;
  window.view = new_shaped_value(&e->b, term_elem(source), space, dims.count, lengths);
  VEC_PUSH(e->c->arena, state->grid->windows, window);
  Memory *memory = NEW(e->c->arena, Memory);
  *memory = (Memory){
      .name = name->name, .space = space, .owner = state, .read_only = window.mode == MODE_IN};
  return shaped_term(window.view, dims.items, memory);
}

static Term need_header_scalar(Elaborator *e, Term term) {
  if (is_poison(term) || ((term.kind == TERM_VALUE || term.kind == TERM_VIEW) && !term_rank(term)))
    return term;
  add_help(refuse(e, CODE_TYPE, term.span, "a `let` in a header names a scalar, but this is %s",
                  describe(e->c, term)),
           "move it below the last declaration, where the statements begin");
  return POISON;
}

void declare_header_let(Elaborator *e, const Stmt *let) {
  const Closure *definition = capture(e, let);
  int64_t loads_before = e->block_loads;
  e->drafting = true;
  const Term *terms = evaluate_several(e, let->value, let->names.count);
  for (int n = 0; n < let->names.count; n++) {
    const Declarator *name = &let->names.items[n];
    Term term = need_header_scalar(e, initial_value(e, name, need_header_scalar(e, terms[n])));
    bool is_alias = !is_poison(term) && term.stage == STAGE_RUN;
    if (!is_poison(term) && !is_alias) term.value = in_header(e, term.value);
    Symbol *symbol = declare(e, name, is_alias ? SYMBOL_ALIAS : SYMBOL_FIXED, "a `let`", term);
    symbol->definition = definition;
    symbol->loads_blocks = e->block_loads > loads_before;
  }
  e->drafting = false;
}
