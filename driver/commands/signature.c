// `pkc signature`: describes each entry's C function, for programs that call built kernels. A
// dimension is a number, the name of a size, or `[OPERATION, arguments...]` as the IR names them.
#include "driver/commands/commands.h"
#include "driver/session/pipeline.h"
#include "ir/analysis/cost/json.h"
#include "ir/support/json.h"

// Past this many operations a dimension is null, since shared parts are written out each time.
enum { MAX_EXPRESSION_OPERATIONS = 4096 };

// NULL for what is more than integer arithmetic and comparisons on the sizes.
static json_t *expression_json(const Function *f, const Value *value, int *room) {
  if (is_constant(value)) return number_json(value->constant);
  VEC_EACH (size, f->sizes)
    if (size->value == value) return json_string(size->name);
  Elem elem = value->type->elem;
  const Op *op = value->op;
  if (!op || op->regions[0] || (elem != ELEM_I64 && elem != ELEM_BOOL) || (*room)-- <= 0)
    return NULL;
  json_t *list = json_pack("[s]", op_info(op->code)->name);
  VEC_EACH (argument, op->args) {
    if (json_array_append_new(list, expression_json(f, *argument, room)) == 0) continue;
    json_decref(list);
    return NULL;
  }
  return list;
}

static json_t *operand_json(const Function *f, const Operand *operand) {
  const Type *type = operand->value->type;
  json_t *dims = json_array();
  for (int axis = 0; axis < type->rank; axis++) {
    int room = MAX_EXPRESSION_OPERATIONS;
    json_t *length = expression_json(f, operand->value->dims[axis], &room);
    json_array_append_new(dims, length ? length : json_null());
  }
  return json_pack("{ss ss ss so sb sb}", "name", operand->name, "mode",
                   mode_name(operand->declared), "type", elem_name(type->elem), "dims", dims,
                   "read", (operand->mode & MODE_IN) != 0, "written",
                   (operand->mode & MODE_OUT) != 0);
}

static json_t *entry_json(const Function *f) {
  json_t *sizes = json_array(), *settings = json_object(), *params = json_array();
  json_t *mesh = json_array(), *operands = json_array();
  VEC_EACH (size, f->sizes) {
    json_t *fixed = is_constant(size->value) ? json_integer(constant_int(size->value)) : NULL;
    json_array_append_new(sizes, json_pack("{ss sb so?}", "name", size->name, "static",
                                           size->is_static, "value", fixed));
  }
  VEC_EACH (setting, f->settings)
    json_object_set_new(settings, setting->name,
                        setting->kind == SETTING_TYPE ? json_string(elem_name(setting->value.elem))
                                                      : number_json(setting->value));
  VEC_EACH (param, f->params) {
    json_t *fallback = param->fallback ? number_json(param->fallback->constant) : NULL;
    json_array_append_new(params,
                          json_pack("{ss ss so?}", "name", param->name, "type",
                                    elem_name(param->value->type->elem), "default", fallback));
  }
  VEC_EACH (axis, f->mesh)
    json_array_append_new(mesh, json_pack("{ss sI sb}", "name", axis->name, "length",
                                          (json_int_t)axis->length, "core", axis->is_core));
  VEC_EACH (operand, f->operands) json_array_append_new(operands, operand_json(f, operand));
  return json_pack("{so so so so so}", "sizes", sizes, "settings", settings, "params", params,
                   "mesh", mesh, "operands", operands);
}

// What the syntax alone tells: a caller needs it to name its inputs before it can give their
// shapes.
static json_t *declarations_json(const Module *module, const char *entry) {
  static const char *const roles[] = {
      [ROLE_SIZE] = "size", [ROLE_SETTING] = "setting", [ROLE_PARAM] = "param",
      [ROLE_IN] = "in",     [ROLE_OUT] = "out",         [ROLE_INOUT] = "inout"};
  json_t *declared = json_object();
  StringList names = header_names(module, entry);
  VEC_EACH (name, names)
    json_object_set_new(declared, *name, json_string(roles[role_of_name(module, entry, *name)]));
  return declared;
}

void signature_command(Session *s) {
  s->skips_proofs = true;
  if (!open_session(s)) return;
  Arena *arena = s->c->arena;
  json_t *entries = json_array(), *files = json_array();
  VEC_EACH (name, s->entries) {
    Request request;
    Entry entry;
    if (!new_request(s, *name, &request)) continue;
    request.checking = !s->options->shapes.count;
    json_t *call = compile_request(s, &request, &entry) ? entry_json(entry.f) : NULL;
    json_array_append_new(entries, json_pack("{ss so so?}", "name", *name, "declares",
                                             declarations_json(s->module, *name), "call", call));
  }
  StringList paths = module_files(s->module);
  VEC_EACH (path, paths) json_array_append_new(files, json_text(arena, *path));
  print_json(&s->result, json_pack("{si so so}", "format", 1, "files", files, "entries", entries));
}
