// Strips the byte order mark, converts UTF-16, and makes every line end an LF.
#include "frontend/decode.h"

#include "ir/support/text.h"
#include "ir/support/utf8.h"

#include <string.h>

static void put_character(Text *text, uint32_t code) {
  static const unsigned char leads[] = {0, 0xc0, 0xe0, 0xf0};
  int tails = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  unsigned char bytes[4] = {(unsigned char)(leads[tails] | code >> (6 * tails))};
  for (int n = 1; n <= tails; n++) bytes[n] = 0x80 | (code >> (6 * (tails - n)) & 0x3f);
  text_append(text, bytes, (size_t)tails + 1);
}

static Text from_utf16(Arena *arena, const unsigned char *bytes, size_t length) {
  Text text = {.arena = arena};
  int high = bytes[0] == 0xff; // which byte of a unit
  uint32_t pending = 0;        // the first half of a surrogate pair
  for (size_t at = 2; at + 1 < length; at += 2) {
    uint32_t unit = (uint32_t)bytes[at + high] << 8 | bytes[at + !high];
    bool opens = (unit & 0xfc00) == 0xd800, closes = (unit & 0xfc00) == 0xdc00;
    if ((pending != 0) != closes) put_character(&text, REPLACEMENT_CHARACTER);
    if (pending && closes)
      put_character(&text, 0x10000 + ((pending & 0x3ff) << 10 | (unit & 0x3ff)));
    if (!opens && !closes) put_character(&text, unit);
    pending = opens ? unit : 0;
  }
  if (pending || length % 2) put_character(&text, REPLACEMENT_CHARACTER);
  return text;
}

static bool opens_with(const char *bytes, size_t length, const char *mark) {
  return length >= strlen(mark) && memcmp(bytes, mark, strlen(mark)) == 0;
}

Source *decode_source(Arena *arena, const char *path, const char *bytes, size_t length) {
  if (opens_with(bytes, length, "\xff\xfe") || opens_with(bytes, length, "\xfe\xff")) {
    Text converted = from_utf16(arena, (const unsigned char *)bytes, length);
    bytes = converted.bytes;
    length = converted.length;
  } else if (opens_with(bytes, length, "\xef\xbb\xbf")) {
    bytes += 3;
    length -= 3;
  }
  char *text = arena_alloc(arena, length + 1, 1), *next = text;
  for (size_t at = 0; at < length; at++) {
    if (bytes[at] != '\r')
      *next++ = bytes[at];
    else if (at + 1 == length || bytes[at + 1] != '\n')
      *next++ = '\n';
  }
  Source *source = NEW(arena, Source);
  *source = (Source){path, text, (size_t)(next - text)};
  return source;
}
