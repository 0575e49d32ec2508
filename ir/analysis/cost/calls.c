// Walks into a function: what each call counts apart from its body, and what it hands its callee.
#include "ir/analysis/cost/walk.h"

#include "ir/calls.h"
#include "ir/query.h"

Frame *new_frame(Walker *w, const Outline *outline, const MemoryPlan *plan, Ledger *ledger) {
  Frame *frame = NEW(w->arena, Frame);
  *frame = (Frame){.outline = outline,
                   .plan = plan,
                   .ledger = ledger,
                   .symbols = NEW_ARRAY(w->arena, Symbol, outline->slot_count + 1),
                   .arrays = {.arena = w->arena},
                   .passages = NEW_ARRAY(w->arena, Site, outline->passages.count),
                   .callees = {.arena = w->arena},
                   .cells = {.arena = w->arena}};
  for (int i = 0; i < outline->passages.count; i++)
    frame->passages[i] = (Site){.work = &outline->passages.items[i]->work, .ledger = ledger};
  for (int measure = 0; measure < MEASURE_COUNT; measure++)
    frame->units[measure] = (Site){.work = &w->units[measure], .ledger = ledger};
  return frame;
}

static void bind_mesh(Walker *w, const Function *f) {
  int64_t device = w->device;
  for (int i = f->mesh.count - 1; i >= 0; i--) {
    const MeshAxis *axis = &f->mesh.items[i];
    bind_symbol(w, axis->index,
                known_symbol(constant_form(axis->is_core ? w->core : device % axis->length)));
    if (!axis->is_core) device /= axis->length;
  }
}

// An `inout` counts twice.
static void charge_live_operands(Walker *w, int measure) {
  VEC_EACH (operand, w->frame->outline->f->operands) {
    if (operand->mode & MODE_IN) charge_bytes(w, measure, operand->value);
    if ((operand->mode & MODE_OUT) && !operand->dead_output)
      charge_bytes(w, measure, operand->value);
  }
}

static void charge_claim(Walker *w, int measure, const Claim *claim) {
  int mark = tally_mark(&w->tally);
  charge(&w->tally, &w->frame->units[measure], 1);
  scale_by_symbol(w, mark, symbol_of(w, claim->value));
}

// Its hints are all that is known of it.
static void charge_extern(Walker *w, const Function *f) {
  bool claims_bytes = false;
  VEC_EACH (hint, f->hints) {
    charge_claim(w, (int)hint->figure, hint);
    claims_bytes |= hint->figure == FIGURE_BYTES_ACCESSED;
  }
  if (!claims_bytes) charge_live_operands(w, FIGURE_BYTES_ACCESSED);
}

static void charge_pinned_copies(Walker *w, const MemoryPlan *plan) {
  for (int i = 0; i < plan->f->operands.count; i++) {
    const OperandHome *home = &plan->operands[i];
    if (home->given != SPACE_HBM && home->pinned != SPACE_HBM) continue;
    for (int copy = 0; copy < home->copied_in + home->copied_out; copy++)
      charge_bytes(w, MEASURE_EXPOSED_BYTES, plan->f->operands.items[i].value);
  }
}

void walk_function(Walker *w, Frame *frame) {
  const Function *f = frame->outline->f;
  if (f->kind == FUNCTION_KERNEL && w->core >= core_count(f)) return;
  Frame *caller = w->frame;
  int unsure = w->unsure; // a callee's scratch is its own, whoever decides the call
  w->frame = frame;
  w->unsure = 0;
  bind_mesh(w, f);
  walk_passage(w, frame->outline->header);
  if (!is_unwinding(&w->domain)) {
    charge(&w->tally, &frame->units[MEASURE_RUNS], 1);
    charge_live_operands(w, FIGURE_BYTES_MIN);
    VEC_EACH (hint, f->hints) charge_claim(w, MEASURE_HINT + (int)hint->figure, hint);
    if (f->kind == FUNCTION_EXTERN) charge_extern(w, f);
    charge_pinned_copies(w, frame->plan);
    walk_passage(w, frame->outline->body);
  }
  w->frame = caller;
  w->unsure = unsure;
}

static void pass_scalar(Walker *w, Frame *callee, const Value *inside, const Value *outside) {
  if (is_needed(callee->outline, inside))
    callee->symbols[callee->outline->slots[inside->id]] = symbol_of(w, outside);
}

// One kernel may work out the tables of the next.
static void take_results(Walker *w, Frame *callee, const Op *call) {
  const Function *f = call->callee;
  Frame *caller = w->frame;
  w->frame = callee;
  for (int i = 0, slot = 0; i < f->operands.count; i++) {
    const Value *output = call_output(call, i);
    slot += output != NULL;
    if (!output || !is_needed(caller->outline, output)) continue;
    Part *part = array_part(w, caller, output);
    if (f->kind == FUNCTION_PROGRAM) *part = given_part(w, f->body->results.items[slot - 1]);
    if (f->kind == FUNCTION_KERNEL) *part = written_part(w, made_table(f, &f->operands.items[i]));
  }
  w->frame = caller;
}

void walk_call(Walker *w, const Op *call) {
  const Function *f = call->callee;
  bool gives_tables = needs_results(w->frame->outline, call);
  Frame *callee = map_get_pointer(&w->frame->callees, call);
  if (!callee) {
    callee = new_frame(w, outline_of(w->outlines, f, gives_tables), call_plan(w->frame->plan, call),
                       call_ledger(w->frame->ledger, call));
    map_put_pointer(&w->frame->callees, call, callee);
  }
  for (int i = 0; i < f->sizes.count; i++)
    pass_scalar(w, callee, f->sizes.items[i].value, call_size(call, i));
  for (int i = 0; i < f->params.count; i++)
    pass_scalar(w, callee, f->params.items[i].value, call_param(call, i));
  for (int i = 0; i < f->operands.count; i++)
    if (call_input(call, i) && is_needed(callee->outline, f->operands.items[i].value))
      *array_part(w, callee, f->operands.items[i].value) = given_part(w, call_input(call, i));
  forget_all_cells(w);
  walk_function(w, callee);
  if (gives_tables && !is_unwinding(&w->domain)) take_results(w, callee, call);
}
