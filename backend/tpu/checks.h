// Whether a TPU can take an entry. `f` is pruned, and a rule that needs a size waits until
// `arguments` has it.
#pragma once

#include "backend/target/target.h"
#include "ir/analysis/cost/memory.h"

// Reports [layout], and [unsupported] for 64-bit types, extern kernels and too many cores.
bool check_tpu_layout(Compiler *c, const Target *chip, const Function *f,
                      const Arguments *arguments);
// The same as notes, for a cost report.
void note_tpu_layout(Compiler *c, const Target *chip, const MemoryPlan *plan);

// Reports [capacity] with each buffer's size and a block shape that fits: as errors, or for a cost
// report as notes. Gives whether it fits.
bool check_tpu_capacity(Compiler *c, const Target *chip, const Function *f,
                        const Arguments *arguments, Severity severity);

// The VMEM that a plan may use: the default, or the largest budget of it and its callees, up to the
// chip's.
int64_t vmem_allowance(const Target *chip, const MemoryPlan *plan);
