// Cuts printed IR into tokens.
#include "ir/scanner.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool in_word(char character) {
  return isalnum((unsigned char)character) || character == '_';
}

void scan_fail(Scanner *s, const char *expected) {
  if (s->failed) return;
  s->failed = true;
  Loc loc = {.source = s->source, .line = 1, .column = 1, .width = 1};
  for (const char *at = s->source->text; at < s->at; at++) {
    loc.line += *at == '\n';
    loc.column = *at == '\n' ? 1 : loc.column + 1;
  }
  report_error(s->c->diagnostics, CODE_INPUT, loc, "damaged IR: expected %s", expected);
}

char scan_peek(Scanner *s) {
  while (isspace((unsigned char)*s->at)) s->at++;
  if (s->failed) return 0;
  return *s->at;
}

bool scan_accept(Scanner *s, const char *token) {
  size_t length = strlen(token);
  if (!scan_peek(s) || strncmp(s->at, token, length) != 0 ||
      (in_word(*token) && in_word(s->at[length])))
    return false;
  s->at += length;
  return true;
}

void scan_expect(Scanner *s, const char *token) {
  if (!scan_accept(s, token)) scan_fail(s, arena_printf(s->c->arena, "`%s`", token));
}

const char *scan_word(Scanner *s) {
  if (!in_word(scan_peek(s))) scan_fail(s, "a word");
  const char *start = s->at;
  while (!s->failed && in_word(*s->at)) s->at++;
  return arena_string(s->c->arena, start, (size_t)(s->at - start));
}

const char *scan_string(Scanner *s) {
  scan_expect(s, "\"");
  Text text = {.arena = s->c->arena};
  for (; !s->failed && *s->at != '"'; s->at++) {
    char byte = *s->at;
    if (byte == '\\' && isxdigit((unsigned char)s->at[1]) && isxdigit((unsigned char)s->at[2])) {
      byte = (char)strtol((char[]){s->at[1], s->at[2], 0}, NULL, 16);
      s->at += 2;
    }
    if (!byte) {
      scan_fail(s, "the end of the string");
      break;
    }
    text_append(&text, &byte, 1);
  }
  scan_expect(s, "\"");
  return text_string(&text);
}

// Moves past what a `strto*` function took.
static bool took_number(Scanner *s, const char *end, bool in_range) {
  if (end == s->at || !in_range) scan_fail(s, "a number in range");
  if (!s->failed) s->at = end;
  return !s->failed;
}

int64_t scan_int(Scanner *s, int64_t lowest, int64_t highest) {
  scan_peek(s);
  char *end = NULL;
  errno = 0;
  int64_t value = strtoll(s->at, &end, 10);
  return took_number(s, end, !errno && value >= lowest && value <= highest) ? value : 0;
}

Elem scan_elem(Scanner *s) {
  Elem elem = elem_named(scan_word(s));
  if (elem == ELEM_COUNT) scan_fail(s, "an element type");
  return s->failed ? ELEM_I64 : elem;
}

Scalar scan_scalar(Scanner *s) {
  if (scan_accept(s, "true")) return bool_scalar(true);
  if (scan_accept(s, "false")) return bool_scalar(false);
  if (!isalpha((unsigned char)scan_peek(s)))
    return int_scalar(ELEM_I64, scan_int(s, INT64_MIN, INT64_MAX));
  Elem elem = scan_elem(s);
  if (elem_is_semaphore(elem)) scan_fail(s, "a number's type");
  scan_expect(s, "(");
  char *end = NULL;
  Scalar scalar = {0};
  if (elem_is_float(elem) && !scan_accept(s, "#")) {
    scalar = float_scalar(elem, strtod(s->at, &end));
  } else {
    uint64_t bits = strtoull(s->at, &end, 10);
    scalar = load_scalar(elem, &bits, 0);
  }
  took_number(s, end, true);
  scan_expect(s, ")");
  return scalar;
}
