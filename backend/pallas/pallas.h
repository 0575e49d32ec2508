// The Pallas export: entries as a Python module that imports only JAX. docs/pallas.md gives its
// form.
#pragma once

#include "backend/target/target.h"
#include "ir/query.h"

// The entries are pruned, have every size fixed, and have passed the chip's checks. Gives false
// after [unsupported].
bool write_pallas(Compiler *c, const Target *chip, int count, Function *const *entries, Text *out);
