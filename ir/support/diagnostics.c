#include "ir/support/diagnostics.h"

#include "ir/support/text.h"

enum { MAX_OF_A_KIND = 100 }; // warnings, or notes

const char *code_name(Code code) {
  static const char *const names[] = {
#define CODE(id, name) name,
#include "ir/support/codes.def"
#undef CODE
  };
  return names[code];
}

static bool is_repeat(const Diagnostic *a, const Diagnostic *b) {
  if (a->code != b->code || a->loc.source != b->loc.source || a->loc.line != b->loc.line ||
      a->loc.column != b->loc.column)
    return false;
  return same_string(a->message, b->message);
}

void report_again(Diagnostics *all, Diagnostic *diagnostic) {
  bool is_error = diagnostic->severity == SEVERITY_ERROR;
  all->error_count += is_error;
  int alike = 0;
  VEC_EACH (listed, all->list) {
    if ((*listed)->severity != diagnostic->severity) continue;
    if (is_repeat(*listed, diagnostic)) return;
    alike++;
  }
  if (alike < (is_error ? MAX_ERRORS : MAX_OF_A_KIND)) VEC_PUSH(all->arena, all->list, diagnostic);
}

Diagnostic *report_v(Diagnostics *all, Severity severity, Code code, Loc loc, const char *format,
                     va_list arguments) {
  Diagnostic *diagnostic = NEW(all->arena, Diagnostic);
  *diagnostic = (Diagnostic){.severity = severity, .code = code, .loc = loc, .arena = all->arena};
  diagnostic->message = arena_vprintf(all->arena, format, arguments);
  report_again(all, diagnostic);
  return diagnostic;
}

#define DEFINE_REPORT(function, severity)                                                          \
  Diagnostic *function(Diagnostics *all, Code code, Loc loc, const char *format, ...) {            \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    Diagnostic *diagnostic = report_v(all, severity, code, loc, format, arguments);                \
    va_end(arguments);                                                                             \
    return diagnostic;                                                                             \
  }
DEFINE_REPORT(report_error, SEVERITY_ERROR)
DEFINE_REPORT(report_warning, SEVERITY_WARNING)
DEFINE_REPORT(report_note, SEVERITY_NOTE)

void add_help(Diagnostic *diagnostic, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  diagnostic->help = arena_vprintf(diagnostic->arena, format, arguments);
  va_end(arguments);
}

void add_note(Diagnostic *diagnostic, Loc loc, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  Note note = {loc, arena_vprintf(diagnostic->arena, format, arguments)};
  va_end(arguments);
  VEC_PUSH(diagnostic->arena, diagnostic->notes, note);
}
