// Positions within tiles, views and arrays, as functions of the `affine_coordinate`s.
#pragma once

#include "ir/analysis/affine/affine.h"

// One function for each axis; NULL where the position is not known.
typedef struct Position {
  int rank;
  isl_pw_aff *along[MAX_RANK];
} Position;

// Along each axis, its own coordinate.
Position own_position(Affine *a, int rank);
void free_position(Position *position);
bool is_known_position(const Position *position);

isl_pw_aff *affine_length(Affine *a, const Value *shaped, int axis);
// The coordinates that lie inside a tile, view or array.
isl_set *affine_box(Affine *a, const Value *shaped);

// Where a position in a SLICE lies in its base. Consumes `position`.
Position position_in_base(Affine *a, const Op *slice, Position position);
// For an operation that only moves the elements of its first argument: where each comes from.
// False for any other operation.
bool source_position(Affine *a, const Op *op, Position *source);

// The coordinates whose `source` is in the set. Along an axis where that is not known, it is enough
// that some position is. Consumes both.
isl_set *affine_pull(Affine *a, isl_set *set, Position source);
