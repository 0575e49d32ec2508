// The context of the affine analysis: its variables, their ranges, and small conveniences over isl.
#include "ir/analysis/affine/terms.h"

#include "ir/query.h"

#include <isl/id.h>
#include <isl/options.h>
#include <isl/space.h>

enum { MAX_PIECES = 64, MAX_DIVISIONS = 6 };

static Value *plain_index(Affine *a, int64_t number) {
  static const Type index_type = {.kind = TYPE_SCALAR, .elem = ELEM_I64};
  Value *value = NEW(a->arena, Value);
  *value = (Value){.type = &index_type, .id = -1, .constant = int_scalar(ELEM_I64, number)};
  return value;
}

static void declare(Affine *a, const Value *value, const Value *from, const Value *to,
                    int64_t step) {
  if (is_constant(value) || elem_is_float(value->type->elem)) return;
  a->terms[value->id] = (Term){.is_variable = true, .from = from, .to = to, .step = step};
}

// A `var` that is stepped along by hand, as a pointer would be.
static void declare_running(Affine *a, const Op *loop, int which) {
  const Value *carried = loop->regions[0]->params.items[1 + which];
  const Op *next = loop->regions[0]->results.items[which]->op;
  if (carried->type->kind != TYPE_SCALAR || carried->type->elem != ELEM_I64 || !next ||
      (next->code != OP_ADD && next->code != OP_SUB))
    return;
  int other = op_arg(next, 0) == carried                           ? 1
              : next->code == OP_ADD && op_arg(next, 1) == carried ? 0
                                                                   : -1;
  int64_t increment;
  if (other < 0 || !known_int(op_arg(next, other), &increment) || increment != (int32_t)increment)
    return;
  Term term = {.loop = loop,
               .initial = op_arg(loop, 2 + which),
               .increment = next->code == OP_SUB ? -increment : increment};
  a->terms[carried->id] = a->terms[loop->results.items[which]->id] = term;
}

static void declare_variables(Op *op, void *context) {
  Affine *a = context;
  if (op->code == OP_MUL) declare_product(a, op);
  if (op->code == OP_FOR)
    declare(a, op->regions[0]->params.items[0], op_arg(op, 0), op_arg(op, 1), op_int(op, 0));
  for (int i = 0; op->code == OP_FOR && i < op->results.count; i++) declare_running(a, op, i);
  if (!op->grid) return;
  VEC_EACH (axis, op->grid->axes) declare(a, axis->index, plain_index(a, 0), axis->length, 1);
}

Affine *open_affine(Arena *arena, const Function *f) {
  Affine *a = NEW(arena, Affine);
  *a = (Affine){.arena = arena, .ctx = isl_ctx_alloc(), .f = f};
  a->terms = NEW_ARRAY(arena, Term, f->value_count);
  isl_options_set_on_error(a->ctx, ISL_ON_ERROR_CONTINUE);
  const Value *zero = plain_index(a, 0);
  VEC_EACH (size, f->sizes) declare(a, size->value, zero, NULL, 1);
  VEC_EACH (param, f->params) declare(a, param->value, NULL, NULL, 1);
  VEC_EACH (axis, f->mesh) declare(a, axis->index, zero, plain_index(a, axis->length), 1);
  walk_ops(f->header, declare_variables, a);
  walk_ops(f->body, declare_variables, a);
  return a;
}

void close_affine(Affine *a) {
  for (Term *term = a->terms; term < a->terms + a->f->value_count; term++) {
    isl_pw_aff_free(term->value);
    isl_set_free(term->condition);
  }
  isl_ctx_free(a->ctx);
}

void affine_allow(Affine *a, unsigned long operations) {
  isl_ctx_reset_error(a->ctx);
  isl_ctx_reset_operations(a->ctx);
  isl_ctx_set_max_operations(a->ctx, operations);
}

static isl_stat has_few_divisions(isl_basic_set *piece, void *unused) {
  (void)unused;
  int divisions = isl_basic_set_dim(piece, isl_dim_div);
  isl_basic_set_free(piece);
  return divisions <= MAX_DIVISIONS ? isl_stat_ok : isl_stat_error;
}

static bool is_tractable(isl_set *set) {
  return set && isl_set_dim(set, isl_dim_param) <= MAX_VARIABLES &&
         isl_set_n_basic_set(set) <= MAX_PIECES &&
         isl_set_foreach_basic_set(set, has_few_divisions, NULL) == isl_stat_ok;
}

isl_set *tractable_set(isl_set *set) { return is_tractable(set) ? set : isl_set_free(set); }

static isl_bool is_tractable_piece(isl_set *domain, isl_aff *piece, void *unused) {
  (void)unused;
  return isl_bool_ok(isl_aff_dim(piece, isl_dim_div) <= MAX_DIVISIONS && is_tractable(domain));
}

isl_pw_aff *tractable_value(isl_pw_aff *value) {
  bool fits = value && isl_pw_aff_n_piece(value) <= MAX_PIECES &&
              isl_pw_aff_every_piece(value, is_tractable_piece, NULL) == isl_bool_true;
  return fits ? value : isl_pw_aff_free(value);
}

bool known_int(const Value *value, int64_t *result) {
  if (!is_constant(value) || elem_is_float(value->type->elem)) return false;
  *result = constant_int(value);
  return value->type->elem != ELEM_U64 || *result >= 0;
}

isl_set *affine_everywhere(Affine *a) {
  return isl_set_universe(isl_space_params_alloc(a->ctx, 0));
}

isl_set *affine_nowhere(Affine *a) { return isl_set_empty(isl_space_params_alloc(a->ctx, 0)); }

isl_pw_aff *affine_constant(Affine *a, int64_t value) {
  return isl_pw_aff_val_on_domain(affine_everywhere(a), isl_val_int_from_si(a->ctx, value));
}

isl_set *affine_between(isl_pw_aff *from, isl_pw_aff *x, isl_pw_aff *to) {
  isl_set *above = isl_pw_aff_le_set(from, isl_pw_aff_copy(x));
  return isl_set_intersect(above, isl_pw_aff_lt_set(x, to));
}

isl_id *affine_id(Affine *a, const Value *variable) {
  return isl_id_alloc(a->ctx, variable->name ? variable->name : "index", (void *)variable);
}

isl_id *affine_coordinate(Affine *a, int axis) {
  char name[] = {'@', (char)('0' + axis), 0};
  return isl_id_alloc(a->ctx, name, NULL);
}

isl_pw_aff *affine_parameter(isl_id *id) {
  if (!id) return NULL;
  isl_set *everywhere = isl_set_universe(isl_space_params_alloc(isl_id_get_ctx(id), 0));
  return isl_pw_aff_param_on_domain_id(everywhere, id);
}

isl_set *affine_rename(isl_set *set, isl_id *from, isl_id *to) {
  int position = isl_set_find_dim_by_id(set, isl_dim_param, from);
  if (!from || !to) set = isl_set_free(set);
  isl_id_free(from);
  if (set && position >= 0) return isl_set_set_dim_id(set, isl_dim_param, position, to);
  isl_id_free(to);
  return set;
}

isl_set *affine_range(Affine *a, const Value *variable) {
  if (is_constant(variable)) return affine_everywhere(a);
  const Term *term = &a->terms[variable->id];
  Elem elem = variable->type->elem;
  isl_pw_aff *x = affine_value(a, variable);
  if (!term->from && elem_bytes(elem) < 8) {
    Interval all = type_bounds(elem);
    return affine_between(affine_constant(a, (int64_t)all.low), x,
                          affine_constant(a, (int64_t)all.high + 1));
  }
  if (!term->from && elem == ELEM_I64) return isl_pw_aff_domain(x);
  if (!term->to) return isl_pw_aff_nonneg_set(x);
  isl_set *range = affine_between(affine_value(a, term->from), x, affine_value(a, term->to));
  if (term->step > 1) {
    isl_pw_aff *gone = isl_pw_aff_sub(affine_value(a, variable), affine_value(a, term->from));
    gone = isl_pw_aff_mod_val(gone, isl_val_int_from_si(a->ctx, term->step));
    range = isl_set_intersect(range, isl_pw_aff_zero_set(gone));
  }
  return isl_set_coalesce(range);
}

bool affine_int(isl_val *number, int64_t *result) {
  bool fits = isl_val_is_int(number) == isl_bool_true && isl_val_cmp_si(number, INT64_MAX) <= 0 &&
              isl_val_cmp_si(number, INT64_MIN) >= 0;
  if (fits) *result = isl_val_get_num_si(number);
  isl_val_free(number);
  return fits;
}

const Value *branch_result(const Value *result, int branch) {
  int position = 0;
  while (result->op->results.items[position] != result) position++;
  return result->op->regions[branch]->results.items[position];
}
