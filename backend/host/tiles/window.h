// Gives each step its blocks. A block that lies inside its array is the array's own memory. One
// that hangs over an edge goes through a buffer; the step's code is the same, with another pointer.
#pragma once

#include "backend/host/tiles/lowering.h"

typedef struct OpenWindow {
  const Window *window;
  bool is_top;          // of the kernel's own grid
  bool always_buffered; // because something else reaches the same memory
  bool is_lazy;         // its readers call `buffer_block`
  Region source;
  Region buffer; // with all the source's axes; a NULL pointer if no block needs it
  Value *held;   // memory for the starts of the block that the buffer holds
  Storage *storage;

  // Of the current block.
  Value *starts[MAX_RANK];
  Value *is_buffered;
  Region in_array; // its view if it were never buffered
} OpenWindow;

OpenWindow prepare_window(Lowering *l, const Window *window, const Op *grid, bool always_buffered);
// For the start of a chain.
void forget_block(Lowering *l, const OpenWindow *open);
// Runs the map, checks it, and binds the window's view.
void open_window(Lowering *l, OpenWindow *open);
// With the next step's indices bound, notes where its block is, so that it can be prefetched.
void guess_next_block(Lowering *l, const OpenWindow *open);
void close_window(Lowering *l, const OpenWindow *open);
// Copies the current block to the buffer if `condition` holds and it is not there yet.
void buffer_block(Lowering *l, const OpenWindow *open, Value *condition);
// Whether the first `lengths` along the axes of the view reach past the array's edge.
Value *passes_edge(Lowering *l, const OpenWindow *open, Value *const *lengths);
// One of two regions of one shape. The storage is that of the second.
Region choose_region(Lowering *l, Value *condition, const Region *chosen, const Region *otherwise);
// How far the array reaches into the current block along an axis.
Value *length_inside(Lowering *l, const OpenWindow *open, int axis);

// In edge.c: copy the part of the block that is inside the array; fetching pads the rest.
void fetch_edge(Lowering *l, const OpenWindow *open);
void write_back_edge(Lowering *l, const OpenWindow *open);
