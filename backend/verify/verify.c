// Finds the launches of kernels that an entry makes, and has the model of each searched once. A
// kernel starts and ends with its semaphores at 0, so no launch bears on another.
#include "backend/verify/verify.h"

#include "backend/verify/spin.h"
#include "backend/verify/tracer.h"
#include "ir/query.h"

// A poll's outcomes come from the last attempt at the model, and may lead to new signals.
enum { MAX_ATTEMPTS = 4 };

typedef struct Verifier {
  Compiler *c;
  Arena *arena;
  Map outlines, launches;
  Verdict *verdict;
} Verifier;

bool needs_model(Compiler *c, Function *entry) { return has_interleavings(c->arena, entry); }

static const Outline *outline_of(Verifier *v, const Function *f) {
  Outline *outline = map_get_pointer(&v->outlines, f);
  if (!outline) map_put_pointer(&v->outlines, f, outline = outline_function(v->arena, f));
  return outline;
}

static Model *new_model(Verifier *v, Arena *arena, const Function *f, const Model *draft) {
  Model *model = NEW(arena, Model);
  *model =
      (Model){.c = v->c, .arena = arena, .kernel = f, .interned = {.arena = arena}, .draft = draft};
  return model;
}

static Actor *new_actor(Model *model, int position) {
  const Function *f = model->kernel;
  Actor *actor = NEW(model->arena, Actor);
  *actor = (Actor){.index = model->actors.count, .name = ""};
  if (has_mesh(model))
    actor->name = arena_printf(model->arena, "%s %s", core_count(f) > 1 ? "core" : "device",
                               coordinates_text(model->arena, f, position));
  VEC_PUSH(model->arena, model->actors, actor);
  return actor;
}

// `calls` has one for each device of the kernel.
static void trace_kernel(Verifier *v, Model *model, const Call *calls) {
  const Function *f = model->kernel;
  Slot *slots = NEW_ARRAY(model->arena, Slot, f->value_count);
  int64_t count = device_count(f) * core_count(f);
  for (int64_t i = 0; i < count && !is_too_large(model); i++) {
    Tracer t = {.model = model, .outline = outline_of(v, f), .slots = slots};
    t.position = has_mesh(model) ? (int)i : 0;
    t.chain = has_mesh(model) ? 0 : i;
    t.arguments = &calls[t.position / core_count(f)].arguments;
    t.actor = new_actor(model, t.position);
    trace_actor(&t);
    if (!has_mesh(model)) count = t.chain_count;
  }
}

static bool polls_are_settled(const Model *model) {
  VEC_EACH (each, model->semaphores) {
    const Semaphore *semaphore = *each, *draft = same_semaphore(model->draft, semaphore);
    if (semaphore->polled &&
        (!draft || draft->unit != semaphore->unit || draft->total < semaphore->total))
      return false;
  }
  return true;
}

static bool search_once(Verifier *v, Model *model, bool reads_ahead) {
  Promela promela;
  if (!write_promela(model, reads_ahead, &promela)) return false;
  Search found = search_model(model, &promela);
  v->verdict->states += found.states;
  if (found.outcome != SEARCH_CLEAN && found.outcome != SEARCH_FAILED)
    report_counterexample(model, &promela, &found);
  return found.outcome == SEARCH_CLEAN;
}

static bool search(Verifier *v, Model *model) {
  if (is_too_large(model)) report_cut_short(model, "it runs for too many steps");
  if (is_too_large(model) || !find_threats(model)) return false;
  v->verdict->models++;
  bool polls_could_hide_a_race = model->has_polls && model->flight_count && model->actors.count > 1;
  return search_once(v, model, false) && (!polls_could_hide_a_race || search_once(v, model, true));
}

// Params that the model does not need make no difference.
static bool is_new_launch(Verifier *v, const Function *kernel, const Call *calls) {
  const Use *uses = outline_of(v, kernel)->uses;
  Text key = {.arena = v->arena};
  text_printf(&key, "%p", (const void *)kernel);
  for (const Call *call = calls; call < calls + device_count(kernel); call++) {
    for (int i = 0; i < kernel->sizes.count; i++)
      text_append(&key, &call->arguments.sizes[i].value.bits, sizeof(uint64_t));
    for (int i = 0; i < kernel->params.count; i++) {
      Given param = call->arguments.params[i];
      uint64_t words[] = {param.known, param.value.bits};
      if (uses[kernel->params.items[i].value->id].needed) text_append(&key, words, sizeof words);
    }
  }
  if (map_get(&v->launches, key.bytes, key.length)) return false;
  map_put(&v->launches, key.bytes, key.length, v);
  return true;
}

static bool verify_kernel(Verifier *v, const Function *kernel, const Call *calls) {
  if (!is_new_launch(v, kernel, calls)) return true;
  Arena arena = arena_like(v->arena);
  Model *model = NULL;
  for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    model = new_model(v, &arena, kernel, model);
    trace_kernel(v, model, calls);
    if (is_too_large(model) || polls_are_settled(model)) break;
  }
  bool sound = search(v, model);
  arena_free(&arena);
  return sound;
}

// Verifies the calls that one device of a program makes by itself, and appends those that need all
// devices to `joint`.
static bool follow_program(Verifier *v, const Function *program, const Arguments *arguments,
                           int device, CallList *joint) {
  Model *model = new_model(v, v->arena, program, NULL);
  Tracer t = {.model = model, .outline = outline_of(v, program), .arguments = arguments};
  t.slots = NEW_ARRAY(v->arena, Slot, program->value_count);
  t.position = device_count(program) > 1 ? device * (int)core_count(program) : 0;
  t.actor = new_actor(model, t.position);
  trace_actor(&t);
  if (is_too_large(model))
    report_cut_short(model, "it makes too many calls");
  else if (t.actor->first->fault)
    report_again(v->c->diagnostics, t.actor->first->fault);
  if (is_too_large(model) || t.actor->first->fault) return false;
  VEC_EACH (call, t.calls) {
    const Function *callee = call->op->callee;
    if (callee->kind == FUNCTION_PROGRAM) {
      if (!follow_program(v, callee, &call->arguments, device, joint)) return false;
    } else if (device_count(callee) > 1) {
      VEC_PUSH(v->arena, *joint, *call);
    } else if (!verify_kernel(v, callee, call)) {
      return false;
    }
  }
  return true;
}

static bool report_unmatched(Verifier *v, const Function *program, const Call *call, int device,
                             int other) {
  int cores = (int)core_count(program);
  Diagnostic *error =
      report_error(v->c->diagnostics, CODE_DEADLOCK, call->op->loc,
                   "device %s calls `%s` here, but device %s does not",
                   coordinates_text(v->arena, program, device * cores), call->op->callee->name,
                   coordinates_text(v->arena, program, other * cores));
  add_help(error, "all devices must call the kernels of a mesh in the same order");
  return false;
}

static bool verify_program(Verifier *v, const Function *program, const Arguments *arguments) {
  int devices = (int)device_count(program);
  CallList *joint = NEW_ARRAY(v->arena, CallList, devices);
  for (int device = 0; device < devices; device++)
    if (!follow_program(v, program, arguments, device, &joint[device])) return false;
  for (int device = 1; device < devices; device++)
    if (joint[device].count > joint[0].count)
      return report_unmatched(v, program, &joint[device].items[joint[0].count], device, 0);
  Call *calls = NEW_ARRAY(v->arena, Call, devices);
  for (int turn = 0; turn < joint[0].count; turn++) {
    const Call *first = &joint[0].items[turn];
    for (int device = 0; device < devices; device++) {
      if (turn >= joint[device].count || joint[device].items[turn].op->callee != first->op->callee)
        return report_unmatched(v, program, first, 0, device);
      calls[device] = joint[device].items[turn];
    }
    if (!verify_kernel(v, first->op->callee, calls)) return false;
  }
  return true;
}

// The sizes that the model depends on must have values; a param may fall back on its default.
static bool complete_arguments(Verifier *v, const Function *entry, const Arguments *given,
                               Arguments *all) {
  const Use *uses = outline_of(v, entry)->uses;
  *all = new_arguments(v->arena, entry);
  bool complete = true;
  for (int i = 0; i < entry->sizes.count; i++) {
    const Size *size = &entry->sizes.items[i];
    if (given->sizes[i].known) all->sizes[i] = given->sizes[i];
    if (all->sizes[i].known || !uses[size->value->id].needed) continue;
    Diagnostic *error =
        report_error(v->c->diagnostics, CODE_SIZE_NEEDED, size->loc,
                     "the model of `%s` needs a value for `%s`", entry->name, size->name);
    add_help(error, "give a small one, as in `--at %s=16`", size->name);
    complete = false;
  }
  for (int i = 0; i < entry->params.count; i++) {
    const Value *fallback = entry->params.items[i].fallback;
    all->params[i] =
        given->params[i].known || !fallback ? given->params[i] : (Given){true, fallback->constant};
  }
  return complete;
}

bool verify_model(Compiler *c, Function *entry, const Arguments *arguments, Verdict *verdict) {
  Arena arena = arena_like(c->arena);
  Verifier v = {.c = c,
                .arena = &arena,
                .outlines = {.arena = &arena},
                .launches = {.arena = &arena},
                .verdict = verdict};
  *verdict = (Verdict){0};
  Arguments all;
  bool sound = complete_arguments(&v, entry, arguments, &all);
  if (sound && entry->kind == FUNCTION_KERNEL) {
    Call *calls = NEW_ARRAY(&arena, Call, device_count(entry));
    for (int device = 0; device < device_count(entry); device++) calls[device].arguments = all;
    sound = verify_kernel(&v, entry, calls);
  } else if (sound) {
    sound = verify_program(&v, entry, &all);
  }
  arena_free(&arena);
  return sound;
}
