// Explicit conversions, the adapting of weak scalars, and broadcasts.
#include "frontend/expressions.h"

Term convert_term(Elaborator *e, Term type, Term x, Span span) {
  type = need_scalar_type(e, type, "the type of a conversion");
  x = need_value(e, x, "what is converted");
  if (is_poison(type) || is_poison(x)) return is_poison(x) ? x : POISON;
  Elem elem = type.shape->elem;
  if (type.weak && term_rank(x) > 0) {
    add_help(refuse(e, CODE_TYPE, span, "`%s` converts only scalars, but this is %s",
                    elem_text(elem, true), describe(e->c, x)),
             "write `%s(...)`", elem == ELEM_I64 ? "i32" : "f32");
    return POISON;
  }
  Term result = value_term(build_convert(builder_at(e, span), x.value, elem), x.stage);
  result.weak = type.weak;
  return result;
}

bool goes_with(Term x, Elem elem) {
  if (!x.weak) return term_elem(x) == elem;
  return elem_is_float(elem) || (term_elem(x) == ELEM_I64 && elem != ELEM_BOOL);
}

static bool holds(Elem elem, int64_t number) {
  if (elem_is_float(elem)) {
    double limit = scalar_float(highest_scalar(elem));
    return (double)number >= -limit && (double)number <= limit;
  }
  if (elem == ELEM_U64) return number >= 0;
  return number >= scalar_int(lowest_scalar(elem)) && number <= scalar_int(highest_scalar(elem));
}

Term adapt_weak(Elaborator *e, Term x, Elem elem) {
  if (x.stage == STAGE_CONSTANT && term_elem(x) == ELEM_I64 &&
      !holds(elem, constant_int(x.value))) {
    Arena *arena = e->c->arena;
    add_help(refuse(e, CODE_RANGE, x.span, "%lld is outside the range of `%s`, %s to %s",
                    (long long)constant_int(x.value), elem_name(elem),
                    scalar_text(arena, lowest_scalar(elem)),
                    scalar_text(arena, highest_scalar(elem))),
             "compute in a wider type, or convert on purpose: `%s(%s)`", elem_name(elem),
             quote(e, x.span));
    return POISON;
  }
  Term adapted = value_term(build_convert(builder_at(e, x.span), x.value, elem), x.stage);
  adapted.span = x.span;
  return adapted;
}

Term make_concrete(Elaborator *e, Term x) {
  if (x.kind != TERM_VALUE || !x.weak) return x;
  return adapt_weak(e, x, term_elem(x) == ELEM_I64 ? ELEM_I32 : ELEM_F32);
}

bool broadcasts_to(const Type *from, const Type *to) {
  Type joined = *to;
  return join_shapes(&joined, from) && same_shape(&joined, to);
}

bool join_shapes(Type *shape, const Type *other) {
  Type joined = {.rank = shape->rank > other->rank ? shape->rank : other->rank};
  for (int back = 1; back <= joined.rank; back++) {
    int64_t a = back <= shape->rank ? shape->dims[shape->rank - back] : 1;
    int64_t b = back <= other->rank ? other->dims[other->rank - back] : 1;
    if (a != b && a != 1 && b != 1) return false;
    joined.dims[joined.rank - back] = a == 1 ? b : a;
  }
  *shape = joined;
  return true;
}

static Term fit_elem(Elaborator *e, Term x, Elem elem, bool weak, Span target) {
  Elem given = term_elem(x);
  if (weak && elem == ELEM_I64 && elem_is_integer(given))
    return value_term(build_convert(builder_at(e, x.span), x.value, elem), x.stage);
  if (goes_with(x, elem)) return x.weak ? adapt_weak(e, x, elem) : x;
  Diagnostic *error = refuse(e, CODE_TYPE, x.span, "`%s` holds `%s`, but this is %s",
                             quote(e, target), elem_text(elem, weak), describe(e->c, x));
  if (weak && elem_is_float(given))
    add_help(error, "a `var` keeps its first type: start it with a float, as in `0.0`");
  else
    add_help(error, "there are no implicit conversions: write `%s(%s)`", elem_text(elem, weak),
             quote(e, x.span));
  return POISON;
}

static void refuse_shape(Elaborator *e, Term x, const Type *type, Span target) {
  const Type *given = x.value->type;
  Diagnostic *error =
      refuse(e, CODE_SHAPE, x.span, "cannot assign `%s` to `%s`, which is `%s`", type_text(e->c, x),
             quote(e, target),
             type_name(e->c->arena, tile_type(e->c, type->elem, type->rank, type->dims)));
  if (type->rank == 0)
    add_help(
        error,
        "reduce it to a scalar; a `var` that is to hold a tile needs its type: `var s: %s = 0;`",
        type_text(e->c, x));
  else if (given->rank == 2 && type->rank == 1 && given->dims[1] == 1)
    add_help(error, "a reduction keeps its axis with length 1: drop it with `[:, 0]`");
  else if (element_count(given) == element_count(type))
    add_help(error, "the elements are as many, so `reshape` or `transpose` may be what is missing");
  else
    add_help(error, "counting from the last axis, each length must be the target's, or 1");
}

Term fit_value(Elaborator *e, Term x, const Type *type, bool weak, Span target) {
  x = need_value(e, x, "what is assigned");
  Term fitted = is_poison(x) ? x : fit_elem(e, x, type->elem, weak, target);
  if (is_poison(fitted)) return fitted;
  const Type *given = fitted.value->type;
  int dropped = 0;
  while (given->rank - dropped > type->rank && given->dims[dropped] == 1) dropped++;
  const Type *kept = tile_type(e->c, given->elem, given->rank - dropped, given->dims + dropped);
  if (!broadcasts_to(kept, type)) {
    refuse_shape(e, x, type, target);
    return POISON;
  }
  Builder *b = builder_at(e, x.span);
  Value *value = dropped ? build_reshape(b, fitted.value, kept->rank, kept->dims) : fitted.value;
  Term result = value_term(build_broadcast(b, value, type->rank, type->dims), x.stage);
  result.weak = weak;
  result.span = x.span;
  return result;
}
