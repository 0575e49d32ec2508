#include "driver/tuning/equivalence.h"

#include "driver/session/arguments.h"
#include "driver/session/reach.h"
#include "driver/session/runner.h"
#include "driver/tuning/search.h"
#include "ir/passes/passes.h"
#include "ir/passes/wrap.h"

typedef struct Checker {
  Session *s;
  Compared *compared;
  Map done; // the rules and choice points that were tested
} Checker;

static bool is_first_time(Checker *checker, const char *key) {
  if (map_get_string(&checker->done, key)) return false;
  map_put_string(&checker->done, key, checker);
  return true;
}

// Runs a copy, so that the entry's own arguments stay as they were given.
static bool run_copy(Session *s, const Entry *entry, Arena *data, Entry *copy) {
  *copy = *entry;
  const Function *f = entry->f;
  copy->tensors = arena_copy(data, entry->tensors, (size_t)f->operands.count, sizeof(Tensor));
  copy->arguments.params =
      arena_copy(data, entry->arguments.params, (size_t)f->params.count, sizeof(Given));
  copy->arguments.operands =
      arena_copy(data, entry->arguments.operands, (size_t)f->operands.count, sizeof(Array));
  return complete_arguments(s, copy, data) && run_entry(s, copy);
}

// `f` on the arguments of a call, and on `tensors` where they are given.
static Entry entry_for(Session *s, Function *f, const Reached *call, Tensor *tensors) {
  Entry entry = {.f = f, .arguments = new_arguments(s->c->arena, f)};
  entry.arguments.sizes = call->arguments.sizes;
  entry.arguments.params = call->arguments.params;
  entry.tensors = tensors ? tensors : NEW_ARRAY(s->c->arena, Tensor, f->operands.count);
  return entry;
}

static void check_rule(Checker *checker, const Reached *call, const Rule *rule, Tensor *tensors) {
  Session *s = checker->s;
  Function *whole = prune_dead_outputs(s->c, call->f, NULL);
  if (whole->kind == FUNCTION_EXTERN) whole = hide_dead_outputs(s->c, whole);
  bool *kept = NEW_ARRAY(s->c->arena, bool, whole->operands.count);
  for (int i = 0; i < whole->operands.count; i++)
    kept[i] = !rule->program->operands.items[i].dead_output;
  Entry original = entry_for(s, whole, call, tensors), wanted, got;
  Entry replacement = entry_for(s, prune_dead_outputs(s->c, rule->program, kept), call, tensors);
  Arena data = arena_like(s->c->arena);
  if (run_copy(s, &original, &data, &wanted) && run_copy(s, &replacement, &data, &got)) {
    checker->compared->rules++;
    const char *difference = find_differing_output(s->c->arena, &got, &wanted);
    if (difference)
      report_error(s->c->diagnostics, CODE_DCE_RULE, rule->loc,
                   "this rule disagrees with `%s` itself: %s", call->f->name, difference);
  }
  arena_free(&data);
}

static const char *rule_key(Arena *arena, const Reached *call, const Rule *rule) {
  Text key = {.arena = arena};
  text_printf(&key, "%s:%d:%d", rule->loc.source->path, rule->loc.line, rule->loc.column);
  VEC_EACH (setting, call->f->settings)
    text_printf(&key, " %d:%llu", setting->value.elem, (unsigned long long)setting->value.bits);
  describe_arguments(&key, call->f, &call->arguments);
  return text_string(&key);
}

static bool has_rules(Arena *arena, Function *f) {
  FunctionList functions = reachable_functions(arena, f);
  VEC_EACH (function, functions)
    if ((*function)->rules.count) return true;
  return false;
}

static void check_rules(Checker *checker, const Entry *entry) {
  Session *s = checker->s;
  if (!has_rules(s->c->arena, entry->whole) || !require_sizes(s, entry)) return;
  ReachedList calls = reached_functions(s->c->arena, entry->whole, &entry->arguments);
  VEC_EACH (call, calls)
    VEC_EACH (rule, call->f->rules)
      if (is_first_time(checker, rule_key(s->c->arena, call, rule)))
        check_rule(checker, call, rule, call == calls.items ? entry->tensors : NULL);
}

static void check_choices(Checker *checker, const Entry *entry, const Entry *wanted);

static void check_alternative(Checker *checker, const Entry *entry, int index, int candidate,
                              const Entry *wanted) {
  Session *s = checker->s;
  const ChoicePoint *point = &entry->points.items[index];
  Request request = entry->request;
  request.choices = choices_in_force(s->c->arena, entry->points);
  request.choices.items[index].value = point->candidates.items[candidate];
  request.refuse_stale_choices = false;
  Arena data = arena_like(s->c->arena);
  Entry other, got;
  bool ran = compile_request(s, &request, &other) && run_copy(s, &other, &data, &got);
  const char *difference = ran ? find_differing_output(s->c->arena, &got, wanted) : NULL;
  arena_free(&data);
  checker->compared->alternatives += ran;
  if (difference)
    report_error(s->c->diagnostics, CODE_TUNING, point->loc,
                 "the alternative `%s` disagrees with `%s`: %s", point->candidates.items[candidate],
                 point->candidates.items[point->chosen], difference);
  if (!ran || difference) return;
  // It may bring rules and alternatives of its own.
  check_rules(checker, &other);
  check_choices(checker, &other, wanted);
}

static void check_choices(Checker *checker, const Entry *entry, const Entry *wanted) {
  IntList fresh = {0};
  for (int i = 0; i < entry->points.count; i++)
    if (entry->points.items[i].is_choose && is_first_time(checker, entry->points.items[i].key))
      VEC_PUSH(checker->s->c->arena, fresh, i);
  VEC_EACH (index, fresh) {
    const ChoicePoint *point = &entry->points.items[*index];
    for (int candidate = 0; candidate < point->candidates.count; candidate++)
      if (candidate != point->chosen)
        check_alternative(checker, entry, (int)*index, candidate, wanted);
  }
}

bool check_equivalences(Session *s, const Entry *entry, Compared *compared) {
  int errors = s->c->diagnostics->error_count;
  *compared = (Compared){0};
  Checker checker = {s, compared, {.arena = s->c->arena}};
  check_rules(&checker, entry);
  bool chooses = false;
  VEC_EACH (point, entry->points) chooses |= point->is_choose;
  Arena data = arena_like(s->c->arena);
  Entry wanted;
  if (chooses && run_copy(s, entry, &data, &wanted)) check_choices(&checker, entry, &wanted);
  arena_free(&data);
  return s->c->diagnostics->error_count == errors;
}
