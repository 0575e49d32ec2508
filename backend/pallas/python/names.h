// Gives out Python names that keep the source's where they can. A name is given again once what it
// held has had its last use, so a `var` stays one variable. Times are positions in the text.
#pragma once

#include "ir/support/map.h"
#include "ir/support/vec.h"

#include <limits.h>
#include <stdbool.h>

enum { FOREVER = INT_MAX };

typedef struct Names {
  Arena *arena;
  const Map *reserved; // the module's own names
  Map holders, next_suffix;
  VEC(struct Holder *) given; // in the functions that are open
  struct NameScope *scope;
} Names;

Names new_names(Arena *arena, const Map *reserved);
// `wanted`, or a name like it, for use from `now` until `last_use`.
const char *take_name(Names *names, const char *wanted, int now, int last_use);
// Brackets a nested function that starts at `now`.
void enter_function(Names *names, int now);
void leave_function(Names *names);

// Adds Python's keywords, and the arguments that the export adds.
void reserve_python_names(Map *reserved);
// `l_` for `l`, and so on: linters take those for digits.
const char *legible(Arena *arena, const char *name);
bool looks_like_a_digit(const char *name);
// With `_` for what no name may hold, such as the dot of `nn.linear`.
const char *identifier(Arena *arena, const char *name);
