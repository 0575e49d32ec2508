// From source text to a syntax tree in which every form stands where it may.
#pragma once

#include "grammar/ast.h"
#include "ir/support/diagnostics.h"

// Gives the top-level items; false after reporting each independent [syntax] error, or a [limit].
bool parse_source(Arena *arena, Diagnostics *diagnostics, const Source *source, StmtList *items);

// Reads text that is one number, with an optional sign, as a literal. NULL if it is anything else.
const Expr *parse_number(Arena *arena, const char *text, bool *negative);
