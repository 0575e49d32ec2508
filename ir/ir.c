// The names of the IR's enumerations.
#include "ir/ir.h"

static const char *const figures[FIGURE_COUNT] = {
    "steps",          "flops",          "dot_flops",
    "vector_flops",   "reduce_flops",   "transcendentals",
    "bytes_min",      "bytes_accessed", "remote_bytes",
    "vmem",           "smem",           "cmem",
    "workspace_bytes"};

const char *figure_name(Figure figure) { return figures[figure]; }

Figure figure_named(const char *name) {
  Figure figure = 0;
  while (figure < FIGURE_COUNT && !same_string(figures[figure], name)) figure++;
  return figure;
}

const char *mode_name(Mode mode) {
  static const char *const names[] = {"none", "in", "out", "inout"};
  return names[mode];
}
