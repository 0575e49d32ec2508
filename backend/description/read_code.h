// Rebuilds the IR of an entry from its JSON. This is only careful enough to be safe: whether the
// result makes sense, and is all that the JSON says, is for the caller to check.
#pragma once

#include "ir/ir.h"

#include <jansson.h>

// NULL, with the reason in `*flaw`, when some part is missing or malformed.
Function *entry_from_json(Compiler *c, const json_t *json, const char **flaw);
