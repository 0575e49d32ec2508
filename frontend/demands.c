// Demands that a term be of some kind, or known by some stage. The demand for a compile-time value
// is also how static sizes are found: those that it reaches are marked, and the pass starts again.
#include "frontend/routines.h"

Term refuse_kind(Elaborator *e, Term found, const char *what, const char *wanted) {
  if (is_poison(found)) return found;
  Diagnostic *error = refuse(e, CODE_TYPE, found.span, "%s must be %s, but this is %s", what,
                             wanted, describe(e->c, found));
  if (found.kind == TERM_ARRAY)
    add_help(error, "a program only passes arrays to kernels: do this work inside a kernel");
  else if (found.kind == TERM_FN || found.kind == TERM_BUILTIN)
    add_help(error, "call it: `%s(...)`", quote(e, found.span));
  return POISON;
}

Term need_value(Elaborator *e, Term term, const char *what) {
  term = load_term(e, term);
  return term.kind == TERM_VALUE ? term : refuse_kind(e, term, what, "a scalar or a tile");
}

Term need_tile(Elaborator *e, Term term, const char *what) {
  term = load_term(e, term);
  if (term.kind != TERM_VALUE) return refuse_kind(e, term, what, "a tile");
  if (term_rank(term) > 0) return term;
  refuse(e, CODE_SHAPE, term.span, "%s must be a tile, but this is a scalar `%s`", what,
         type_text(e->c, term));
  return POISON;
}

Term need_condition(Elaborator *e, Term term, const char *what) {
  term = load_term(e, term);
  if (term.kind != TERM_VALUE) return refuse_kind(e, term, what, "a scalar `bool`");
  if (term_rank(term) == 0 && term_elem(term) == ELEM_BOOL) return term;
  Diagnostic *error = refuse(e, CODE_TYPE, term.span, "%s must be a scalar `bool`, but this is %s",
                             what, describe(e->c, term));
  if (term_rank(term) == 0)
    add_help(error, "compare it: `%s != 0`", quote(e, term.span));
  else
    add_help(error, "reduce it with `any(...)` or `all(...)`, or pick elements with `where`");
  return (Term){.kind = TERM_POISON, .stage = term.stage};
}

Term need_index(Elaborator *e, Term term, const char *what) {
  term = load_term(e, term);
  if (term.kind != TERM_VALUE) return refuse_kind(e, term, what, "an integer scalar");
  if (term_rank(term) > 0 || !elem_is_integer(term_elem(term))) {
    Diagnostic *error =
        refuse(e, CODE_TYPE, term.span, "%s must be an integer scalar, but this is %s", what,
               describe(e->c, term));
    if (term_rank(term) == 0)
      add_help(error, "convert it: `int(%s)`", quote(e, term.span));
    else if (term_elem(term) == ELEM_BOOL)
      add_help(error, "to apply a mask, write `where(mask, a, b)`");
    else
      add_help(error, "index the tile down to a scalar, or use `gather(x, positions, axis = a)`");
    return POISON;
  }
  Builder *b = builder_at(e, term.span);
  Value *value = term.value;
  if (term_elem(term) == ELEM_U64) value = build_with_int(b, OP_MIN, value, INT64_MAX);
  Term index = weak_term(build_convert(b, value, ELEM_I64), term.stage);
  index.span = term.span;
  return index;
}

static void make_sizes_static(Elaborator *e, Value *value, Loc cause) {
  if (is_constant(value) || map_get_pointer(&e->sizes_sought, value)) return;
  map_put_pointer(&e->sizes_sought, value, value);
  if (!value->op) {
    make_static(e, value->name, cause);
    return;
  }
  VEC_EACH (arg, value->op->args) make_sizes_static(e, *arg, cause);
}

static void refuse_stage(Elaborator *e, Term term, const char *what, const char *demand) {
  Diagnostic *error = refuse(e, CODE_NOT_CONSTANT, term.span, "%s %s", what, demand);
  if (term_rank(term) > 0)
    add_help(error, "a tile is never a compile-time value");
  else if (term.stage == STAGE_PARAMS)
    add_help(error,
             "this uses a `param`, which is given at the call: make that a `const` or a `size`");
  else
    add_help(error, "this uses an index, a `var` or data; `let` keeps a compile-time value, and "
                    "`unroll for` makes its counter one");
}

Term need_constant(Elaborator *e, Term term, const char *what) {
  term = load_term(e, term);
  if (term.kind != TERM_VALUE) {
    refuse_kind(e, term, what, "a scalar");
  } else if (term.stage > STAGE_SIZES) {
    refuse_stage(e, term, what, "must be known at compile time");
  } else if (is_constant(term.value)) {
    term.stage = STAGE_CONSTANT;
    return term;
  } else {
    make_sizes_static(e, term.value, loc_of(e, term.span));
  }
  return CONSTANT_POISON;
}

bool need_int(Elaborator *e, Term term, const char *what, int64_t *value) {
  term = need_constant(e, need_index(e, term, what), what);
  *value = is_poison(term) ? 0 : constant_int(term.value);
  return !is_poison(term);
}

Term need_early(Elaborator *e, Term term, Stage stage, const char *what) {
  if (is_poison(term)) return term;
  if (term.stage <= stage) {
    term.value = in_header(e, term.value);
    return term;
  }
  refuse_stage(e, term, what,
               stage == STAGE_SIZES ? "may use only sizes and consts"
                                    : "may use only sizes, consts and params");
  return POISON;
}

Term need_scalar_type(Elaborator *e, Term term, const char *what) {
  if (term.kind == TERM_TYPE && term.shape->rank == 0 && !elem_is_semaphore(term.shape->elem))
    return term;
  refuse_kind(e, term, what, "an element type, such as `f32`");
  return CONSTANT_POISON;
}

bool need_tile_dims(Elaborator *e, int rank, const Term *dims, int64_t *lengths) {
  if (rank > MAX_RANK) {
    refuse(e, CODE_SHAPE, dims[MAX_RANK].span, "a tile has at most %d dimensions, but this has %d",
           MAX_RANK, rank);
    return false;
  }
  bool sound = true;
  for (int axis = 0; axis < rank; axis++) {
    bool known = need_int(e, dims[axis], "a dimension of a tile, block or scratch", &lengths[axis]);
    if (known && lengths[axis] < 1) {
      Diagnostic *error =
          refuse(e, CODE_SHAPE, dims[axis].span, "a dimension must be at least 1, but this is %lld",
                 (long long)lengths[axis]);
      if (lengths[axis] == -1) add_help(error, "Peak infers no dimension: write it out");
    }
    sound &= known && lengths[axis] >= 1;
  }
  return sound;
}

const Type *need_value_type(Elaborator *e, Term term, const char *what) {
  if (term.kind != TERM_TYPE || elem_is_semaphore(term.shape->elem)) {
    refuse_kind(e, term, what, "a type, such as `f32[8, 128]`");
    return NULL;
  }
  Term dims[MAX_RANK];
  int64_t lengths[MAX_RANK] = {0};
  for (int axis = 0; axis < term.shape->rank; axis++) {
    dims[axis] = term.shape->dims[axis];
    dims[axis].span = term.span; // a type that was passed to a `fn` may be from another file
  }
  if (!need_tile_dims(e, term.shape->rank, dims, lengths)) return NULL;
  return tile_type(e->c, term.shape->elem, term.shape->rank, lengths);
}
