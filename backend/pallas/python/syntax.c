// Puts expressions, tuples and string literals together.
#include "backend/pallas/python/syntax.h"

#include "ir/support/utf8.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum { LONGEST_LITERAL = 68 };

const char *operand_text(Arena *arena, Expr e, Binding needed) {
  return e.binds >= needed ? e.text : arena_printf(arena, "(%s)", e.text);
}

Expr infix(Arena *arena, Expr left, const char *symbol, Binding binds, Expr right) {
  // Comparisons would chain. Few readers know how the bit operators rank, so they get parentheses.
  Binding tighter = binds == BINDS_COMPARE ? BINDS_SUM
                    : binds < BINDS_SUM    ? BINDS_UNARY
                                           : (Binding)(binds + 1);
  bool continues = left.binds == binds && binds != BINDS_COMPARE;
  const char *first = continues ? left.text : operand_text(arena, left, tighter);
  return (Expr){arena_printf(arena, "%s %s %s", first, symbol, operand_text(arena, right, tighter)),
                binds};
}

const char *comma_list(Arena *arena, StringList items) {
  Text text = {.arena = arena};
  VEC_EACH (item, items) text_printf(&text, "%s%s", item == items.items ? "" : ", ", *item);
  return text_string(&text);
}

const char *tuple_of(Arena *arena, StringList items) {
  return arena_printf(arena, "(%s%s)", comma_list(arena, items), items.count == 1 ? "," : "");
}

const char *one_or_tuple(Arena *arena, StringList items) {
  return items.count == 1 ? items.items[0] : tuple_of(arena, items);
}

const char *int_tuple(Arena *arena, int count, const int64_t *numbers) {
  StringList items = {0};
  for (int i = 0; i < count; i++)
    VEC_PUSH(arena, items, arena_printf(arena, "%" PRId64, numbers[i]));
  return tuple_of(arena, items);
}

static void put_character(Text *out, uint32_t character) {
  if (character == '"' || character == '\\')
    text_printf(out, "\\%c", (char)character);
  else if (character == '\n')
    text_put(out, "\\n");
  else if (character >= ' ' && character <= '~')
    text_printf(out, "%c", (char)character);
  else
    text_printf(out, character > 0xFFFF ? "\\U%08x" : "\\u%04x", character);
}

const char *escaped_string(Arena *arena, const char *text) {
  Text out = {.arena = arena};
  for (const char *end = text + strlen(text); text < end;)
    put_character(&out, next_character(&text, end));
  return text_string(&out);
}

const char *quoted(Arena *arena, const char *text) {
  Text out = {.arena = arena};
  text_put(&out, "\"");
  size_t start = 0;
  bool is_short = strlen(text) <= LONGEST_LITERAL;
  for (const char *end = text + strlen(text); text < end;) {
    uint32_t character = next_character(&text, end);
    put_character(&out, character);
    size_t longest = character == ' ' ? LONGEST_LITERAL * 3 / 4 : LONGEST_LITERAL;
    if (is_short || out.length - start < longest || text == end) continue;
    text_put(&out, "\" \"");
    start = out.length;
  }
  text_put(&out, "\"");
  return text_string(&out);
}

const char *skip_string(const char *quote) {
  const char *at = quote + 1;
  while (*at && *at != '"') at += *at == '\\' ? 2 : 1;
  return *at ? at + 1 : at;
}

static bool is_name_character(char c) { return isalnum((unsigned char)c) || c == '_'; }

bool mentions(const char *code, const char *name) {
  for (const char *at = code; *at;) {
    const char *start = at;
    if (*at == '"') {
      at = skip_string(at);
    } else if (*at == '#') {
      at += strcspn(at, "\n");
    } else {
      for (at++; (*start == '.' || is_name_character(*start)) && is_name_character(*at);) at++;
      size_t length = (size_t)(at - start);
      if (strncmp(start, name, length) == 0 && !name[length]) return true;
    }
  }
  return false;
}
