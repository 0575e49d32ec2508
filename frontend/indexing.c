// Subscripts: on a type they give its dimensions, and on a tile, view or array they pick a part.
// Constant positions are checked here; the prover and the run check the rest.
#include "frontend/expressions.h"

static Term shape_type(Elaborator *e, Term base, const Expr *index) {
  int rank = index->subscripts.count;
  Term *dims = NEW_ARRAY(e->c->arena, Term, rank);
  bool sound = true;
  for (int axis = 0; axis < rank; axis++) {
    const Subscript *subscript = &index->subscripts.items[axis];
    if (subscript->kind == SUBSCRIPT_POSITION)
      dims[axis] = need_index(e, evaluate_one(e, subscript->start), "a dimension");
    else
      refuse(e, CODE_SYNTAX, subscript->span, "a dimension of a type is a number, not a range");
    sound &= !is_poison(dims[axis]);
  }
  if (base.weak)
    add_help(refuse(e, CODE_TYPE, base.span, "`%s` is only a scalar type", type_text(e->c, base)),
             "write `%s[...]`", base.shape->elem == ELEM_I64 ? "i32" : "f32");
  else if (base.shape->rank > 0)
    add_help(
        refuse(e, CODE_TYPE, index->span, "`%s` has its dimensions already", type_text(e->c, base)),
        "list them all in one pair of brackets: `f32[8, 128]`");
  else if (rank > MAX_RANK)
    refuse(e, CODE_SHAPE, index->span, "a type has at most %d dimensions, but this has %d",
           MAX_RANK, rank);
  else if (sound) {
    Shape shape = {base.shape->elem, rank, dims};
    return (Term){.kind = TERM_TYPE, .shape = arena_copy(e->c->arena, &shape, 1, sizeof shape)};
  }
  return CONSTANT_POISON;
}

// One axis of what is being indexed.
typedef struct Cut {
  Term base;
  int axis;
  Term length;
  const Subscript *subscript;
  Range range;
  Stage stage; // of the range's count
} Cut;

// Whether the constant positions `first` up to `end` can lie on the axis.
static bool check_bounds(Elaborator *e, const Cut *cut, int64_t first, int64_t end) {
  bool length_known = cut->length.stage == STAGE_CONSTANT;
  int64_t length = length_known ? constant_int(cut->length.value) : INT64_MAX;
  if (first >= 0 && end >= 0 && first <= length && end <= length) return true;
  const Subscript *subscript = cut->subscript;
  const char *name = quote(e, cut->base.span), *written = quote(e, subscript->span);
  const char *position = arena_printf(e->c->arena, "%lld", (long long)first);
  if (subscript->kind == SUBSCRIPT_POSITION && !same_string(written, position))
    written = arena_printf(e->c->arena, "%s = %s", written, position);
  Diagnostic *error = refuse(e, CODE_OUT_OF_BOUNDS, subscript->span,
                             "`%s` is outside axis %d of `%s`, which is `%s`", written, cut->axis,
                             name, type_text(e->c, cut->base));
  if (first < 0 || end < 0)
    add_help(error, "positions do not count from the end: write `dim(%s, %d) - %llu`", name,
             cut->axis, 0ULL - (unsigned long long)(first < 0 ? first : end));
  else if (length > 0)
    add_help(error, "its positions run from 0 to %lld%s", (long long)length - 1,
             subscript->kind == SUBSCRIPT_POSITION ? "" : ", and a range is never clipped");
  return false;
}

static int64_t saturated_end(int64_t first, int64_t count) {
  return first > INT64_MAX - count ? INT64_MAX : first + count;
}

static bool cut_position(Elaborator *e, Cut *cut) {
  Term position = need_index(e, evaluate_one(e, cut->subscript->start), "an index");
  if (is_poison(position) || is_poison(cut->base)) return false;
  cut->range = single_position(e->c, position.value);
  if (position.stage != STAGE_CONSTANT) return true;
  int64_t first = constant_int(position.value);
  return check_bounds(e, cut, first, saturated_end(first, 1));
}

static bool cut_run(Elaborator *e, Cut *cut) {
  Term start = need_index(e, evaluate_one(e, cut->subscript->start), "the start of a range");
  Term count = need_index(e, evaluate_one(e, cut->subscript->end), "the length of a range");
  if (cut->base.kind == TERM_VALUE) count = need_constant(e, count, "the length of a range");
  if (is_poison(start) || is_poison(count) || is_poison(cut->base)) return false;
  cut->range = (Range){start.value, count.value, 1};
  cut->stage = count.stage;
  int64_t known_count = count.stage == STAGE_CONSTANT ? constant_int(count.value) : 0;
  // A copy or a call may move nothing, as it does when a size is 0.
  if (known_count < (cut->base.kind == TERM_VALUE)) {
    refuse(e, CODE_SHAPE, count.span, "a range cannot have the length %lld",
           (long long)known_count);
    return false;
  }
  int64_t first = start.stage == STAGE_CONSTANT ? constant_int(start.value) : 0;
  return check_bounds(e, cut, first, saturated_end(first, known_count));
}

static bool read_bound(Elaborator *e, const Expr *bound, const char *what, int64_t *value) {
  if (!bound) return true;
  Term term = need_index(e, evaluate_one(e, bound), what);
  if (is_poison(term) || term.stage <= STAGE_SIZES) return need_int(e, term, what, value);
  add_help(refuse(e, CODE_NOT_CONSTANT, term.span, "%s must be known at compile time", what),
           "for a range that moves, write `start +: count`, with a compile-time count");
  return false;
}

static bool cut_range(Elaborator *e, Cut *cut) {
  const Subscript *subscript = cut->subscript;
  int64_t first = 0, end = 0, step = 1;
  bool known = read_bound(e, subscript->start, "the start of `a:b`", &first) &&
               read_bound(e, subscript->end, "the end of `a:b`", &end) &&
               read_bound(e, subscript->step, "the step of a range", &step);
  if (!known || is_poison(cut->base)) return false;
  if (step < 1) {
    add_help(refuse(e, CODE_RANGE, subscript->span, "a step must be at least 1, but this is %lld",
                    (long long)step),
             "to reverse an axis, write `flip(x, axis = %d)`", cut->axis);
    return false;
  }
  if (!check_bounds(e, cut, first, end)) return false;
  Term stop = subscript->end ? int_term(e->c, end) : cut->length;
  if (stop.stage == STAGE_CONSTANT && constant_int(stop.value) <= first &&
      (subscript->start || subscript->end)) {
    add_help(refuse(e, CODE_SHAPE, subscript->span, "the range %lld:%lld is empty",
                    (long long)first, (long long)constant_int(stop.value)),
             "`a:b` ends before `b`; to give a count, write `a +: count`");
    return false;
  }
  Builder *b = builder_at(e, subscript->span);
  Value *count = build_with_int(b, OP_CDIV, build_with_int(b, OP_SUB, stop.value, first), step);
  cut->range = (Range){index_constant(e->c, first), count, step};
  cut->stage = stop.stage;
  return true;
}

static bool cut_axis(Elaborator *e, Cut *cut) {
  switch (cut->subscript->kind) {
  case SUBSCRIPT_POSITION: return cut_position(e, cut);
  case SUBSCRIPT_RUN: return cut_run(e, cut);
  default: return cut_range(e, cut);
  }
}

static bool may_index_array(Elaborator *e, Term base, const Expr *index) {
  const Subscript *first = index->subscripts.items;
  if (index->subscripts.count > 1 || first->kind == SUBSCRIPT_RANGE) {
    add_help(refuse(e, CODE_SYNTAX, index->span, "a program indexes only as `x[i]` or `x[s +: n]`"),
             "these copy nothing; pick any other part inside a kernel");
    return false;
  }
  if (first->kind == SUBSCRIPT_RUN || term_rank(base) > 1) return true;
  add_help(refuse(e, CODE_SHAPE, index->span, "a program cannot read one element of an array"),
           "pass the array to a kernel, or take an array of one element: `x[i +: 1]`");
  return false;
}

static bool may_index(Elaborator *e, Term base, const Expr *index) {
  if (base.kind != TERM_VALUE && base.kind != TERM_VIEW && base.kind != TERM_ARRAY) {
    refuse_kind(e, base, "what is indexed", "a tile, a view or an array");
    return false;
  }
  int count = index->subscripts.count;
  if (count > term_rank(base)) {
    Diagnostic *error =
        refuse(e, CODE_SHAPE, index->span, "`%s` is `%s`, so it cannot take %d %s",
               quote(e, base.span), type_text(e->c, base), count, count == 1 ? "index" : "indices");
    if (base.kind == TERM_VIEW && base.memory->owner)
      add_help(error, "in the body an operand is its block, without the dimensions written `_`");
    return false;
  }
  if (base.kind == TERM_ARRAY) return may_index_array(e, base, index);
  return base.kind != TERM_VIEW || is_reachable(e, base);
}

Term pick_part(Elaborator *e, Term base, const Expr *index, Range ranges[MAX_RANK]) {
  if (!may_index(e, base, index)) base = POISON;
  int rank = is_poison(base) ? index->subscripts.count : term_rank(base), kept = 0;
  Term dims[MAX_RANK];
  bool sound = !is_poison(base);
  for (int axis = 0; axis < rank; axis++) {
    Cut cut = {.base = base, .axis = axis};
    if (!is_poison(base)) cut.length = dim_term(e->c, base, axis);
    if (axis < index->subscripts.count) {
      cut.subscript = &index->subscripts.items[axis];
      sound &= cut_axis(e, &cut);
    } else {
      cut.range = whole_range(e->c, base.value, axis);
      cut.stage = cut.length.stage;
    }
    if (!sound) continue;
    ranges[axis] = cut.range;
    if (cut.range.step) dims[kept++] = weak_term(cut.range.count, cut.stage);
  }
  if (!sound) return POISON;
  Value *part = build_slice(builder_at(e, index->span), base.value, ranges);
  Term picked = base.kind == TERM_VALUE
                    ? value_term(part, STAGE_RUN)
                    : shaped_term(part, dims, base.kind == TERM_VIEW ? base.memory : NULL);
  picked.span = index->span;
  return picked;
}

Term evaluate_index(Elaborator *e, const Expr *index) {
  Term base = evaluate_one(e, index->base);
  if (base.kind == TERM_TYPE) return shape_type(e, base, index);
  Range ranges[MAX_RANK];
  return pick_part(e, base, index, ranges);
}
