// The consts, tunes and types of a header, and the values that calls and `-D` give them.
#include "frontend/routines.h"

#include "grammar/parse.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

const Define *use_define(Session *session, const char *name) {
  Define *last = NULL;
  VEC_EACH (define, session->request->defines) {
    if (!same_string(define->name, name)) continue;
    define->used = true;
    last = define;
  }
  return last;
}

static Term refuse_define(Elaborator *e, const Define *define, const char *wanted) {
  report_error(e->c->diagnostics, CODE_USAGE, NO_LOC, "`-D %s=%s`: `%s` takes %s", define->name,
               define->value, define->name, wanted);
  return CONSTANT_POISON;
}

// As a literal of the source, perhaps with a sign.
static bool parse_int(Arena *arena, const char *text, int64_t *value) {
  bool negative = false;
  const Expr *number = parse_number(arena, text, &negative);
  if (!number || number->kind != EXPR_INTEGER || number->integer > INT64_MAX) return false;
  *value = negative ? -(int64_t)number->integer : (int64_t)number->integer;
  return true;
}

static bool parse_float(Arena *arena, const char *text, double *value) {
  char *end = NULL;
  int64_t whole = 0;
  if (parse_int(arena, text, &whole) && whole != 0) {
    *value = (double)whole;
    return true;
  }
  *value = strtod(text, &end);
  return end > text && !*end && !isspace((unsigned char)*text) &&
         (!isinf(*value) || strstr(text, "inf"));
}

Term defined_constant(Elaborator *e, const Define *define, Term fallback) {
  if (!is_scalar(fallback)) return CONSTANT_POISON;
  Elem elem = term_elem(fallback);
  int64_t whole = 0;
  double real = 0;
  Scalar value = {0};
  if (elem == ELEM_BOOL) {
    if (!has_word("true false", define->value))
      return refuse_define(e, define, "`true` or `false`");
    value = bool_scalar(same_string(define->value, "true"));
  } else if (elem_is_float(elem)) {
    if (!parse_float(e->c->arena, define->value, &real))
      return refuse_define(e, define, "a number");
    value = float_scalar(elem, real);
  } else {
    if (!parse_int(e->c->arena, define->value, &whole) ||
        scalar_int(int_scalar(elem, whole)) != whole)
      return refuse_define(e, define, "an integer");
    value = int_scalar(elem, whole);
  }
  Term term = value_term(constant(e->c, value), STAGE_CONSTANT);
  term.weak = fallback.weak;
  return term;
}

static Term refuse_fixing(Elaborator *e, const Fixing *fixing, const char *wanted) {
  if (!is_poison(fixing->term))
    report_error(e->c->diagnostics, CODE_TYPE, fixing->loc, "`%s` takes %s, but this is %s",
                 fixing->name, wanted, describe(e->c, fixing->term));
  return CONSTANT_POISON;
}

Term fixed_size(Elaborator *e, const Fixing *fixing) {
  int64_t value = 0;
  if (fixing->define) {
    bool sound = parse_int(e->c->arena, fixing->define->value, &value) && value >= 0;
    return sound ? int_term(e->c, value)
                 : refuse_define(e, fixing->define, "an integer of at least 0");
  }
  if (!is_scalar(fixing->term) || !elem_is_integer(term_elem(fixing->term)))
    return refuse_fixing(e, fixing, "an integer");
  value = constant_int(fixing->term.value);
  if (value >= 0) return int_term(e->c, value);
  report_error(e->c->diagnostics, CODE_SHAPE, fixing->loc, "the size `%s` cannot be %lld",
               fixing->name, (long long)value);
  return CONSTANT_POISON;
}

// What is given must be of the kind of the declared value, but an `int` may stand for a float.
static Term fixed_constant(Elaborator *e, const Fixing *fixing, Term fallback) {
  if (fixing->define) return defined_constant(e, fixing->define, fallback);
  Term given = fixing->term;
  if (!is_scalar(fallback))
    return given.kind == TERM_VALUE ? given : refuse_fixing(e, fixing, "a scalar");
  Elem elem = term_elem(fallback);
  bool fits = is_scalar(given) &&
              (goes_with(given, elem) || (elem_is_float(elem) && elem_is_float(term_elem(given))) ||
               (elem_is_integer(elem) && elem_is_integer(term_elem(given))));
  if (!fits) return refuse_fixing(e, fixing, describe(e->c, fallback));
  Scalar value = convert_scalar(given.value->constant, elem);
  if (elem_is_integer(elem) && scalar_int(value) != constant_int(given.value)) {
    report_error(e->c->diagnostics, CODE_RANGE, fixing->loc, "`%s` is %s, which cannot hold %s",
                 fixing->name, describe(e->c, fallback),
                 scalar_text(e->c->arena, given.value->constant));
    return CONSTANT_POISON;
  }
  Term term = value_term(constant(e->c, value), STAGE_CONSTANT);
  term.weak = fallback.weak;
  return term;
}

static Term fixed_type(Elaborator *e, const Fixing *fixing) {
  static const char WANTED[] = "an element type, such as `f32`";
  if (!fixing->define)
    return fixing->term.kind == TERM_TYPE && !fixing->term.weak ? fixing->term
                                                                : refuse_fixing(e, fixing, WANTED);
  Elem elem = elem_named(fixing->define->value);
  return elem <= ELEM_F64 ? type_term(e->c, elem, false) : refuse_define(e, fixing->define, WANTED);
}

static Term type_setting(Elaborator *e, const Declarator *name, const Fixing *fixing) {
  Term type = need_scalar_type(e, evaluate_one(e, name->value), "a `type`");
  if (!is_poison(type) && type.weak) {
    refuse_kind(e, type, "a `type`", "an element type, such as `i32` or `f32`");
    return CONSTANT_POISON;
  }
  return fixing ? fixed_type(e, fixing) : type;
}

// A value that is replaced does not make its sizes static.
static Term const_setting(Elaborator *e, const Declarator *name, const Fixing *fixing) {
  Term own = evaluate_loaded(e, name->value);
  if (!fixing || own.kind != TERM_VALUE || own.stage > STAGE_SIZES)
    own = need_constant(e, own, "a `const`");
  return fixing ? fixed_constant(e, fixing, own) : own;
}

static Term tune_setting(Elaborator *e, const Stmt *stmt, const Fixing *fixing) {
  const Declarator *name = stmt->names.items;
  TermList terms = {0};
  StringList candidates = {0};
  VEC_EACH (expr, stmt->exprs) {
    Term term = need_constant(e, evaluate_one(e, *expr), "a candidate");
    if (terms.count)
      term = fixed_constant(
          e, &(Fixing){.name = name->name, .term = term, .loc = loc_of(e, (*expr)->span)},
          terms.items[0]);
    if (is_poison(term)) return term;
    VEC_PUSH(e->c->arena, terms, term);
    VEC_PUSH(e->c->arena, candidates, scalar_text(e->c->arena, term.value->constant));
  }
  if (fixing) return fixed_constant(e, fixing, terms.items[0]);
  return terms.items[decide(e, name->name, name->span, false, candidates)];
}

void declare_settings(Elaborator *e, const Stmt *stmt) {
  SettingKind kind = stmt->kind == STMT_TYPE   ? SETTING_TYPE
                     : stmt->kind == STMT_TUNE ? SETTING_TUNE
                                               : SETTING_CONST;
  VEC_EACH (name, stmt->names) {
    const Fixing *fixing = find_fixing(e->binding, name->name);
    Term term = kind == SETTING_TYPE   ? type_setting(e, name, fixing)
                : kind == SETTING_TUNE ? tune_setting(e, stmt, fixing)
                                       : const_setting(e, name, fixing);
    declare(e, name, kind == SETTING_TYPE ? SYMBOL_TYPE : SYMBOL_FIXED,
            kind == SETTING_TYPE ? "a type" : "a `const`", term);
    if (is_poison(term)) continue;
    Scalar value = kind == SETTING_TYPE ? (Scalar){.elem = term.shape->elem} : term.value->constant;
    VEC_PUSH(e->c->arena, e->b.f->settings, (Setting){name->name, kind, value});
  }
}

Term setting_term(Compiler *c, const Setting *setting) {
  Elem elem = setting->value.elem;
  if (setting->kind == SETTING_TYPE) return type_term(c, elem, false);
  Term term = value_term(constant(c, setting->value), STAGE_CONSTANT);
  term.weak = elem == ELEM_I64 || elem == ELEM_F64;
  return term;
}
