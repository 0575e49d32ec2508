// Builtins that ask about axes, shapes and types.
#include "frontend/builtins/builtins.h"

static const AxisFacts *need_axis_facts(Elaborator *e, const Invocation *call) {
  Term index = call->args[0];
  if (index.kind == TERM_VALUE && index.axis) return index.axis;
  add_help(refuse(e, CODE_TYPE, index.span, "`%s` takes the name of an axis, but this is %s",
                  call->name, describe(e->c, index)),
           "name an axis of a `grid`, `mesh` or `pipeline`; the length of a tile or view is "
           "`dim(x, n)`");
  return NULL;
}

static Term apply_extent(Elaborator *e, const Invocation *call) {
  const AxisFacts *axis = need_axis_facts(e, call);
  return axis ? axis->length : POISON;
}

// `first` compares with 0, and `last` with the length less 1.
static Term apply_end_test(Elaborator *e, const Invocation *call) {
  const AxisFacts *axis = need_axis_facts(e, call);
  if (!axis || is_poison(axis->length)) return POISON;
  Builder *b = builder_at(e, call->span);
  Value *end = call->builtin->code == OP_MAX ? build_with_int(b, OP_SUB, axis->length.value, 1)
                                             : index_constant(e->c, 0);
  return value_term(build_binary(b, OP_EQ, call->args[0].value, end), STAGE_RUN);
}

// The type of a value, view or array; a type is its own. NULL after a fault.
static const Shape *shape_of(Elaborator *e, const Invocation *call) {
  Term x = call->args[0];
  if (x.kind == TERM_TYPE) return x.shape;
  if (x.kind != TERM_VALUE && x.kind != TERM_VIEW && x.kind != TERM_ARRAY) {
    refuse_kind(e, x, argument_of(e, call), "a value, a view or a type");
    return NULL;
  }
  Term *dims = NEW_ARRAY(e->c->arena, Term, term_rank(x));
  for (int axis = 0; axis < term_rank(x); axis++) dims[axis] = dim_term(e->c, x, axis);
  return arena_copy(e->c->arena, &(Shape){term_elem(x), term_rank(x), dims}, 1, sizeof(Shape));
}

static Term apply_dim(Elaborator *e, const Invocation *call) {
  const Shape *shape = shape_of(e, call);
  int axis = shape ? need_axis(e, call->args[1], shape->rank) : -1;
  return axis < 0 ? CONSTANT_POISON : shape->dims[axis];
}

static Term apply_rank(Elaborator *e, const Invocation *call) {
  const Shape *shape = shape_of(e, call);
  return shape ? int_term(e->c, shape->rank) : CONSTANT_POISON;
}

static Term apply_dtype(Elaborator *e, const Invocation *call) {
  const Shape *shape = shape_of(e, call);
  return shape ? type_term(e->c, shape->elem, call->args[0].weak) : CONSTANT_POISON;
}

static Term apply_bits(Elaborator *e, const Invocation *call) {
  Term type = apply_dtype(e, call);
  type.span = call->args[0].span;
  type = need_scalar_type(e, type, argument_of(e, call));
  return is_poison(type) ? type : int_term(e->c, (int64_t)8 * elem_bytes(type.shape->elem));
}

static Term apply_type_end(Elaborator *e, const Invocation *call) {
  Term type = apply_dtype(e, call);
  type.span = call->args[0].span;
  type = need_scalar_type(e, type, argument_of(e, call));
  if (is_poison(type)) return type;
  Elem elem = type.shape->elem;
  Term end = value_term(
      constant(e->c, call->builtin->code == OP_MAX ? highest_scalar(elem) : lowest_scalar(elem)),
      STAGE_CONSTANT);
  end.weak = type.weak;
  return end;
}

const Builtin QUERY_BUILTINS[] = {
    {"extent", "axis", apply_extent, .flags = KEEPS_VIEWS},
    {"first", "axis", apply_end_test, OP_MIN, KEEPS_VIEWS},
    {"last", "axis", apply_end_test, OP_MAX, KEEPS_VIEWS},
    {"dim", "x n", apply_dim, .flags = KEEPS_VIEWS | IS_QUERY},
    {"rank", "x", apply_rank, .flags = KEEPS_VIEWS | IS_QUERY},
    {"dtype", "x", apply_dtype, .flags = KEEPS_VIEWS | IS_QUERY},
    {"bits", "T", apply_bits, .flags = KEEPS_VIEWS | IS_QUERY},
    {"lowest", "T", apply_type_end, OP_MIN, KEEPS_VIEWS | IS_QUERY},
    {"highest", "T", apply_type_end, OP_MAX, KEEPS_VIEWS | IS_QUERY},
    {0},
};
