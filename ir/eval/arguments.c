// Sets up the arguments of an entry.
#include "ir/eval/arguments.h"

Arguments new_arguments(Arena *arena, const Function *f) {
  Arguments arguments = {NEW_ARRAY(arena, Given, f->sizes.count),
                         NEW_ARRAY(arena, Given, f->params.count),
                         NEW_ARRAY(arena, Array, f->operands.count)};
  for (int i = 0; i < f->sizes.count; i++) {
    const Value *size = f->sizes.items[i].value;
    if (is_constant(size)) arguments.sizes[i] = (Given){true, size->constant};
  }
  for (int i = 0; i < f->operands.count; i++) {
    const Type *type = f->operands.items[i].value->type;
    Array *array = &arguments.operands[i];
    *array = (Array){.elem = type->elem, .rank = type->rank};
    for (int axis = 0; axis < type->rank; axis++) array->dims[axis] = type->dims[axis];
  }
  return arguments;
}

int64_t array_elements(const Array *array) { return saturated_product(array->rank, array->dims); }

int64_t array_bytes(const Array *array) {
  return saturated_product(2, (int64_t[]){array_elements(array), elem_bytes(array->elem)});
}
