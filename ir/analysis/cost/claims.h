// What an author claims about a function's cost: hints and budgets.
#pragma once

#include "ir/analysis/cost/cost.h"

// NULL when there is none for that figure.
const Claim *find_claim(const ClaimList *claims, Figure figure);
// What a budget allows one run at the plan's sizes; NO_FIGURE while it needs a size with no value.
int64_t budget_amount(const MemoryPlan *plan, const Claim *budget);
// Adds those of its function, once its figures are set.
void list_budgets(Arena *arena, Cost *cost);
