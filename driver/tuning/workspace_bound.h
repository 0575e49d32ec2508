// The most workspace that an entry may need, whatever tuning picks.
#pragma once

#include "driver/session/costing.h"

// Raises `workspace_bound_bytes` to cover the other candidates and alternatives, with each extern
// kernel at its declared bound.
void widen_workspace_bound(Session *s, const Entry *entry, Cost *cost);
