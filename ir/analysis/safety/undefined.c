// Finds the elements of each value that are undefined whenever it is computed.
//
// A round starts from "no store defines anything" and passes over the function until the stores
// define no more. By induction over time, all that is still undefined then is so in every run, for
// any number of steps. The first round lets a defined value last for ever; each later one knows
// where the last found it overwritten with an undefined one.
#include "ir/analysis/safety/undefined.h"
#include "ir/analysis/safety/visits.h"

enum {
  MAX_ROUNDS = 8,
  EXACT_PASSES =
      4, // after these, a store that still changes counts as defining all that it touches
  MAX_PASSES = 10,
};

static Buffer *new_buffer(Flow *flow, const Value *root, Scope *home) {
  Prover *p = flow->p;
  Buffer *buffer = NEW(p->arena, Buffer);
  *buffer = (Buffer){.root = root, .home = home};
  VEC_PUSH(p->arena, flow->buffers, buffer);
  if (is_constant(root)) return buffer;
  buffer->opaque = p->roots[root->id].copied_into || root_of(p, root)->faulty;
  return flow->buffer_of[root->id] = buffer;
}

// Whether each block is undefined when its visit begins. A halo may be all padding.
static bool starts_undefined(Prover *p, const Site *step, const Window *window) {
  if (!(window->mode & MODE_IN)) return true;
  if (window->by_offset) return false;
  const Operand *input = p->undefined_input;
  bool is_piped = step->op->code == OP_PIPELINE;
  if (input && view_root(window->source) == input->value)
    return !is_piped || input->mode == MODE_IN;
  return is_piped && reads_unwritten(p, &(Piped){window, step->scope});
}

static void new_grid_buffers(Flow *flow, const Site *step) {
  Scope *chain = chain_scope(step->scope, step->op);
  VEC_EACH (scratch, step->op->grid->scratch) new_buffer(flow, scratch->view, chain);
  VEC_EACH (window, step->op->grid->windows) {
    bool is_undefined = starts_undefined(flow->p, step, window);
    if (!(window->mode & MODE_OUT) && !is_undefined) continue;
    Buffer *buffer = new_buffer(flow, window->view, chain);
    buffer->window = window;
    buffer->starts_defined = !is_undefined;
  }
  if (step->op->code == OP_GRID)
    flow->random_state = new_buffer(flow, bool_constant(flow->p->c, true), chain);
}

// Makes room for the site's accesses with the first of `count`.
static void plan_access(Flow *flow, int at, int which, int count, Access access) {
  Prover *p = flow->p;
  if (!access.buffer) return;
  if (!flow->accesses[at]) flow->accesses[at] = NEW_ARRAY(p->arena, Access, count);
  const Site *site = &p->sites.items[at];
  access.scope = site->scope;
  access.loc = site->op->loc;
  if (access.site != END_OF_LIFE) access.site = at;
  if (!access.view) access.view = access.buffer->root;
  flow->accesses[at][which] = access;
  VEC_PUSH(p->arena, flow->all_accesses, &flow->accesses[at][which]);
  add_access(p, &flow->accesses[at][which]);
}

// The lists of a loop end in its carried values.
static const Value *carried_in(ValueList list, const Op *loop, int which) {
  return list.items[list.count - loop->results.count + which];
}

// A carried value is stored before the loop and at the end of each turn, and loaded at the start of
// each turn and after the loop.
static void plan_carried(Flow *flow, int at) {
  const Site *site = &flow->p->sites.items[at];
  int count = site->op->results.count;
  for (int i = 0; site->kind != SITE_TESTED && i < count; i++) {
    const Value *carried = carried_in(site->op->regions[0]->params, site->op, i);
    if (site->kind == SITE_OP) new_buffer(flow, carried, site->scope);
    bool is_store = site->kind == SITE_OP || site->kind == SITE_TURN_END;
    plan_access(flow, at, i, count,
                (Access){.buffer = flow->buffer_of[carried->id], .is_store = is_store});
  }
}

static void plan_grid(Flow *flow, int at) {
  const Site *site = &flow->p->sites.items[at];
  const Grid *grid = site->op->grid;
  if (site->kind == SITE_TURN) new_grid_buffers(flow, site);
  for (int i = 0; site->kind == SITE_TURN_END && i < grid->windows.count; i++)
    plan_access(
        flow, at, i, grid->windows.count,
        (Access){.buffer = flow->buffer_of[grid->windows.items[i].view->id], .site = END_OF_LIFE});
}

static void plan_site(Flow *flow, int at) {
  const Site *site = &flow->p->sites.items[at];
  const Op *op = site->op;
  switch (op->code) {
  case OP_SCRATCH: new_buffer(flow, op_result(op), site->scope); break;
  case OP_FOR:
  case OP_WHILE: plan_carried(flow, at); break;
  case OP_GRID:
  case OP_PIPELINE: plan_grid(flow, at); break;
  case OP_LOAD:
  case OP_STORE:
    plan_access(flow, at, 0, 1,
                (Access){.buffer = flow->buffer_of[view_root(op_arg(op, 0))->id],
                         .view = op_arg(op, 0),
                         .is_store = op->code == OP_STORE});
    break;
  case OP_PRNG_SEED:
  case OP_PRNG_BITS:
    plan_access(flow, at, 0, 1,
                (Access){.buffer = flow->random_state, .is_store = op->code == OP_PRNG_SEED});
    break;
  default: break;
  }
}

Taint taint_of(const Flow *flow, const Value *value) {
  return is_constant(value) ? (Taint){0} : flow->taints[value->id];
}

static void set_taint(Flow *flow, const Value *value, Taint taint) {
  isl_set_free(flow->taints[value->id].set);
  flow->taints[value->id] = taint.set ? taint : (Taint){0};
  flow->met_undefined |= taint.set != NULL;
}

// What was stored undefined keeps the origin that it came with.
static const Access *origin_of(const Access *load) {
  VEC_EACH (store, load->buffer->stores)
    if ((*store)->has_run && (*store)->stored.set && (*store)->stored.origin)
      return (*store)->stored.origin;
  return load;
}

static Taint run_load(Flow *flow, Access *load) {
  Prover *p = flow->p;
  const Buffer *buffer = load->buffer;
  bool filled = !buffer->spoiled && (buffer->starts_defined || load->site < buffer->filled_until);
  if (buffer->opaque || filled || !ask(p)) return (Taint){0};
  isl_set *all = isl_set_intersect(may_run(p, load->scope), affine_box(p->a, load->view));
  isl_set *undefined = undefined_part(p, load, all);
  return (Taint){undefined, undefined ? origin_of(load) : NULL};
}

static void run_store(Flow *flow, Access *store, const Value *value, int pass) {
  if (store->buffer->opaque) return;
  Taint taint = taint_of(flow, value);
  if (taint.set && !ask(flow->p)) taint.set = NULL;
  taint.set = isl_set_copy(taint.set);
  if (!record_store(store, taint)) return;
  flow->stores_changed = true;
  if (pass >= EXACT_PASSES) record_store(store, (Taint){0});
}

static void pass_taint(Flow *flow, const Value *from, const Value *to) {
  Taint taint = taint_of(flow, from);
  set_taint(flow, to, (Taint){isl_set_copy(taint.set), taint.origin});
}

static void run_carried(Flow *flow, const Site *site, Access *accesses, int pass) {
  const Op *op = site->op;
  const Block *first = op->regions[0], *last = op->regions[op->code == OP_WHILE];
  for (int i = 0; i < op->results.count; i++) {
    switch (site->kind) {
    case SITE_OP: run_store(flow, &accesses[i], carried_in(op->args, op, i), pass); break;
    case SITE_TURN:
      set_taint(flow, carried_in(first->params, op, i), run_load(flow, &accesses[i]));
      break;
    case SITE_TESTED:
      pass_taint(flow, carried_in(first->results, op, i), last->params.items[i]);
      pass_taint(flow, carried_in(first->results, op, i), op->results.items[i]);
      break;
    case SITE_TURN_END: run_store(flow, &accesses[i], last->results.items[i], pass); break;
    case SITE_AFTER: set_taint(flow, op->results.items[i], run_load(flow, &accesses[i])); break;
    }
  }
}

static void run_site(Flow *flow, const Site *site, Access *access, int pass) {
  const Op *op = site->op;
  switch (op->code) {
  case OP_FOR:
  case OP_WHILE: run_carried(flow, site, access, pass); break;
  case OP_LOAD:
    if (access) set_taint(flow, op_result(op), run_load(flow, access));
    break;
  case OP_PRNG_BITS:
    isl_set_free(access->stored.set);
    access->stored = run_load(flow, access);
    flow->met_undefined |= access->stored.set != NULL;
    break;
  case OP_PRNG_SEED: run_store(flow, access, access->view, pass); break;
  case OP_STORE:
    if (access) run_store(flow, access, op_arg(op, 1), pass);
    break;
  default:
    if (op->code == OP_IF && site->kind != SITE_AFTER) break;
    VEC_EACH (result, op->results) set_taint(flow, *result, spread_taint(flow, op, *result));
  }
}

// False when it does not settle, and so shows nothing.
static bool run_round(Flow *flow) {
  Prover *p = flow->p;
  VEC_EACH (buffer, flow->buffers) restart_buffer(*buffer);
  for (int pass = 0; pass < MAX_PASSES; pass++) {
    flow->met_undefined = flow->stores_changed = false;
    VEC_EACH (buffer, flow->buffers) (*buffer)->filled_until = 0;
    for (int at = 0; at < p->sites.count; at++)
      run_site(flow, &p->sites.items[at], flow->accesses[at], pass);
    if (!flow->met_undefined || !flow->stores_changed) return true;
  }
  return false;
}

static void free_flow(Flow *flow) {
  for (int id = 0; id < flow->p->f->value_count; id++) isl_set_free(flow->taints[id].set);
  VEC_EACH (access, flow->all_accesses) free_access(*access);
  VEC_EACH (buffer, flow->buffers) free_buffer(*buffer);
}

void prove_defined(Prover *p) {
  Flow flow = {.p = p};
  flow.taints = NEW_ARRAY(p->arena, Taint, p->f->value_count);
  flow.buffer_of = NEW_ARRAY(p->arena, Buffer *, p->f->value_count);
  flow.accesses = NEW_ARRAY(p->arena, Access *, p->sites.count);
  for (int at = 0; at < p->sites.count; at++) plan_site(&flow, at);

  int share = p->questions;
  bool is_kernel = p->f->kind == FUNCTION_KERNEL;
  const Value *input = p->undefined_input ? p->undefined_input->value : NULL;
  if (input && !is_kernel && ask(p))
    set_taint(&flow, input, (Taint){affine_box(p->a, input), NULL});
  bool settled = run_round(&flow);
  for (int round = 1; is_kernel && settled && flow.met_undefined; round++) {
    bool learned = false;
    VEC_EACH (buffer, flow.buffers) learned |= find_spoiled(p, *buffer);
    report_undefined_uses(&flow);
    settled = learned && round < MAX_ROUNDS && run_round(&flow);
  }
  if (!is_kernel && settled) report_unassigned_arguments(&flow);
  if (!input && (is_kernel || settled)) {
    p->questions = share;
    report_unwritten(&flow);
  }
  free_flow(&flow);
}
