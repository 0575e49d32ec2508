// Which names a generated header must stay clear of. check_symbols (header.h) is the other user.
#pragma once

#include <stdbool.h>

#define WORKSPACE_SUFFIX "_workspace_bytes"

// Whether a parameter of this name could break a prototype, in C or C++, after the standard
// headers.
bool is_unfit_parameter(const char *name);
