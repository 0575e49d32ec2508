// Errors, warnings and notes are collected here as data; the driver prints them.
#pragma once

#include "ir/support/source.h"
#include "ir/support/vec.h"

typedef enum Code {
#define CODE(id, name) CODE_##id,
#include "ir/support/codes.def"
#undef CODE
  CODE_COUNT
} Code;

typedef enum Severity { SEVERITY_ERROR, SEVERITY_WARNING, SEVERITY_NOTE } Severity;

enum { MAX_ERRORS = 20 };

typedef struct Note {
  Loc loc;
  const char *message;
} Note;

typedef struct Diagnostic {
  Severity severity;
  Code code;
  Loc loc; // its callers are printed as notes
  const char *message, *help;
  VEC(Note) notes;
  Arena *arena;
} Diagnostic;

typedef struct Diagnostics {
  Arena *arena;
  VEC(Diagnostic *) list; // without repeats, and with at most MAX_ERRORS errors
  // Every error raised, listed or not. Compare it before and after a step to see if that failed.
  int error_count;
} Diagnostics;

// These always return a diagnostic that help and notes can be added to.
Diagnostic *report_error(Diagnostics *all, Code code, Loc loc, const char *format, ...)
    PRINTF_LIKE(4);
Diagnostic *report_warning(Diagnostics *all, Code code, Loc loc, const char *format, ...)
    PRINTF_LIKE(4);
Diagnostic *report_note(Diagnostics *all, Code code, Loc loc, const char *format, ...)
    PRINTF_LIKE(4);
Diagnostic *report_v(Diagnostics *all, Severity severity, Code code, Loc loc, const char *format,
                     va_list arguments);
// Adds one that was collected elsewhere, as by a trial that turned out to count.
void report_again(Diagnostics *all, Diagnostic *diagnostic);

void add_help(Diagnostic *diagnostic, const char *format, ...) PRINTF_LIKE(2);
void add_note(Diagnostic *diagnostic, Loc loc, const char *format, ...) PRINTF_LIKE(3);

const char *code_name(Code code);
