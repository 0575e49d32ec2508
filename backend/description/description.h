// The target description: entries lowered for one TPU, as JSON that runs with no source at hand.
// docs/description.schema.json gives its form.
#pragma once

#include "backend/target/target.h"
#include "ir/query.h"

enum { DESCRIPTION_FORMAT = 1 };

// The entries are pruned, have every size fixed, and have passed the chip's checks.
bool write_description(Compiler *c, const Target *chip, int count, Function *const *entries,
                       Text *out);

// Appends the verified entries. Whatever is wrong with the file is an [input] error.
bool read_description(Compiler *c, const Source *file, Target **chip, FunctionList *entries);
