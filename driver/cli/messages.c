#include "driver/cli/messages.h"

#include "ir/support/json.h"
#include "ir/support/utf8.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// A longer line is quoted only around the column at fault.
enum { MAX_QUOTED = 240, QUOTED_BEFORE = 60, QUOTED_AFTER = 100 };

typedef struct Printer {
  Text *out;
  bool colour;
} Printer;

static const char *const severity_names[] = {"error", "warning", "note"};
static const char *const severity_styles[] = {"1;31", "1;33", "1;36"};
static const char BOLD[] = "1", MARGIN[] = "1;34", PLAIN[] = "0";

bool errors_go_to_terminal(void) {
  const char *kind = getenv("TERM");
  return isatty(STDERR_FILENO) && !(kind && same_string(kind, "dumb"));
}

bool wants_colour(void) {
  const char *refusal = getenv("NO_COLOR");
  return errors_go_to_terminal() && !(refusal && *refusal);
}

static void set_style(Printer *p, const char *style) {
  if (p->colour) text_printf(p->out, "\x1b[0;%sm", style);
}

// Users' text must not drive the terminal, so control characters are shown as a mark.
static void put_character(Text *out, uint32_t character, const char *start, const char *end) {
  bool is_control = character < ' ' || (character >= 0x7F && character < 0xA0);
  if (character == '\f')
    text_put(out, " ");
  else if (character == REPLACEMENT_CHARACTER || (is_control && character != '\t'))
    text_put(out, "\xEF\xBF\xBD");
  else
    text_append(out, start, (size_t)(end - start));
}

static void put_safely(Text *out, const char *text) {
  for (const char *at = text, *end = text + strlen(text); at < end;) {
    const char *start = at;
    uint32_t character = next_character(&at, end);
    if (character == '\n')
      text_put(out, "\n");
    else
      put_character(out, character, start, at);
  }
}

// Blanks as wide on a terminal as the character is, so that the caret lines up.
static const char *blank_for(uint32_t character) {
  if (character == '\t') return "\t";
  if (character >= 0x300 && character <= 0x36F) return ""; // combining marks
  bool is_wide = (character >= 0x2E80 && character <= 0xD7A3) ||
                 (character >= 0xFF01 && character <= 0xFF60) || character >= 0x1F300;
  return is_wide ? "  " : " ";
}

static void quote_source(Printer *p, Loc loc, Severity severity) {
  const char *at = NULL;
  size_t length = 0;
  if (!source_line(loc.source, loc.line, &at, &length)) return;
  bool is_long = length > MAX_QUOTED;
  int first = is_long && loc.column > QUOTED_BEFORE ? loc.column - QUOTED_BEFORE : 1;
  int last = is_long ? loc.column + QUOTED_AFTER : MAX_QUOTED;
  Text marks = {.arena = p->out->arena};
  set_style(p, MARGIN);
  text_printf(p->out, "%5d | %s", loc.line, first > 1 ? "..." : "");
  set_style(p, PLAIN);
  const char *end = at + length;
  for (int column = 1; at < end && column <= last; column++) {
    const char *start = at;
    uint32_t character = next_character(&at, end);
    if (column < first) continue;
    put_character(p->out, character, start, at);
    if (column < loc.column)
      text_put(&marks, blank_for(character));
    else if (column - loc.column < loc.width)
      text_put(&marks, "^");
  }
  if (!ends_with(text_string(&marks), "^")) text_put(&marks, "^");
  set_style(p, MARGIN);
  int margin = (int)strlen(arena_printf(p->out->arena, "%5d", loc.line));
  text_printf(p->out, "%s\n%*s | %s", at < end ? "..." : "", margin, "", first > 1 ? "   " : "");
  set_style(p, severity_styles[severity]);
  text_put(p->out, text_string(&marks));
  set_style(p, PLAIN);
  text_put(p->out, "\n");
}

static void print_located(Printer *p, Loc loc, Severity severity, const char *code,
                          const char *message) {
  set_style(p, BOLD);
  put_safely(p->out, loc.source ? loc.source->path : "pkc");
  if (loc.source && loc.line) text_printf(p->out, ":%d:%d", loc.line, loc.column);
  text_put(p->out, ": ");
  set_style(p, severity_styles[severity]);
  text_put(p->out, severity_names[severity]);
  if (code) text_printf(p->out, "[%s]", code);
  set_style(p, BOLD);
  text_put(p->out, ": ");
  put_safely(p->out, message);
  set_style(p, PLAIN);
  text_put(p->out, "\n");
  quote_source(p, loc, severity);
}

static void print_aside(Printer *p, const char *kind, const char *message) {
  set_style(p, MARGIN);
  text_printf(p->out, "      = %s: ", kind);
  set_style(p, PLAIN);
  put_safely(p->out, message);
  text_put(p->out, "\n");
}

typedef VEC(Note) NoteList;

// Its own notes, then one for each call that led to it.
static NoteList all_notes(Arena *arena, const Diagnostic *diagnostic) {
  NoteList notes = {0};
  VEC_EACH (note, diagnostic->notes) VEC_PUSH(arena, notes, *note);
  for (const Loc *call = diagnostic->loc.caller; call; call = call->caller)
    VEC_PUSH(arena, notes, (Note){*call, "called from here"});
  return notes;
}

void print_diagnostics(Text *out, const Diagnostics *diagnostics, bool colour) {
  Printer p = {out, colour};
  VEC_EACH (listed, diagnostics->list) {
    const Diagnostic *d = *listed;
    print_located(&p, d->loc, d->severity, code_name(d->code), d->message);
    if (d->help) print_aside(&p, "help", d->help);
    NoteList notes = all_notes(out->arena, d);
    VEC_EACH (note, notes) {
      if (note->loc.source)
        print_located(&p, note->loc, SEVERITY_NOTE, NULL, note->message);
      else
        print_aside(&p, "note", note->message);
    }
  }
}

static json_t *add_place(Arena *arena, json_t *object, Loc loc, const char *message) {
  json_object_set_new(object, "file", json_text(arena, loc.source ? loc.source->path : NULL));
  json_object_set_new(object, "line", json_integer(loc.line));
  json_object_set_new(object, "column", json_integer(loc.column));
  json_object_set_new(object, "message", json_text(arena, message));
  return object;
}

static json_t *diagnostic_json(Arena *arena, const Diagnostic *d) {
  json_t *object =
      json_pack("{ss ss}", "severity", severity_names[d->severity], "code", code_name(d->code));
  add_place(arena, object, d->loc, d->message);
  json_object_set_new(object, "help", json_text(arena, d->help));
  json_t *listed = json_array();
  NoteList notes = all_notes(arena, d);
  VEC_EACH (note, notes)
    json_array_append_new(listed, add_place(arena, json_object(), note->loc, note->message));
  json_object_set_new(object, "notes", listed);
  return object;
}

void print_diagnostics_json(Text *out, const Diagnostics *diagnostics) {
  json_t *listed = json_array();
  VEC_EACH (diagnostic, diagnostics->list)
    json_array_append_new(listed, diagnostic_json(out->arena, *diagnostic));
  print_json(out, json_pack("{si so}", "format", 1, "diagnostics", listed));
}
