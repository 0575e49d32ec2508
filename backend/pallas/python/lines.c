// A line that is too long is broken at its loosest operator, or else inside its longest brackets.
#include "backend/pallas/python/lines.h"

#include "backend/pallas/python/syntax.h"

#include <string.h>

enum { LINE_WIDTH = 88, INDENT = 4 };

// Loosest first. A line breaks before the operator, or between two string literals.
static const char *const OPERATORS[][7] = {
    {" \""},
    {" if ", " else "},
    {" == ", " != ", " < ", " <= ", " > ", " >= "},
    {" | "},
    {" ^ "},
    {" & "},
    {" << ", " >> "},
    {" + ", " - "},
    {" * ", " / ", " // ", " % "},
};

// Past one character, string, or closed pair of brackets.
static const char *skip_item(const char *start) {
  if (*start == '"') return skip_string(start);
  if (!strchr("([{", *start)) return start + 1;
  const char *at = start + 1;
  while (*at && !strchr(")]}", *at)) at = skip_item(at);
  return *at ? at + 1 : start + 1;
}

static const char *find_outside(const char *text, const char *wanted) {
  for (const char *at = text; *at; at = skip_item(at))
    if (starts_with(at, wanted)) return at;
  return NULL;
}

static const char *between(Arena *arena, const char *start, const char *end) {
  return arena_string(arena, start, (size_t)(end - start));
}

static bool breaks_at(const char *text, const char *at, int level) {
  if (level == 0 && (at == text || at[-1] != '"')) return false;
  for (const char *const *symbol = OPERATORS[level]; *symbol; symbol++)
    if (at > text && starts_with(at, *symbol)) return true;
  return false;
}

static StringList split_at_operators(Arena *arena, const char *text) {
  StringList parts = {0};
  for (int level = 0; parts.count < 2 && level < COUNT_OF(OPERATORS); level++) {
    const char *start = text;
    parts.count = 0;
    for (const char *at = text; *at; at = skip_item(at)) {
      if (!breaks_at(text, at, level)) continue;
      VEC_PUSH(arena, parts, between(arena, start, at));
      start = at + 1;
    }
    VEC_PUSH(arena, parts, start);
  }
  return parts;
}

// Each item keeps its comma, and the last of several gains one.
static StringList split_at_commas(Arena *arena, const char *text) {
  StringList items = {0};
  const char *start = text;
  for (const char *at = text; *at; at = skip_item(at)) {
    if (at == start && starts_with(at, "lambda ")) at = strchr(at, ':');
    if (!starts_with(at, ", ")) continue;
    VEC_PUSH(arena, items, between(arena, start, at + 1));
    start = at + 2;
  }
  const char *last = items.count ? arena_printf(arena, "%s,", start) : start;
  VEC_PUSH(arena, items, last);
  return items;
}

static bool fits(const char *text, int depth) {
  return (size_t)(depth * INDENT) + strlen(text) <= LINE_WIDTH;
}

static void put_broken(Text *out, const char *text, int depth, bool in_brackets);

static void put_inside(Text *out, const char *text, int depth, bool is_call) {
  StringList items = split_at_commas(out->arena, text);
  if (is_call && fits(text, depth))
    put_broken(out, text, depth, true);
  else
    VEC_EACH (item, items) put_broken(out, *item, depth, true);
}

static bool break_in_brackets(Text *out, const char *text, int depth) {
  const char *open = NULL, *close = NULL;
  for (const char *at = text; *at; at = skip_item(at)) {
    const char *last = skip_item(at) - 1;
    if (*at == '"' || last - at < 2 || (open && last - at < close - open)) continue;
    open = at;
    close = last;
  }
  if (!open) return false;
  bool is_call = open > text && !strchr(" =", open[-1]);
  put_broken(out, between(out->arena, text, open + 1), depth, false);
  put_inside(out, between(out->arena, open + 1, close), depth + 1, is_call);
  put_broken(out, close, depth, false);
  return true;
}

// Outside brackets, a value has to get some before it can be broken at its operators.
static bool break_statement(Text *out, const char *text, int depth) {
  const char *equals = find_outside(text, "= ");
  const char *value = starts_with(text, "return ")            ? text + strlen("return ")
                      : equals && !strchr("=!<>", equals[-1]) ? equals + 2
                                                              : NULL;
  if (!value || (!find_outside(value, ", ") && split_at_operators(out->arena, value).count < 2))
    return false;
  text_printf(out, "%*s%.*s(\n", depth * INDENT, "", (int)(value - text), text);
  put_inside(out, value, depth + 1, !find_outside(value, ", "));
  text_printf(out, "%*s)\n", depth * INDENT, "");
  return true;
}

static void put_broken(Text *out, const char *text, int depth, bool in_brackets) {
  if (!fits(text, depth)) {
    StringList parts = split_at_operators(out->arena, text);
    if (in_brackets && parts.count > 1) {
      VEC_EACH (part, parts) put_broken(out, *part, depth, true);
      return;
    }
    if (depth * INDENT < LINE_WIDTH && break_in_brackets(out, text, depth)) return;
  }
  text_printf(out, "%*s%s\n", depth * INDENT, "", text);
}

static void put_gap(Lines *lines) {
  if (lines->wants_gap && !lines->opens_a_body && lines->text.length) text_put(&lines->text, "\n");
  lines->wants_gap = lines->opens_a_body = false;
}

void put_line(Lines *lines, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *text = arena_vprintf(lines->text.arena, format, arguments);
  va_end(arguments);
  put_gap(lines);
  if (fits(text, lines->depth) || !break_statement(&lines->text, text, lines->depth))
    put_broken(&lines->text, text, lines->depth, false);
  lines->opens_a_body = ends_with(text, ":");
  lines->depth += lines->opens_a_body;
}

void end_body(Lines *lines) {
  if (lines->opens_a_body) put_line(lines, "pass");
  lines->depth--;
  lines->wants_gap = true;
}

void put_lines(Lines *lines, const Lines *more) {
  lines->wants_gap = true;
  put_gap(lines);
  text_append(&lines->text, more->text.bytes, more->text.length);
  lines->wants_gap = true;
}
