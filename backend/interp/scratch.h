// The memory that a core works in: blocks, scratch and semaphores. In the simulator each buffer
// lies at its planned offset, in its padded shape; elsewhere it is an allocation of its own.
#pragma once

#include "backend/interp/state.h"

// How many copies of its buffer a window's view has.
int buffer_copies(const Core *core, const Value *value);
// Memory of that shape for one copy of the buffer of `value`, with every element unwritten.
View *new_core_buffer(Core *core, const Value *value, const char *name, int rank,
                      const int64_t *dims, int copy);

// Takes over `view`, which may be NULL, and holds it until the launch ends.
View *keep_for_launch(Launch *launch, View *view);
// Gives the core its view of an operand. The simulator copies a table into SMEM.
void bind_operand(Core *core, const Value *value, View *array);
// Makes the barrier semaphore, and those of inner scopes that other cores signal, which therefore
// last for the whole kernel.
void make_remote_semaphores(Core *core);
// What `view`, a value of this core, names on the core `peer`. NULL after a fault.
View *view_on_peer(Frame *frame, const Op *op, Value *view, Core *peer);

// The scratch of a kernel's header.
bool make_header_scratch(Frame *frame, const Grid *grid);
void reset_header_scratch(Frame *frame, const Grid *grid);

bool run_scratch(Frame *frame, const Op *op);
bool run_release(Frame *frame, const Op *op);
