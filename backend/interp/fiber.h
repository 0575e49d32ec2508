// Coroutines, for the devices and cores of a mesh. Each has a thread for its stack, but only one
// runs at a time, and only when it is resumed, so that a run is the same every time.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct Fiber Fiber;

// It starts at its first resume_fiber. NULL when the system has no thread to spare.
Fiber *new_fiber(void (*body)(void *context), void *context, size_t stack_bytes);
// Returns when the fiber suspends itself or ends.
void resume_fiber(Fiber *fiber);
void suspend_fiber(Fiber *self);
// Resumes it until it has ended, then frees it. Takes NULL too.
void finish_fiber(Fiber *fiber);
