// Decides which core of a launch runs next. A core runs until it must wait, and a wait is resumed
// as late as can be, so that whatever could satisfy it has had its chance to.
#pragma once

#include "backend/interp/state.h"

// Runs the kernel's body on every core.
bool run_cores(Launch *launch);
// Lets the others run, until what `state` waits for has come about; else reports [deadlock].
bool pause_core(Core *core, CoreState state, const Op *at);
// Tells the scheduler that something has reached one of the core's semaphores.
void wake_core(Core *core);

// As new_fiber, but fails the run when there is none.
Fiber *start_fiber(Run *run, void (*body)(void *context), void *context);
