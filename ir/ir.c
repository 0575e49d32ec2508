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

const char *axis_kind_name(AxisKind kind) {
  static const char *const names[] = {"parallel", "seq", "core"};
  return names[kind];
}

const char *setting_kind_name(SettingKind kind) {
  static const char *const names[] = {"const", "tune", "type"};
  return names[kind];
}

const char *function_kind_name(FunctionKind kind) {
  static const char *const names[] = {"kernel", "program", "extern", "machine"};
  return names[kind];
}
