// Checks that each declaration and statement stands where it may.
#pragma once

#include "grammar/actions.h"

// Also sets `header_length` and `returns` in the parser's items.
void check_placement(Parser *p);
