// What each element-wise operation computes, on one element: the meaning that folding, cost and the
// interpreter share, and that host code is tested against.
#pragma once

#include "ir/ops.h"
#include "ir/scalar.h"

// `elem` is the result's type; only CONVERT and BITCAST need it.
Scalar eval_elementwise(OpCode code, Elem elem, const Scalar *args);

// Whether the exact result on these i64 arguments is outside i64, so that the value wrapped.
bool eval_overflows(OpCode code, const Scalar *args);
