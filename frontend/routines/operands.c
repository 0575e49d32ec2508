// The operands of a header: their arrays, how the body reaches them, and which sizes and types a
// call can read off them.
#include "frontend/routines.h"

static void note_origin(Elaborator *e, const Expr *expr, SymbolKind kind, int axis) {
  Binding *binding = e->binding;
  const Symbol *symbol = expr && expr->kind == EXPR_NAME ? find_symbol(e->scope, expr->text) : NULL;
  if (!symbol || symbol->kind != kind || find_origin(binding, expr->text)) return;
  Elem elem = symbol->term.kind == TERM_TYPE ? symbol->term.shape->elem : ELEM_COUNT;
  VEC_PUSH(e->c->arena, binding->origins, (Origin){expr->text, binding->inputs.count, axis, elem});
}

// This goes by the syntax, as it must work while a static size has no value.
static void note_input(Elaborator *e, const Declarator *name, Term exists) {
  const Expr *type = name->type;
  if (is_poison(exists) && !e->binding->deciding_statics)
    e->binding->deciding_statics = e->binding->statics.count;
  if (type->kind == EXPR_INDEX) {
    note_origin(e, type->base, SYMBOL_TYPE, -1);
    for (int axis = 0; axis < type->subscripts.count; axis++)
      note_origin(e, type->subscripts.items[axis].start, SYMBOL_SIZE, axis);
  }
  VEC_PUSH(e->c->arena, e->binding->inputs, name->name);
}

// An array may be empty because of its sizes, but not as it is written.
static bool may_be_empty(const Elaborator *e, const Expr *type, int axis) {
  if (type->kind == EXPR_INDEX && type->subscripts.items[axis].start->kind == EXPR_INTEGER)
    return false;
  VEC_EACH (size, e->b.f->sizes)
    if (!size->value || is_constant(size->value)) return true;
  return false;
}

static Term array_length(Elaborator *e, const Declarator *name, Term length, int axis) {
  length = need_early(e, length, STAGE_SIZES, "a dimension of an operand");
  if (is_poison(length)) return length;
  if (length.stage == STAGE_CONSTANT &&
      constant_int(length.value) < !may_be_empty(e, name->type, axis)) {
    refuse(e, CODE_SHAPE, length.span, "a dimension of `%s` cannot be %lld", name->name,
           (long long)constant_int(length.value));
    return POISON;
  }
  if (length.value->op) {
    Builder header = {e->c, e->b.f, e->b.f->header, loc_of(e, name->span)};
    build_require(
        &header, build_with_int(&header, OP_GE, length.value, 0), CODE_SHAPE,
        arena_printf(e->c->arena, "these sizes make a dimension of `%s` negative", name->name));
  }
  return length;
}

// Fills `shape`, whose dimensions are `dims`.
static bool read_array_type(Elaborator *e, const Declarator *name, Shape *shape, Term *dims) {
  Term type = evaluate_one(e, name->type);
  if (type.kind != TERM_TYPE || elem_is_semaphore(type.shape->elem)) {
    refuse_kind(e, type, "the type of an operand", "one like `f32[M, N]`");
    return false;
  }
  if (type.shape->rank == 0) {
    add_help(refuse(e, CODE_SHAPE, type.span, "an operand is an array, but `%s` has no dimensions",
                    type_text(e->c, type)),
             "write `%s[1]`, or declare a scalar input with `param`", elem_name(type.shape->elem));
    return false;
  }
  *shape = (Shape){type.shape->elem, type.shape->rank, dims};
  bool sound = true;
  for (int axis = 0; axis < shape->rank; axis++) {
    Term length = type.shape->dims[axis];
    if (name->type->kind != EXPR_INDEX) length.span = type.span;
    dims[axis] = array_length(e, name, length, axis);
    sound &= !is_poison(dims[axis]);
  }
  return sound;
}

// The space of an operand that the body reaches directly; SPACE_NONE when it has a window.
static Space direct_space(const Stmt *stmt) {
  const Clause *clause = stmt->clauses->of[CLAUSE_SPACE];
  Space space =
      clause && !stmt->clauses->of[CLAUSE_BLOCK] ? space_named(clause->space) : SPACE_NONE;
  bool is_table = space == SPACE_SMEM && stmt->kind == STMT_IN;
  return is_table || space == SPACE_HBM || space == SPACE_ANY ? space : SPACE_NONE;
}

static Term add_operand(Elaborator *e, const Stmt *stmt) {
  const Declarator *name = stmt->names.items;
  Term dims[MAX_RANK];
  Shape shape;
  if (!read_array_type(e, name, &shape, dims)) return POISON;
  Value *lengths[MAX_RANK];
  for (int axis = 0; axis < shape.rank; axis++) lengths[axis] = dims[axis].value;
  bool in_kernel = e->b.f->kind == FUNCTION_KERNEL;
  Space direct = direct_space(stmt), space = !in_kernel ? SPACE_NONE : direct ? direct : SPACE_ANY;
  Value *array = new_shaped_value(&e->b, shape.elem, space, shape.rank, lengths);
  array->name = name->name;
  Mode mode = declared_mode(stmt);
  VEC_PUSH(e->c->arena, e->b.f->operands,
           (Operand){name->name, loc_of(e, name->span), mode, mode, false, array});
  if (!in_kernel) return shaped_term(array, dims, NULL);
  Memory *memory = NEW(e->c->arena, Memory);
  *memory = (Memory){.name = name->name,
                     .space = space,
                     .read_only = mode == MODE_IN,
                     .addressable = space != SPACE_SMEM};
  Term view = shaped_term(array, dims, memory);
  if (!direct) return window_term(e, &e->grid, stmt, view);
  read_pad_and_buffers(e, &(Window){0}, stmt, shape.elem); // they do nothing here, but are checked
  return view;
}

Symbol *declare_array(Elaborator *e, const Declarator *name, Mode mode, Term array) {
  if (mode == MODE_IN) return declare(e, name, SYMBOL_FIXED, "an `in` operand", array);
  Symbol *symbol = declare(e, name, SYMBOL_VARIABLE, "an output", array);
  symbol->is_output = true;
  return symbol;
}

void declare_operand(Elaborator *e, const Stmt *stmt) {
  const Declarator *name = stmt->names.items;
  Term exists = operand_exists(e, stmt);
  if (!is_poison(exists) && !constant_int(exists.value)) return;
  if (e->b.f->operands.count == MAX_OPERANDS) {
    refuse(e, CODE_LIMIT, stmt->span, "a kernel or program has at most %d operands", MAX_OPERANDS);
    e->stopped = true;
    return;
  }
  if (stmt->kind != STMT_OUT) note_input(e, name, exists);
  // While the condition is unknown, so is which of two operands of one name exists.
  Symbol *earlier = find_symbol(e->scope, name->name);
  if (earlier && is_poison(earlier->term) && stmt->value) return;
  Term term = is_poison(exists) ? POISON : add_operand(e, stmt);
  if (e->b.f->kind == FUNCTION_KERNEL)
    declare(e, name, SYMBOL_FIXED, "an operand", term);
  else
    declare_array(e, name, declared_mode(stmt), term);
}
