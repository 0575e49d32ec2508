// The C header of a product, and the rules for the names in it.
#pragma once

#include "ir/query.h"

// Whether `prefix` and each entry's name make symbols that C and C++ programs can link: not a
// keyword, a name of the C library or the runtime, or another entry's. Reports those that do not.
bool check_symbols(Compiler *c, FunctionList entries, const char *prefix);

// Appends a header that stands alone. `common` is the text of peak.h's shared declarations
// (pk_context and the status codes) inside their own include guard.
void write_header(Text *out, FunctionList entries, const char *prefix, const char *common);
