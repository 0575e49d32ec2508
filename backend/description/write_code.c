// Writes a function's signature and operations. Values are numbered in the order of their
// definitions, so that a function that is read back is written the same again.
#include "backend/description/lowering.h"
#include "ir/query.h"
#include "ir/support/utf8.h"

#include <inttypes.h>
#include <string.h>

static void put(json_t *object, const char *key, json_t *value) {
  json_object_set_new(object, key, value);
}

// Leaves out an empty list.
static void put_list(json_t *object, const char *key, json_t *list) {
  if (json_array_size(list) > 0) json_object_set(object, key, list);
  json_decref(list);
}

json_t *text_json(const Lowering *l, const char *text) {
  return json_string(valid_utf8(l->arena, text, strlen(text)));
}

json_t *integers_json(int count, const int64_t *integers) {
  json_t *list = json_array();
  for (int i = 0; i < count; i++) json_array_append_new(list, json_integer(integers[i]));
  return list;
}

static json_t *scalar_json(const Lowering *l, Scalar scalar) {
  if (scalar.elem == ELEM_I64) return json_integer(scalar_int(scalar));
  uint64_t bits = 0;
  store_scalar(scalar, &bits, 0);
  return json_pack("{ss ss ss}", "type", elem_name(scalar.elem), "value",
                   scalar_text(l->arena, scalar), "bits",
                   arena_printf(l->arena, "0x%" PRIx64, bits));
}

json_t *reference_json(const Lowering *l, const Value *value) {
  if (is_constant(value)) return scalar_json(l, value->constant);
  return json_sprintf("%%%d", l->value_numbers[value->id]);
}

static json_t *references_json(const Lowering *l, int count, Value *const *values) {
  json_t *list = json_array();
  for (int i = 0; i < count; i++) json_array_append_new(list, reference_json(l, values[i]));
  return list;
}

static json_t *definition_json(Lowering *l, const Value *value) {
  const Type *type = value->type;
  l->value_numbers[value->id] = l->value_count++;
  json_t *json =
      json_pack("{so ss}", "id", reference_json(l, value), "type", elem_name(type->elem));
  if (value->name) put(json, "name", text_json(l, value->name));
  if (type->kind == TYPE_TILE) put(json, "tile", integers_json(type->rank, type->dims));
  if (type->kind == TYPE_ARRAY) put(json, "array", references_json(l, type->rank, value->dims));
  if (type->kind != TYPE_VIEW) return json;
  put(json, "view", references_json(l, type->rank, value->dims));
  put(json, "space", json_string(space_name(type->space)));
  list_semaphore(l, value);
  return json;
}

static json_t *definitions_json(Lowering *l, const ValueList *values) {
  json_t *list = json_array();
  VEC_EACH (value, *values) json_array_append_new(list, definition_json(l, *value));
  return list;
}

// The place, then the calls of functions that led there.
static void put_place(const Lowering *l, json_t *object, Loc loc) {
  json_t *places = json_array();
  for (const Loc *at = &loc; at && at->source; at = at->caller)
    json_array_append_new(places, text_json(l, arena_printf(l->arena, "%s:%d:%d", at->source->path,
                                                            at->line, at->column)));
  put_list(object, "at", places);
}

// Appends an object that starts with a name and a place.
static json_t *add_item(const Lowering *l, json_t *list, const char *name, Loc loc) {
  json_t *item = json_pack("{so}", "name", text_json(l, name));
  put_place(l, item, loc);
  json_array_append_new(list, item);
  return item;
}

static json_t *add_list(json_t *object, const char *key) {
  json_t *list = json_array();
  put(object, key, list);
  return list;
}

static json_t *op_json(Lowering *l, const Op *op);
static json_t *function_json(Lowering outer, const MemoryPlan *plan);

static json_t *region_json(Lowering *l, const Block *block) {
  json_t *json = json_object();
  l->depth++;
  put_list(json, "takes", definitions_json(l, &block->params));
  json_t *operations = add_list(json, "operations");
  VEC_EACH (op, block->ops)
    if ((*op)->code != OP_GRID) json_array_append_new(operations, op_json(l, *op));
  put_list(json, "gives", references_json(l, block->results.count, block->results.items));
  if (l->depth-- % REGION_DEPTH_LIMIT != 0) return json;
  json_array_append_new(l->deep_regions, json);
  return json_integer((json_int_t)json_array_size(l->deep_regions) - 1);
}

static void add_window(Lowering *l, json_t *windows, const Window *window) {
  json_t *json = add_item(l, windows, window->name, window->loc);
  put(json, "mode", json_string(mode_name(window->mode)));
  put(json, "source", reference_json(l, window->source));
  json_t *shape = add_list(json, "shape");
  for (int axis = 0; axis < window->source->type->rank; axis++)
    json_array_append_new(shape,
                          window->dropped[axis] ? json_null() : json_integer(window->block[axis]));
  put(json, "whole", json_boolean(window->whole));
  put(json, "map_counts", json_string(window->by_offset ? "elements" : "blocks"));
  put(json, "map", region_json(l, window->map));
  put(json, "pad", scalar_json(l, convert_scalar(window->pad, window->view->type->elem)));
  put(json, "space", json_string(space_name(window->view->type->space)));
  put(json, "pin", pin_json(l, window->source));
  put(json, "buffers", json_integer(planned_copies(l, window)));
  if (window->buffers) put(json, "buffers_asked", json_integer(window->buffers));
  put(json, "value", definition_json(l, window->view));
}

// Of a kernel, or of a pipeline in one.
static void put_grid(Lowering *l, json_t *owner, const Op *op) {
  json_t *grid = json_object();
  put(owner, "grid", grid);
  put_place(l, grid, op->loc);
  json_t *axes = add_list(grid, "axes"), *windows = add_list(grid, "windows");
  json_t *scratch = add_list(grid, "scratch");
  VEC_EACH (axis, op->grid->axes) {
    json_t *json = add_item(l, axes, axis->name, axis->loc);
    put(json, "semantics", json_string(AXIS_SEMANTICS[axis->kind]));
    put(json, "length", reference_json(l, axis->length));
    put(json, "cores", json_integer(axis_cores(l, axis)));
    put(json, "value", definition_json(l, axis->index));
  }
  VEC_EACH (window, op->grid->windows) add_window(l, windows, window);
  VEC_EACH (buffer, op->grid->scratch) {
    json_t *json = add_item(l, scratch, buffer->view->name ? buffer->view->name : "", buffer->loc);
    put(json, "value", definition_json(l, buffer->view));
  }
  put(owner, "schedule", schedule_json(l, op));
  put(owner, "body", region_json(l, op->regions[0]));
}

static json_t *op_json(Lowering *l, const Op *op) {
  json_t *json = json_pack("{ss ss}", "op", op_info(op->code)->name, "unit", unit_of(op));
  put_list(json, "arguments", references_json(l, op->args.count, op->args.items));
  put_list(json, "integers", integers_json(op->ints.count, op->ints.items));
  if (op->text) put(json, "text", text_json(l, op->text));
  put_list(json, "results", definitions_json(l, &op->results));
  put_place(l, json, op->loc);
  if (op->callee) {
    put(json, "call", json_integer((json_int_t)json_array_size(l->calls)));
    json_array_append_new(l->calls, function_json(*l, call_plan(l->plan, op)));
  }
  if (op->grid) {
    put_grid(l, json, op);
    return json;
  }
  json_t *regions = json_array();
  for (int i = 0; i < 2 && op->regions[i]; i++)
    json_array_append_new(regions, region_json(l, op->regions[i]));
  put_list(json, "regions", regions);
  return json;
}

static void put_scalar_inputs(Lowering *l, json_t *json, const Function *f) {
  json_t *sizes = add_list(json, "sizes"), *params = add_list(json, "params");
  json_t *settings = add_list(json, "settings"), *mesh = add_list(json, "mesh");
  VEC_EACH (size, f->sizes) {
    json_t *item = add_item(l, sizes, size->name, size->loc);
    put(item, "value",
        is_constant(size->value) ? reference_json(l, size->value)
                                 : definition_json(l, size->value));
  }
  VEC_EACH (param, f->params) {
    json_t *item = add_item(l, params, param->name, param->loc);
    put(item, "value", definition_json(l, param->value));
    if (param->fallback) put(item, "default", reference_json(l, param->fallback));
  }
  VEC_EACH (setting, f->settings) {
    json_t *item = add_item(l, settings, setting->name, NO_LOC);
    put(item, "kind", json_string(setting_kind_name(setting->kind)));
    put(item, "value",
        setting->kind == SETTING_TYPE ? json_string(elem_name(setting->value.elem))
                                      : scalar_json(l, setting->value));
  }
  VEC_EACH (axis, f->mesh) {
    json_t *item = add_item(l, mesh, axis->name, axis->loc);
    put(item, "length", json_integer(axis->length));
    put(item, "core", json_boolean(axis->is_core));
    put(item, "value", definition_json(l, axis->index));
  }
}

static void put_claims(const Lowering *l, json_t *json, const char *key, const ClaimList *claims) {
  json_t *list = add_list(json, key);
  VEC_EACH (claim, *claims)
    put(add_item(l, list, figure_name(claim->figure), claim->loc), "value",
        reference_json(l, claim->value));
}

static void put_signature(Lowering *l, json_t *json, const Function *f) {
  put_scalar_inputs(l, json, f);
  put(json, "header", region_json(l, f->header));
  json_t *operands = add_list(json, "operands");
  for (int i = 0; i < f->operands.count; i++) {
    const Operand *operand = &f->operands.items[i];
    json_t *item = add_item(l, operands, operand->name, operand->loc);
    put(item, "declared", json_string(mode_name(operand->declared)));
    put(item, "mode", json_string(mode_name(operand->mode)));
    put(item, "dead_output", json_boolean(operand->dead_output));
    put(item, "home", json_string(space_name(l->plan->operands[i].pinned)));
    put(item, "value", definition_json(l, operand->value));
  }
  put_claims(l, json, "hints", &f->hints);
  put_claims(l, json, "budgets", &f->budgets);
}

static int function_number(const Lowering *l, const Function *f) {
  int next = (int)l->function_numbers->count;
  const int *known = map_get_pointer(l->function_numbers, f);
  if (known) return *known;
  map_put_pointer(l->function_numbers, f, arena_copy(l->arena, &next, 1, sizeof next));
  return next;
}

static json_t *function_json(Lowering outer, const MemoryPlan *plan) {
  const Function *f = plan->f;
  Lowering l = {.arena = outer.arena,
                .chip = outer.chip,
                .plan = plan,
                .function_numbers = outer.function_numbers,
                .value_numbers = NEW_ARRAY(outer.arena, int, f->value_count),
                .calls = json_array(),
                .deep_regions = json_array(),
                .semaphores = json_array()};
  json_t *json = json_pack("{so ss si sb}", "name", text_json(&l, f->name), "kind",
                           function_kind_name(f->kind), "function", function_number(&l, f),
                           "stands_in", f->stands_in);
  put_place(&l, json, f->loc);
  put_signature(&l, json, f);
  put(json, f->kind == FUNCTION_KERNEL ? "setup" : "body", region_json(&l, f->body));
  if (f->kind == FUNCTION_KERNEL) put_grid(&l, json, kernel_grid(f));
  put_list(json, "deep_regions", l.deep_regions);
  put(json, "buffers", buffers_json(&l));
  put(json, "semaphores", l.semaphores);
  put(json, "calls", l.calls);
  return json;
}

json_t *lower_entry(Compiler *c, const Target *chip, const Function *f) {
  Arguments arguments = new_arguments(c->arena, f);
  const MemoryPlan *plan = plan_memory(c, f, &arguments, true);
  if (!plan) return NULL;
  Arena arena = arena_like(c->arena);
  Map function_numbers = {.arena = &arena};
  json_t *json = function_json(
      (Lowering){.arena = &arena, .chip = chip, .function_numbers = &function_numbers}, plan);
  arena_free(&arena);
  return json;
}
