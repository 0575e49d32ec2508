// Measures a CPU's rates by timing small Peak kernels, so that they are those of generated code.
#pragma once

#include "backend/target/target.h"
#include "ir/ir.h"

// Builds the one `kernel` of `source`, whose sizes are all fixed, for the host, and runs it on
// made-up data on `threads` threads for about `seconds`, at least three times. Gives the shortest
// run in seconds, or a negative number once it has reported an error.
typedef double (*KernelTimer)(void *context, const char *source, int threads, double seconds,
                              const Function **kernel);

// Replaces the rates of `host` with measured ones.
bool measure_host(Compiler *c, Target *host, KernelTimer timer, void *context);
