// Which blocks a TPU's pipeline fetches before their step. The simulator does so, and the target
// description says so.
#pragma once

#include "ir/ir.h"

// How many steps ahead a window of `kernel` with that many copies of its buffer is fetched.
int fetch_lookahead(const Function *kernel, const Window *window, int copies);
