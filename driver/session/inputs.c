#include "driver/session/inputs.h"

#include "driver/cli/numbers.h"
#include "driver/data/npy.h"
#include "driver/data/values.h"
#include "ir/calls.h"
#include "ir/query.h"

#include <string.h>

OperandFiles operand_files(Session *s, const char *name, Mode declared) {
  const char *value = assigned_value(s->options->values, name);
  if (!value || declared == MODE_IN) return (OperandFiles){.in = value};
  if (declared == MODE_OUT) return (OperandFiles){.out = value};
  // A path may hold colons of its own.
  const char *colon = strstr(value, ".npy:");
  colon = colon ? colon + strlen(".npy") : strchr(value, ':');
  if (!colon) return (OperandFiles){.in = value};
  const char *in = arena_string(s->c->arena, value, (size_t)(colon - value));
  return (OperandFiles){*in ? in : NULL, colon[1] ? colon + 1 : NULL};
}

const Tensor *load_input(Session *s, const char *path) {
  const char *key = arena_printf(s->c->arena, "file %s", path);
  Tensor *tensor = map_get_string(s->tensors, key);
  if (tensor) return tensor;
  tensor = NEW(s->c->arena, Tensor);
  if (!read_npy(s->c, path, tensor)) return NULL;
  map_put_string(s->tensors, key, tensor);
  return tensor;
}

const Tensor *make_up_input(Session *s, const Function *f, int operand, const Tensor *shape) {
  Arena *arena = s->tensors->arena; // it outlives a trial
  const char *name = f->operands.items[operand].name;
  bool zeros = operand_in_space(f, operand, SPACE_SMEM) != NULL; // a table
  const char *key = arena_printf(arena, "%s %s %s", zeros ? "zeros" : "random", name,
                                 tensor_type_name(arena, shape));
  Tensor *tensor = map_get_string(s->tensors, key);
  if (tensor) return tensor;
  tensor = NEW(arena, Tensor);
  tensor->elem = shape->elem;
  VEC_EACH (length, shape->dims) VEC_PUSH(arena, tensor->dims, *length);
  allocate_tensor(arena, tensor);
  if (!zeros) fill_randomly(tensor, s->options->seed, name);
  map_put_string(s->tensors, key, tensor);
  return tensor;
}

// Reads `f32[8, 128]`.
static bool parse_shape(Arena *arena, const char *text, InputShape *shape) {
  size_t length = strcspn(text, "[");
  shape->elem = elem_named(arena_string(arena, text, length));
  if (shape->elem > ELEM_F64 || !text[length]) return false;
  if (same_string(text + length, "[]")) return true;
  for (text += length; *text == '[' || *text == ','; text += length) {
    text += 1 + strspn(text + 1, " ");
    length = strcspn(text, ",]");
    int64_t dimension = 0;
    if (!parse_count(arena_string(arena, text, length), &dimension)) return false;
    VEC_PUSH(arena, shape->dims, dimension);
  }
  return same_string(text, "]");
}

static Mode input_mode(const Session *s, const char *entry, const char *name) {
  Role role = role_of_name(s->module, entry, name);
  return role == ROLE_IN ? MODE_IN : role == ROLE_INOUT ? MODE_INOUT : MODE_NONE;
}

bool find_input_shapes(Session *s, const char *entry, InputShapeList *shapes) {
  Arena *arena = s->c->arena;
  bool sound = true;
  VEC_EACH (given, s->options->values) {
    Mode mode = input_mode(s, entry, given->name);
    const char *path = mode ? operand_files(s, given->name, mode).in : NULL;
    const Tensor *tensor = path ? load_input(s, path) : NULL;
    if (path && !tensor) sound = false;
    if (tensor)
      VEC_PUSH(arena, *shapes, (InputShape){given->name, path, tensor->elem, tensor->dims});
  }
  VEC_EACH (given, s->options->shapes) {
    InputShape shape = {.name = given->name};
    if (!parse_shape(arena, given->value, &shape)) {
      report_error(s->c->diagnostics, CODE_USAGE, NO_LOC,
                   "`--shape %s=%s`: expected a type such as f32[8,128]", given->name,
                   given->value);
      return false;
    }
    if (is_position(given->name)) shape.name = NULL;
    if (!shape.name || input_mode(s, entry, shape.name)) VEC_PUSH(arena, *shapes, shape);
  }
  return sound;
}
