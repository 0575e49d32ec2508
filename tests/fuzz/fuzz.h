// What the fuzz targets share. Each defines `try_input`, and fails by a crash or a sanitizer's
// report.
#pragma once

#include "ir/compiler.h"

#include <stdlib.h>

// Gives whether the input was accepted. `input->text` has a zero after it.
bool try_input(Compiler *c, const Source *input);
