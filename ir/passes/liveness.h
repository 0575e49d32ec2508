// Finds what a function's live outputs need. A buffer is live as a whole: once live code touches
// it, every store to it is live too.
#pragma once

#include "ir/ir.h"

// Gives the callee as it is pruned for these outputs, which are marked by operand.
typedef Function *(*PruneCallee)(void *context, const Function *callee, const bool *live);

typedef struct Liveness Liveness;

Liveness *find_liveness(Arena *arena, const Function *f, const bool *live, PruneCallee prune,
                        void *context);

bool value_is_live(const Liveness *liveness, const Value *value);
bool op_is_live(const Liveness *liveness, const Op *op);
// Of an operand's array, a window's view or scratch.
bool is_stored_to(const Liveness *liveness, const Value *buffer);
// What a live CALL calls instead.
Function *pruned_callee(const Liveness *liveness, const Op *call);
