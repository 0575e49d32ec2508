// Finds the binding that a call asks for, pass by pass, and remembers each pass.
#include "frontend/routines.h"

#include "ir/query.h"
#include "ir/verifier.h"

#include <string.h>

const Fixing *find_fixing(const Binding *binding, const char *name) {
  VEC_EACH (fixing, binding->fixed)
    if (same_string(fixing->name, name)) return fixing;
  return NULL;
}

const Origin *find_origin(const Binding *binding, const char *name) {
  VEC_EACH (origin, binding->origins)
    if (same_string(origin->name, name)) return origin;
  return NULL;
}

Term bind_size(Elaborator *e, const char *name, Span span) {
  const Fixing *fixing = find_fixing(e->binding, name);
  Term size = fixing ? fixed_size(e, fixing)
                     : weak_term(new_value(&e->b, scalar_type(e->c, ELEM_I64), name), STAGE_SIZES);
  VEC_PUSH(e->c->arena, e->b.f->sizes,
           (Size){name, loc_of(e, span), size.value, fixing && fixing->is_static});
  return size;
}

void make_static(Elaborator *e, const char *name, Loc cause) {
  VEC_EACH (size, e->binding->statics)
    if (same_string(size->name, name)) return;
  Loc declared = e->b.f->sizes.items[find_size(e->b.f, name)].loc;
  VEC_PUSH(e->c->arena, e->binding->statics, (StaticSize){name, declared, cause});
}

Elaborator *begin_part(Session *session, Compiler *c, Binding *binding, const Item *item,
                       FunctionKind kind) {
  Elaborator *e = new_elaborator(session, c, item, kind);
  e->binding = binding;
  return e;
}

Function *end_part(Elaborator *e, Function *f) {
  Binding *binding = e->binding;
  report_all(binding->faults, e->c->diagnostics);
  bool whole = f && !has_failed(e) && !binding->statics.count && !e->session->exhausted;
  VEC_EACH (fixing, binding->fixed) whole &= fixing->define || !is_poison(fixing->term);
  if (whole && f->kind == FUNCTION_PROGRAM) binding->operations += f->value_count + e->expansions;
  return whole ? f : NULL;
}

// Inside a routine's own rule, calls of it use no rule.
static bool is_inside_rule(const Binding *binding, const Item *item) {
  for (; binding; binding = binding->caller)
    if (binding->ruled == item) return true;
  return false;
}

Function *build_routine(Session *session, Compiler *c, Binding *binding, const Item *item) {
  Function *f = is_derived(item) ? build_derived(session, c, binding, item)
                                 : build_declared(session, c, binding, item);
  if (f && item->rules.count && !is_inside_rule(binding, item) &&
      !add_rules(session, c, binding, item, f))
    return NULL;
  return f;
}

static void append_word(Text *key, const char *word) { text_append(key, word, strlen(word) + 1); }

static void append_pointer(Text *key, const void *pointer) {
  text_append(key, &pointer, sizeof pointer);
}

static Text binding_key(Arena *arena, const Binding *binding) {
  Text key = {.arena = arena};
  append_pointer(&key, binding->item);
  for (const Binding *outer = binding->caller; outer; outer = outer->caller)
    if (outer->ruled) append_pointer(&key, outer->ruled);
  append_pointer(&key, NULL);
  VEC_EACH (fixing, binding->fixed) {
    Term term = fixing->term;
    Scalar value = term.kind == TERM_VALUE
                       ? term.value->constant
                       : (Scalar){.elem = term.kind == TERM_TYPE ? term.shape->elem : 0};
    append_word(&key, fixing->name);
    append_pointer(&key, fixing->define);
    text_append(&key, (uint64_t[]){term.kind, term.weak, fixing->is_static, value.elem, value.bits},
                5 * sizeof(uint64_t));
  }
  append_word(&key, "");
  VEC_EACH (choice, binding->choices) {
    append_word(&key, choice->key);
    append_word(&key, choice->value);
  }
  return key;
}

static const Binding *run_pass(Session *session, Compiler *c, const Binding *wanted) {
  Arena *arena = session->arena;
  Text key = binding_key(arena, wanted);
  Binding *pass = map_get(&session->instances, key.bytes, key.length);
  if (pass) return pass;
  pass = arena_copy(arena, wanted, 1, sizeof *wanted);
  pass->fixed.capacity = pass->fixed.count; // derived routines add to a copy
  pass->points_by_key.arena = arena;
  pass->faults = new_faults(arena);
  pass->f = build_routine(session, c, pass, pass->item);
  if (pass->f) pass->f = verified(c, pass->f, "elaboration");
  map_put(&session->instances, key.bytes, key.length, pass);
  return pass;
}

// These two fix what the pass lacked, and say whether there was any. A type or a size may decide
// which inputs exist, and so which arguments the later ones are read off.
static bool learn_type(Compiler *c, const Binding *pass, Supplier *supplier, FixingList *fixed) {
  VEC_EACH (origin, pass->origins) {
    Elem elem = origin->elem;
    if (origin->axis >= 0 || find_fixing(pass, origin->name) ||
        !supplier->input_elem(supplier, pass, origin->input, &elem) || elem == origin->elem)
      continue;
    VEC_PUSH(c->arena, *fixed, (Fixing){.name = origin->name, .term = type_term(c, elem, false)});
    return true;
  }
  return false;
}

static bool learn_sizes(Compiler *c, const Binding *pass, Supplier *supplier, FixingList *fixed,
                        int count) {
  for (int n = 0; n < count; n++) {
    const StaticSize *size = &pass->statics.items[n];
    Fixing fixing = {.name = size->name,
                     .term = supplier->static_size(supplier, pass, size),
                     .loc = size->declared,
                     .is_static = true};
    VEC_PUSH(c->arena, *fixed, fixing);
  }
  return count > 0;
}

const Binding *instantiate(Session *session, Compiler *c, Binding wanted, Supplier *supplier) {
  for (;;) {
    const Binding *pass = run_pass(session, c, &wanted);
    if (session->exhausted) return pass;
    if (!learn_sizes(c, pass, supplier, &wanted.fixed, pass->deciding_statics) &&
        !learn_type(c, pass, supplier, &wanted.fixed) &&
        !learn_sizes(c, pass, supplier, &wanted.fixed, pass->statics.count))
      return pass;
  }
}
