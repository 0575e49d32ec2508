// Runs a task on several threads. The caller takes part as member 0, and every member has the
// default floating-point mode.
#pragma once

#include "abi.h"
#include "system.h"

typedef void (*PkTask)(void *argument, int64_t member);

// Runs it on the OpenMP pool, which may give fewer threads than `count`. `cycles` is a rough count
// of the work, for when the pool cannot be used and threads must be made.
void pk_run_team(int64_t count, int64_t cycles, PkTask task, void *argument);

// Runs it on exactly `count` threads at once, so that members may wait for each other. They come
// from a pool of `pool` threads if that has nearly enough; 0 means no pool. False when they cannot
// be made; then none ran.
bool pk_run_together(int64_t count, int64_t pool, PkTask task, void *argument);
