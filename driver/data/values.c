#include "driver/data/values.h"

#include "ir/scalar.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { SHOWN_ELEMENTS = 8 };

uint64_t next_random(uint64_t *state) {
  uint64_t bits = *state += 0x9E3779B97F4A7C15U;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
  return bits ^ bits >> 31;
}

void fill_randomly(const Tensor *tensor, uint64_t seed, const char *name) {
  uint64_t state = seed;
  for (; *name; name++) state = next_random(&state) ^ (unsigned char)*name;
  Elem elem = tensor->elem;
  for (int64_t i = 0, count = tensor_elements(tensor); i < count; i++) {
    uint64_t bits = next_random(&state);
    Scalar value = elem_is_float(elem) ? float_scalar(elem, (double)(bits >> 11) * 0x1p-52 - 1)
                                       : int_scalar(elem, bits >> (elem == ELEM_BOOL ? 63 : 62));
    store_scalar(value, tensor->data, i);
  }
}

static Scalar element(const Tensor *tensor, int64_t index) {
  return load_scalar(tensor->elem, tensor->data, index);
}

static double number_at(const Tensor *tensor, int64_t index) {
  Scalar value = element(tensor, index);
  return value.elem == ELEM_BOOL ? (double)value.bits : scalar_float(value);
}

Spread spread_of(const Tensor *tensor) {
  Spread spread = {0};
  double low = 0, high = 0, sum = 0;
  for (int64_t i = 0, count = tensor_elements(tensor); i < count; i++) {
    double value = number_at(tensor, i);
    if (isnan(value)) continue;
    if (!spread.numbers || value < low) low = value, spread.lowest = element(tensor, i);
    if (!spread.numbers || value > high) high = value, spread.highest = element(tensor, i);
    spread.numbers++;
    sum += value;
  }
  spread.nans = tensor_elements(tensor) - spread.numbers;
  if (spread.numbers) spread.mean = sum / (double)spread.numbers;
  if (isnan(spread.mean)) spread.mean = NAN; // of both infinities, which may give it a sign
  return spread;
}

void summarise_tensor(Text *out, const char *name, const Tensor *tensor) {
  int64_t count = tensor_elements(tensor);
  Spread spread = spread_of(tensor);
  text_printf(out, "%s: %s", name, tensor_type_name(out->arena, tensor));
  if (spread.numbers)
    text_printf(out, "  min %s  max %s  mean %.6g", scalar_text(out->arena, spread.lowest),
                scalar_text(out->arena, spread.highest), spread.mean);
  if (spread.nans) text_printf(out, "  %" PRId64 " NaN", spread.nans);
  text_put(out, "\n  [");
  for (int i = 0; i < count && i < SHOWN_ELEMENTS; i++)
    text_printf(out, "%s%s", i ? ", " : "", scalar_text(out->arena, element(tensor, i)));
  text_put(out, count > SHOWN_ELEMENTS ? ", ...]\n" : "]\n");
}

static double tolerance(const Tensor *wanted) {
  double largest = 0;
  for (int64_t i = 0, count = tensor_elements(wanted); i < count; i++) {
    double magnitude = fabs(number_at(wanted, i));
    if (isfinite(magnitude) && magnitude > largest) largest = magnitude;
  }
  if (wanted->elem == ELEM_BF16) return 4 * 0x1p-8 * largest;
  if (wanted->elem == ELEM_F16) return 4 * 0x1p-11 * largest;
  return 1e-3 * largest;
}

static double distance(double a, double b) {
  if (a == b || (isnan(a) && isnan(b))) return 0;
  return isfinite(a) && isfinite(b) ? fabs(a - b) : INFINITY;
}

static const char *position_name(Arena *arena, const Tensor *tensor, int64_t index) {
  const char *name = "";
  for (int axis = tensor->dims.count - 1; axis >= 0; axis--) {
    int64_t length = tensor->dims.items[axis];
    name = arena_printf(arena, "%s%" PRId64 "%s", axis ? ", " : "", index % length, name);
    index /= length;
  }
  return name;
}

const char *find_disagreement(Arena *arena, const Tensor *got, const Tensor *wanted) {
  if (!memcmp(got->data, wanted->data, (size_t)tensor_bytes(wanted))) return NULL;
  double worst = tolerance(wanted);
  int64_t where = -1;
  for (int64_t i = 0, count = tensor_elements(wanted); i < count; i++) {
    double apart = distance(number_at(got, i), number_at(wanted, i));
    if (apart > worst) worst = apart, where = i;
  }
  if (where < 0) return NULL;
  return arena_printf(arena, "[%s] is %s, not %s", position_name(arena, wanted, where),
                      scalar_text(arena, element(got, where)),
                      scalar_text(arena, element(wanted, where)));
}
