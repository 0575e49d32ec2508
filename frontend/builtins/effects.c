// Builtins that check, print and draw random bits, and those that speak to the tools.
#include "frontend/builtins/builtins.h"
#include "frontend/routines.h"

static Term apply_assert(Elaborator *e, const Invocation *call) {
  Term holds = need_condition(e, call->args[0], "the condition of `assert`"),
       message = call->args[1];
  if (is_given(message) && message.kind != TERM_TEXT)
    return refuse_kind(e, message, "the message of `assert`", "a string");
  if (is_poison(holds)) return POISON;
  const char *text = is_given(message) ? message.text : quote(e, call->args[0].span);
  bool known = holds.stage == STAGE_CONSTANT;
  if (known && constant_int(holds.value)) return no_results();
  if (known && !e->region->conditional) {
    refuse(e, CODE_ASSERT, call->span, "assertion failed: %s", text);
  } else if (e->in_step) {
    APPEND(builder_at(e, call->span), OP_ASSERT, holds.value)->text = text;
  } else if (holds.stage <= STAGE_PARAMS && !e->region->conditional) {
    // A header has called a `fn` that checks its arguments.
    Builder header = {e->c, e->b.f, e->b.f->header, loc_of(e, call->span)};
    build_require(&header, in_header(e, holds.value), CODE_ASSERT, text);
  } else {
    need_step(e, call->span, "an `assert` on data or indices");
  }
  return no_results();
}

static Term apply_print(Elaborator *e, const Invocation *call) {
  Text text = {.arena = e->c->arena};
  ValueList values = {0};
  IntList places = {0};
  VEC_EACH (part, call->rest) {
    if (part != call->rest.items) text_put(&text, " ");
    if (part->kind == TERM_TEXT || part->kind == TERM_TYPE) {
      text_put(&text, part->kind == TERM_TEXT ? part->text : type_text(e->c, *part));
      continue;
    }
    if (part->kind != TERM_VALUE)
      return refuse_kind(e, *part, "what is printed", "a string, a value or a type");
    VEC_PUSH(e->c->arena, values, part->value);
    VEC_PUSH(e->c->arena, places, (int64_t)text.length);
  }
  Op *op = append_op(builder_at(e, call->span), OP_PRINT, values.count, values.items);
  op->ints = places;
  op->text = text_string(&text);
  return no_results();
}

static Term apply_prng_seed(Elaborator *e, const Invocation *call) {
  Value *parts[3];
  for (int n = 0; n < 3; n++) {
    Term part = is_given(call->args[n]) ? call->args[n] : int_term(e->c, 0);
    if (!is_scalar(part) || !elem_is_integer(term_elem(part)))
      return refuse_kind(e, part, argument_of(e, call), "an integer scalar");
    parts[n] = build_convert(builder_at(e, call->span), part.value, n < 2 ? ELEM_U32 : ELEM_U64);
  }
  append_op(&e->b, OP_PRNG_SEED, 3, parts);
  return no_results();
}

static Term apply_prng_bits(Elaborator *e, const Invocation *call) {
  const Type *type = need_value_type(e, call->args[0], argument_of(e, call));
  if (!type) return POISON;
  if (type->elem != ELEM_U32)
    return refuse_kind(e, call->args[0], argument_of(e, call), "a type like `u32[8, 128]`");
  Builder *b = builder_at(e, call->span);
  return value_term(add_result(b, append_op(b, OP_PRNG_BITS, 0, NULL), type), STAGE_RUN);
}

// The stand-in keeps the stage of the real value, so that the model has the shapes of a run.
static Term apply_assume(Elaborator *e, const Invocation *call) {
  Term real = need_value(e, call->args[0], argument_of(e, call));
  Term assumed = need_constant(e, call->args[1], "what `assume` stands in");
  if (is_poison(real) || is_poison(assumed)) return POISON;
  assumed = fit_value(e, assumed, real.value->type, real.weak, real.span);
  if (is_poison(assumed)) return POISON;
  real.axis = NULL;
  if (e->session->request->verifying) real.value = assumed.value;
  return real;
}

static Term apply_pretend(Elaborator *e, const Invocation *call) {
  Term view = need_data_view(e, call->args[0], argument_of(e, call));
  if (!is_poison(view) && e->session->request->verifying)
    APPEND(builder_at(e, call->span), OP_PRETEND, view.value);
  return no_results();
}

static Term apply_choose(Elaborator *e, const Invocation *call) {
  return choose_among(e, call->call);
}

static Term apply_batch(Elaborator *e, const Invocation *call) {
  add_help(refuse(e, CODE_SYNTAX, call->span, "`batch` stands only in a derived kernel or program"),
           "declare it at the top level: `kernel many = batch(one, B, x = 0);`");
  return POISON;
}

const Builtin EFFECT_BUILTINS[] = {
    {"assert", "condition text?", apply_assert, .flags = 0},
    {"print", "...", apply_print, .flags = NEEDS_STEP},
    {"prng_seed", "k0 k1 n?", apply_prng_seed, .flags = NEEDS_STEP},
    {"prng_bits", "u32[dims]", apply_prng_bits, .flags = NEEDS_STEP},
    {"assume", "e v", apply_assume, .flags = 0},
    {"pretend", "view", apply_pretend, .flags = NEEDS_STEP | KEEPS_VIEWS},
    {"choose", "...", apply_choose, .flags = READS_SYNTAX},
    {"batch", "...", apply_batch, .flags = READS_SYNTAX},
    {0},
};
