// Tunes and alternatives: how each is named in a choices file, and which candidate is in force.
// A key is a path of labels, so it survives edits that move or add calls.
#include "frontend/layers.h"
#include "frontend/routines.h"
#include "ir/support/spelling.h"

#include <string.h>

static void add_point(Elaborator *e, ChoicePoint point) {
  Binding *binding = e->binding;
  if (e->discarding || map_get_string(&binding->points_by_key, point.key)) return;
  map_put_string(&binding->points_by_key, point.key, binding);
  VEC_PUSH(e->c->arena, binding->points, point);
}

static size_t name_length(const char *label) { return strcspn(label, "(/"); }

// Whether two labels differ at most in what stands in their brackets.
static bool same_callee(const char *a, const char *b) {
  return name_length(a) == name_length(b) && strncmp(a, b, name_length(a)) == 0;
}

static bool starts_with_label(const char *key, const char *label) {
  return starts_with(key, label) && (key[strlen(label)] == '/' || !key[strlen(label)]);
}

// The label under which the choices know this one. When a stored file has a single call of the same
// callee under another label, then what that call is assigned to has been renamed.
static const char *stored_label(Elaborator *e, const char *label) {
  const char *only = NULL;
  bool several = false;
  VEC_EACH (choice, e->binding->choices) {
    if (starts_with_label(choice->key, label)) return label;
    if (!same_callee(choice->key, label) || choice->key[name_length(label)] != '(') continue;
    const char *other = arena_string(e->c->arena, choice->key, strcspn(choice->key, "/"));
    several |= only && !same_string(only, other);
    only = other;
  }
  bool is_renamed =
      only && !several && !e->label_prefix && e->session->request->refuse_stale_choices;
  return is_renamed && !map_get_string(&e->call_labels, only) ? only : label;
}

// An alternative is named by its callee alone until another has the same one.
static int find_candidate(StringList candidates, const char *value, bool is_choose) {
  int found = index_of_name(candidates, value), alike = 0;
  if (found >= 0 || !is_choose) return found;
  for (int n = 0; n < candidates.count; n++) {
    if (!same_callee(candidates.items[n], value)) continue;
    found = n;
    alike++;
  }
  return alike == 1 ? found : -1;
}

int decide(Elaborator *e, const char *key, Span span, bool is_choose, StringList candidates) {
  const char *stored = is_choose ? stored_label(e, key) : key;
  ChoicePoint point = {key, loc_of(e, span), is_choose, candidates, 0};
  VEC_EACH (choice, e->binding->choices) {
    if (!same_string(choice->key, stored)) continue;
    int found = find_candidate(candidates, choice->value, is_choose);
    if (found >= 0) point.chosen = found;
    if (found < 0 && e->session->request->refuse_stale_choices)
      add_help(refuse(e, CODE_TUNING, span,
                      "the choices file gives `%s` for `%s`, which is no longer among its %s",
                      choice->value, key, is_choose ? "alternatives" : "candidates"),
               "write it anew with `pkc tune`");
  }
  add_point(e, point);
  return point.chosen;
}

const char *call_label(Elaborator *e, const Expr *call) {
  Arena *arena = e->c->arena;
  const char *label = map_get_pointer(&e->call_labels, call);
  if (label) return label;
  const Expr *callee = call->base;
  const char *name = callee->kind == EXPR_MEMBER && callee->base->kind == EXPR_NAME
                         ? arena_printf(arena, "%s.%s", callee->base->text, callee->text)
                     : callee->kind == EXPR_NAME ? callee->text
                                                 : "call";
  label = arena_printf(arena, "%s%s(%s)", e->label_prefix ? e->label_prefix : "", name,
                       e->target ? e->target : "");
  int *earlier = map_get_string(&e->call_labels, label);
  if (earlier) label = arena_printf(arena, "%s#%d", label, ++*earlier + 1);
  map_put_string(&e->call_labels, label, NEW(arena, int));
  map_put_pointer(&e->call_labels, call, (void *)label);
  return label;
}

ChoiceList choices_under(Elaborator *e, const char *label) {
  const char *stored = stored_label(e, label);
  size_t length = strlen(stored);
  ChoiceList inner = {0};
  VEC_EACH (choice, e->binding->choices)
    if (starts_with(choice->key, stored) && choice->key[length] == '/')
      VEC_PUSH(e->c->arena, inner, (Choice){choice->key + length + 1, choice->value});
  return inner;
}

void adopt_points(Elaborator *e, const char *label, ChoicePointList points) {
  VEC_EACH (inner, points) {
    ChoicePoint point = *inner;
    point.key = arena_printf(e->c->arena, "%s/%s", label, inner->key);
    add_point(e, point);
  }
}

static StringList name_alternatives(Elaborator *e, const Expr *call) {
  Arena *arena = e->c->arena;
  Map uses = {.arena = arena};
  VEC_EACH (argument, call->arguments) {
    const char *callee = quote(e, argument->value->base->span);
    int *count = map_get_string(&uses, callee);
    if (!count) map_put_string(&uses, callee, count = NEW(arena, int));
    ++*count;
  }
  StringList names = {0};
  VEC_EACH (argument, call->arguments) {
    const char *name = quote(e, argument->value->base->span);
    if (*(int *)map_get_string(&uses, name) > 1) name = quote(e, argument->value->span);
    if (index_of_name(names, name) >= 0) name = arena_printf(arena, "%s#%d", name, names.count + 1);
    VEC_PUSH(arena, names, name);
  }
  return names;
}

static const char *results_text(Compiler *c, Term results) {
  if (results.kind != TERM_RESULTS) return describe(c, results);
  Text text = {.arena = c->arena};
  VEC_EACH (result, *results.results)
    text_printf(&text, "%s%s", text.length ? " and " : "", describe(c, *result));
  return text.length ? text_string(&text) : "nothing";
}

static bool may_be_alike(Term a, Term b) {
  if (a.kind == TERM_RESULTS && b.kind == TERM_RESULTS) {
    bool alike = a.results->count == b.results->count;
    for (int n = 0; alike && n < a.results->count; n++)
      alike = may_be_alike(a.results->items[n], b.results->items[n]);
    return alike;
  }
  return a.kind == TERM_ARRAY && b.kind == TERM_ARRAY && term_elem(a) == term_elem(b) &&
         shapes_may_agree(a.value, b.value);
}

static bool lists_calls(Elaborator *e, const Expr *call) {
  bool sound = call->arguments.count > 0;
  VEC_EACH (argument, call->arguments)
    sound &= !argument->name && argument->value->kind == EXPR_CALL;
  if (e->b.f->kind != FUNCTION_PROGRAM || !e->in_step)
    refuse(e, CODE_SYNTAX, call->span, "`choose` stands only in the body of a program");
  else if (!sound)
    add_help(refuse(e, CODE_CALL, call->span, "`choose` takes calls, without names"),
             "write `choose(f(x), g(x))`");
  else
    return true;
  return false;
}

// Every alternative is checked, and makes its sizes static, so that tuning changes no signature.
static Term check_alternative(Elaborator *e, const Expr *alternative) {
  bool discarding = e->discarding;
  e->discarding = true;
  enter_region(e, new_block(e->c), true, false);
  Term results = evaluate_any(e, alternative);
  leave_region(e);
  e->discarding = discarding;
  return results;
}

Term choose_among(Elaborator *e, const Expr *call) {
  if (!lists_calls(e, call)) return POISON;
  int count = call->arguments.count,
      chosen = decide(e, call_label(e, call), call->span, true, name_alternatives(e, call));
  Term *all = NEW_ARRAY(e->c->arena, Term, count);
  bool sound = true;
  for (int n = 0; n < count; n++) {
    const Expr *alternative = call->arguments.items[n].value;
    all[n] = n == chosen ? evaluate_any(e, alternative) : check_alternative(e, alternative);
    sound &= !is_poison(all[n]);
    if (!sound || may_be_alike(all[0], all[n])) continue;
    add_help(refuse(e, CODE_TYPE, alternative->span,
                    "this alternative gives %s, but the first gives %s", results_text(e->c, all[n]),
                    results_text(e->c, all[0])),
             "alternatives are calls of kernels or programs with the same result types");
    sound = false;
  }
  return sound ? all[chosen] : POISON;
}

static const Item *item_of_label(Arena *arena, const Module *module, const char *label) {
  const char *name = arena_string(arena, label, name_length(label)), *dot = strchr(name, '.');
  const Item *item =
      find_item(module, dot ? arena_string(arena, name, (size_t)(dot - name)) : name);
  if (item && dot) item = item->imported ? find_item(item->imported, dot + 1) : NULL;
  return item && is_routine(item) ? declared_routine(item) : NULL;
}

static bool mentions_choose(const Item *routine) {
  const char *text = routine->module->source->text;
  Span span = routine->stmt->span;
  VEC_EACH (stmt, routine->stmt->body) span = join_spans(span, (*stmt)->span);
  return routine->rules.count ||
         memmem(text + span.start, (size_t)(span.end - span.start), "choose", strlen("choose"));
}

// This goes by the source, since other sizes or choices may lead past what the key names.
static bool still_exists(Arena *arena, const Item *routine, const char *key) {
  for (const char *slash = strchr(key, '/'); routine && slash; slash = strchr(key, '/')) {
    if (!starts_with(key, "keep(")) routine = item_of_label(arena, routine->module, key);
    key = slash + 1;
  }
  if (!routine) return false;
  if (starts_with(key, "choose(")) return mentions_choose(routine);
  const Stmt *declaration = header_declaration(routine, key);
  return declaration && declaration->kind == STMT_TUNE;
}

void refuse_stale_choices(Compiler *c, const Item *entry, ChoiceList choices, const Binding *pass) {
  VEC_EACH (choice, choices) {
    if (map_get_string(&pass->points_by_key, choice->key) ||
        still_exists(c->arena, declared_routine(entry), choice->key))
      continue;
    add_help(report_error(c->diagnostics, CODE_TUNING, item_loc(entry),
                          "the choices file names `%s`, which `%s` no longer has", choice->key,
                          entry->name->name),
             "write it anew with `pkc tune`");
  }
}
