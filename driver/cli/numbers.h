// Numbers on the command line, spelt as in the source.
#pragma once

#include "ir/scalar.h"

// Reads `-3`, `1_000`, `0xff`, `16KiB`, `1e-6`, `inf` or `true`, as fits `elem`. False when the
// text is anything else, or lies outside the type's range.
bool parse_scalar(const char *text, Elem elem, Scalar *result);
// The same for a size or count: an i64 that is not negative.
bool parse_count(const char *text, int64_t *result);
