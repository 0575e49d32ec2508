// Builtins that make tiles, or move their elements.
#include "frontend/builtins/builtins.h"

static Term tile_term(Value *value) { return value_term(value, STAGE_RUN); }

static bool may_make_tile(Elaborator *e, const Invocation *call) {
  if (e->b.f->kind != FUNCTION_PROGRAM) return true;
  add_help(refuse(e, CODE_TYPE, call->span, "`%s` makes a tile, and a program has only arrays",
                  call->name),
           "make it inside a kernel; a program has `zeros(T[dims])`");
  return false;
}

// The type that a tile is made with.
static const Type *need_made_type(Elaborator *e, const Invocation *call) {
  return may_make_tile(e, call) ? need_value_type(e, call->args[0], argument_of(e, call)) : NULL;
}

static Term apply_zeros(Elaborator *e, const Invocation *call) {
  Term shape = call->args[0];
  if (e->b.f->kind == FUNCTION_PROGRAM && shape.kind == TERM_TYPE &&
      !elem_is_semaphore(shape.shape->elem))
    return zeros_array(e, shape.shape, call->span);
  const Type *type = need_value_type(e, shape, argument_of(e, call));
  if (!type) return POISON;
  Value *zero = constant(e->c, (Scalar){.elem = type->elem});
  return tile_term(build_broadcast(builder_at(e, call->span), zero, type->rank, type->dims));
}

static Term apply_full(Elaborator *e, const Invocation *call) {
  const Type *type = need_made_type(e, call);
  Term filled = type ? fit_value(e, call->args[1], type, false, call->args[0].span) : POISON;
  return is_poison(filled) ? POISON : tile_term(filled.value);
}

static Term apply_iota(Elaborator *e, const Invocation *call) {
  const Type *type = need_made_type(e, call);
  if (!type) return POISON;
  if (type->elem == ELEM_BOOL)
    return refuse_kind(e, call->args[0], "the type of `iota`", "one of numbers");
  if (type->rank == 0) {
    add_help(refuse(e, CODE_SHAPE, call->args[0].span, "`iota` needs dimensions"),
             "write `iota(%s[8])`", elem_name(type->elem));
    return POISON;
  }
  if (type->rank > 1 && !is_given(call->args[1])) {
    add_help(refuse(e, CODE_CALL, call->span, "`iota` needs an `axis` at rank %d", type->rank),
             "write `iota(%s, axis = 0)` to count along the first", quote(e, call->args[0].span));
    return POISON;
  }
  int axis = is_given(call->args[1]) ? need_axis(e, call->args[1], type->rank) : 0;
  return axis < 0 ? POISON : tile_term(build_iota(builder_at(e, call->span), type, axis));
}

static bool read_permutation(Elaborator *e, const Invocation *call, int rank,
                             int64_t *source_axes) {
  unsigned seen = 0;
  for (int n = 0; n < call->rest.count && n < rank; n++) {
    source_axes[n] = need_axis(e, call->rest.items[n], rank);
    if (source_axes[n] < 0) return false;
    seen |= 1U << source_axes[n];
  }
  if (call->rest.count == rank && seen == (1U << rank) - 1) return true;
  refuse(e, CODE_SHAPE, call->span, "`transpose` must name each of the %d axes once", rank);
  return false;
}

static Term apply_transpose(Elaborator *e, const Invocation *call) {
  Term x = need_tile(e, call->args[0], argument_of(e, call));
  if (is_poison(x)) return POISON;
  int rank = term_rank(x);
  int64_t source_axes[MAX_RANK];
  if (call->rest.count) {
    if (!read_permutation(e, call, rank, source_axes)) return POISON;
  } else if (rank < 2) {
    add_help(refuse(e, CODE_SHAPE, call->span, "`transpose` swaps two axes, but this is `%s`",
                    type_text(e->c, x)),
             "to make a column, write `reshape(%s, %lld, 1)`", quote(e, x.span),
             (long long)x.value->type->dims[0]);
    return POISON;
  } else {
    for (int axis = 0; axis < rank; axis++)
      source_axes[axis] = axis < rank - 2 ? axis : 2 * rank - 3 - axis;
  }
  return tile_term(build_transpose(builder_at(e, call->span), x.value, source_axes));
}

// Gives the axis of the first argument, a tile, that the argument `which` names; -1 after a fault.
static int tile_axis(Elaborator *e, const Invocation *call, int which) {
  Term x = need_tile(e, call->args[0], argument_of(e, call));
  return is_poison(x) ? -1 : need_axis(e, call->args[which], term_rank(x));
}

static Term apply_flip(Elaborator *e, const Invocation *call) {
  int axis = tile_axis(e, call, 1);
  if (axis < 0) return POISON;
  return tile_term(build_along_axis(builder_at(e, call->span), OP_FLIP, call->args[0].value, axis));
}

static Term reshape_program_array(Elaborator *e, const Invocation *call) {
  Term *dims = NEW_ARRAY(e->c->arena, Term, call->rest.count);
  for (int axis = 0; axis < call->rest.count; axis++) {
    dims[axis] = need_index(e, call->rest.items[axis], "a dimension");
    if (is_poison(dims[axis])) return POISON;
  }
  return reshape_array(e, call->args[0], call->rest.count, dims, call->span);
}

// `reshape` and `broadcast`.
static Term apply_new_shape(Elaborator *e, const Invocation *call) {
  bool reshapes = call->builtin->code == OP_RESHAPE;
  if (!call->rest.count) {
    add_help(refuse(e, CODE_CALL, call->span, "this call of `%s` gives no dimensions", call->name),
             "write `%s(x, 8, 128)`", call->name);
    return POISON;
  }
  if (reshapes && call->args[0].kind == TERM_ARRAY) return reshape_program_array(e, call);
  if (!may_make_tile(e, call)) return POISON;
  Term x = make_concrete(e, need_value(e, call->args[0], argument_of(e, call)));
  int64_t dims[MAX_RANK];
  if (is_poison(x) || !need_tile_dims(e, call->rest.count, call->rest.items, dims)) return POISON;
  const Type *to = tile_type(e->c, term_elem(x), call->rest.count, dims);
  Builder *b = builder_at(e, call->span);
  if (reshapes && element_count(to) == element_count(x.value->type))
    return tile_term(build_reshape(b, x.value, to->rank, dims));
  if (!reshapes && broadcasts_to(x.value->type, to))
    return tile_term(build_broadcast(b, x.value, to->rank, dims));
  add_help(refuse(e, CODE_SHAPE, call->span, "cannot %s `%s` to `%s`", call->name,
                  type_text(e->c, x), type_name(e->c->arena, to)),
           reshapes ? "the number of elements must stay the same"
                    : "counting from the last axis, each length must be the new one, or 1");
  return POISON;
}

static Term refuse_length(Elaborator *e, const Invocation *call) {
  refuse(e, CODE_LIMIT, call->span, "this `%s` makes an axis longer than 2^63 - 1", call->name);
  return POISON;
}

static Term apply_concat(Elaborator *e, const Invocation *call) {
  int axis = tile_axis(e, call, 1);
  if (axis < 0) return POISON;
  Term first = call->args[0];
  ValueList parts = {0};
  VEC_PUSH(e->c->arena, parts, first.value);
  int64_t length = first.value->type->dims[axis];
  VEC_EACH (given, call->rest) {
    Term part = need_tile(e, *given, "a part of `concat`");
    if (is_poison(part) || !unify_terms(e, call->name, call->span, 2, (Term[]){first, part}, true))
      return POISON;
    if (!same_but_along(first.value->type, part.value->type, axis)) {
      add_help(refuse(e, CODE_SHAPE, part.span, "cannot join `%s` and `%s` along axis %d",
                      type_text(e->c, first), type_text(e->c, part), axis),
               "their other axes must be equal; `broadcast` widens one of length 1");
      return POISON;
    }
    if (__builtin_add_overflow(length, part.value->type->dims[axis], &length))
      return refuse_length(e, call);
    VEC_PUSH(e->c->arena, parts, part.value);
  }
  return tile_term(build_concat(builder_at(e, call->span), parts.count, parts.items, axis));
}

static Term apply_repeat(Elaborator *e, const Invocation *call) {
  int axis = tile_axis(e, call, 2);
  int64_t copies = 0, length = 0;
  if (axis < 0 || !need_tile_dims(e, 1, &call->args[1], &copies)) return POISON;
  Value *x = call->args[0].value;
  if (__builtin_mul_overflow(x->type->dims[axis], copies, &length)) return refuse_length(e, call);
  return tile_term(build_repeat(builder_at(e, call->span), x, axis, copies));
}

static Term apply_roll(Elaborator *e, const Invocation *call) {
  int axis = tile_axis(e, call, 2), stride_axis = -1;
  Term shift = need_index(e, call->args[1], "the shift of `roll`"), stride = call->args[3];
  if (axis < 0 || is_poison(shift)) return POISON;
  if (is_given(stride) != is_given(call->args[4])) {
    refuse(e, CODE_CALL, call->span, "`roll` takes `stride` and `stride_axis` together");
    return POISON;
  }
  if (is_given(stride)) {
    stride = need_index(e, stride, "the stride of `roll`");
    stride_axis = tile_axis(e, call, 4);
    if (stride_axis == axis)
      refuse(e, CODE_SHAPE, call->args[4].span, "`stride_axis` must differ from `axis`");
    if (is_poison(stride) || stride_axis < 0 || stride_axis == axis) return POISON;
  }
  return tile_term(build_roll(builder_at(e, call->span), call->args[0].value, shift.value, axis,
                              stride.value, stride_axis));
}

static Term apply_gather(Elaborator *e, const Invocation *call) {
  int axis = tile_axis(e, call, 2);
  Term x = call->args[0], positions = need_tile(e, call->args[1], "the positions of `gather`");
  if (axis < 0 || is_poison(positions)) return POISON;
  if (!elem_is_integer(term_elem(positions)))
    return refuse_kind(e, positions, "the positions of `gather`", "integers");
  Type source = *x.value->type, picks = *positions.value->type;
  int64_t source_length = source.dims[axis], pick_count = picks.dims[axis];
  source.dims[axis] = picks.dims[axis] = 1;
  if (source.rank != picks.rank || !join_shapes(&source, &picks)) {
    add_help(
        refuse(e, CODE_SHAPE, call->span, "cannot gather from `%s` at `%s` along axis %d",
               type_text(e->c, x), type_text(e->c, positions), axis),
        "the ranks must be equal, and the other axes equal or 1, as in `numpy.take_along_axis`");
    return POISON;
  }
  picks = source;
  source.dims[axis] = source_length;
  picks.dims[axis] = pick_count;
  Builder *b = builder_at(e, call->span);
  Value *wide = build_broadcast(b, x.value, source.rank, source.dims);
  return tile_term(
      build_gather(b, wide, build_broadcast(b, positions.value, picks.rank, picks.dims), axis));
}

static bool may_repack(Elaborator *e, const Invocation *call, Term x, Elem to) {
  int from_bytes = elem_bytes(term_elem(x)), to_bytes = elem_bytes(to), rank = term_rank(x);
  int64_t bytes = 0;
  if (rank >= 2 && __builtin_mul_overflow(x.value->type->dims[rank - 2], from_bytes, &bytes)) {
    refuse_length(e, call);
    return false;
  }
  if (rank >= 2 && bytes % to_bytes == 0) return true;
  Diagnostic *error = refuse(e, CODE_SHAPE, call->span, "cannot bitcast `%s` to `%s`",
                             type_text(e->c, x), elem_name(to));
  if (rank < 2)
    add_help(error, "a change of width scales the second-last axis, so it needs rank 2 or more");
  else
    add_help(error, "the second-last axis must be a multiple of %d", to_bytes / from_bytes);
  return false;
}

static Term apply_bitcast(Elaborator *e, const Invocation *call) {
  Term x = make_concrete(e, need_value(e, call->args[0], argument_of(e, call)));
  Term type = need_scalar_type(e, call->args[1], "the type of `bitcast`");
  if (is_poison(x) || is_poison(type)) return POISON;
  Elem to = type.shape->elem;
  if (to == ELEM_BOOL || term_elem(x) == ELEM_BOOL) {
    add_help(refuse(e, CODE_TYPE, call->span, "a `bool` has no bits to cast"),
             "convert it, as with `u8(x)` or `bool(x)`");
    return POISON;
  }
  if (elem_bytes(to) != elem_bytes(term_elem(x)) && !may_repack(e, call, x, to)) return POISON;
  Term result = value_term(build_bitcast(builder_at(e, call->span), x.value, to), x.stage);
  result.weak = type.weak && term_rank(x) == 0;
  return result;
}

const Builtin SHAPING_BUILTINS[] = {
    {"zeros", "T[dims]", apply_zeros, .flags = KEEPS_VIEWS},
    {"full", "T[dims] v", apply_full, .flags = 0},
    {"iota", "T[dims] =axis?", apply_iota, .flags = 0},
    {"transpose", "x ...", apply_transpose, .flags = 0},
    {"flip", "x =axis", apply_flip, .flags = 0},
    {"reshape", "x ...", apply_new_shape, OP_RESHAPE, 0},
    {"broadcast", "x ...", apply_new_shape, OP_BROADCAST, 0},
    {"concat", "a ... =axis", apply_concat, .flags = 0},
    {"repeat", "x n =axis", apply_repeat, .flags = 0},
    {"roll", "x s =axis =stride? =stride_axis?", apply_roll, .flags = 0},
    {"gather", "x idx =axis", apply_gather, .flags = 0},
    {"bitcast", "x T", apply_bitcast, .flags = 0},
    {0},
};
