// Writes a formula's elements to memory.
#pragma once

#include "backend/host/tiles/loops/sweep.h"

enum { MIN_STREAMED_ROW = 256 }; // bytes

// The formula is used up. It may read the region: all of it is read before any is changed.
void write_formula(Formula f, const Region *region);
// To memory that lasts through the current operation.
Region write_to_buffer(Formula f);
// Whether the formula just reads the target, so that writing it changes nothing.
bool is_there_already(const Formula *f, const Region *target);
// How many vectors are best computed side by side.
int unroll_for(const Pass *pass);
