// Which names a product and its header must stay clear of.
#pragma once

#include "ir/query.h"

#define WORKSPACE_SUFFIX "_workspace_bytes"

// Whether a parameter of this name could break a prototype, in C or C++, after the standard
// headers.
bool is_unfit_parameter(const char *name);
// Asks the library itself. A product that defined such a name would take its place in a program.
bool is_in_c_library(const char *name);

// The C function of an extern kernel, or its query.
typedef struct ExternSymbol {
  const char *name;
  Loc loc;
} ExternSymbol;

typedef VEC(ExternSymbol) ExternSymbolList;

// Those that the entries reach, each once.
ExternSymbolList extern_symbols(Arena *arena, FunctionList entries);
// Refuses those that would be taken for a function of the product itself.
bool check_extern_symbols(Compiler *c, FunctionList entries, const char *prefix);
