// The cost of an entry on a target, with its time.
#pragma once

#include "backend/target/target.h"
#include "ir/analysis/cost/cost.h"

// As compute_cost. `threads` is for a CPU, and 0 means its cores. `counted` is what a run counted,
// or NULL.
Cost *estimate_cost(Compiler *c, const Target *target, const Function *f,
                    const Arguments *arguments, int threads, const Ledger *counted);

// How long one core takes over one run of an operation on tiles, as a timeline shows it.
double op_seconds(const Target *target, const Op *op);

int working_cores(const Target *target, int threads);
// The roofs of a roofline plot, with all cores at work.
double peak_flops_per_second(const Target *target, int threads);
double peak_bytes_per_second(const Target *target, int threads);
