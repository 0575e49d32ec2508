// Affine forms over the variables of nested loops, and the decisions that shorten those loops.
// Every variable starts at 0, so a form's constant is its value at the first step of the piece.
#include "ir/analysis/cost/domain.h"

// A loop is split by a period once it has that many rounds; a shorter one is cut into pieces.
enum { ROUNDS_WORTH_SPLITTING = 3, MAX_LEVELS = 4096 };

Wide floor_divide(Wide a, Wide b) {
  Wide quotient = a / b;
  return a % b != 0 && (a < 0) != (b < 0) ? quotient - 1 : quotient;
}

static int64_t common_divisor(int64_t a, int64_t b) { return b ? common_divisor(b, a % b) : a; }

static void append_term(Form *form, int level, int64_t coefficient) {
  if (coefficient == 0) return;
  form->levels[form->term_count] = (int16_t)level;
  form->coefficients[form->term_count++] = coefficient;
}

Form push_level(Domain *d, Form count) {
  if (d->levels.count >= MAX_LEVELS) d->fuel = -1;
  Form variable = {0};
  append_term(&variable, d->levels.count, 1);
  VEC_PUSH(d->arena, d->levels, (Level){.count = simplified(d, count), .stepped = 1});
  return variable;
}

bool is_single(const Domain *d, int level) {
  const Form *count = &d->levels.items[level].count;
  if (count->constant != 1) return false;
  for (int i = 0; i < count->term_count; i++)
    if (!is_single(d, count->levels[i])) return false;
  return true;
}

Form simplified(const Domain *d, Form form) {
  int count = form.term_count;
  form.term_count = 0;
  for (int i = 0; i < count; i++)
    if (!is_single(d, form.levels[i])) append_term(&form, form.levels[i], form.coefficients[i]);
  return form;
}

static void pin_level(Domain *d, int level) {
  Level *cut = &d->levels.items[level];
  if (cut->count.constant > cut->stepped) cut->stepped = narrowed(cut->count.constant);
  cut->count = constant_form(1);
}

bool may_step(const Domain *d, Wide count) {
  VEC_EACH (level, d->levels) count = wide_product(count, level->stepped);
  return count <= d->step_limit;
}

bool pin_form(Domain *d, Form form) {
  form = simplified(d, form);
  if (form.term_count == 0) return true;
  Wide steps = 1;
  for (int i = 0; i < form.term_count; i++)
    steps = wide_product(steps, d->levels.items[form.levels[i]].count.constant);
  if (!may_step(d, steps)) return false;
  for (int i = 0; i < form.term_count; i++) pin_level(d, form.levels[i]);
  return true;
}

Form form_sum(Domain *d, Form a, int64_t scale, Form b) {
  Form sum = constant_form(wide_sum(a.constant, wide_product(scale, b.constant)));
  for (int i = 0, j = 0; i < a.term_count || j < b.term_count;) {
    bool from_a = i < a.term_count && (j == b.term_count || a.levels[i] <= b.levels[j]);
    int level = from_a ? a.levels[i] : b.levels[j];
    Wide coefficient = from_a ? a.coefficients[i++] : 0;
    if (j < b.term_count && b.levels[j] == level) coefficient += (Wide)scale * b.coefficients[j++];
    if (coefficient == 0 || is_single(d, level)) continue;
    if (sum.term_count == MAX_TERMS || coefficient > INT64_MAX || coefficient < -INT64_MAX)
      pin_level(d, level);
    else
      append_term(&sum, level, (int64_t)coefficient);
  }
  return sum;
}

Form form_scaled(Domain *d, Form form, int64_t scale) {
  return form_sum(d, constant_form(0), scale, form);
}

Form form_plus(Form form, Wide constant) {
  form.constant = wide_sum(form.constant, constant);
  return form;
}

static bool is_nonnegative(Domain *d, Form form);

// Shortens the pieces to where the form stays at least 0, as it is at their first step.
static void keep_nonnegative(Domain *d, Form form) {
  while (form.term_count > 0 && !is_unwinding(d)) {
    int level = form.levels[--form.term_count];
    int64_t slope = form.coefficients[form.term_count];
    if (slope > 0) continue;
    Form last = form_plus(d->levels.items[level].count, -1);
    if (is_nonnegative(d, form_sum(d, form, slope, last))) return;
    Form count = form_plus(form_quotient(d, form, -slope), 1);
    if (!is_unwinding(d)) d->levels.items[level].count = count;
  }
}

static bool is_nonnegative(Domain *d, Form form) {
  bool holds = form.constant >= 0;
  if (form.term_count > 0) {
    d->fuel--;
    keep_nonnegative(d, holds ? form : form_sum(d, constant_form(-1), -1, form));
  }
  return holds;
}

bool is_at_least(Domain *d, Form a, Form b) { return is_nonnegative(d, form_sum(d, a, -1, b)); }
bool is_positive(Domain *d, Form form) { return is_nonnegative(d, form_plus(form, -1)); }
Form form_min(Domain *d, Form a, Form b) { return is_at_least(d, b, a) ? a : b; }
Form form_max(Domain *d, Form a, Form b) { return is_at_least(d, a, b) ? a : b; }

bool forms_equal(Domain *d, Form a, Form b) {
  if (a.constant != b.constant)
    return a.constant < b.constant ? is_at_least(d, a, b) : is_at_least(d, b, a);
  return is_at_least(d, a, b) && is_at_least(d, b, a);
}

// Asks for the outermost level that runs through several periods of `rest / divisor` to be split.
static bool ask_for_split(Domain *d, Form rest, int64_t divisor) {
  for (int i = 0; i < rest.term_count; i++) {
    int64_t slope = rest.coefficients[i] < 0 ? -rest.coefficients[i] : rest.coefficients[i];
    int64_t period = divisor / common_divisor(divisor, slope);
    if (d->levels.items[rest.levels[i]].count.constant >= (Wide)ROUNDS_WORTH_SPLITTING * period) {
      d->split_level = rest.levels[i];
      d->period = period;
      return true;
    }
  }
  return false;
}

Form form_quotient(Domain *d, Form form, int64_t divisor) {
  form = simplified(d, form);
  Form quotient = constant_form(floor_divide(form.constant, divisor));
  Form rest = constant_form(form.constant - quotient.constant * divisor);
  for (int i = 0; i < form.term_count; i++) {
    // To the nearest multiple, which leaves the slowest slope and so the fewest pieces.
    Wide whole = floor_divide((Wide)form.coefficients[i] + (divisor - 1) / 2, divisor);
    append_term(&quotient, form.levels[i], (int64_t)whole);
    append_term(&rest, form.levels[i], (int64_t)(form.coefficients[i] - whole * divisor));
  }
  if (rest.term_count > 0 && !is_unwinding(d) && !ask_for_split(d, rest, divisor)) {
    keep_nonnegative(d, rest);
    keep_nonnegative(d, form_sum(d, constant_form(divisor - 1), -1, rest));
  }
  return quotient;
}
