// A product of sizes, as in `grid i < B * H`, is not affine, but it is fixed for a whole call. So
// it is one more variable, and what holds for every value of that holds for the real one.
#include "ir/analysis/affine/terms.h"

#include "ir/query.h"

enum { MAX_PRODUCTS = 4, MAX_FACTOR_DEPTH = 4, LARGEST_TRIED_FACTOR = 3 };

static bool is_made_of_sizes(const Affine *a, const Value *value, int depth) {
  if (is_constant(value)) return true;
  VEC_EACH (size, a->f->sizes)
    if (size->value == value) return true;
  const Op *op = value->op;
  if (!op || !depth) return false;
  switch (op->code) {
  case OP_DIV:
  case OP_CDIV:
  case OP_MOD:
    if (!is_constant(op_arg(op, 1))) return false;
    break;
  case OP_MUL:
    if (!is_constant(op_arg(op, 0)) && !is_constant(op_arg(op, 1)))
      return a->terms[value->id].product != NULL;
    break;
  case OP_ADD:
  case OP_SUB:
  case OP_MIN:
  case OP_MAX: break;
  default: return false;
  }
  return is_made_of_sizes(a, op_arg(op, 0), depth - 1) &&
         is_made_of_sizes(a, op_arg(op, 1), depth - 1);
}

static bool is_factor(Affine *a, const Value *value) {
  return !is_constant(value) && is_made_of_sizes(a, value, MAX_FACTOR_DEPTH) &&
         affine_bounds(a, value).low >= 0;
}

static bool has_factors(const Value *product, const Value *x, const Value *y) {
  return same_expression(op_arg(product->op, 0), x) && same_expression(op_arg(product->op, 1), y);
}

void declare_product(Affine *a, const Op *op) {
  const Value *x = op_arg(op, 0), *y = op_arg(op, 1);
  if (!is_factor(a, x) || !is_factor(a, y)) return;
  Term *term = &a->terms[op_result(op)->id];
  VEC_EACH (product, a->products)
    if (has_factors(*product, x, y) || has_factors(*product, y, x)) term->product = *product;
  if (term->product || a->products.count == MAX_PRODUCTS) return;
  term->product = op_result(op);
  VEC_PUSH(a->arena, a->products, op_result(op));
}

isl_set *products_grow(Affine *a, ValueList products) {
  isl_set *all = affine_everywhere(a);
  VEC_EACH (product, products) {
    isl_pw_aff *x = affine_value(a, op_arg((*product)->op, 0));
    isl_pw_aff *y = affine_value(a, op_arg((*product)->op, 1));
    isl_set *empty = isl_set_union(isl_pw_aff_zero_set(isl_pw_aff_copy(x)),
                                   isl_pw_aff_zero_set(isl_pw_aff_copy(y)));
    isl_pw_aff *least = isl_pw_aff_sub(isl_pw_aff_add(x, y), affine_constant(a, 1));
    all = isl_set_intersect(
        all, isl_set_union(empty, isl_pw_aff_ge_set(affine_value(a, *product), least)));
  }
  return all;
}

isl_set *some_true_products(Affine *a, ValueList products) {
  isl_set *all = affine_everywhere(a);
  VEC_EACH (product, products) {
    isl_set *some = affine_nowhere(a);
    for (int x = 1; x <= LARGEST_TRIED_FACTOR; x++) {
      isl_set *fixed =
          isl_pw_aff_eq_set(affine_value(a, op_arg((*product)->op, 0)), affine_constant(a, x));
      isl_pw_aff *result = isl_pw_aff_scale_val(affine_value(a, op_arg((*product)->op, 1)),
                                                isl_val_int_from_si(a->ctx, x));
      some = isl_set_union(
          some, isl_set_intersect(fixed, isl_pw_aff_eq_set(affine_value(a, *product), result)));
    }
    all = isl_set_intersect(all, some);
  }
  return all;
}
