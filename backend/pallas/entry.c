// The public function of an entry: it checks its arguments, and spreads them over the mesh.
#include "backend/pallas/export.h"
#include "backend/tpu/checks.h"
#include "ir/passes/passes.h"

#include <inttypes.h>

// With the device axes in front.
static const char *operand_shape(Printer *p, const Operand *operand) {
  IntList dims = {0};
  VEC_EACH (axis, p->f->mesh)
    if (!axis->is_core) PUSH(p, dims, axis->length);
  const Type *type = operand->value->type;
  for (int axis = 0; axis < type->rank; axis++) PUSH(p, dims, type->dims[axis]);
  return int_tuple(p->arena, dims.count, dims.items);
}

// `{"x": 4}`, or NULL with no device axes.
static const char *mesh_axes(Printer *p) {
  StringList axes = {0};
  VEC_EACH (axis, p->f->mesh)
    if (!axis->is_core) PUSH(p, axes, FORMAT(p, "\"%s\": %" PRId64, axis->name, axis->length));
  return axes.count ? FORMAT(p, "{%s}", comma_list(p->arena, axes)) : NULL;
}

static void print_signature(Printer *p, const char *name) {
  StringList params = {0}, keywords = {0};
  // Callers name the params, so those have the first pick.
  VEC_EACH (param, p->f->params) {
    const char *keyword = take_name(&p->names, param->name, 0, FOREVER);
    use_of(p, param->value)->text = keyword;

    if (param->fallback)
      keyword = FORMAT(p, "%s=%s", keyword, literal(p, param->fallback->constant).text);
    PUSH(p, keywords, keyword);
  }
  VEC_EACH (operand, p->f->operands)
    if (operand->declared & MODE_IN)
      PUSH(p, params, name_for_good(p, operand->value, operand->name));
  PUSH(p, params, "*");
  VEC_EACH (keyword, keywords) PUSH(p, params, *keyword);
  if (mesh_axes(p)) PUSH(p, params, "mesh=None");
  PUSH(p, params, "interpret=False");
  open_def(p, NULL, name, params);
}

static void print_docstring(Printer *p) {
  Text *text = &p->lines.text;
  text_printf(text, "    \"\"\"Runs `%s`.\n", p->f->name);
  const char *heading = "\n    Returns:\n";
  VEC_EACH (operand, p->f->operands) {
    if (!(operand->mode & MODE_OUT)) continue;
    text_printf(text, "%s        %s: %s of shape %s.\n", heading, operand->name,
                elem_name(operand->value->type->elem), operand_shape(p, operand));
    heading = "";
  }
  text_put(text, "    \"\"\"\n");
}

static void print_body(Printer *p, const Routine *routine) {
  StringList arrays = {0}, params = {0};
  VEC_EACH (operand, p->f->operands) {
    if (!(operand->declared & MODE_IN)) continue;
    const char *name = use_of(p, operand->value)->text;
    put_line(&p->lines, "%s = _operand(\"%s\", %s, %s, %s)", name, operand->name, name,
             operand_shape(p, operand), dtype_text(operand->value->type->elem));
    if (operand->mode & MODE_IN) PUSH(p, arrays, name);
  }
  VEC_EACH (param, p->f->params) {
    const char *name = use_of(p, param->value)->text;
    put_line(&p->lines, "%s = jnp.asarray(%s, %s)", name, name,
             dtype_text(param->value->type->elem));
    PUSH(p, params, name);
  }
  print_ops(p, p->f->header);
  const char *call = routine_call(p, routine, arrays, params);
  if (mesh_axes(p))
    call = FORMAT(p, "_on_mesh(lambda%s%s: %s, mesh, %s%s%s)", arrays.count ? " " : "",
                  comma_list(p->arena, arrays), call, mesh_axes(p), arrays.count ? ", " : "",
                  comma_list(p->arena, arrays));
  put_line(&p->lines, "return %s", call);
}

void export_entry(Export *e, const Function *entry, const char *name) {
  Compiler *c = e->c;
  e->errors_before = c->diagnostics->error_count;
  const Function *f = specialize(c, entry);
  e->cost = try_cost(c, f);
  Arguments arguments = new_arguments(c->arena, f);
  const MemoryPlan *memory = e->cost ? e->cost->memory : plan_memory(c, f, &arguments, true);
  if (!memory) return;
  e->vmem_limit = vmem_allowance(e->chip, memory);
  const Routine *routine = export_routine(e, memory, NULL);
  if (c->diagnostics->error_count > e->errors_before) return;
  Printer p = new_printer(e, f, f->header, true, &(Block){0});
  p.is_public = true;
  print_signature(&p, name);
  print_docstring(&p);
  print_body(&p, routine);
  add_function(e, &p);
}
