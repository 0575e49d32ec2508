// Finds the work that only feeds the overhang of edge blocks. Where an axis of a tile reaches
// nothing but one axis of an output block, the positions past the array's edge may be skipped. That
// is only ever a permission: all memory is still there, and skipped elements are never observed.
#pragma once

#include "backend/host/tiles/plan/reuse.h"

// An axis of an output window, whose length inside the array is the same along a chain.
typedef struct Edge {
  const Window *window;
  int axis; // of its source
} Edge;

enum { NO_EDGE = -1, MAX_EDGES = 32 };

typedef struct Demand {
  Edge edges[MAX_EDGES];
  int edge_count;
  int16_t (*values)[MAX_RANK]; // by id
} Demand;

Demand plan_demand(Arena *arena, const Function *kernel, const Reuse *reuse);
// The edge past which an axis of a tile or a view is not needed, or NO_EDGE.
int edge_of(const Demand *demand, const Value *value, int axis);

// False when every block is known to lie inside its source along that axis.
bool may_overhang(const Window *window, int axis);
