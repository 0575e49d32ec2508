// Reads what write_code.c writes. After the first flaw, every reader gives a harmless stand-in.
#include "backend/description/read_code.h"

#include "backend/description/lowering.h"
#include "ir/builder.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define EACH_ITEM(item, list)                                                                      \
  for (size_t item##_at = 0; ((item) = json_array_get((list), item##_at)); item##_at++)

// What the functions of an entry share.
typedef struct EntryReader {
  Compiler *c;
  Map functions, sources; // by number, and by path
  const char *flaw;
} EntryReader;

typedef struct Reader {
  EntryReader *entry;
  Builder b;
  Arena *arena;
  Map values; // by id
  const json_t *function;
  Map regions_read; // among the deep ones, each of which has one owner
} Reader;

static void flawed(Reader *r, const char *what, const char *problem) {
  if (!r->entry->flaw) r->entry->flaw = arena_printf(r->arena, "`%s` %s", what, problem);
}

static const char *text_of(Reader *r, const json_t *object, const char *key) {
  const char *text = json_string_value(json_object_get(object, key));
  if (!text) flawed(r, key, "is missing or not a string");
  return text ? arena_string(r->arena, text, strlen(text)) : "";
}

static int64_t as_integer(Reader *r, const json_t *json, const char *what, int64_t low,
                          int64_t high) {
  int64_t value = json_integer_value(json);
  if (json_is_integer(json) && value >= low && value <= high) return value;
  flawed(r, what, "is missing, not an integer, or out of range");
  return low;
}

static bool flag_of(const json_t *object, const char *key) {
  return json_is_true(json_object_get(object, key));
}

// `found` is what a look-up of `name` gave, which is `none` if there is no such thing.
static int known(Reader *r, const char *name, int found, int none, int stand_in) {
  if (found == none) flawed(r, name, "is not a name that can stand there");
  return found == none ? stand_in : found;
}

static Elem elem_of(Reader *r, const json_t *object, const char *key) {
  const char *name = text_of(r, object, key);
  Elem elem = elem_named(name);
  return known(r, name, elem == ELEM_POINTER ? ELEM_COUNT : elem, ELEM_COUNT, ELEM_I64);
}

static Mode mode_of(Reader *r, const json_t *object, const char *key) {
  const char *name = text_of(r, object, key);
  Mode mode = MODE_INOUT;
  while (mode > MODE_NONE && !same_string(name, mode_name(mode))) mode--;
  return mode;
}

// Cuts `:NUMBER` off the end of `text`.
static int cut_number(char *text) {
  char *colon = strrchr(text, ':');
  if (!colon) return 0;
  *colon = '\0';
  long number = strtol(colon + 1, NULL, 10);
  return number < 0 || number > INT_MAX ? 0 : (int)number;
}

static Loc place_of(Reader *r, const json_t *object) {
  const json_t *places = json_object_get(object, "at");
  Loc loc = NO_LOC;
  for (size_t i = json_array_size(places); i-- > 0;) {
    const char *text = json_string_value(json_array_get(places, i));
    char *path = arena_printf(r->arena, "%s", text ? text : "");
    loc.caller = loc.source ? arena_copy(r->arena, &loc, 1, sizeof loc) : NULL;
    loc.column = cut_number(path);
    loc.line = cut_number(path);
    Source *source = map_get_string(&r->entry->sources, path);
    if (!source) {
      source = arena_copy(r->arena, &(Source){.path = path}, 1, sizeof *source);
      map_put_string(&r->entry->sources, path, source);
    }
    loc.source = source;
  }
  return loc;
}

static Scalar as_scalar(Reader *r, const json_t *json) {
  if (json_is_integer(json)) return int_scalar(ELEM_I64, json_integer_value(json));
  Elem elem = elem_of(r, json, "type");
  uint64_t bits = strtoull(text_of(r, json, "bits"), NULL, 16);
  return elem_is_semaphore(elem) ? bool_scalar(false) : load_scalar(elem, &bits, 0);
}

static Value *as_reference(Reader *r, const json_t *json) {
  if (!json_is_string(json)) return constant(r->b.c, as_scalar(r, json));
  Value *value = map_get_string(&r->values, json_string_value(json));
  if (!value) flawed(r, json_string_value(json), "is used before it is defined");
  return value ? value : index_constant(r->b.c, 0);
}

static Value *reference_of(Reader *r, const json_t *object, const char *key) {
  return as_reference(r, json_object_get(object, key));
}

static ValueList list_of(Reader *r, const json_t *object, const char *key,
                         Value *(*read_item)(Reader *, const json_t *)) {
  ValueList list = {0};
  const json_t *item = NULL;
  EACH_ITEM (item, json_object_get(object, key)) VEC_PUSH(r->arena, list, read_item(r, item));
  return list;
}

static Value *new_typed_value(Reader *r, const json_t *json) {
  Elem elem = elem_of(r, json, "type");
  bool is_view = json_object_get(json, "view"), is_array = json_object_get(json, "array");
  ValueList dims = list_of(r, json, is_view ? "view" : is_array ? "array" : "tile", as_reference);
  if (dims.count > MAX_RANK) {
    flawed(r, text_of(r, json, "id"), "has too many axes");
    dims.count = 0;
  }
  int64_t lengths[MAX_RANK] = {0};
  for (int axis = 0; axis < dims.count; axis++) {
    const Value *length = dims.items[axis];
    if (length->type == scalar_type(r->b.c, ELEM_I64))
      lengths[axis] = constant_int(length);
    else
      flawed(r, text_of(r, json, "id"), "has a length that is not an integer");
  }
  if (r->entry->flaw) return new_value(&r->b, scalar_type(r->b.c, ELEM_I64), NULL);
  if (!is_view && !is_array)
    return new_value(&r->b, tile_type(r->b.c, elem, dims.count, lengths), NULL);
  Space space = is_view ? space_named(text_of(r, json, "space")) : SPACE_NONE;
  return new_shaped_value(&r->b, elem, space, dims.count, dims.items);
}

static Value *as_definition(Reader *r, const json_t *json) {
  Value *value = new_typed_value(r, json);
  if (json_object_get(json, "name")) value->name = text_of(r, json, "name");
  map_put_string(&r->values, text_of(r, json, "id"), value);
  return value;
}

static Value *definition_of(Reader *r, const json_t *object) {
  return as_definition(r, json_object_get(object, "value"));
}

static Op *as_op(Reader *r, const json_t *json);
static Function *as_function(EntryReader *entry, const json_t *json);

static Block *as_region(Reader *r, const json_t *json) {
  Block *block = new_block(r->b.c);
  if (json_is_integer(json)) {
    json = json_array_get(json_object_get(r->function, "deep_regions"),
                          (size_t)json_integer_value(json));
    if (map_get_pointer(&r->regions_read, json)) json = NULL;
    map_put_pointer(&r->regions_read, json, block);
  }
  const json_t *operations = json_object_get(json, "operations"), *item = NULL;
  if (!json_is_array(operations)) flawed(r, "operations", "is missing from a region");
  block->params = list_of(r, json, "takes", as_definition);
  EACH_ITEM (item, operations) {
    if (!r->entry->flaw) VEC_PUSH(r->arena, block->ops, as_op(r, item));
  }
  block->results = list_of(r, json, "gives", as_reference);
  return block;
}

static Axis as_axis(Reader *r, const json_t *json) {
  Axis axis = {.name = text_of(r, json, "name"), .loc = place_of(r, json)};
  const char *semantics = text_of(r, json, "semantics");
  while (axis.kind < AXIS_CORE && !same_string(semantics, AXIS_SEMANTICS[axis.kind])) axis.kind++;
  axis.length = reference_of(r, json, "length");
  axis.index = definition_of(r, json);
  return axis;
}

static Window as_window(Reader *r, const json_t *json) {
  Window window = {.name = text_of(r, json, "name"), .loc = place_of(r, json)};
  window.mode = mode_of(r, json, "mode");
  window.source = reference_of(r, json, "source");
  for (int axis = 0; axis < window.source->type->rank; axis++) {
    const json_t *length = json_array_get(json_object_get(json, "shape"), (size_t)axis);
    window.dropped[axis] = json_is_null(length);
    window.block[axis] =
        json_is_null(length) ? 1 : as_integer(r, length, "shape", DYNAMIC, INT64_MAX);
  }
  window.whole = flag_of(json, "whole");
  window.by_offset = same_string(text_of(r, json, "map_counts"), "elements");
  window.map = as_region(r, json_object_get(json, "map"));
  window.pad = as_scalar(r, json_object_get(json, "pad"));
  const json_t *asked = json_object_get(json, "buffers_asked");
  if (asked) window.buffers = (int)as_integer(r, asked, "buffers_asked", 1, INT_MAX);
  window.view = definition_of(r, json);
  return window;
}

// `owner` is a kernel or a pipeline.
static void read_grid(Reader *r, const json_t *owner, Op *op) {
  const json_t *json = json_object_get(owner, "grid"), *item = NULL;
  Grid *grid = op->grid = NEW(r->arena, Grid);
  op->loc = place_of(r, json);
  EACH_ITEM (item, json_object_get(json, "axes")) VEC_PUSH(r->arena, grid->axes, as_axis(r, item));
  EACH_ITEM (item, json_object_get(json, "windows"))
    VEC_PUSH(r->arena, grid->windows, as_window(r, item));
  EACH_ITEM (item, json_object_get(json, "scratch"))
    VEC_PUSH(r->arena, grid->scratch, (Scratch){place_of(r, item), definition_of(r, item)});
  op->regions[0] = as_region(r, json_object_get(owner, "body"));
}

static Op *as_op(Reader *r, const json_t *json) {
  Op *op = NEW(r->arena, Op);
  const char *name = text_of(r, json, "op");
  const json_t *item = NULL;
  op->code = known(r, name, op_named(name), OP_COUNT, OP_ADD);
  op->loc = place_of(r, json);
  op->args = list_of(r, json, "arguments", as_reference);
  EACH_ITEM (item, json_object_get(json, "integers"))
    VEC_PUSH(r->arena, op->ints, as_integer(r, item, "integers", INT64_MIN, INT64_MAX));
  if (json_object_get(json, "text")) op->text = text_of(r, json, "text");
  op->results = list_of(r, json, "results", as_definition);
  VEC_EACH (result, op->results) (*result)->op = op;
  if (op->code == OP_CALL) {
    int64_t call = as_integer(r, json_object_get(json, "call"), "call", 0, INT_MAX);
    op->callee =
        as_function(r->entry, json_array_get(json_object_get(r->function, "calls"), (size_t)call));
  }
  if (op->code == OP_PIPELINE) read_grid(r, json, op);
  for (size_t i = 0; i < 2 && (item = json_array_get(json_object_get(json, "regions"), i)); i++)
    op->regions[i] = as_region(r, item);
  return op;
}

static Setting as_setting(Reader *r, const json_t *json) {
  Setting setting = {.name = text_of(r, json, "name")};
  const char *kind = text_of(r, json, "kind");
  while (setting.kind < SETTING_TYPE && !same_string(kind, setting_kind_name(setting.kind)))
    setting.kind++;
  setting.value = setting.kind == SETTING_TYPE ? (Scalar){.elem = elem_of(r, json, "value")}
                                               : as_scalar(r, json_object_get(json, "value"));
  return setting;
}

static void read_scalar_inputs(Reader *r, Function *f) {
  const json_t *item = NULL;
  EACH_ITEM (item, json_object_get(r->function, "sizes")) {
    bool is_fixed = json_is_integer(json_object_get(item, "value"));
    Value *value = is_fixed ? reference_of(r, item, "value") : definition_of(r, item);
    VEC_PUSH(r->arena, f->sizes, (Size){text_of(r, item, "name"), place_of(r, item), value, false});
  }
  EACH_ITEM (item, json_object_get(r->function, "params")) {
    Param param = {text_of(r, item, "name"), place_of(r, item), definition_of(r, item), NULL};
    if (json_object_get(item, "default")) param.fallback = reference_of(r, item, "default");
    VEC_PUSH(r->arena, f->params, param);
  }
  EACH_ITEM (item, json_object_get(r->function, "settings"))
    VEC_PUSH(r->arena, f->settings, as_setting(r, item));
  EACH_ITEM (item, json_object_get(r->function, "mesh")) {
    int64_t length = as_integer(r, json_object_get(item, "length"), "length", 1, MAX_DEVICES);
    VEC_PUSH(r->arena, f->mesh,
             (MeshAxis){text_of(r, item, "name"), place_of(r, item), length, flag_of(item, "core"),
                        definition_of(r, item)});
  }
}

static ClaimList claims_of(Reader *r, const char *key) {
  ClaimList claims = {0};
  const json_t *item = NULL;
  EACH_ITEM (item, json_object_get(r->function, key)) {
    const char *name = text_of(r, item, "name");
    Figure figure = known(r, name, figure_named(name), FIGURE_COUNT, FIGURE_STEPS);
    VEC_PUSH(r->arena, claims, (Claim){figure, place_of(r, item), reference_of(r, item, "value")});
  }
  return claims;
}

static void read_signature(Reader *r, Function *f) {
  const json_t *item = NULL;
  read_scalar_inputs(r, f);
  f->header = as_region(r, json_object_get(r->function, "header"));
  EACH_ITEM (item, json_object_get(r->function, "operands")) {
    Operand operand = {.name = text_of(r, item, "name"), .loc = place_of(r, item)};
    operand.declared = mode_of(r, item, "declared");
    operand.mode = mode_of(r, item, "mode");
    operand.dead_output = flag_of(item, "dead_output");
    operand.value = definition_of(r, item);
    VEC_PUSH(r->arena, f->operands, operand);
  }
  f->hints = claims_of(r, "hints");
  f->budgets = claims_of(r, "budgets");
}

// A function that is called along several paths is written out for each, under one number.
static Function *as_function(EntryReader *entry, const json_t *json) {
  Arena *arena = entry->c->arena;
  Reader r = {entry, {.c = entry->c}, arena, {.arena = arena}, json, {.arena = arena}};
  int64_t number = as_integer(&r, json_object_get(json, "function"), "function", 0, INT_MAX);
  Function *f = map_get(&entry->functions, &number, sizeof number);
  if (f) return f;
  bool is_kernel = same_string(text_of(&r, json, "kind"), function_kind_name(FUNCTION_KERNEL));
  f = r.b.f = new_function(entry->c, is_kernel ? FUNCTION_KERNEL : FUNCTION_PROGRAM,
                           text_of(&r, json, "name"), place_of(&r, json));
  f->stands_in = flag_of(json, "stands_in");
  read_signature(&r, f);
  f->body = r.b.block = as_region(&r, json_object_get(json, is_kernel ? "setup" : "body"));
  if (is_kernel) read_grid(&r, json, append_op(&r.b, OP_GRID, 0, NULL));
  map_put(&entry->functions, &number, sizeof number, f);
  return f;
}

Function *entry_from_json(Compiler *c, const json_t *json, const char **flaw) {
  EntryReader entry = {c, {.arena = c->arena}, {.arena = c->arena}, NULL};
  Function *f = as_function(&entry, json);
  *flaw = entry.flaw;
  return entry.flaw ? NULL : f;
}
