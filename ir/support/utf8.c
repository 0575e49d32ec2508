#include "ir/support/utf8.h"

#include "ir/support/text.h"

uint32_t next_character(const char **at, const char *end) {
  static const uint32_t lowest[] = {0, 0x80, 0x800, 0x10000};
  const unsigned char *bytes = (const unsigned char *)(*at)++;
  if (bytes[0] < 0x80) return bytes[0];
  int more = bytes[0] >= 0xF0 ? 3 : bytes[0] >= 0xE0 ? 2 : 1;
  if (bytes[0] < 0xC0 || bytes[0] > 0xF4 || end - *at < more) return REPLACEMENT_CHARACTER;
  uint32_t character = bytes[0] & (0x3FU >> more);
  for (int i = 1; i <= more; i++) {
    if ((bytes[i] & 0xC0) != 0x80) return REPLACEMENT_CHARACTER;
    character = character << 6 | (bytes[i] & 0x3FU);
  }
  bool is_surrogate = character >= 0xD800 && character <= 0xDFFF;
  if (character < lowest[more] || character > 0x10FFFF || is_surrogate)
    return REPLACEMENT_CHARACTER;
  *at += more;
  return character;
}

const char *valid_utf8(Arena *arena, const char *bytes, size_t length) {
  Text text = {.arena = arena};
  for (const char *at = bytes, *end = bytes + length; at < end;) {
    const char *start = at;
    uint32_t character = next_character(&at, end);
    if (character == 0 || character == REPLACEMENT_CHARACTER)
      text_put(&text, "\xEF\xBF\xBD");
    else
      text_append(&text, start, (size_t)(at - start));
  }
  return text_string(&text);
}
