// Picks the `require` to suggest. The exact condition on the sizes is often a mouthful, such as
// `M + 7 >= (M + 7) % 8 + N`, where a stricter one, `M == N`, is what the author had in mind.
#include "ir/analysis/safety/prover.h"

#include <inttypes.h>
#include <string.h>

enum { LARGEST_MULTIPLE = 4096 };

static isl_set *all_at_least(Prover *p, const Calls *calls, int64_t bound) {
  isl_set *set = valid_sizes(p, calls);
  const ValueList lists[] = {calls->sizes, calls->products};
  for (int i = 0; i < COUNT_OF(lists); i++)
    VEC_EACH (size, lists[i])
      set = isl_set_intersect(
          set, isl_pw_aff_ge_set(affine_value(p->a, *size), affine_constant(p->a, bound)));
  return set;
}

// A `require` must let only good sizes through, and more than empty arrays. Consumes it.
static bool serves(Prover *p, const Finding *finding, isl_set *condition) {
  isl_set *allowed = isl_set_intersect(condition, valid_sizes(p, &finding->calls));
  bool is_safe = isl_set_is_subset(allowed, finding->good) == isl_bool_true;
  isl_set *filled = unless_empty(isl_set_intersect(allowed, all_at_least(p, &finding->calls, 1)));
  bool is_useful = filled != NULL;
  isl_set_free(filled);
  return is_safe && is_useful;
}

// What the good sizes come to once all have reached a bound: `M % 128 == 0` for the exact
// `M <= 127 || M % 128 == 0`.
static const char *pattern_from(Prover *p, const Finding *finding, int64_t bound) {
  isl_set *pattern =
      isl_set_gist(isl_set_copy(finding->good), all_at_least(p, &finding->calls, bound));
  if (serves(p, finding, isl_set_copy(pattern))) return sizes_text(p, &finding->calls, pattern);
  isl_set_free(pattern);
  return NULL;
}

static const char *equal_sizes(Prover *p, const Finding *finding) {
  ValueList sizes = finding->calls.sizes;
  for (int i = 0; i < sizes.count; i++)
    for (int j = i + 1; j < sizes.count; j++) {
      const Value *x = sizes.items[i], *y = sizes.items[j];
      if (serves(p, finding, isl_pw_aff_eq_set(affine_value(p->a, x), affine_value(p->a, y))))
        return arena_printf(p->arena, "%s == %s", x->name, y->name);
    }
  return NULL;
}

static const char *round_size(Prover *p, const Finding *finding) {
  for (int64_t multiple = 2; multiple <= LARGEST_MULTIPLE; multiple *= 2)
    VEC_EACH (size, finding->calls.sizes) {
      isl_val *divisor = isl_val_int_from_si(p->a->ctx, multiple);
      isl_pw_aff *rest = isl_pw_aff_mod_val(affine_value(p->a, *size), divisor);
      if (serves(p, finding, isl_pw_aff_zero_set(rest)))
        return arena_printf(p->arena, "%s %% %" PRId64 " == 0", (*size)->name, multiple);
    }
  return NULL;
}

const char *natural_require(Prover *p, const Finding *finding) {
  if (!serves(p, finding, isl_set_copy(finding->good))) return NULL;
  const char *pattern = pattern_from(p, finding, INT64_MAX);
  if (!pattern) pattern = pattern_from(p, finding, 1);
  return pattern ? pattern : sizes_text(p, &finding->calls, isl_set_copy(finding->good));
}

const char *suggest_require(Prover *p, const Finding *finding) {
  const char *natural = natural_require(p, finding);
  if (!natural || !strchr(natural, '(')) return natural;
  const char *simple = equal_sizes(p, finding);
  if (!simple) simple = round_size(p, finding);
  return simple ? simple : natural;
}
