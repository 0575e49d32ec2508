// The type rules of the loop level's own operations.
#include "ir/machine_rules.h"

static int64_t lanes(const Type *type) { return type->kind == TYPE_VECTOR ? type->dims[0] : 1; }
static int64_t bytes(const Type *type) { return lanes(type) * elem_bytes(type->elem); }
static bool is_vector(const Type *type) { return type->kind == TYPE_VECTOR; }
static bool is_wide_float(const Type *t) { return t->elem == ELEM_F32 || t->elem == ELEM_F64; }
static bool is_power_of_two(int64_t n) { return n > 0 && (n & (n - 1)) == 0; }

static bool is_scalar(const Type *type, Elem elem) {
  return type->kind == TYPE_SCALAR && type->elem == elem;
}

static const Type *arg(const Op *op, int index) { return op_arg(op, index)->type; }
static const Type *result(const Op *op) { return op_result(op)->type; }

static bool has_counts(const Op *op, int args, int results) {
  return op->args.count == args && op->results.count == results;
}

static bool gives_pointer(const Op *op, int args) {
  return has_counts(op, args, 1) && is_scalar(result(op), ELEM_POINTER);
}

// A pointer, the rest of `args` arguments, and perhaps a mask for the lanes that are moved.
static bool is_access(const Op *op, int args, int results) {
  if (!has_counts(op, args, results) && !has_counts(op, args + 1, results)) return false;
  if (!is_scalar(arg(op, 0), ELEM_POINTER)) return false;
  if (op->args.count == args) return true;
  const Type *mask = arg(op, args), *moved = results ? result(op) : arg(op, 1);
  return mask->elem == ELEM_BOOL && lanes(mask) == lanes(moved);
}

static bool is_sound_memory_op(const Op *op) {
  switch (op->code) {
  case OP_OFFSET:
    return gives_pointer(op, 2) && arg(op, 0) == result(op) && is_scalar(arg(op, 1), ELEM_I64);
  case OP_READ: return is_access(op, 1, 1);
  case OP_WRITE: return is_access(op, 2, 0);
  case OP_STREAM: return op->args.count == 2 && is_access(op, 2, 0) && is_vector(arg(op, 1));
  case OP_FENCE: return has_counts(op, 0, 0);
  case OP_READ_LANES:
    return is_access(op, 2, 1) && is_vector(arg(op, 1)) && same_shape(arg(op, 1), result(op)) &&
           (arg(op, 1)->elem == ELEM_I32 || arg(op, 1)->elem == ELEM_I64);
  case OP_PREFETCH:
    return has_counts(op, 1, 0) && is_scalar(arg(op, 0), ELEM_POINTER) && op->ints.count == 2 &&
           op_int(op, 0) >= 1 && op_int(op, 0) <= 3;
  case OP_STACK: return gives_pointer(op, 0) && op->ints.count == 1 && op_int(op, 0) >= 0;
  case OP_DATA:
    return gives_pointer(op, 0) && op->ints.count >= 1 && is_power_of_two(op_int(op, 0)) &&
           op_int(op, 0) <= 8;
  default: return gives_pointer(op, 0) && op->text; // STRING
  }
}

static bool is_sound_shuffle(const Op *op) {
  if (!has_counts(op, 2, 1) || !is_vector(arg(op, 0)) || arg(op, 0) != arg(op, 1)) return false;
  VEC_EACH (pick, op->ints) {
    if (*pick < 0 || *pick >= 2 * lanes(arg(op, 0))) return false;
  }
  return is_vector(result(op)) && result(op)->elem == arg(op, 0)->elem &&
         lanes(result(op)) == op->ints.count;
}

static bool is_sound_lane_op(const Op *op) {
  switch (op->code) {
  case OP_SPLAT:
    return has_counts(op, 1, 1) && is_vector(result(op)) && is_scalar(arg(op, 0), result(op)->elem);
  case OP_LANES:
    return has_counts(op, 0, 1) && is_vector(result(op)) && lanes(result(op)) == op->ints.count &&
           result(op)->elem != ELEM_POINTER;
  case OP_SHUFFLE: return is_sound_shuffle(op);
  case OP_PERMUTE:
    return has_counts(op, 2, 1) && is_vector(arg(op, 0)) && is_power_of_two(lanes(arg(op, 0))) &&
           elem_is_integer(arg(op, 1)->elem) && same_shape(arg(op, 1), result(op)) &&
           result(op)->elem == arg(op, 0)->elem;
  case OP_GET_LANE:
    return has_counts(op, 2, 1) && is_vector(arg(op, 0)) && is_scalar(arg(op, 1), ELEM_I64) &&
           is_scalar(result(op), arg(op, 0)->elem);
  case OP_SET_LANE:
    return has_counts(op, 3, 1) && is_vector(arg(op, 0)) && is_scalar(arg(op, 1), ELEM_I64) &&
           is_scalar(arg(op, 2), arg(op, 0)->elem) && result(op) == arg(op, 0);
  case OP_ANY_LANE:
    return has_counts(op, 1, 1) && is_vector(arg(op, 0)) && arg(op, 0)->elem == ELEM_BOOL &&
           is_scalar(result(op), ELEM_BOOL);
  default: // REINTERPRET
    return has_counts(op, 1, 1) && bytes(arg(op, 0)) == bytes(result(op)) &&
           arg(op, 0)->elem != ELEM_BOOL && result(op)->elem != ELEM_BOOL;
  }
}

static bool has_one_type(const Op *op, int args) {
  if (!has_counts(op, args, 1)) return false;
  for (int i = 0; i < args; i++)
    if (arg(op, i) != result(op)) return false;
  return true;
}

static bool is_sound_lane_dot(const Op *op) {
  if (!has_counts(op, 3, 1) || arg(op, 0) != result(op)) return false;
  if (bytes(arg(op, 1)) != bytes(result(op)) || bytes(arg(op, 2)) != bytes(result(op)))
    return false;
  Elem sums = result(op)->elem, a = arg(op, 1)->elem, b = arg(op, 2)->elem;
  if (sums == ELEM_F32) return a == ELEM_BF16 && b == ELEM_BF16;
  return sums == ELEM_I32 && ((a == ELEM_I16 && b == ELEM_I16) || (a == ELEM_U8 && b == ELEM_I8));
}

static bool is_sound_arithmetic(const Op *op) {
  switch (op->code) {
  case OP_FMA: return has_one_type(op, 3) && is_wide_float(result(op));
  case OP_QUOTIENT: return has_one_type(op, 2) && elem_is_integer(result(op)->elem);
  case OP_REMAINDER:
    return has_one_type(op, 2) && (elem_is_integer(result(op)->elem) || is_wide_float(result(op)));
  case OP_TRUNCATE:
    return has_counts(op, 1, 1) && is_wide_float(arg(op, 0)) && elem_is_integer(result(op)->elem) &&
           same_shape(arg(op, 0), result(op));
  case OP_LANE_DOT: return is_sound_lane_dot(op);
  default: // SCALE, EXPONENT and MANTISSA
    return has_one_type(op, op->code == OP_SCALE ? 2 : 1) && is_vector(result(op)) &&
           is_wide_float(result(op));
  }
}

static bool is_sound_return(const Function *f, const Op *op) {
  const ValueList *results = &f->body->results;
  if (!has_counts(op, 1 + results->count, 0) || !is_scalar(arg(op, 0), ELEM_BOOL)) return false;
  for (int i = 0; i < results->count; i++)
    if (arg(op, 1 + i) != results->items[i]->type) return false;
  return true;
}

static bool is_sound_control(const Function *f, const Op *op) {
  switch (op->code) {
  case OP_INVOKE: return op->text && op->results.count <= 1;
  case OP_ADDRESS: return op->text && gives_pointer(op, 0);
  case OP_RETURN_IF: return is_sound_return(f, op);
  default: return has_one_type(op, 1) && is_scalar(result(op), ELEM_BOOL); // RARELY
  }
}

static bool fit_registers(const ValueList *values) {
  VEC_EACH (value, *values) {
    if ((*value)->type->kind != TYPE_SCALAR && !is_vector((*value)->type)) return false;
  }
  return true;
}

const char *machine_op_fault(const Function *f, const Op *op) {
  if (f->kind != FUNCTION_MACHINE) return "it belongs to the loop level";
  if (!fit_registers(&op->args) || !fit_registers(&op->results))
    return "it takes and gives only scalars and vectors";
  // The groups are those of machine_ops.def.
  bool sound = op->code < OP_SPLAT    ? is_sound_memory_op(op)
               : op->code < OP_FMA    ? is_sound_lane_op(op)
               : op->code < OP_INVOKE ? is_sound_arithmetic(op)
                                      : is_sound_control(f, op);
  return sound ? NULL : "its arguments, results or attributes do not fit it";
}
