// A sum over n nested affine ranges is a polynomial of degree n in the outer variable, so its first
// n + 1 values give the total, by Newton's forward differences.
#include "ir/analysis/cost/sums.h"

enum { MAX_DEGREE = 64 };

// The variables of the enclosing sums; all others are 0.
typedef struct Point {
  int level;
  Wide value;
  const struct Point *outer;
} Point;

bool sum_is_open(const Domain *d, const Sum *sum, int level) {
  for (; sum; sum = sum->inner)
    for (int i = 0; i < sum->count.term_count && sum->count.levels[i] <= level; i++)
      if (!is_single(d, sum->count.levels[i])) return true;
  return false;
}

bool pin_sum(Domain *d, const Sum *sum) {
  for (; sum; sum = sum->inner) {
    Form outer = sum->count;
    while (outer.term_count > 0 && outer.levels[outer.term_count - 1] >= d->levels.count)
      outer.term_count--;
    if (!pin_form(d, outer)) return false;
  }
  return true;
}

static Wide value_at(const Form *form, const Point *point) {
  Wide value = form->constant;
  for (; point; point = point->outer)
    for (int i = 0; i < form->term_count; i++)
      if (form->levels[i] == point->level)
        value = wide_sum(value, wide_product(form->coefficients[i], point->value));
  return value;
}

// A bound on the degree of `sum` in the variable of `level`: how many of its ranges depend on that,
// directly or through one another.
static int degree_in(const Sum *sum, int level) {
  int dependent[MAX_DEGREE + 1] = {level}, count = 1;
  for (; sum && count <= MAX_DEGREE; sum = sum->inner) {
    bool depends = false;
    for (int i = 0; i < sum->count.term_count; i++)
      for (int j = 0; j < count; j++) depends |= sum->count.levels[i] == dependent[j];
    if (depends) dependent[count++] = sum->level;
  }
  return count - 1;
}

// The sum of the first `length` values of the polynomial that starts with `values`.
static Wide extrapolated_sum(Wide *values, int count, Wide length) {
  Wide total = 0, binomial = 1;
  for (int order = 0; order < count; order++) {
    binomial = wide_product(binomial, length - order);
    if (binomial < WIDE_MAX) binomial /= order + 1;
    Wide term = wide_product(values[0], binomial);
    if (term == WIDE_MAX || term == -WIDE_MAX) return WIDE_MAX;
    total = wide_sum(total, term);
    for (int i = 0; i + order + 1 < count; i++) values[i] = wide_sum(values[i + 1], -values[i]);
  }
  return total;
}

static Wide sum_at(Domain *d, const Sum *sum, const Point *outer) {
  if (!sum) return 1;
  Wide length = value_at(&sum->count, outer);
  int degree = degree_in(sum->inner, sum->level);
  d->fuel = degree < MAX_DEGREE ? d->fuel - 1 : -1;
  if (d->fuel < 0 || length <= 0) return 0;
  Wide values[MAX_DEGREE];
  int count = length <= degree ? (int)length : degree + 1;
  for (int i = 0; i < count; i++) {
    values[i] = sum_at(d, sum->inner, &(Point){sum->level, i, outer});
    if (values[i] == WIDE_MAX) return WIDE_MAX;
  }
  return extrapolated_sum(values, count, length);
}

Wide sum_value(Domain *d, const Sum *sum) { return sum_at(d, sum, NULL); }
