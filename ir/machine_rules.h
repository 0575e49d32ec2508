// The type rules of the loop level's own operations (machine_ops.def), for the verifier.
#pragma once

#include "ir/ir.h"

// NULL when `op`, an operation of `f`, is sound; else what is wrong with it.
const char *machine_op_fault(const Function *f, const Op *op);
