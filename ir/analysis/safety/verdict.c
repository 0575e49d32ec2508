// Decides what a fault amounts to. It is certain when every call with large enough sizes has it,
// whatever its params; it may instead hold for only some sizes. Either way it comes with an
// example.
#include "ir/analysis/safety/prover.h"

#include <isl/id.h>
#include <isl/point.h>
#include <isl/space.h>

enum {
  OPERATIONS_A_QUESTION = 400000,
  PRICE_OF_GIVING_UP = 400, // in questions
  MAX_EXAMPLES = 64,        // to try against the REQUIREs that are not affine
  FAR_BITS = 96,            // a size of 2^96 is past any bound that a kernel can state
};

bool ask(Prover *p) {
  if (isl_ctx_last_error(p->a->ctx) == isl_error_quota) p->questions -= PRICE_OF_GIVING_UP;
  affine_allow(p->a, OPERATIONS_A_QUESTION);
  return --p->questions >= 0;
}

isl_set *union_of_known(isl_set *x, isl_set *y) {
  if (x && x == y) y = isl_set_free(y);
  return x && y ? isl_set_union(x, y) : x ? x : y;
}

isl_set *unless_empty(isl_set *set) {
  return set && isl_set_is_empty(set) == isl_bool_false ? set : isl_set_free(set);
}

static bool is_empty(isl_set *set) {
  bool empty = isl_set_is_empty(set) == isl_bool_true;
  isl_set_free(set);
  return empty;
}

static isl_set *at_least(Prover *p, const Value *variable, isl_val *bound) {
  return isl_pw_aff_ge_set(affine_value(p->a, variable),
                           isl_pw_aff_val_on_domain(affine_everywhere(p->a), bound));
}

// Whether the bad sizes are all those past some point: no good ones are as large as a bad one. A
// size that the REQUIREs let grow without end is taken far out, and not compared.
static bool holds_past_a_bound(Prover *p, const Finding *finding) {
  isl_set *good =
      isl_set_intersect(isl_set_copy(finding->good), products_grow(p->a, finding->calls.products));
  isl_set *bad =
      isl_set_intersect(isl_set_copy(finding->bad), products_grow(p->a, finding->calls.products));
  ValueList bounded = {0};
  VEC_EACH (size, finding->calls.sizes) {
    isl_set *far = at_least(p, *size, isl_val_2exp(isl_val_int_from_si(p->a->ctx, FAR_BITS)));
    if (is_empty(isl_set_intersect(isl_set_copy(finding->calls.valid), isl_set_copy(far)))) {
      VEC_PUSH(p->arena, bounded, *size);
      isl_set_free(far);
      continue;
    }
    good = isl_set_intersect(good, isl_set_copy(far));
    bad = isl_set_project_out_param_id(isl_set_intersect(bad, far), affine_id(p->a, *size));
  }
  VEC_EACH (product, finding->calls.products)
    bad = isl_set_project_out_param_id(bad, affine_id(p->a, *product));
  bad = unless_empty(bad);
  VEC_EACH (size, bounded) {
    isl_id *smaller = index_at(p, *size, MOMENT_SECOND);
    bad = affine_rename(bad, affine_id(p->a, *size), isl_id_copy(smaller));
    good = isl_set_intersect(
        good, isl_pw_aff_ge_set(affine_value(p->a, *size), affine_parameter(smaller)));
  }
  return is_empty(isl_set_intersect(good, bad));
}

static isl_set *prefer(isl_set *set, isl_set *wish) {
  isl_set *both = unless_empty(isl_set_intersect(isl_set_copy(set), wish));
  if (!both) return set;
  isl_set_free(set);
  return both;
}

static isl_space *with_indices(Prover *p, isl_space *space, isl_set *fault, Moment moment) {
  VEC_EACH (scope, p->scopes) {
    if ((*scope)->kind != SCOPE_COUNTED) continue;
    isl_id *id = index_at(p, (*scope)->value, moment);
    if (isl_set_find_dim_by_id(fault, isl_dim_param, id) >= 0)
      space = isl_space_add_param_id(space, isl_id_copy(id));
    isl_id_free(id);
  }
  return space;
}

// Orders the variables: sizes and params, the indices of each moment, then positions.
static isl_set *by_importance(Prover *p, const Calls *calls, isl_set *fault) {
  isl_space *space = isl_set_get_space(calls->valid);
  for (Moment moment = MOMENT_FIRST; moment <= MOMENT_THIRD; moment++)
    space = with_indices(p, space, fault, moment);
  return isl_set_align_params(fault, space);
}

// The first point of a fault: the smallest sizes that are not 0, then the earliest steps.
static isl_set *first_point(Prover *p, const Calls *calls, isl_set *fault) {
  VEC_EACH (size, calls->sizes) fault = prefer(fault, at_least(p, *size, isl_val_one(p->a->ctx)));
  VEC_EACH (param, calls->params)
    fault = prefer(fault, at_least(p, *param, isl_val_zero(p->a->ctx)));
  fault = by_importance(p, calls, fault);
  int count = isl_set_dim(fault, isl_dim_param);
  if (count <= 0) return unless_empty(fault);
  isl_id_list *ids = isl_id_list_alloc(p->a->ctx, count);
  for (int i = 0; i < count; i++)
    ids = isl_id_list_add(ids, isl_set_get_dim_id(fault, isl_dim_param, i));
  isl_multi_id *tuple = isl_multi_id_from_id_list(isl_space_set_alloc(p->a->ctx, 0, count), ids);
  fault = isl_set_unbind_params(fault, isl_multi_id_copy(tuple));
  isl_set *least = isl_set_lexmin(isl_set_copy(fault));
  if (least)
    isl_set_free(fault);
  else
    ask(p);
  isl_set *point = isl_set_from_point(isl_set_sample_point(least ? least : fault));
  return unless_empty(isl_set_bind(point, tuple));
}

int64_t example_value(const Finding *finding, isl_pw_aff *x) {
  isl_set *values =
      isl_set_intersect_params(isl_set_from_pw_aff(x), isl_set_copy(finding->example));
  isl_point *point = isl_set_sample_point(isl_set_project_out_all_params(values));
  int64_t value = 0;
  affine_int(isl_point_get_coordinate_val(point, isl_dim_set, 0), &value);
  isl_point_free(point);
  return value;
}

static bool find_example(Prover *p, Finding *finding, isl_set *fault) {
  fault = isl_set_intersect(fault, some_true_products(p->a, finding->calls.products));
  for (int tries = 0; tries < MAX_EXAMPLES && ask(p); tries++) {
    finding->example = first_point(p, &finding->calls, isl_set_copy(fault));
    if (!finding->example || example_is_a_valid_call(p, finding)) break;
    fault = isl_set_subtract(fault, only_arguments(p, finding->example, true));
    finding->example = NULL;
  }
  isl_set_free(fault);
  return finding->example != NULL;
}

Finding judge(Prover *p, isl_set *fault) {
  fault = unless_empty(fault);
  if (!fault) return (Finding){0};
  Finding finding = {.calls = calls_around(p, fault)};
  isl_set *valid = finding.calls.valid;
  fault = unless_empty(isl_set_intersect(isl_set_copy(valid), fault));
  if (!fault) {
    free_finding(&finding);
    return finding;
  }
  isl_set *calls = only_arguments(p, isl_set_copy(fault), true);
  finding.good = only_arguments(p, isl_set_subtract(isl_set_copy(valid), calls), false);
  isl_set *sizes = valid_sizes(p, &finding.calls);
  finding.bad = unless_empty(isl_set_coalesce(isl_set_subtract(sizes, isl_set_copy(finding.good))));
  fault = isl_set_intersect(fault, isl_set_copy(finding.bad));
  if (fault) {
    bool always = is_empty(isl_set_copy(finding.good)) || holds_past_a_bound(p, &finding);
    finding.certainty = always ? FAULT_CERTAIN : FAULT_SOME_SIZES;
  }
  if (!fault || !find_example(p, &finding, fault)) free_finding(&finding);
  return finding;
}

void free_finding(Finding *finding) {
  isl_set_free(finding->calls.valid);
  isl_set_free(finding->good);
  isl_set_free(finding->bad);
  isl_set_free(finding->example);
  *finding = (Finding){0};
}
