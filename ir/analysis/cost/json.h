// A cost as JSON: one entry of a report, or the `cost` of a target description.
#pragma once

#include "ir/analysis/cost/cost.h"

#include <jansson.h>

// The caller owns the result.
json_t *cost_json(const Cost *cost);
// A float that JSON has no number for becomes "inf", "-inf" or "nan".
json_t *number_json(Scalar scalar);
