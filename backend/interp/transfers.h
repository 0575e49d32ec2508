// Copies. One that is started lands as late as it can: when a wait first shows that it must have.
#pragma once

#include "backend/interp/semaphores.h"

bool run_sync_copy(Frame *frame, const Op *op);
bool run_copy_start(Frame *frame, const Op *op);
// `wait` could not have been satisfied without this end of a copy.
bool complete_transfer(Frame *frame, const Op *wait, const Arrival *arrival);
// Lets go of the copies that a fault left in flight.
void drop_transfers(Launch *launch);
