// Source files as editors save them, turned into the one form that the lexer reads.
#pragma once

#include "ir/support/source.h"

// Takes UTF-8, or UTF-16 with a byte order mark, and any line ends. Damage is kept for the lexer to
// find, as it is harmless in a comment.
Source *decode_source(Arena *arena, const char *path, const char *bytes, size_t length);
