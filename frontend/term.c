// Makes terms, and words them for messages.
#include "frontend/term.h"

#include "ir/builder.h"

#include <string.h>

Term value_term(Value *value, Stage stage) {
  return (Term){.kind = TERM_VALUE, .stage = value->type->rank ? STAGE_RUN : stage, .value = value};
}

Term weak_term(Value *value, Stage stage) {
  return (Term){.kind = TERM_VALUE, .stage = stage, .weak = true, .value = value};
}

Term int_term(Compiler *c, int64_t value) {
  return weak_term(index_constant(c, value), STAGE_CONSTANT);
}
Term bool_term(Compiler *c, bool value) {
  return value_term(bool_constant(c, value), STAGE_CONSTANT);
}

Term type_term(Compiler *c, Elem elem, bool weak) {
  Shape *shape = NEW(c->arena, Shape);
  shape->elem = elem;
  return (Term){.kind = TERM_TYPE, .weak = weak, .shape = shape};
}

Term shaped_term(Value *value, const Term *dims, Memory *memory) {
  Term term = {.kind = memory ? TERM_VIEW : TERM_ARRAY,
               .stage = STAGE_RUN,
               .value = value,
               .memory = memory};
  for (int axis = 0; axis < value->type->rank; axis++)
    term.dim_stages[axis] = (unsigned char)dims[axis].stage;
  return term;
}

Term dim_term(Compiler *c, Term shaped, int axis) {
  Term length = weak_term(dim_value(c, shaped.value, axis), (Stage)shaped.dim_stages[axis]);
  length.span = shaped.span;
  return length;
}

Term no_results(void) {
  static const TermList none = {0};
  return (Term){.kind = TERM_RESULTS, .results = &none};
}

Term results_term(Compiler *c, TermList results) {
  if (results.count == 1) return results.items[0];
  return (Term){.kind = TERM_RESULTS,
                .stage = STAGE_RUN,
                .results = arena_copy(c->arena, &results, 1, sizeof results)};
}

const char *elem_text(Elem elem, bool weak) {
  if (!weak) return elem_name(elem);
  return elem == ELEM_I64 ? "int" : "float";
}

const char *type_text(Compiler *c, Term term) {
  bool is_type = term.kind == TERM_TYPE;
  int rank = is_type ? term.shape->rank : term_rank(term);
  Text text = {.arena = c->arena};
  text_put(&text, elem_text(is_type ? term.shape->elem : term_elem(term), term.weak));
  for (int axis = 0; axis < rank; axis++) {
    const Value *length = is_type ? term.shape->dims[axis].value : dim_value(c, term.value, axis);
    text_put(&text, axis ? ", " : "[");
    text_put(&text, is_constant(length) ? scalar_text(c->arena, length->constant)
                    : length->name      ? length->name
                                        : "?");
  }
  if (rank) text_put(&text, "]");
  return text_string(&text);
}

static const char *describe_item(Compiler *c, const Item *item) {
  StmtKind kind = item->stmt->kind;
  const char *noun = kind == STMT_IMPORT                                    ? "module"
                     : kind == STMT_PROGRAM || kind == STMT_DERIVED_PROGRAM ? "program"
                                                                            : "kernel";
  return arena_printf(c->arena, "the %s `%s`", noun, item->name->name);
}

const char *describe(Compiler *c, Term term) {
  switch (term.kind) {
  case TERM_VALUE: {
    const char *type = type_text(c, term);
    bool vowel = strchr("if", type[0]) && !same_string(type, "float");
    return arena_printf(c->arena, "%s `%s`%s", vowel ? "an" : "a", type,
                        term_rank(term) ? " tile" : "");
  }
  case TERM_VIEW: return arena_printf(c->arena, "a view of `%s`", type_text(c, term));
  case TERM_ARRAY: return arena_printf(c->arena, "an array `%s`", type_text(c, term));
  case TERM_TYPE: return arena_printf(c->arena, "the type `%s`", type_text(c, term));
  case TERM_COPY: return "a copy descriptor";
  case TERM_TEXT: return "a string";
  case TERM_FN:
  case TERM_BUILTIN: return "a function";
  case TERM_ITEM: return describe_item(c, term.item);
  default: return "nothing";
  }
}
