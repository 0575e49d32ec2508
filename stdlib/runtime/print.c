// `print`: one line on standard error, in the form that the interpreter writes.
#include "abi.h"
#include "system.h"

typedef struct Line {
  char bytes[1024];
  size_t length;
} Line;

static void flush(Line *line) {
  (void)fwrite(line->bytes, 1, line->length, stderr);
  line->length = 0;
}

static void put(Line *line, const char *text) {
  for (; *text; text++) {
    if (line->length == sizeof line->bytes) flush(line);
    line->bytes[line->length++] = *text;
  }
}

static double from_bits(uint64_t bits) {
  double value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

static int exponent_bits(const PkFormat *format) {
  return (int)(8 * format->item_bytes - 1 - format->fraction_bits);
}

// Of a float with no sign. Below f64, an infinity comes out as the next power of two.
static double magnitude_of(const PkFormat *format, uint64_t bits) {
  if (format->item_bytes == sizeof(double)) return from_bits(bits);
  int64_t bias = (1 << (exponent_bits(format) - 1)) - 1;
  double scale = from_bits((uint64_t)(2 * 1023 - bias) << 52);
  return from_bits(bits << (52 - format->fraction_bits)) * scale;
}

static bool rounds_to(const PkFormat *format, double value, uint64_t bits) {
  double exact = magnitude_of(format, bits);
  if (value == exact || format->item_bytes == sizeof(double)) return value == exact;
  double low = (magnitude_of(format, bits - 1) + exact) / 2;
  double high = (magnitude_of(format, bits + 1) + exact) / 2;
  return bits & 1 ? low < value && value < high : low <= value && value <= high;
}

// With the fewest digits that read back the same.
static void put_float(Line *line, const PkFormat *format, uint64_t bits) {
  uint64_t sign = (uint64_t)1 << (8 * format->item_bytes - 1), magnitude = bits & (sign - 1);
  uint64_t infinity = sign - ((uint64_t)1 << format->fraction_bits);
  if (bits & sign && magnitude <= infinity) put(line, "-");
  if (magnitude >= infinity) {
    put(line, magnitude == infinity ? "inf" : "nan");
    return;
  }
  double value = magnitude_of(format, magnitude);
  char text[32];
  bool is_whole = value < 1e7 && value == (double)(int64_t)value;
  if (is_whole) (void)snprintf(text, sizeof text, "%lld", (long long)value);
  for (int digits = 1; !is_whole && digits <= 17; digits++) {
    (void)snprintf(text, sizeof text, "%.*g", digits, value);
    if (rounds_to(format, strtod(text, NULL), magnitude)) break;
  }
  put(line, text);
  if (!strchr(text, '.') && !strchr(text, 'e')) put(line, ".0");
}

static void put_element(Line *line, const PkFormat *format, const char *data) {
  uint64_t bits = 0;
  memcpy(&bits, data, (size_t)format->item_bytes);
  int64_t spare = 64 - 8 * format->item_bytes;
  char text[24] = "";
  if (format->kind == PK_FLOAT) put_float(line, format, bits);
  if (format->kind == PK_BOOL) put(line, bits ? "true" : "false");
  if (format->kind == PK_UNSIGNED)
    (void)snprintf(text, sizeof text, "%llu", (unsigned long long)bits);
  if (format->kind == PK_SIGNED)
    (void)snprintf(text, sizeof text, "%lld", (long long)(bits << spare) >> spare);
  put(line, text);
}

// Gives the element after those that it wrote.
static const char *put_tile(Line *line, const PkFormat *format, const char *data, int64_t axis) {
  if (axis == format->rank) {
    put_element(line, format, data);
    return data + format->item_bytes;
  }
  for (int64_t i = 0; i < format->dims[axis]; i++) {
    put(line, i ? ", " : "[");
    data = put_tile(line, format, data, axis + 1);
  }
  put(line, "]");
  return data;
}

PK_OUTLINED void pk_print(const PkPiece *pieces, int64_t count) {
  Line line = {.length = 0};
  flockfile(stderr);
  for (const PkPiece *piece = pieces; piece < pieces + count; piece++) {
    if (piece->format->kind == PK_TEXT)
      put(&line, piece->data);
    else
      put_tile(&line, piece->format, piece->data, 0);
  }
  put(&line, "\n");
  flush(&line);
  funlockfile(stderr);
}
