// Loads an object file into this process, so that `pkc run` runs the very code that `build` writes.
#pragma once

#include "ir/compiler.h"
#include "ir/support/text.h"

typedef struct Jit Jit;

// Undefined symbols come from `libraries`, the C library and libgomp. NULL after reporting an
// error.
Jit *load_object(Compiler *c, const Text *object, StringList libraries);
// Whether the libraries define `name`; ask before `jit_symbol` to report a missing extern kernel at
// its declaration.
bool jit_can_resolve(const Jit *jit, const char *name);
// The address of an exported function. NULL after reporting an error.
void *jit_symbol(Jit *jit, const char *name);
void unload_object(Jit *jit);
