// Finds what a misspelt name was meant to be, and lists names in messages.
#pragma once

#include "ir/support/vec.h"

// The first of the nearest candidates, or NULL when none is near enough to suggest.
const char *nearest_name(const char *name, StringList candidates);

// "`a`, `b` and `c`", with `conjunction` before the last. A long list is cut short.
const char *list_names(Arena *arena, StringList names, const char *conjunction);

// -1 when it is not among them.
int index_of_name(StringList names, const char *name);
