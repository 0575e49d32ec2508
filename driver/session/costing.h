// An entry's cost on the session's target, with the choices in force.
#pragma once

#include "backend/target/estimate.h"
#include "driver/session/pipeline.h"

// With the workspace that the target's own code asks for. `counted` is what a run counted, or NULL.
// Gives NULL after an error.
Cost *entry_cost(Session *s, const Entry *entry, const Ledger *counted);

// Reports [budget] for each budget that the known sizes break.
bool check_entry_budgets(Session *s, const Entry *entry);
