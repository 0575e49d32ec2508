// Translates integer and bool values to isl, each once, on demand.
#include "ir/analysis/affine/terms.h"
#include "ir/analysis/affine/tiles.h"

enum { MAX_BIT_RUNS = 3 }; // of ones in a mask: each takes two divisions

static isl_val *number(Affine *a, int64_t value) { return isl_val_int_from_si(a->ctx, value); }

static isl_val *power_of_two(Affine *a, int64_t exponent) {
  return isl_val_2exp(number(a, exponent));
}

// A constant scalar, or a tile filled with one.
static bool uniform_constant(const Value *value, int64_t *result) {
  while (value->op && value->op->code == OP_BROADCAST) value = op_arg(value->op, 0);
  return known_int(value, result);
}

static isl_pw_aff *floor_divide(Affine *a, isl_pw_aff *x, int64_t divisor) {
  if (divisor == 0) return isl_pw_aff_scale_val(x, number(a, 0));
  if (divisor < 0) x = isl_pw_aff_neg(x);
  return isl_pw_aff_floor(isl_pw_aff_scale_down_val(x, isl_val_abs(number(a, divisor))));
}

static isl_pw_aff *floor_modulo(Affine *a, isl_pw_aff *x, int64_t divisor) {
  if (divisor == 0) return isl_pw_aff_scale_val(x, number(a, 0));
  if (divisor > 0) return isl_pw_aff_mod_val(x, number(a, divisor));
  return isl_pw_aff_neg(isl_pw_aff_mod_val(isl_pw_aff_neg(x), isl_val_neg(number(a, divisor))));
}

// A run of ones from bit `low` up to bit `high` picks x % 2^high - x % 2^low.
static isl_pw_aff *masked(Affine *a, isl_pw_aff *x, int64_t mask) {
  if (mask < 0) {
    isl_pw_aff *cleared = masked(a, isl_pw_aff_copy(x), ~mask);
    return isl_pw_aff_sub(x, cleared);
  }
  uint64_t edges = (uint64_t)mask ^ ((uint64_t)mask << 1);
  if (__builtin_popcountll(edges) > 2 * MAX_BIT_RUNS) return isl_pw_aff_free(x);
  isl_pw_aff *sum = affine_constant(a, 0);
  for (int bit = 1; bit < 64; bit++) {
    if (!(edges >> bit & 1)) continue;
    isl_pw_aff *below = isl_pw_aff_mod_val(isl_pw_aff_copy(x), power_of_two(a, bit));
    sum = mask >> bit & 1 ? isl_pw_aff_sub(sum, below) : isl_pw_aff_add(sum, below);
  }
  isl_pw_aff_free(x);
  return sum;
}

// x | y and x ^ y are the sum, less the common bits once or twice.
static isl_pw_aff *merged(Affine *a, isl_pw_aff *x, int64_t y, int common_times) {
  isl_pw_aff *common = masked(a, isl_pw_aff_copy(x), y);
  return isl_pw_aff_sub(isl_pw_aff_add(x, affine_constant(a, y)),
                        isl_pw_aff_scale_val(common, number(a, common_times)));
}

static isl_pw_aff *by_constant(Affine *a, const Op *op) {
  const Value *left = op_arg(op, 0), *right = op_arg(op, 1);
  bool commutes = op_info(op->code)->rule == RULE_BINARY_BITS;
  int64_t y;
  if (!uniform_constant(right, &y)) {
    if (!commutes || !uniform_constant(left, &y)) return NULL;
    left = right;
  }
  bool shifts = op->code == OP_SHL || op->code == OP_SHR;
  if (shifts && (y < 0 || y >= 63 || y >= 8L * elem_bytes(left->type->elem))) return NULL;
  isl_pw_aff *x = affine_value(a, left);
  switch (op->code) {
  case OP_DIV: return floor_divide(a, x, y);
  case OP_CDIV: return isl_pw_aff_neg(floor_divide(a, isl_pw_aff_neg(x), y));
  case OP_MOD: return floor_modulo(a, x, y);
  case OP_SHL: return isl_pw_aff_scale_val(x, power_of_two(a, y));
  case OP_SHR: return floor_divide(a, x, (int64_t)1 << y);
  case OP_AND: return masked(a, x, y);
  default: return merged(a, x, y, op->code == OP_XOR ? 2 : 1);
  }
}

static isl_pw_aff *product(isl_pw_aff *x, isl_pw_aff *y) {
  if (isl_pw_aff_is_cst(x) == isl_bool_true || isl_pw_aff_is_cst(y) == isl_bool_true)
    return isl_pw_aff_mul(x, y);
  isl_pw_aff_free(x);
  return isl_pw_aff_free(y);
}

static isl_pw_aff *choice(Affine *a, const Value *condition, const Value *x, const Value *y) {
  isl_set *picked = affine_condition(a, condition);
  if (!picked) return NULL;
  isl_set *other = isl_set_complement(isl_set_copy(picked));
  return isl_pw_aff_union_add(isl_pw_aff_intersect_params(affine_value(a, x), picked),
                              isl_pw_aff_intersect_params(affine_value(a, y), other));
}

static isl_pw_aff *device_position(Affine *a, const Op *op) {
  isl_pw_aff *position = affine_constant(a, 0);
  for (int axis = 0; axis < op->args.count; axis++)
    position =
        isl_pw_aff_add(isl_pw_aff_scale_val(position, number(a, a->f->mesh.items[axis].length)),
                       affine_value(a, op_arg(op, axis)));
  return position;
}

// Takes a set over the first argument's coordinates to the result's, if the operation only moves
// elements.
static isl_set *moved(Affine *a, const Op *op, isl_set *set) {
  Position source;
  if (!set || !source_position(a, op, &source)) return isl_set_free(set);
  if (!is_known_position(&source)) set = isl_set_free(set);
  return affine_pull(a, set, source);
}

static isl_pw_aff *moved_value(Affine *a, const Op *op) {
  if (!op->args.count) return NULL;
  const Value *x = op_arg(op, 0);
  if (op->code == OP_BROADCAST && x->type->rank == 0) return affine_value(a, x);
  isl_pw_aff *before = x->type->kind == TYPE_TILE ? affine_value(a, x) : NULL;
  return before ? isl_set_dim_max(moved(a, op, isl_set_from_pw_aff(before)), 0) : NULL;
}

static isl_pw_aff *exact_result(Affine *a, const Value *value) {
  const Op *op = value->op;
#define ARG(index) affine_value(a, op_arg(op, index))
  switch (op->code) {
  case OP_ADD: return isl_pw_aff_add(ARG(0), ARG(1));
  case OP_SUB: return isl_pw_aff_sub(ARG(0), ARG(1));
  case OP_MUL: return product(ARG(0), ARG(1));
  case OP_MIN: return isl_pw_aff_min(ARG(0), ARG(1));
  case OP_MAX: return isl_pw_aff_max(ARG(0), ARG(1));
  case OP_NEG: return isl_pw_aff_neg(ARG(0));
  case OP_ABS: return isl_pw_aff_max(ARG(0), isl_pw_aff_neg(ARG(0)));
  case OP_NOT: return isl_pw_aff_sub(affine_constant(a, -1), ARG(0));
  case OP_CONVERT:
  case OP_BITCAST: return ARG(0);
  case OP_DIV:
  case OP_CDIV:
  case OP_MOD:
  case OP_SHL:
  case OP_SHR:
  case OP_AND:
  case OP_OR:
  case OP_XOR: return by_constant(a, op);
  case OP_SELECT: return choice(a, op_arg(op, 0), op_arg(op, 1), op_arg(op, 2));
  case OP_IF: return choice(a, op_arg(op, 0), branch_result(value, 0), branch_result(value, 1));
  case OP_IOTA: return affine_parameter(affine_coordinate(a, (int)op_int(op, 0)));
  case OP_DEVICE: return device_position(a, op);
  default: return moved_value(a, op);
  }
#undef ARG
}

static isl_pw_aff *wrapped(Affine *a, isl_pw_aff *exact, Elem elem) {
  int64_t lowest = scalar_int(lowest_scalar(elem));
  isl_pw_aff *above = isl_pw_aff_sub(exact, affine_constant(a, lowest));
  above = isl_pw_aff_mod_val(above, power_of_two(a, 8L * elem_bytes(elem)));
  return isl_pw_aff_add(above, affine_constant(a, lowest));
}

static isl_pw_aff *translate_integer(Affine *a, const Value *value) {
  isl_pw_aff *result = exact_result(a, value);
  if (!result) return NULL;
  Wrapping wrapping = wrapping_of(a, value);
  if (wrapping == WRAPS_UNKNOWN) return isl_pw_aff_free(result);
  if (wrapping == WRAPS_MAYBE) result = wrapped(a, result, value->type->elem);
  if (isl_pw_aff_n_piece(result) > 1) result = isl_pw_aff_coalesce(result);
  return tractable_value(result);
}

static isl_set *either(Affine *a, const Value *condition, const Value *x, const Value *y) {
  isl_set *first = isl_set_intersect(affine_condition(a, x), affine_condition(a, condition));
  return isl_set_union(first,
                       isl_set_subtract(affine_condition(a, y), affine_condition(a, condition)));
}

static isl_set *translate_bool(Affine *a, const Value *value) {
  const Op *op = value->op;
#define ARG(index) affine_value(a, op_arg(op, index))
#define HOLDS(index) affine_condition(a, op_arg(op, index))
  switch (op->code) {
  case OP_EQ: return isl_pw_aff_eq_set(ARG(0), ARG(1));
  case OP_XOR:
  case OP_NE: return isl_pw_aff_ne_set(ARG(0), ARG(1));
  case OP_LT: return isl_pw_aff_lt_set(ARG(0), ARG(1));
  case OP_LE: return isl_pw_aff_le_set(ARG(0), ARG(1));
  case OP_GT: return isl_pw_aff_gt_set(ARG(0), ARG(1));
  case OP_GE: return isl_pw_aff_ge_set(ARG(0), ARG(1));
  case OP_CONVERT: return isl_pw_aff_non_zero_set(ARG(0));
  case OP_AND: return isl_set_intersect(HOLDS(0), HOLDS(1));
  case OP_OR: return isl_set_union(HOLDS(0), HOLDS(1));
  case OP_NOT: return isl_set_complement(HOLDS(0));
  case OP_SELECT: return either(a, op_arg(op, 0), op_arg(op, 1), op_arg(op, 2));
  case OP_IF: return either(a, op_arg(op, 0), branch_result(value, 0), branch_result(value, 1));
  default: return op->args.count ? moved(a, op, HOLDS(0)) : NULL;
  }
#undef HOLDS
#undef ARG
}

// In a turn, or for a result of the loop after the last.
static isl_pw_aff *running_value(Affine *a, const Value *value, const Term *term) {
  const Op *loop = term->loop;
  const Value *reached = value->op ? op_arg(loop, 1) : loop->regions[0]->params.items[0];
  isl_pw_aff *back = isl_pw_aff_sub(affine_value(a, op_arg(loop, 0)), affine_value(a, reached));
  isl_pw_aff *turns = isl_pw_aff_neg(floor_divide(a, back, op_int(loop, 0)));
  if (value->op) turns = isl_pw_aff_max(turns, affine_constant(a, 0));
  return isl_pw_aff_add(affine_value(a, term->initial),
                        isl_pw_aff_scale_val(turns, number(a, term->increment)));
}

// NULL for what can never be affine.
static const Term *translated(Affine *a, const Value *value) {
  TypeKind kind = value->type->kind;
  Elem elem = value->type->elem;
  if (is_constant(value) || (kind != TYPE_SCALAR && kind != TYPE_TILE)) return NULL;
  Term *term = &a->terms[value->id];
  if (term->translated) return term;
  term->translated = true;
  if (term->product) {
    term->value = affine_parameter(affine_id(a, term->product));
  } else if (term->loop) {
    term->value = tractable_value(running_value(a, value, term));
  } else if (term->is_variable) {
    term->value = affine_parameter(affine_id(a, value));
    if (elem == ELEM_BOOL) term->condition = isl_pw_aff_pos_set(isl_pw_aff_copy(term->value));
  } else if (value->op && elem == ELEM_BOOL) {
    term->condition = tractable_set(isl_set_coalesce(translate_bool(a, value)));
  } else if (value->op && elem_is_integer(elem)) {
    term->value = translate_integer(a, value);
  }
  return term;
}

isl_pw_aff *affine_value(Affine *a, const Value *value) {
  int64_t known;
  if (known_int(value, &known)) return affine_constant(a, known);
  const Term *term = translated(a, value);
  if (!term) return NULL;
  if (term->value || !term->condition) return isl_pw_aff_copy(term->value);
  return isl_set_indicator_function(isl_set_copy(term->condition));
}

isl_set *affine_condition(Affine *a, const Value *value) {
  int64_t known;
  if (value->type->elem != ELEM_BOOL) return NULL;
  if (known_int(value, &known)) return known ? affine_everywhere(a) : affine_nowhere(a);
  const Term *term = translated(a, value);
  return term ? isl_set_copy(term->condition) : NULL;
}
