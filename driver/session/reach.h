// Finds the functions that an entry reaches, each with the sizes and params that it is called with.
#pragma once

#include "ir/eval/bindings.h"

typedef struct Reached {
  Function *f;
  Arguments arguments; // as far as they are known without running anything
  bool certain;        // no data decides whether the call is made
} Reached;

typedef VEC(Reached) ReachedList;

// The entry comes first. Equal calls are listed once, and a loop's calls as on its first trip.
ReachedList reached_functions(Arena *arena, Function *entry, const Arguments *arguments);

// Appends the sizes and params to a key that tells calls apart.
void describe_arguments(Text *key, const Function *f, const Arguments *arguments);
