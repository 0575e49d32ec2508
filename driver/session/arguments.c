#include "driver/session/arguments.h"

#include "driver/cli/numbers.h"
#include "driver/session/inputs.h"
#include "ir/eval/bindings.h"

#include <inttypes.h>
#include <string.h>

// The lengths of a mesh's device axes, which stand in front of each array's own.
static IntList device_axes(Arena *arena, const Function *f) {
  IntList lengths = {0};
  VEC_EACH (axis, f->mesh)
    if (!axis->is_core) VEC_PUSH(arena, lengths, axis->length);
  return lengths;
}

static bool bind_sizes(Session *s, Entry *entry) {
  VEC_EACH (given, s->options->at) {
    int index = find_size(entry->f, given->name);
    if (index < 0) continue;
    Given *size = &entry->arguments.sizes[index];
    int64_t value = 0;
    parse_count(given->value, &value);
    if (size->known && scalar_int(size->value) != value) {
      report_error(s->c->diagnostics, CODE_USAGE, entry->f->sizes.items[index].loc,
                   "`--at %s=%s`: that size is fixed at %" PRId64, given->name, given->value,
                   scalar_int(size->value));
      return false;
    }
    *size = (Given){true, int_scalar(ELEM_I64, value)};
  }
  return true;
}

static bool bind_params(Session *s, Entry *entry) {
  for (int i = 0; i < entry->f->params.count; i++) {
    const Param *param = &entry->f->params.items[i];
    const char *text = assigned_value(s->options->values, param->name);
    Given *given = &entry->arguments.params[i];
    Elem elem = param->value->type->elem;
    given->known = text && parse_scalar(text, elem, &given->value);
    if (!text || given->known) continue;
    Diagnostic *error =
        report_error(s->c->diagnostics, CODE_USAGE, param->loc,
                     "`%s=%s`: that is no value of type %s", param->name, text, elem_name(elem));
    if (elem == ELEM_BOOL) add_help(error, "write `true` or `false`");
    return false;
  }
  return true;
}

// A name that the header declares may still be absent, under an `if` that does not hold.
static bool check_values_are_used(Session *s, const Function *f) {
  if (s->entries.count > 1 || s->options->skip_unknown) return true;
  StringList names = {0};
  VEC_EACH (given, s->options->values)
    if (find_param(f, given->name) < 0) VEC_PUSH(s->c->arena, names, given->name);
  VEC_EACH (name, s->options->keep) VEC_PUSH(s->c->arena, names, *name);
  VEC_EACH (name, names) {
    if (find_operand(f, *name) >= 0) continue;
    Diagnostic *error = report_error(s->c->diagnostics, CODE_USAGE, f->loc,
                                     "`%s` has no operand `%s`", f->name, *name);
    if (s->module) add_help(error, "it exists only when the condition after its `if` holds");
    return false;
  }
  return true;
}

// Only an `inout` takes IN.npy:OUT.npy. For an `out` that would quietly make a file of that name.
static bool check_file_pairs(Session *s, const Function *f) {
  VEC_EACH (operand, f->operands) {
    const char *value = assigned_value(s->options->values, operand->name);
    if (!value || operand->declared == MODE_INOUT || !strstr(value, ".npy:")) continue;
    report_error(s->c->diagnostics, CODE_USAGE, operand->loc,
                 "`%s=%s`: an `%s` takes one file, and only an `inout` takes two", operand->name,
                 value, mode_name(operand->declared));
    return false;
  }
  return true;
}

static void set_tensor(Entry *entry, int operand, Tensor tensor) {
  Array *array = &entry->arguments.operands[operand];
  entry->tensors[operand] = tensor;
  array->data = tensor.data;
  for (int axis = 0; axis < array->rank; axis++)
    array->dims[axis] = tensor.dims.items[tensor.dims.count - array->rank + axis];
}

// A size is read off the first dimension that is declared as exactly that size.
static void read_sizes_off(Entry *entry, int operand) {
  const Array *array = &entry->arguments.operands[operand];
  Value **dims = entry->f->operands.items[operand].value->dims;
  for (int axis = 0; axis < array->rank; axis++)
    for (int i = 0; i < entry->f->sizes.count; i++)
      if (!entry->arguments.sizes[i].known && entry->f->sizes.items[i].value == dims[axis])
        entry->arguments.sizes[i] = (Given){true, int_scalar(ELEM_I64, array->dims[axis])};
}

static bool bind_input(Session *s, Entry *entry, int index) {
  Arena *arena = s->c->arena;
  const Operand *operand = &entry->f->operands.items[index];
  const char *path = operand_files(s, operand->name, operand->declared).in;
  const Tensor *tensor = path ? load_input(s, path) : NULL;
  if (!tensor) return !path;
  const Type *type = operand->value->type;
  int rank = type->rank + device_axes(arena, entry->f).count;
  if (tensor->dims.count != rank) {
    report_error(s->c->diagnostics, CODE_INPUT, operand->loc,
                 "`%s` holds %s, but `%s` needs an array of rank %d", path,
                 tensor_type_name(arena, tensor), operand->name, rank);
    return false;
  }
  if (tensor->elem != type->elem && !s->options->cast) {
    Diagnostic *error =
        report_error(s->c->diagnostics, CODE_INPUT, operand->loc, "`%s` holds %s, but `%s` is %s",
                     path, elem_name(tensor->elem), operand->name, elem_name(type->elem));
    add_help(error, "pass --cast to convert it");
    return false;
  }
  set_tensor(entry, index,
             tensor->elem == type->elem ? *tensor : convert_tensor(arena, tensor, type->elem));
  read_sizes_off(entry, index);
  return true;
}

// The type and shape that the sizes give an operand. False when one of them has no value.
static bool declared_tensor(Bindings *bindings, const Operand *operand, Tensor *tensor) {
  const Type *type = operand->value->type;
  *tensor = (Tensor){type->elem, device_axes(bindings->arena, bindings->f), NULL};
  int64_t dims[MAX_RANK];
  if (!evaluate_dims(bindings, operand->value, dims)) return false;
  for (int axis = 0; axis < type->rank; axis++) VEC_PUSH(bindings->arena, tensor->dims, dims[axis]);
  return true;
}

static const char *known_sizes(Arena *arena, const Entry *entry) {
  Text text = {.arena = arena};
  for (int i = 0; i < entry->f->sizes.count; i++)
    if (entry->arguments.sizes[i].known)
      text_printf(&text, "%s%s=%" PRId64, text.length ? ", " : "", entry->f->sizes.items[i].name,
                  scalar_int(entry->arguments.sizes[i].value));
  return text_string(&text);
}

static bool check_arguments(Session *s, const Entry *entry) {
  Arena *arena = s->c->arena;
  Bindings bindings = new_bindings(arena, entry->f, &entry->arguments);
  for (int i = 0; i < entry->f->operands.count; i++) {
    const Operand *operand = &entry->f->operands.items[i];
    Tensor wanted, *given = &entry->tensors[i];
    if (!given->data || !declared_tensor(&bindings, operand, &wanted)) continue;
    if (!memcmp(given->dims.items, wanted.dims.items, sizeof(int64_t) * (size_t)wanted.dims.count))
      continue;
    Diagnostic *error = report_error(
        s->c->diagnostics, CODE_INPUT, operand->loc, "`%s` holds %s, but `%s` must be %s",
        operand_files(s, operand->name, operand->declared).in, tensor_type_name(arena, given),
        operand->name, tensor_type_name(arena, &wanted));
    const char *sizes = known_sizes(arena, entry);
    if (*sizes) add_note(error, NO_LOC, "the sizes are %s", sizes);
    return false;
  }
  return check_header(s->c, &bindings);
}

bool bind_arguments(Session *s, Entry *entry) {
  entry->arguments = new_arguments(s->c->arena, entry->f);
  entry->tensors = NEW_ARRAY(s->c->arena, Tensor, entry->f->operands.count);
  if (!check_values_are_used(s, entry->f) || !check_file_pairs(s, entry->f) ||
      !bind_sizes(s, entry) || !bind_params(s, entry))
    return false;
  bool sound = true;
  for (int i = 0; i < entry->f->operands.count; i++) sound &= bind_input(s, entry, i);
  return sound && check_arguments(s, entry);
}

bool require_sizes(Session *s, const Entry *entry) {
  bool all_known = true;
  const char *option = s->options->command == COMMAND_RUN ? "-D" : "--at";
  for (int i = 0; i < entry->f->sizes.count; i++) {
    if (entry->arguments.sizes[i].known) continue;
    const Size *size = &entry->f->sizes.items[i];
    Diagnostic *error =
        report_error(s->c->diagnostics, CODE_SIZE_NEEDED, size->loc,
                     "the size `%s` of `%s` has no value", size->name, entry->f->name);
    add_help(error, "give it one, as with `%s %s=1024`", option, size->name);
    all_known = false;
  }
  return all_known;
}

static bool complete_params(Session *s, Entry *entry) {
  bool complete = true;
  for (int i = 0; i < entry->f->params.count; i++) {
    const Param *param = &entry->f->params.items[i];
    Given *given = &entry->arguments.params[i];
    Elem elem = param->value->type->elem;
    if (given->known) continue;
    if (param->fallback) {
      *given = (Given){true, param->fallback->constant};
    } else if (s->options->command == COMMAND_RUN) {
      Diagnostic *error = report_error(s->c->diagnostics, CODE_INPUT, param->loc,
                                       "the param `%s` has no value and no default", param->name);
      add_help(error, "give it one: `%s=VALUE`", param->name);
      complete = false;
    } else {
      *given = (Given){true, elem_is_float(elem) ? float_scalar(elem, 0.5) : int_scalar(elem, 1)};
      report_note(s->c->diagnostics, CODE_INPUT, param->loc,
                  "the param `%s` is not named, so it is taken as %s", param->name,
                  scalar_text(s->c->arena, given->value));
    }
  }
  return complete;
}

static bool require_inputs(Session *s, const Entry *entry) {
  if (s->options->command != COMMAND_RUN || s->options->random) return true;
  bool complete = true;
  for (int i = 0; i < entry->f->operands.count; i++) {
    const Operand *operand = &entry->f->operands.items[i];
    if (!(operand->mode & MODE_IN) || entry->tensors[i].data) continue;
    report_unnamed_input(s, operand->loc, operand->name);
    complete = false;
  }
  return complete;
}

void report_unnamed_input(Session *s, Loc loc, const char *name) {
  Diagnostic *error =
      report_error(s->c->diagnostics, CODE_INPUT, loc, "no file is given for the input `%s`", name);
  add_help(error, "name one, as in `%s=%s.npy`, or have it made up with `--random 1`", name, name);
}

static bool complete_operand(Session *s, Entry *entry, Bindings *bindings, int index,
                             Arena *arena) {
  const Operand *operand = &entry->f->operands.items[index];
  Tensor tensor = entry->tensors[index];
  if (!tensor.data && (!declared_tensor(bindings, operand, &tensor) || bindings->overflowed ||
                       tensor_bytes(&tensor) == INT64_MAX)) {
    report_error(s->c->diagnostics, CODE_LIMIT, operand->loc,
                 "at these sizes `%s` would take more than 2^63 bytes", operand->name);
    return false;
  }
  if (!tensor.data && (operand->mode & MODE_IN))
    tensor = *make_up_input(s, entry->f, index, &tensor);
  if (operand->mode == MODE_INOUT) entry->first_contents[index] = tensor.data;
  if (operand->mode & MODE_OUT) allocate_tensor(arena, &tensor);
  set_tensor(entry, index, tensor);
  return true;
}

bool complete_arguments(Session *s, Entry *entry, Arena *arena) {
  bool has_params = complete_params(s, entry);
  if (!require_inputs(s, entry) || !has_params || !require_sizes(s, entry) ||
      !check_arguments(s, entry))
    return false;
  Bindings bindings = new_bindings(s->c->arena, entry->f, &entry->arguments);
  entry->first_contents = NEW_ARRAY(s->c->arena, const void *, entry->f->operands.count);
  for (int i = 0; i < entry->f->operands.count; i++)
    if (entry->f->operands.items[i].mode && !complete_operand(s, entry, &bindings, i, arena))
      return false;
  restore_inouts(entry);
  return true;
}

void restore_inouts(const Entry *entry) {
  for (int i = 0; i < entry->f->operands.count; i++) {
    const Tensor *tensor = &entry->tensors[i];
    if (entry->first_contents[i])
      memcpy(tensor->data, entry->first_contents[i], (size_t)tensor_bytes(tensor));
  }
}
