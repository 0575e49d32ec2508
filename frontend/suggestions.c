// What to say of a name that means nothing here: a misspelling, or a word of another language.
#include "frontend/builtins/builtins.h"
#include "ir/support/spelling.h"

typedef struct Translation {
  const char *words, *advice;
} Translation;

static const Translation FOREIGN_NAMES[] = {
    {"np jnp numpy jax lax torch tl triton math pl pltpu",
     "builtins need no prefix: write `exp(x)`, `dot(a, b)` or `sum(x, axis = 1)`"},
    {"True", "write `true`"},
    {"False", "write `false`"},
    {"None NULL newaxis", "to add an axis, write `reshape(x, ...)`; a block drops one with `_`"},
    {"INFINITY Inf infinity", "write `inf`"},
    {"NAN NaN", "write `nan`"},
    {"program_id blockIdx threadIdx", "the `grid` names its indices: `grid i < cdiv(M, 8);`"},
    {"num_programs gridDim", "write `extent(i)`"},
    {"maximum fmax fmaxf", "write `max(a, b)`"},
    {"minimum fmin fminf", "write `min(a, b)`"},
    {"matmul einsum dot_general mm",
     "a matrix product of tiles is `dot(a, b)`; a program calls `linalg.matmul`"},
    {"arange range broadcasted_iota",
     "a tile of positions is `iota(i32[8])`, and a loop is `for i in 0..n`"},
    {"len shape", "write `dim(x, 0)`"},
    {"load store", "using a view loads it, and assigning to it stores: `y = x;`"},
    {"ds dslice", "write `x[start +: count]`"},
    {"when", "write `if condition { ... }`"},
    {"select", "write `where(c, a, b)`"},
    {"clip", "write `clamp(x, lo, hi)`"},
    {"mean", "write `sum(x, axis = a) / dim(x, a)`"},
    {"ones", "write `full(f32[8, 128], 1)`"},
    {"zeros_like ones_like full_like",
     "write `full(dtype(x)[dim(x, 0), dim(x, 1)], v)`; a scalar broadcasts by itself"},
    {"concatenate cat stack", "write `concat(a, b, axis = 0)`"},
    {"broadcast_to expand_dims squeeze", "write `broadcast(x, ...)` or `reshape(x, ...)`"},
    {"trans permute swapaxes", "write `transpose(x)`"},
    {"take_along_axis", "write `gather(x, idx, axis = a)`"},
    {"printf debug_print", "write `print(\"text\", x)`"},
    {"pi M_PI", "declare it: `const PI = 3.141592653589793;`"},
    {"ceil_div ceildiv", "write `cdiv(a, b)`"},
    {"float32 fp32", "write `f32`"},
    {"float64 fp64 double", "write `f64`"},
    {"float16 fp16 half", "write `f16`"},
    {"bfloat16", "write `bf16`"},
    {"int32 int32_t", "write `i32`"},
    {"int64 int64_t long", "write `i64`"},
    {"int8 int8_t", "write `i8`"},
    {"uint32 uint32_t", "write `u32`"},
    {"uint8 uint8_t", "write `u8`"},
    {"relu gelu silu softplus", "write `import nn;` at the top, and put `nn.` before it"},
};

static const Translation FOREIGN_MEMBERS[] = {
    {"T mT", "write `transpose(x)`"},
    {"shape size", "write `dim(x, 0)`"},
    {"ndim", "write `rank(x)`"},
    {"astype to", "a type converts when it is called: `f32(x)`"},
    {"at", "indexing a view gives a view: `x[i]`"},
};

static const char *translate(const Translation *table, int count, const char *name) {
  for (int n = 0; n < count; n++)
    if (has_word(table[n].words, name)) return table[n].advice;
  return NULL;
}

void suggest_among(Diagnostic *error, const char *name, StringList candidates,
                   const char *listing) {
  const char *nearest = *name ? nearest_name(name, candidates) : NULL;
  if (nearest)
    add_help(error, "did you mean `%s`?", nearest);
  else if (candidates.count && listing)
    add_help(error, "%s %s", listing, list_names(error->arena, candidates, "and"));
}

static StringList names_in_sight(Elaborator *e) {
  Arena *arena = e->c->arena;
  StringList names = {0};
  int visible = INT32_MAX;
  for (const Scope *scope = e->scope; scope; visible = scope->visible, scope = scope->parent)
    for (int n = 0; n < scope->symbols.count && n < visible; n++)
      VEC_PUSH(arena, names, scope->symbols.items[n]->name->name);
  VEC_EACH (item, e->scope->module->items) VEC_PUSH(arena, names, (*item)->name->name);
  add_builtin_names(arena, &names);
  for (Elem elem = 0; elem < ELEM_POINTER; elem++) VEC_PUSH(arena, names, elem_name(elem));
  return names;
}

// The declaration of `name` in the header that `use` stands in or after, or NULL.
static const Stmt *own_declaration(const Elaborator *e, const char *name) {
  const Item *routine = e->inlining ? NULL : find_item(e->scope->module, e->b.f->name);
  return routine && is_routine(routine) ? header_declaration(routine, name) : NULL;
}

Diagnostic *refuse_unknown_name(Elaborator *e, const Expr *name) {
  Diagnostic *error = refuse(e, CODE_UNKNOWN_NAME, name->span, "unknown name `%s`", name->text);
  if (e->c->diagnostics->error_count > MAX_ERRORS) return error;
  const Item *item = find_item(e->scope->module, name->text);
  const Stmt *declared = item ? item->stmt : own_declaration(e, name->text);
  const char *advice = translate(FOREIGN_NAMES, COUNT_OF(FOREIGN_NAMES), name->text);
  if (declared && declared->span.end <= name->span.start)
    add_help(error,
             "it exists only when the condition on line %d holds: use it under the same `if`",
             declared->span.line);
  else if (declared)
    add_help(error, "it is declared on line %d, and a name is declared before its use",
             declared->span.line);
  else if (index_of_name(standard_modules(e->c->arena), name->text) >= 0)
    add_help(error, "write `import %s;` at the top of the file", name->text);
  else if (advice)
    add_help(error, "%s", advice);
  else
    suggest_among(error, name->text, names_in_sight(e), NULL);
  return error;
}

void refuse_undeclared_target(Elaborator *e, const Expr *name) {
  Diagnostic *error = refuse_unknown_name(e, name);
  if (!error->help)
    add_help(error, "declare it: `let %s = ...;`, or `var` if it is assigned again", name->text);
  Declarator *declarator = NEW(e->c->arena, Declarator);
  *declarator = (Declarator){.name = name->text, .span = name->span};
  declare(e, declarator, SYMBOL_FIXED, "a name", POISON);
}

void refuse_member(Elaborator *e, const Expr *member, Term base) {
  const char *name = member->text;
  if (base.kind == TERM_ITEM && base.item->imported) {
    StringList names = {0};
    VEC_EACH (item, base.item->imported->items) VEC_PUSH(e->c->arena, names, (*item)->name->name);
    suggest_among(refuse(e, CODE_UNKNOWN_NAME, member->span, "the module `%s` has no `%s`",
                         base.item->name->name, name),
                  name, names, "it has");
    return;
  }
  Diagnostic *error =
      refuse(e, CODE_TYPE, member->span, "only a module has members, but `%s` is %s",
             quote(e, base.span), describe(e->c, base));
  const char *advice = translate(FOREIGN_MEMBERS, COUNT_OF(FOREIGN_MEMBERS), name);
  if (advice)
    add_help(error, "%s", advice);
  else if (map_get_string(&e->session->builtins, name))
    add_help(error, "builtins are functions: write `%s(%s, ...)`", name, quote(e, base.span));
}
