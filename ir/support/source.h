// Source files and places in them.
#pragma once

#include "ir/support/arena.h"

#include <stdbool.h>

typedef struct Source {
  const char *path; // as diagnostics show it
  // UTF-8 with LF line ends and no byte order mark, then a zero; comments may hold any bytes.
  // NULL when only the name is known, as for IR that was read back.
  const char *text;
  size_t length;
} Source;

// A zeroed Loc is no place at all.
typedef struct Loc {
  const Source *source;
  const struct Loc *caller; // the call that led here, inside an inlined `fn`
  int line, column;         // from 1; columns count characters
  int width;                // characters to underline
} Loc;

#define NO_LOC ((Loc){0})

// Finds a line of the text, without its line end. False when there is no such line.
bool source_line(const Source *source, int line, const char **start, size_t *length);
