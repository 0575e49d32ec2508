// Matches the arguments of a call with a builtin's parameters.
#include "frontend/builtins/builtins.h"

#include <string.h>

static const Builtin *const TABLES[] = {QUERY_BUILTINS, ARITHMETIC_BUILTINS, SHAPING_BUILTINS,
                                        EFFECT_BUILTINS, SYNC_BUILTINS};

void index_builtins(Map *by_name) {
  for (int n = 0; n < COUNT_OF(TABLES); n++)
    for (const Builtin *row = TABLES[n]; row->name; row++)
      map_put_string(by_name, row->name, (void *)row);
}

void add_builtin_names(Arena *arena, StringList *names) {
  for (int n = 0; n < COUNT_OF(TABLES); n++)
    for (const Builtin *row = TABLES[n]; row->name; row++) VEC_PUSH(arena, *names, row->name);
}

typedef struct Parameter {
  const char *name; // not terminated
  int length;
  bool optional, by_name_only;
} Parameter;

typedef struct Signature {
  Parameter parameters[MAX_BUILTIN_PARAMETERS];
  int count, positional;
  bool takes_rest;
} Signature;

static Signature read_signature(const char *text) {
  Signature signature = {0};
  for (; *text; text += strcspn(text, " "), text += *text == ' ') {
    if (*text == '.') {
      signature.takes_rest = true;
      continue;
    }
    Parameter parameter = {.name = text + (*text == '='), .by_name_only = *text == '='};
    parameter.length = (int)strcspn(parameter.name, "? ");
    parameter.optional = parameter.name[parameter.length] == '?';
    signature.parameters[signature.count++] = parameter;
    signature.positional += !parameter.by_name_only;
  }
  return signature;
}

static const char *usage(Elaborator *e, const Builtin *builtin, const Signature *signature) {
  Text text = {.arena = e->c->arena};
  text_printf(&text, "write `%s(", builtin->name);
  const char *comma = "";
  for (int n = 0; n <= signature->count; n++) {
    if (n == signature->positional && signature->takes_rest) {
      text_printf(&text, "%s...", comma);
      comma = ", ";
    }
    if (n == signature->count) break;
    const Parameter *parameter = &signature->parameters[n];
    text_printf(&text, "%s%s%.*s%s%s", parameter->optional ? "[" : "", comma, parameter->length,
                parameter->name, parameter->by_name_only ? " = ..." : "",
                parameter->optional ? "]" : "");
    comma = ", ";
  }
  text_put(&text, ")`");
  return text_string(&text);
}

static int named_parameter(const Signature *signature, const char *name) {
  for (int n = 0; n < signature->count; n++) {
    const Parameter *parameter = &signature->parameters[n];
    if (strncmp(name, parameter->name, (size_t)parameter->length) == 0 && !name[parameter->length])
      return n;
  }
  return -1;
}

// The parameter that an argument is for; -1 for none.
static int parameter_for(const Signature *signature, const Expr *call, int position) {
  const char *name = call->arguments.items[position].name;
  if (name) return named_parameter(signature, name);
  return position < signature->positional ? position : -1;
}

// NULL when the arguments fit.
static Diagnostic *refuse_misfit(Elaborator *e, const Invocation *call,
                                 const Signature *signature) {
  bool given[MAX_BUILTIN_PARAMETERS] = {0};
  for (int position = 0; position < call->call->arguments.count; position++) {
    const Argument *argument = &call->call->arguments.items[position];
    int n = parameter_for(signature, call->call, position);
    if (n < 0 && argument->name)
      return refuse(
          e, CODE_CALL, argument->span, "`%s` has no parameter `%s`%s", call->name, argument->name,
          same_string(argument->name, "keepdims") ? ": a reduction always keeps its axis" : "");
    if (n < 0 && !signature->takes_rest)
      return refuse(e, CODE_CALL, argument->span, "`%s` takes at most %d argument%s without a name",
                    call->name, signature->positional, ending(signature->positional));
    if (n >= 0 && given[n])
      return refuse(e, CODE_CALL, argument->span, "the parameter `%s` is given twice",
                    argument->name);
    if (n >= 0) given[n] = true;
  }
  for (int n = 0; n < signature->count; n++) {
    const Parameter *parameter = &signature->parameters[n];
    if (!given[n] && !parameter->optional)
      return refuse(e, CODE_CALL, call->span, "this call of `%s` gives no `%.*s`", call->name,
                    parameter->length, parameter->name);
  }
  return NULL;
}

// Gives the poison that the call comes to if an argument is poison, else something absent.
static Term evaluate_arguments(Elaborator *e, Invocation *call, const Signature *signature) {
  Term outcome = {.kind = TERM_ABSENT, .stage = STAGE_CONSTANT};
  unsigned flags = call->builtin->flags;
  for (int n = 0; n < MAX_BUILTIN_PARAMETERS; n++) call->args[n].kind = TERM_ABSENT;
  for (int position = 0; position < call->call->arguments.count; position++) {
    Term term = evaluate_one(e, call->call->arguments.items[position].value);
    if (!(flags & KEEPS_VIEWS)) term = load_term(e, term);
    if (is_poison(term)) outcome.kind = TERM_POISON;
    if (!(flags & IS_QUERY)) outcome.stage = later(outcome.stage, term.stage);
    int n = parameter_for(signature, call->call, position);
    if (n >= 0)
      call->args[n] = term;
    else
      VEC_PUSH(e->c->arena, call->rest, term);
  }
  return outcome;
}

static bool may_stand_here(Elaborator *e, const Invocation *call) {
  unsigned flags = call->builtin->flags;
  if (flags & NEEDS_STEP &&
      !need_step(e, call->span, arena_printf(e->c->arena, "`%s`", call->name)))
    return false;
  return !(flags & NEEDS_MESH) || need_mesh(e, call->span, call->name);
}

Term call_builtin(Elaborator *e, const Builtin *builtin, const Expr *call) {
  Invocation invocation = {
      .builtin = builtin, .name = builtin->name, .call = call, .span = call->span};
  if (!may_stand_here(e, &invocation)) return POISON;
  if (builtin->flags & READS_SYNTAX) return builtin->apply(e, &invocation);
  Signature signature = read_signature(builtin->parameters);
  Diagnostic *misfit = refuse_misfit(e, &invocation, &signature);
  if (misfit) {
    add_help(misfit, "%s", usage(e, builtin, &signature));
    return skip_call(e, call);
  }
  Term outcome = evaluate_arguments(e, &invocation, &signature);
  return is_poison(outcome) ? outcome : builtin->apply(e, &invocation);
}

const char *argument_of(Elaborator *e, const Invocation *call) {
  return arena_printf(e->c->arena, "the argument of `%s`", call->name);
}

int need_axis(Elaborator *e, Term axis, int rank) {
  int64_t value = 0;
  if (!need_int(e, axis, "an axis", &value)) return -1;
  if (value >= -rank && value < rank) return (int)(value < 0 ? value + rank : value);
  Diagnostic *error =
      refuse(e, CODE_SHAPE, axis.span, "there is no axis %lld at rank %d", (long long)value, rank);
  if (rank)
    add_help(error, "axes run from 0 to %d, or from -1 to %d counting from the end", rank - 1,
             -rank);
  return -1;
}
