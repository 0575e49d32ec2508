// A `pipeline`: a grid inside a step. Its steps carry no values in the IR, so a variable that they
// assign waits in scratch between them.
#include "frontend/statements.h"

static void check_core_marks(Elaborator *e, const Stmt *stmt) {
  const Function *f = e->b.f;
  bool has_cores = f->mesh.count && VEC_LAST(f->mesh).is_core;
  VEC_EACH (axis, stmt->names) {
    if (axis->marker != MARKER_CORE) continue;
    if (axis != stmt->names.items)
      refuse(e, CODE_GRID, axis->span, "only the first axis of a pipeline can be marked `core`");
    else if (!has_cores)
      add_help(refuse(e, CODE_GRID, axis->span,
                      "`%s` is marked `core`, but the kernel has no cores to share it", axis->name),
               "add `mesh core c < 2;` to the header, or remove the mark");
  }
}

static Term piped_view(Elaborator *e, const Stmt *operand) {
  Term view = need_data_view(e, evaluate_one(e, operand->names.items[0].value),
                             "what a pipeline reads or writes");
  if (is_poison(view)) return view;
  Space space = view.memory->space;
  if (space != SPACE_HBM && space != SPACE_ANY) {
    add_help(refuse(e, CODE_MEMORY_SPACE, view.span,
                    "`%s` is in `@%s`, so it cannot feed a pipeline", view.memory->name,
                    space_name(space)),
             "declare it `@hbm` or `@any`, without `block`");
    return POISON;
  }
  return operand->kind == STMT_IN || may_write(e, view) ? view : POISON;
}

static void declare_piped(Elaborator *e, GridState *state, const Stmt *operand) {
  Term exists = operand_exists(e, operand);
  if (!is_poison(exists) && !constant_int(exists.value)) return;
  // The view is cut before the first step, so it cannot move with the pipeline's own indices.
  state->measuring = true;
  Term source = is_poison(exists) ? POISON : piped_view(e, operand);
  state->measuring = false;
  if (state->grid->windows.count == MAX_OPERANDS)
    refuse(e, CODE_LIMIT, operand->span, "a pipeline has at most %d operands", MAX_OPERANDS);
  declare(e, operand->names.items, SYMBOL_FIXED, "an operand",
          is_poison(source) ? POISON : window_term(e, state, operand, source));
}

static void declare_header(Elaborator *e, GridState *state, const Stmt *stmt) {
  for (int n = 0; n < stmt->header_length; n++) {
    Stmt **declaration = &stmt->body.items[n];
    if (is_operand_declaration(*declaration)) {
      declare_piped(e, state, *declaration);
    } else if ((*declaration)->kind == STMT_LET) {
      enter_region(e, new_block(e->c), false, false);
      declare_header_let(e, *declaration);
      leave_region(e);
    } else {
      run_statements(e, (StmtList){declaration, 1, 1}, 0);
    }
  }
}

static ValueList spill(Elaborator *e, SymbolList variables, Span span) {
  ValueList slots = {0};
  VEC_EACH (variable, variables) {
    Value *value = (*variable)->term.value, *dims[MAX_RANK] = {0};
    int rank = value->type->rank;
    for (int axis = 0; axis < rank; axis++) dims[axis] = dim_value(e->c, value, axis);
    Value *slot = build_scratch(builder_at(e, span), value->type->elem,
                                rank ? SPACE_VMEM : SPACE_SMEM, rank, dims);
    slot->name = (*variable)->name->name;
    APPEND(&e->b, OP_STORE, slot, value);
    VEC_PUSH(e->c->arena, slots, slot);
  }
  return slots;
}

static void reload(Elaborator *e, SymbolList variables, ValueList slots, Span span) {
  for (int n = 0; n < slots.count; n++)
    set_variable(e, variables.items[n], build_load(builder_at(e, span), slots.items[n]));
}

void elaborate_pipeline(Elaborator *e, const Stmt *stmt) {
  if (!need_step(e, stmt->span, "a `pipeline`")) return;
  SymbolList variables = assigned_in(e, stmt);
  GridState *state = NEW(e->c->arena, GridState);
  state->grid = NEW(e->c->arena, Grid);
  check_core_marks(e, stmt);
  open_scope(e);
  declare_axes(e, state, stmt);
  declare_header(e, state, stmt);
  ValueList slots = spill(e, variables, stmt->span);

  Op *op = append_op(builder_at(e, stmt->span), OP_PIPELINE, 0, NULL);
  op->grid = state->grid;
  op->regions[0] = new_block(e->c);
  state->stepping = true;
  enter_region(e, op->regions[0], true, false);
  reload(e, variables, slots, stmt->span);
  open_scope(e);
  run_statements(e, stmt->body, stmt->header_length);
  close_scope(e);
  for (int n = 0; n < slots.count; n++)
    APPEND(builder_at(e, stmt->span), OP_STORE, slots.items[n], variables.items[n]->term.value);
  leave_region(e);

  reload(e, variables, slots, stmt->span);
  for (int n = slots.count - 1; n >= 0; n--) APPEND(&e->b, OP_RELEASE, slots.items[n]);
  close_scope(e);
}
