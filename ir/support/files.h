// Reading files.
#pragma once

#include "ir/support/text.h"

// Appends the file to `contents`; the path "-" is standard input. Returns 0 or an errno value,
// which is EFBIG as soon as the file proves longer than `limit` bytes.
int read_file(const char *path, size_t limit, Text *contents);
