// Lowers the operations of a block in order (statements.c), the control flow among them
// (control.c), and runs of row-wise passes (run.c).
#pragma once

#include "backend/host/tiles/lowering.h"

void lower_op(Lowering *l, const Op *op);
// Likewise, without advancing the time.
void lower_op_now(Lowering *l, const Op *op);
// Leaves the time at the block's end, where its results are read.
void lower_block(Lowering *l, const Block *block);

void lower_if(Lowering *l, const Op *op);
void lower_for(Lowering *l, const Op *op);
void lower_while(Lowering *l, const Op *op);
void lower_run(Lowering *l, const Block *block, int first, const Run *run);

// Checks the bounds of a SLICE or an INSERT.
void check_slice(Lowering *l, const Op *op);

// Gives scratch its memory, which is held `until` that time.
void place_scratch(Lowering *l, Value *view, int until);
// Whether its length may be known only at the call.
bool is_sized_scratch(const Value *view);
