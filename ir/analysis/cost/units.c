// Formats quantities with three significant digits and a unit.
#include "ir/analysis/cost/units.h"

#include "ir/support/text.h"

#include <inttypes.h>
#include <string.h>

// Three significant digits, and never an exponent.
static const char *short_number(Arena *arena, double amount) {
  return arena_printf(arena, amount < 999.5 ? "%.3g" : "%.0f", amount);
}

const char *bytes_text(Arena *arena, int64_t bytes) {
  static const char *const UNITS[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  double amount = (double)bytes;
  int unit = 0;
  for (; amount >= 1024 && unit + 1 < COUNT_OF(UNITS); unit++) amount /= 1024;
  return arena_printf(arena, "%s %s", short_number(arena, amount), UNITS[unit]);
}

const char *count_text(Arena *arena, int64_t count) {
  const char *digits = arena_printf(arena, "%" PRId64, count);
  size_t length = strlen(digits);
  Text text = {.arena = arena};
  for (size_t i = 0; i < length; i++) {
    if (i > 0 && digits[i - 1] != '-' && (length - i) % 3 == 0) text_put(&text, ",");
    text_append(&text, digits + i, 1);
  }
  return text_string(&text);
}

const char *metric_text(Arena *arena, double amount, const char *unit) {
  static const char *const PREFIXES[] = {"", "k", "M", "G", "T", "P", "E"};
  int prefix = 0;
  for (; amount >= 999.5 && prefix + 1 < COUNT_OF(PREFIXES); prefix++) amount /= 1000;
  const char *gap = prefix > 0 || *unit ? " " : "";
  return arena_printf(arena, "%s%s%s%s", short_number(arena, amount), gap, PREFIXES[prefix], unit);
}

const char *seconds_text(Arena *arena, double seconds) {
  static const struct {
    double below, length;
    const char *name;
  } UNITS[] = {{999.5e-9, 1e-9, "ns"}, {999.5e-6, 1e-6, "us"}, {0.9995, 1e-3, "ms"}, {120, 1, "s"},
               {7200, 60, "min"},      {172800, 3600, "h"},    {0, 86400, "days"}};
  if (seconds == 0) return "0";
  int unit = 0;
  while (unit + 1 < COUNT_OF(UNITS) && seconds >= UNITS[unit].below) unit++;
  return arena_printf(arena, "%s %s", short_number(arena, seconds / UNITS[unit].length),
                      UNITS[unit].name);
}

const char *dims_text(Arena *arena, int rank, const int64_t *dims) {
  Text text = {.arena = arena};
  text_put(&text, "[");
  for (int axis = 0; axis < rank; axis++) {
    if (axis > 0) text_put(&text, ", ");
    if (dims[axis] < 0)
      text_put(&text, "?");
    else
      text_printf(&text, "%" PRId64, dims[axis]);
  }
  text_put(&text, "]");
  return text_string(&text);
}
