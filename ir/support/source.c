#include "ir/support/source.h"

#include <string.h>

bool source_line(const Source *source, int line, const char **start, size_t *length) {
  if (!source || !source->text || line < 1) return false;
  const char *at = source->text, *end = at + source->length;
  for (; line > 1; line--) {
    at = memchr(at, '\n', (size_t)(end - at));
    if (!at) return false;
    at++;
  }
  const char *stop = memchr(at, '\n', (size_t)(end - at));
  *start = at;
  *length = (size_t)((stop ? stop : end) - at);
  return true;
}
