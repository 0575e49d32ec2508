// Lays out a kernel's Refs, and prints its step and index maps. Each of those functions computes
// for itself what it needs of the scalars before the grid.
#include "backend/pallas/kernel.h"

enum { MOST_BUFFERS = 2 }; // that Pallas gives a block of a grid

static const Window *find_window(const Kernel *k, const Value *array, Mode mode) {
  VEC_EACH (window, k->grid->grid->windows)
    if (window->source == array && window->mode == mode) return window;
  return NULL;
}

static void add_operand(Kernel *k, int index) {
  Arena *arena = k->export->c->arena;
  const Operand *operand = &k->adapted.f->operands.items[index];
  Port port = {operand->name, operand->value, index, find_window(k, operand->value, MODE_IN), -1};
  if (operand->mode & MODE_IN && operand->value->type->space == SPACE_SMEM) {
    VEC_PUSH(arena, k->tables, port);
  } else if (operand->mode & MODE_IN) {
    VEC_PUSH(arena, k->inputs, port);
    port.alias = k->inputs.count - 1;
  }
  port.window = find_window(k, operand->value, MODE_OUT);
  if (operand->mode & MODE_OUT) VEC_PUSH(arena, k->outputs, port);
}

Kernel open_kernel(Export *e, const Function *f) {
  Arena *arena = e->c->arena;
  Kernel k = {.export = e, .adapted = adapt_kernel(e->c, f)};
  f = k.adapted.f;
  k.grid = kernel_grid(f);
  k.prelude = prelude_of(arena, f, false);
  VEC_EACH (param, f->params)
    if (block_uses(k.prelude, param->value) || block_uses(f->body, param->value))
      VEC_PUSH(arena, k.params, param);
  for (int i = 0; i < f->operands.count; i++) add_operand(&k, i);
  VEC_EACH (scratch, k.grid->grid->scratch) {
    const Value *view = scratch->view;
    if (view->type->space == SPACE_HBM && !elem_is_semaphore(view->type->elem))
      VEC_PUSH(arena, k.outputs, (Port){view->name ? view->name : "scratch", view, -1, NULL, -1});
  }
  return k;
}

Elem param_word(const Param *param) {
  Elem elem = param->value->type->elem;
  return elem_bytes(elem) >= WORD_BYTES ? elem : elem_is_float(elem) ? ELEM_F32 : ELEM_I32;
}

static Printer new_inner_printer(const Kernel *k, const Block *main) {
  Printer p = new_printer(k->export, k->adapted.f, k->prelude, false, main);
  p.kernel = &k->adapted;
  return p;
}

// Names the Refs that are prefetched. Each param is then read from its own.
static void name_prefetched(const Kernel *k, Printer *p, StringList *refs) {
  VEC_EACH (param, k->params) {
    const char *ref = take_name(&p->names, FORMAT(p, "%s_ref", (*param)->name), 0, FOREVER);
    const Value *value = (*param)->value;
    use_of(p, value)->text =
        cast(p, atom(FORMAT(p, "%s[0]", ref)), param_word(*param), value->type->elem).text;
    PUSH(p, *refs, ref);
  }
  VEC_EACH (table, k->tables)
    PUSH(p, *refs, name_for_good(p, table->array, FORMAT(p, "%s_ref", table->name)));
}

static StringList name_refs(const Kernel *k, Printer *p) {
  StringList refs = {0};
  name_prefetched(k, p, &refs);
  for (Mode mode = MODE_IN; mode <= MODE_OUT; mode++) {
    const PortList *ports = mode == MODE_IN ? &k->inputs : &k->outputs;
    // Of two Refs for one array, the step works on the second.
    VEC_EACH (port, *ports) {
      bool has_twin = mode == MODE_IN && p->f->operands.items[port->operand].mode == MODE_INOUT;
      PUSH(p, refs,
           name_for_good(p, port->window ? port->window->view : port->array,
                         FORMAT(p, "%s%s_ref", port->name, has_twin ? "_in" : "")));
    }
  }
  VEC_EACH (scratch, k->grid->grid->scratch)
    if (!use_of(p, scratch->view)->text) PUSH(p, refs, name_variable(p, scratch->view, 0));
  return refs;
}

const MeshAxis *core_axis(const Function *f) {
  return f->mesh.count && VEC_LAST(f->mesh).is_core ? &VEC_LAST(f->mesh) : NULL;
}

const char *define_kernel(const Kernel *k) {
  const Function *f = k->adapted.f;
  const char *name = private_name(k->export, f->name, "_kernel");
  const Block *step = k->grid->regions[0];
  Printer p = new_inner_printer(k, step);
  StringList refs = name_refs(k, &p);
  p.lines.depth = 1;
  const MeshAxis *cores = core_axis(f);
  if (cores && is_used(&p, cores->index))
    put_line(&p.lines, "%s = pl.program_id(0)", name_for_good(&p, cores->index, cores->name));
  print_device_indices(&p);
  print_program_ids(&p, k->grid, cores != NULL, 0);
  VEC_EACH (param, k->params) {
    const char *load = use_of(&p, (*param)->value)->text;
    if (is_used(&p, (*param)->value))
      put_line(&p.lines, "%s = %s", name_for_good(&p, (*param)->value, (*param)->name), load);
  }
  print_ops(&p, k->prelude);
  print_ops(&p, step);
  Text body = p.lines.text;
  bool needs_mode = mentions(text_string(&body), "interpret");
  if (needs_mode) PUSH(&p, refs, "*, interpret");
  p.lines = (Lines){.text = {.arena = p.arena}};
  open_def(&p, NULL, name, refs);
  text_put(&p.lines.text, text_string(&body));
  p.lines.opens_a_body = body.length == 0;
  add_function(k->export, &p);
  return needs_mode ? FORMAT(&p, "jax.tree_util.Partial(%s, interpret=interpret)", name) : name;
}

static const char *index_map(const Kernel *k, Printer *launch, const Window *window) {
  Printer p = new_inner_printer(k, window->map);
  p.lines.depth = launch->lines.depth;
  enter_function(&p.names, 0);
  StringList params = {0}, refs = {0};
  VEC_EACH (axis, p.f->mesh) {
    if (axis->is_core)
      PUSH(&p, params, name_for_good(&p, axis->index, axis->name));
    else
      use_of(&p, axis->index)->text = axis_index_text(&p, axis);
  }
  VEC_EACH (axis, k->grid->grid->axes) PUSH(&p, params, name_for_good(&p, axis->index, axis->name));
  name_prefetched(k, &p, &refs);
  int needed = 0, count = 0;
  VEC_EACH (param, k->params) needed = ++count && is_used(&p, (*param)->value) ? count : needed;
  VEC_EACH (table, k->tables) needed = ++count && is_used(&p, table->array) ? count : needed;
  for (int i = 0; i < needed; i++) PUSH(&p, params, refs.items[i]);
  if (needed < refs.count) PUSH(&p, params, "*_");
  const char *name =
      take_name(&launch->names, FORMAT(&p, "%s_map", window->view->name), 0, FOREVER);
  const char *map = function_text(&p, name, params, k->prelude, window->map, index_text);
  if (p.lines.text.length) put_lines(&launch->lines, &p.lines);
  return map;
}

const char *port_spec(const Kernel *k, Printer *launch, const Port *port) {
  const Window *window = port->window;
  if (!window)
    return FORMAT(launch, "pl.BlockSpec(memory_space=%s)", space_text(port->array->type->space));
  if (window->whole) return block_spec_text(launch, window, NULL, NULL, MOST_BUFFERS);
  const Reach *reach = &k->adapted.reaches[window - k->grid->grid->windows.items];
  return block_spec_text(launch, window, reach, index_map(k, launch, window), MOST_BUFFERS);
}
