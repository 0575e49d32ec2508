// The function that holds a kernel's `pallas_call`.
#include "backend/pallas/kernel.h"

#include <inttypes.h>

typedef struct Launch {
  Printer p;
  const Kernel *k;
  const Routine *routine;
  Block lengths; // its results are those of the grid's axes
} Launch;

static Elem port_elem(const Launch *l, const Port *port) {
  return stored_elem(&l->k->adapted, port->array->type->elem);
}

static const char *zeros_text(Launch *l, const char *shape, Elem elem) {
  return FORMAT(&l->p, "jnp.zeros(%s, %s)", shape, dtype_text(elem));
}

static const char *specs_text(Launch *l, PortList ports, bool as_list) {
  StringList specs = {0};
  VEC_EACH (port, ports) PUSH(&l->p, specs, port_spec(l->k, &l->p, port));
  return as_list ? FORMAT(&l->p, "[%s]", comma_list(l->p.arena, specs))
                 : one_or_tuple(l->p.arena, specs);
}

static const char *grid_text(Launch *l) {
  Printer *p = &l->p;
  const Kernel *k = l->k;
  StringList lengths = {0}, scratch = {0}, fields = {0};
  if (core_axis(p->f)) PUSH(p, lengths, FORMAT(p, "%" PRId64, core_count(p->f)));
  VEC_EACH (length, l->lengths.results) PUSH(p, lengths, loose(p, *length).text);

  VEC_EACH (item, k->grid->grid->scratch) {
    const Type *type = item->view->type;
    if (type->space != SPACE_HBM || elem_is_semaphore(type->elem))
      PUSH(p, scratch, scratch_text(p, &k->adapted, type));
  }

  int prefetched = k->params.count + k->tables.count;
  if (prefetched) PUSH(p, fields, FORMAT(p, "num_scalar_prefetch=%d", prefetched));
  if (lengths.count) PUSH(p, fields, FORMAT(p, "grid=%s", tuple_of(p->arena, lengths)));
  PUSH(p, fields, FORMAT(p, "in_specs=%s", specs_text(l, k->inputs, true)));
  PUSH(p, fields, FORMAT(p, "out_specs=%s", specs_text(l, k->outputs, false)));
  if (scratch.count)
    PUSH(p, fields, FORMAT(p, "scratch_shapes=[%s]", comma_list(p->arena, scratch)));
  return FORMAT(p, prefetched ? "grid_spec=pltpu.PrefetchScalarGridSpec(%s)" : "%s",
                comma_list(p->arena, fields));
}

// An `inout` block has a second set of buffers here, which the memory plan does not count.
static int64_t vmem_limit(const Export *e, const MemoryPlan *memory) {
  int64_t need = memory->peak[SPACE_VMEM];
  VEC_EACH (buffer, memory->buffers)
    if (buffer->space == SPACE_VMEM && buffer->window && buffer->window->mode == MODE_INOUT)
      need += buffer_total(buffer);
  if (need > e->chip->vmem_bytes) need = e->chip->vmem_bytes;
  return need > e->vmem_limit ? need : e->vmem_limit;
}

static const char *compiler_params(Launch *l) {
  Printer *p = &l->p;
  Export *e = l->k->export;
  StringList semantics = {0}, fields = {0};
  if (core_axis(p->f)) PUSH(p, semantics, "\"parallel\"");
  VEC_EACH (axis, l->k->grid->grid->axes) {
    bool is_parallel = axis->kind == AXIS_PARALLEL && !l->k->adapted.runs_in_order;
    PUSH(p, semantics, is_parallel ? "\"parallel\"" : "\"arbitrary\"");
  }
  if (semantics.count)
    PUSH(p, fields, FORMAT(p, "dimension_semantics=%s", tuple_of(p->arena, semantics)));
  int64_t vmem = vmem_limit(e, l->routine->memory);
  if (vmem != e->chip->vmem_default_bytes)
    PUSH(p, fields, FORMAT(p, "vmem_limit_bytes=%" PRId64, vmem));
  if (p->f->mesh.count) PUSH(p, fields, FORMAT(p, "collective_id=%d", e->collectives++));
  if (function_talks(p->f)) PUSH(p, fields, "has_side_effects=True");
  return fields.count
             ? FORMAT(p, "compiler_params=pltpu.CompilerParams(%s)", comma_list(p->arena, fields))
             : NULL;
}

static const char *interpret_mode(Launch *l) {
  if (!l->k->adapted.is_simulated) return "interpret";
  int64_t cores = core_count(l->p.f);
  return cores > 1 ? FORMAT(&l->p, "_simulated(interpret, cores=%" PRId64 ")", cores)
                   : "_simulated(interpret)";
}

static const char *pallas_call(Launch *l, const char *kernel) {
  Printer *p = &l->p;
  const Kernel *k = l->k;
  StringList shapes = {0}, aliases = {0}, fields = {0};
  VEC_EACH (port, k->outputs) {
    if (port->alias >= 0)
      PUSH(p, aliases,
           FORMAT(p, "%d: %d", k->params.count + k->tables.count + port->alias, shapes.count));
    PUSH(p, shapes,
         FORMAT(p, "jax.ShapeDtypeStruct(%s, %s)", ref_shape_text(p, port->array->type),
                dtype_text(port_elem(l, port))));
  }
  PUSH(p, fields, kernel);
  PUSH(p, fields, FORMAT(p, "out_shape=%s", one_or_tuple(p->arena, shapes)));
  PUSH(p, fields, grid_text(l));
  if (aliases.count)
    PUSH(p, fields, FORMAT(p, "input_output_aliases={%s}", comma_list(p->arena, aliases)));
  const char *params = compiler_params(l);
  if (params) PUSH(p, fields, params);
  PUSH(p, fields, FORMAT(p, "cost_estimate=%s", cost_estimate_text(k->export, l->routine)));
  PUSH(p, fields, FORMAT(p, "interpret=%s", interpret_mode(l)));
  PUSH(p, fields, FORMAT(p, "name=\"%s\"", identifier(p->arena, p->f->name)));
  return FORMAT(p, "pl.pallas_call(%s)", comma_list(p->arena, fields));
}

static const char *argument_text(Launch *l, const Port *port) {
  Printer *p = &l->p;
  const Type *type = port->array->type;
  if (element_count(type) == 0) return zeros_text(l, ref_shape_text(p, type), port_elem(l, port));
  const char *array = cast(p, exact(p, port->array), type->elem, port_elem(l, port)).text;
  Space pin = l->routine->pins[port->operand];
  // JAX has no constraint for CMEM.
  if (pin == SPACE_NONE || pin == SPACE_CMEM) return array;
  return FORMAT(p, "_pin(%s, %s, interpret)", array, space_text(pin));
}

static const char *arguments_text(Launch *l) {
  Printer *p = &l->p;
  StringList arguments = {0};
  VEC_EACH (param, l->k->params) {
    const Value *value = (*param)->value;
    Expr word = cast(p, exact(p, value), value->type->elem, param_word(*param));
    PUSH(p, arguments, FORMAT(p, "%s[None]", word.text));
  }
  VEC_EACH (port, l->k->tables) PUSH(p, arguments, argument_text(l, port));
  VEC_EACH (port, l->k->inputs) PUSH(p, arguments, argument_text(l, port));
  return comma_list(p->arena, arguments);
}

// What an output holds when the grid has no steps.
static const char *untouched(Launch *l, const Port *port) {
  const Type *type = port->array->type;
  return port->alias >= 0 ? exact(&l->p, port->array).text
                          : zeros_text(l, shape_text(&l->p, type), type->elem);
}

static StringList untouched_outputs(Launch *l) {
  StringList outputs = {0};
  VEC_EACH (port, l->k->outputs)
    if (port->operand >= 0) PUSH(&l->p, outputs, untouched(l, port));
  return outputs;
}

// Returns the call's outputs, without its scratch, and with the types and shapes of the operands.
static void print_results(Launch *l, const char *call) {
  Printer *p = &l->p;
  StringList targets = {0}, results = {0};
  VEC_EACH (port, l->k->outputs) {
    const Type *type = port->array->type;
    bool is_dropped = port->operand < 0 || element_count(type) == 0;
    const char *name =
        is_dropped ? "_" : take_name(&p->names, legible(p->arena, port->name), 0, FOREVER);
    PUSH(p, targets, name);
    if (port->operand >= 0)
      PUSH(p, results,
           is_dropped ? untouched(l, port)
                      : cast(p, atom(name), port_elem(l, port), type->elem).text);
  }
  const char *returned = bare_tuple(p->arena, results);
  if (same_string(bare_tuple(p->arena, targets), returned)) {
    put_line(&p->lines, "return %s", call);
    return;
  }
  put_line(&p->lines, "%s = %s", comma_list(p->arena, targets), call);
  put_line(&p->lines, "return %s", returned);
}

// Pallas leaves the outputs of an empty grid undefined.
static void print_launch(Launch *l, const char *kernel) {
  Printer *p = &l->p;
  Expr has_steps = {0};
  VEC_EACH (length, l->lengths.results) {
    if (is_constant(*length)) continue;
    Expr positive = infix(p->arena, exact(p, *length), ">", BINDS_COMPARE, atom("0"));
    has_steps = has_steps.text ? infix(p->arena, has_steps, "&", BINDS_AND, positive) : positive;
  }
  const char *call = take_name(&p->names, "call", 0, FOREVER);
  put_line(&p->lines, "%s = %s", call, pallas_call(l, kernel));
  call = FORMAT(p, "%s(%s)", call, arguments_text(l));
  if (!has_steps.text) {
    print_results(l, call);
    return;
  }
  const char *run = take_name(&p->names, "run", 0, FOREVER);
  enter_function(&p->names, 0);
  open_def(p, NULL, run, (StringList){0});
  print_results(l, call);
  close_def(p);
  put_line(&p->lines, "return lax.cond(%s, %s, lambda: %s)", has_steps.text, run,
           one_or_tuple(p->arena, untouched_outputs(l)));
}

void export_kernel(Export *e, Routine *routine) {
  Kernel k = open_kernel(e, routine->f);
  if (e->c->diagnostics->error_count > e->errors_before) return;
  Launch l = {.k = &k, .routine = routine};
  bool has_steps = true;
  VEC_EACH (axis, k.grid->grid->axes)
    has_steps &= !is_constant(axis->length) || constant_int(axis->length) > 0;
  // Each length is read twice: for the grid, and to see whether that is empty.
  Block read = {0};
  for (int i = 0; has_steps && i < 2 * k.grid->grid->axes.count; i++)
    VEC_PUSH(e->c->arena, read.results, k.grid->grid->axes.items[i / 2].length);
  VEC_EACH (axis, k.grid->grid->axes) VEC_PUSH(e->c->arena, l.lengths.results, axis->length);
  const char *kernel = has_steps ? define_kernel(&k) : NULL;
  const Block *prelude = prelude_of(e->c->arena, k.adapted.f, !routine->is_entry);
  l.p = new_printer(e, k.adapted.f, prelude, true, &read);

  open_routine(&l.p, routine, prelude);
  if (has_steps)
    print_launch(&l, kernel);
  else
    put_line(&l.p.lines, "return %s", bare_tuple(l.p.arena, untouched_outputs(&l)));
  add_function(e, &l.p);
}
